//! Arguments that several subcommands take.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::value_parser;
use tickwire::link::{Budget, LinkSimulation};
use tickwire::quic::{Fingerprint, JoinAddress, QuicClient, QuicClientBuilder};
use tickwire::replication::{BaselineMode, ReplicationOptions};
use tickwire::{LedgerDetail, Server, ServerBuilder};

use crate::output::{note, say};
use crate::playback::Player;
use crate::recording::{Kind, Recording, Spec};

#[derive(clap::Args)]
pub struct LinkArgs {
    /// Simulate a bad link, as in `rtt=100ms,jitter=20ms,loss=2%`, `4g` or `trace=FILE`
    #[arg(long, value_name = "SPEC", default_value = "off", value_parser = tickwire::read_link_spec)]
    pub link: LinkSimulation,
    /// Decides what the simulated link does
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
}

#[derive(clap::Args)]
pub struct PlayArgs {
    /// The recording: CSV, plain or gzip, with `tick`, `entity` and a column per field
    pub file: PathBuf,
    /// Groups columns into components and sets their precision [default: inferred and printed]
    #[arg(long, value_name = "TOML")]
    pub schema: Option<PathBuf>,
    /// Ticks a second
    #[arg(long, value_name = "HZ", default_value = "30", value_parser = parse_rate)]
    rate: f64,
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
}

impl PlayArgs {
    /// Checks the recording, and configures a server for it.
    pub fn open(&self, default_budget: Budget) -> Result<(Player, ServerBuilder)> {
        let mut recording = Recording::open(&self.file, self.schema.as_deref(), self.ticks)?;
        for (name, amount) in &self.tolerance {
            set_tolerance(&mut recording.spec, name, *amount)?;
        }
        let notes = recording.survey.notes();
        let inferred = recording.is_inferred.then(|| recording.spec.to_string());
        let player = Player::new(recording)?;
        if let Some(toml) = inferred {
            say(format_args!(
                "# Inferred schema. Save it, coarsen the steps, and pass --schema.\n{toml}"
            ));
        }
        notes.iter().for_each(|text| note(format_args!("note: {text}")));
        let options = ReplicationOptions::default();
        let server = Server::builder(player.schema.clone())
            .tick_rate(self.rate)
            .ledger(LedgerDetail::WithEntities)
            .budget(self.budget.unwrap_or(default_budget))
            .replication(self.baselines.into_iter().fold(options, ReplicationOptions::baselines))
            .link_simulation(self.link.link.clone())
            .seed(self.link.seed);
        Ok((player, server))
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

/// How a client knows its server.
#[derive(clap::Args)]
pub struct TrustArgs {
    /// The server's certificate, unless the join string has it
    #[arg(long, value_name = "HEX")]
    fingerprint: Option<Fingerprint>,
    /// Trust any certificate, which lets anyone on the path pose as the server
    #[arg(long, conflicts_with = "fingerprint")]
    insecure: bool,
}

impl TrustArgs {
    pub fn builder(&self, join: &JoinAddress) -> Result<QuicClientBuilder> {
        if self.fingerprint.zip(join.fingerprint()).is_some_and(|(given, joined)| given != joined) {
            bail!("--fingerprint differs from the fingerprint in the join string; give only one");
        }
        let builder = QuicClient::builder().insecure(self.insecure);
        Ok(self.fingerprint.into_iter().fold(builder, QuicClientBuilder::fingerprint))
    }
}

pub fn parse_rate(text: &str) -> Result<f64, &'static str> {
    let rate = text.parse().ok().filter(|rate| (0.1..=1000.0).contains(rate));
    rate.ok_or("expected ticks a second, from 0.1 to 1000")
}

pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..=1e9).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected seconds, from 0 to 1000000000")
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

/// Reads no more than any key could need.
pub fn read_key(path: &Path) -> Result<String> {
    let text = std::fs::File::open(path).and_then(|file| tickwire_table::read_text(file, 1));
    text.with_context(|| format!("cannot read {}", path.display()))
}
