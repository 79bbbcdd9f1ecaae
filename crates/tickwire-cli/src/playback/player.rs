//! Plays a recording into a server's world.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, ensure};
use tickwire::inspect::Inspector;
use tickwire::schema::{ComponentId, Value};
use tickwire::{Client, Entity, Schema, Server};

use super::clock::{Clock, has_last_tick};
use super::{CLOCK_COMPONENT, ID_COMPONENT};
use crate::hosting::Game;
use crate::recording::{Cell, Frame, Kind, Reader, Recording, ticks_between};
use crate::report::Report;

pub struct Player {
    pub schema: Schema,
    recording: Recording,
    reader: Reader,
    components: Vec<(ComponentId, Vec<Kind>)>,
    id_component: ComponentId,
    clock_component: ComponentId,
    clock: Option<(Entity, Clock)>,
    frame: Frame,
    /// How many empty ticks are still to be played before the next one with rows.
    empty_ticks: u64,
    /// The entities of the last tick played, in the order of its rows.
    living: Vec<(i128, Entity)>,
    /// The recording's ids for the entities that may have a row in the ledger.
    ids: HashMap<Entity, i128>,
    values: Vec<Value>,
    inspector: Option<Inspector>,
}

impl Player {
    pub fn new(mut recording: Recording) -> Result<Self> {
        let schema = super::schema::build(&recording)?;
        let id = |name: &str| schema.component_named(name).context("a component went missing");
        let components = recording.spec.components.iter().map(|component| {
            Ok((id(&component.name)?, component.fields.iter().map(|field| field.kind).collect()))
        });
        Ok(Self {
            components: components.collect::<Result<_>>()?,
            id_component: id(ID_COMPONENT)?,
            clock_component: id(CLOCK_COMPONENT)?,
            reader: recording.reader()?,
            recording,
            schema,
            clock: None,
            frame: Frame::default(),
            empty_ticks: 0,
            living: Vec::new(),
            ids: HashMap::new(),
            values: Vec::new(),
            inspector: None,
        })
    }

    fn set_clock(&mut self, server: &mut Server, clock: Clock) -> Result<()> {
        let entity = self.clock.map_or_else(|| server.spawn(), |(entity, _)| entity);
        self.clock = Some((entity, clock));
        self.inspector.iter().for_each(|it| it.name_entity(entity, CLOCK_COMPONENT));
        Ok(server.set_values(entity, self.clock_component, &clock.to_values())?)
    }

    fn play_frame(&mut self, server: &mut Server) -> Result<()> {
        let known: HashMap<_, _> = self.living.iter().copied().collect();
        let present: HashSet<_> = self.frame.ids.iter().collect();
        for (_, entity) in self.living.drain(..).filter(|(id, _)| !present.contains(id)) {
            server.despawn(entity);
        }
        for (id, cells) in self.frame.rows() {
            let entity = known.get(&id).copied().unwrap_or_else(|| server.spawn());
            if self.ids.insert(entity, id).is_none() {
                self.inspector.iter().for_each(|it| it.name_entity(entity, id));
                // An id of 2^63 or more travels as the negative number with the same bits.
                server.set_values(entity, self.id_component, &[Value::Integer(id as i64)])?;
            }
            self.living.push((id, entity));
            let mut cells = cells.iter();
            for (component, kinds) in &self.components {
                self.values.clear();
                self.values.extend(kinds.iter().zip(&mut cells).map(value));
                server.set_values(entity, *component, &self.values)?;
            }
        }
        Ok(())
    }

    /// The ledger sums up entities that are long gone, and their ids can go with them.
    fn forget_ids(&mut self, server: &Server) {
        const SPARE_IDS: usize = 8192;
        if self.ids.len() > 2 * self.living.len() + SPARE_IDS {
            let rows = server.ledger().and_then(|ledger| ledger.entities()).into_iter().flatten();
            let names: HashSet<_> = rows.map(|row| row.name).collect();
            self.ids.retain(|entity, _| {
                server.contains(*entity) || names.contains(&*entity.to_string())
            });
        }
    }
}

impl Game for Player {
    fn length_ticks(&self) -> Option<u64> {
        Some(self.recording.survey.ticks)
    }

    fn step(&mut self, server: &mut Server) -> Result<()> {
        if self.empty_ticks > 0 {
            self.empty_ticks -= 1;
            for (_, entity) in self.living.drain(..) {
                server.despawn(entity);
            }
            return Ok(());
        }
        ensure!(self.reader.read(&mut self.frame)?, "the recording was changed while it played");
        let (tick, last) = (self.frame.tick, self.recording.survey.last_tick);
        if self.clock.and_then(|(_, clock)| clock.recorded_tick(server.tick())) != Some(tick) {
            self.set_clock(server, Clock { from: server.tick(), first: tick, last })?;
        }
        self.play_frame(server)?;
        self.forget_ids(server);
        self.empty_ticks = self.reader.peek_tick()?.map_or(0, |next| ticks_between(tick, next) - 1);
        Ok(())
    }

    fn has_end(&self, client: &Client) -> bool {
        has_last_tick(client)
    }

    fn stop(&mut self, server: &mut Server) -> Result<()> {
        let Some((_, clock)) = self.clock else { return Ok(()) };
        let last = clock.recorded_tick(server.tick() - 1).unwrap_or(clock.first);
        self.set_clock(server, Clock { last, ..clock })
    }

    fn show_to(&mut self, inspector: &Inspector) {
        self.inspector = Some(inspector.clone());
    }

    fn amend(&self, report: &mut Report) {
        let mut names: HashMap<_, _> =
            self.ids.iter().map(|(entity, id)| (entity.to_string(), id.to_string())).collect();
        names
            .extend(self.clock.map(|(entity, _)| (entity.to_string(), CLOCK_COMPONENT.to_owned())));
        report.rename_entities(|name| names.get(name).cloned());
        if self.recording.is_inferred {
            report.add("schema", self.recording.spec.to_string());
        }
    }
}

fn value((kind, cell): (&Kind, &Cell)) -> Value {
    match cell {
        Cell::Number(number) => match (kind, number.to_integer()) {
            (Kind::Integer { .. }, Some(integer)) => Value::Integer(integer),
            _ => Value::Float(number.to_f64()),
        },
        Cell::Bool(value) => Value::Bool(*value),
        Cell::Text(text) => Value::Text(text.clone()),
    }
}
