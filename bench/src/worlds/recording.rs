//! A recorded match, read whole and turned into the calls that a game would make.

use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

pub const RATE_HZ: f64 = 30.0;

/// The columns of each entity, in the order of the schema.
pub type State = BTreeMap<u64, Vec<f64>>;

/// A column without a step holds integers.
#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Precision {
    pub step: Option<f64>,
    pub wrap: Option<f64>,
}

pub enum Event {
    Spawn(u64),
    /// An entity, one of its components that is new or changed, and that component's columns.
    Set(u64, usize, Vec<f64>),
    Despawn(u64),
}

pub struct Recording {
    pub columns: Vec<(String, Precision)>,
    /// Each component's name and columns.
    pub components: Vec<(String, Range<usize>)>,
    pub ticks: Vec<Vec<Event>>,
    pub last: State,
}

impl Recording {
    /// Reads at most `max_ticks` of `NAME.csv.gz`, described by `NAME.toml`.
    pub fn read(folder: &Path, name: &str, max_ticks: usize) -> Result<Self> {
        let [schema, rows] = ["toml", "csv.gz"].map(|end| folder.join(format!("{name}.{end}")));
        let mut recording = Self::described_by(&schema).context(schema.display().to_string())?;
        recording.read_rows(&rows, max_ticks).context(rows.display().to_string())?;
        Ok(recording)
    }

    fn described_by(schema: &Path) -> Result<Self> {
        let (mut columns, mut components) = (Vec::new(), Vec::new());
        for (component, fields) in std::fs::read_to_string(schema)?.parse::<toml::Table>()? {
            let first = columns.len();
            for (name, precision) in fields.try_into::<toml::Table>()? {
                columns.push((name, precision.try_into()?));
            }
            components.push((component, first..columns.len()));
        }
        Ok(Self { columns, components, ticks: Vec::new(), last: State::new() })
    }

    fn read_rows(&mut self, path: &Path, max_ticks: usize) -> Result<()> {
        let mut reader = csv::Reader::from_reader(flate2::read::GzDecoder::new(File::open(path)?));
        let header = reader.headers()?.clone();
        let place = |name: &str| {
            let place = header.iter().position(|cell| cell.trim().eq_ignore_ascii_case(name));
            place.with_context(|| format!("the first line, split at commas, has no `{name}`"))
        };
        let names = ["tick", "entity"].into_iter().chain(self.columns.iter().map(|it| &*it.0));
        let places = names.map(place).collect::<Result<Vec<usize>>>()?;
        let (mut state, mut tick) = (State::new(), None);
        for row in reader.records() {
            let row = row?;
            let line = row.position().map_or(0, csv::Position::line);
            let number = |&place: &usize| {
                let number = row[place].trim().parse().ok().filter(|it: &f64| it.is_finite());
                number.with_context(|| format!("line {line}: `{}` is not a number", &header[place]))
            };
            let cells = places.iter().map(number).collect::<Result<Vec<f64>>>()?;
            if let Some(last) = tick.replace(cells[0]).filter(|&last| last != cells[0]) {
                ensure!(last < cells[0], "line {line}: the ticks are out of order");
                self.push(std::mem::take(&mut state));
                if self.ticks.len() == max_ticks {
                    return Ok(());
                }
            }
            let is_new = state.insert(cells[1] as u64, cells[2..].to_vec()).is_none();
            ensure!(is_new, "line {line}: the entity has two rows in this tick");
        }
        ensure!(tick.is_some(), "there are no rows");
        self.push(state);
        Ok(())
    }

    fn push(&mut self, state: State) {
        let gone = self.last.keys().filter(|id| !state.contains_key(id));
        let mut events: Vec<Event> = gone.map(|&id| Event::Despawn(id)).collect();
        for (&id, cells) in &state {
            let before = self.last.get(&id);
            events.extend(before.is_none().then_some(Event::Spawn(id)));
            for (component, (_, columns)) in self.components.iter().enumerate() {
                let now = &cells[columns.clone()];
                if before.is_none_or(|before| before[columns.clone()] != *now) {
                    events.push(Event::Set(id, component, now.to_vec()));
                }
            }
        }
        self.ticks.push(events);
        self.last = state;
    }

    /// Checks a client's copy of the last tick.
    pub fn check(&self, seen: &State) -> Result<()> {
        ensure!(seen.keys().eq(self.last.keys()), "it lacks entities of the last tick");
        for ((id, real), seen) in self.last.iter().zip(seen.values()) {
            ensure!(seen.len() == real.len(), "entity {id} lacks a component");
            for ((name, precision), (real, seen)) in self.columns.iter().zip(real.iter().zip(seen))
            {
                let error = (real - seen).abs();
                let error = precision.wrap.map_or(error, |it| (error % it).min(it - error % it));
                let is_near = error <= precision.step.unwrap_or(0.0) * 0.500_001;
                ensure!(is_near, "`{name}` of entity {id} is {seen}, not {real}");
            }
        }
        Ok(())
    }
}
