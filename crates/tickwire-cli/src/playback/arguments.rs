//! The arguments that say what `measure` and `serve` play, and how.

use std::fs::File;
use std::iter::repeat;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::value_parser;
use tickwire::link::Budget;
use tickwire::replay::{Replay, ReplayError};
use tickwire::replication::{BaselineMode, ReplicationOptions};
use tickwire::{LedgerDetail, Schema, Server, ServerBuilder};

use super::player::Player;
use super::rerun::{Rerunner, open_replay};
use crate::arguments::{LinkArgs, parse_rate};
use crate::hosting::Game;
use crate::output::{note, say};
use crate::recorder::RecordArgs;
use crate::recording::{Kind, Recording, Spec, read_schema};

#[derive(clap::Args)]
pub struct PlayArgs {
    /// The recording: CSV, plain or gzip, with `tick`, `entity` and a column per field; or a replay
    pub file: PathBuf,
    /// Groups columns into components and sets their precision [default: inferred and printed]
    #[arg(long, value_name = "TOML")]
    pub schema: Option<PathBuf>,
    /// Ticks a second, or for a replay, snapshots a second [default: 30, or the replay's own]
    #[arg(long, value_name = "HZ", value_parser = parse_rate)]
    rate: Option<f64>,
    /// Play only the first N ticks
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    ticks: Option<u64>,
    /// Send nothing while a client's extrapolation is this close, as in `x=2,y=2`
    #[arg(long, value_name = "COLUMN=AMOUNT", value_delimiter = ',', value_parser = parse_tolerance)]
    pub tolerance: Vec<(String, f64)>,
    /// What each client may be sent: `adaptive`, `unlimited`, or kbit/s
    #[arg(long, value_parser = parse_budget)]
    budget: Option<Budget>,
    /// What snapshots are coded against [default: the cheapest that each client's link can bear]
    #[arg(long, value_name = "acknowledged|two-back|one-back", value_parser = parse_baselines)]
    baselines: Option<BaselineMode>,
    #[command(flatten)]
    pub link: LinkArgs,

    #[command(flatten)]
    pub record: RecordArgs,
}

impl PlayArgs {
    pub fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.schema.iter().chain([&self.file])
    }

    /// Checks the recording or replay, and configures a server for it.
    pub fn open(&self, default_budget: Budget) -> Result<(Box<dyn Game>, ServerBuilder)> {
        let opened =
            self.file.is_file().then(|| File::open(&self.file).ok()).flatten().map(Replay::new);
        let (game, server) = match opened {
            None | Some(Err(ReplayError::NotReplay)) => self.open_recording()?,
            Some(_) => self.open_replay()?,
        };
        let options = ReplicationOptions::default();
        let server = server
            .ledger(LedgerDetail::WithEntities)
            .budget(self.budget.unwrap_or(default_budget))
            .replication(self.baselines.into_iter().fold(options, ReplicationOptions::baselines))
            .link_simulation(self.link.link.clone())
            .seed(self.link.seed);
        Ok((game, server))
    }

    fn open_replay(&self) -> Result<(Box<dyn Game>, ServerBuilder)> {
        let (replay, survey) = open_replay(&self.file)?;
        let (mut schema, tick_rate_hz) = (replay.schema().clone(), replay.tick_rate_hz());
        if let Some(path) = &self.schema {
            schema = with_precisions(schema, &read_schema(path)?)?;
        }
        for (name, amount) in &self.tolerance {
            let path = field_path(&schema, name);
            schema = schema.with_precision(&path, None, Some(*amount)).context("--tolerance")?;
        }
        let mut interval = replay.ticks_per_snapshot();
        if let Some(rate) = self.rate {
            interval = (tick_rate_hz / rate).round().clamp(1.0, 255.0) as u32;
            let nearest = tick_rate_hz / f64::from(interval);
            if (nearest / rate - 1.0).abs() > 0.01 {
                note(format_args!(
                    "note: the match had {tick_rate_hz} ticks a second, so it is sent at {nearest:.1} Hz"
                ));
            }
        }
        let server =
            Server::builder(schema.clone()).tick_rate(tick_rate_hz).ticks_per_snapshot(interval);
        Ok((Box::new(Rerunner::new((replay, survey), &schema, self.ticks)?), server))
    }

    fn open_recording(&self) -> Result<(Box<dyn Game>, ServerBuilder)> {
        let mut recording = Recording::open(&self.file, self.schema.as_deref(), self.ticks)?;
        for (name, amount) in &self.tolerance {
            set_tolerance(&mut recording.spec, name, *amount)?;
        }
        let notes = recording.survey.notes();
        let inferred = (recording.is_inferred && recording.spec.has_columns())
            .then(|| recording.spec.to_string());
        let player = Player::new(recording)?;
        if let Some(toml) = inferred {
            say(format_args!(
                "# Inferred schema. Save it, coarsen the steps, and pass --schema.\n{toml}"
            ));
        }
        notes.iter().for_each(|text| note(format_args!("note: {text}")));
        let server = Server::builder(player.schema.clone()).tick_rate(self.rate.unwrap_or(30.0));
        Ok((Box::new(player), server))
    }
}

/// For a replay, a schema file need list only the fields that it changes.
fn with_precisions(mut schema: Schema, spec: &Spec) -> Result<Schema> {
    for (component, field) in spec.components.iter().flat_map(|it| repeat(&it.name).zip(&it.fields))
    {
        let step = if let Kind::Stepped { step, .. } = field.kind { Some(step) } else { None };
        if step.is_some() || field.tolerance.is_some() {
            let path = if field.name == "value" {
                component.clone()
            } else {
                format!("{component}.{}", field.name)
            };
            let changed = schema.with_precision(&path, step, field.tolerance);
            schema = changed.with_context(|| format!("{}, line {}", spec.origin, field.line))?;
        }
    }
    if !spec.relations.is_empty() {
        note(
            "note: a replay keeps its own rates and quaternions, so the schema file's are not used",
        );
    }
    Ok(schema)
}

/// A field's name alone will do if no other has it.
fn field_path(schema: &Schema, name: &str) -> String {
    let mut holders =
        schema.components().iter().filter(|it| it.fields().iter().any(|it| it.name() == name));
    match (holders.next(), holders.next()) {
        (Some(holder), None) => format!("{}.{name}", holder.name()),
        _ => name.into(),
    }
}

fn set_tolerance(spec: &mut Spec, name: &str, amount: f64) -> Result<()> {
    let index = spec.position(name).unwrap_or(usize::MAX);
    let mut fields = spec.components.iter_mut().flat_map(|component| &mut component.fields);
    match fields.nth(index) {
        Some(field) if field.kind == Kind::Exact => {
            bail!("--tolerance: column `{name}` is exact; give it a `step` in a schema")
        }
        Some(field) if !field.kind.is_number() => {
            bail!("--tolerance: column `{name}` holds no numbers")
        }
        Some(field) => field.tolerance = Some(amount),
        None => bail!("--tolerance: the schema has no column `{name}`"),
    }
    Ok(())
}

fn parse_tolerance(text: &str) -> Result<(String, f64), &'static str> {
    let parse = |(name, amount): (&str, &str)| {
        let amount =
            amount.trim().parse().ok().filter(|amount| (0.0..=f64::MAX).contains(amount))?;
        Some((name.trim().to_owned(), amount))
    };
    text.rsplit_once('=').and_then(parse).ok_or("expected a column and an amount, as in `x=2`")
}

fn parse_budget(text: &str) -> Result<Budget, &'static str> {
    match (text, text.parse::<u32>()) {
        ("adaptive", _) => Ok(Budget::Adaptive),
        ("unlimited", _) => Ok(Budget::Unlimited),
        (_, Ok(kbps @ 1..)) => Ok(Budget::BytesPerSecond(u64::from(kbps) * 125)),
        _ => Err("expected `adaptive`, `unlimited`, or a whole number of kbit/s"),
    }
}

fn parse_baselines(text: &str) -> Result<BaselineMode, &'static str> {
    match text {
        "acknowledged" => Ok(BaselineMode::Acknowledged),
        "two-back" => Ok(BaselineMode::TwoBack),
        "one-back" => Ok(BaselineMode::OneBack),
        _ => Err("expected `acknowledged`, `two-back` or `one-back`"),
    }
}
