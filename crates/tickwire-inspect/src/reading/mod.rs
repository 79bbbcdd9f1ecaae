//! What is known of a game at one moment, as plain data.
//!
//! These shapes are the JSON of the API and the body of a capture, so a field may be added (with
//! a default) but never renamed. `panel/src/reading.ts` is generated from them.

mod baselines;
mod ledger;
mod links;
mod mirror;
mod prediction;
mod sharing;
mod snapshot;
mod ticks;
mod warnings;
mod world;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) use self::baselines::{BaselineCounts, Baselines};
pub(crate) use self::ledger::{Ledger, Row, Table, TableCutter};
pub(crate) use self::links::{Lanes, Link, Links};
pub(crate) use self::mirror::Mirror;
pub(crate) use self::prediction::{InputRow, Rollbacks};
pub(crate) use self::sharing::Sharing;
pub(crate) use self::snapshot::{HeldBack, Snapshot, Wait};
pub(crate) use self::ticks::{Tick, Ticks};
pub(crate) use self::warnings::WarningRow;
pub(crate) use self::world::{Point, World};
use crate::alerts::{Alert, Alerts, Rule};

/// A reading lists at most this many of the alerts that are active.
const MAX_LISTED_ALERTS: usize = 100;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub(crate) struct Reading {
    /// Counts the inspector's readings, dropped ones included.
    pub index: u64,
    /// Counts the servers and clients that it has been attached to.
    pub session: u64,
    /// The game's time since the session's first reading.
    pub at_ms: u64,
    pub dropped_readings: u64,
    pub end: End,
    /// Whether it has the parts that are read only while someone looks.
    pub detailed: bool,
    pub simulation: LinkSimulation,
    pub ledger: Option<Ledger>,
    pub links: Links,
    /// That of the default player, or in a stream that names a player, of that one.
    pub snapshot: Option<Arc<Snapshot>>,
    #[serde(skip)]
    pub watched_snapshots: Vec<Arc<Snapshot>>,
    pub ticks: Option<Ticks>,
    pub inputs: Vec<InputRow>,
    pub rollbacks: Option<Rollbacks>,
    pub world: Option<World>,
    pub held_back: Vec<HeldBack>,
    pub sharing: Option<Sharing>,
    pub mirror: Option<Mirror>,
    pub values: Vec<Value>,
    pub warnings: Vec<WarningRow>,
    pub alerts: AlertState,
}

impl Reading {
    /// The snapshot of a player, or with none named, of the default one.
    pub fn snapshot_of(&self, player: Option<u64>) -> Option<&Arc<Snapshot>> {
        let Some(player) = player else { return self.snapshot.as_ref() };
        self.snapshot.iter().chain(&self.watched_snapshots).find(|it| it.player == Some(player))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub(crate) enum End {
    #[default]
    Server,
    Client,
}

impl End {
    pub fn name(self) -> &'static str {
        match self {
            Self::Server => "server",
            Self::Client => "client",
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct LinkSimulation {
    pub available: bool,
    pub description: String,
}

impl From<&tickwire_core::link::LinkSimulation> for LinkSimulation {
    fn from(simulation: &tickwire_core::link::LinkSimulation) -> Self {
        let available = tickwire_core::link::LinkSimulation::is_available();
        Self { available, description: simulation.to_string() }
    }
}

/// A number that the game published.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Value {
    pub name: String,
    pub subject: String,
    pub value: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct AlertState {
    pub rules: Vec<Rule>,
    pub active_count: usize,
    pub active: Vec<Alert>,
    pub log: Vec<Alert>,
}

impl From<&Alerts> for AlertState {
    fn from(alerts: &Alerts) -> Self {
        Self {
            rules: alerts.rules().cloned().collect(),
            active_count: alerts.active().count(),
            active: alerts.active().take(MAX_LISTED_ALERTS).cloned().collect(),
            log: alerts.log().cloned().collect(),
        }
    }
}

pub(crate) fn millis(duration: std::time::Duration) -> f64 {
    duration.as_nanos() as f64 / 1e6
}
