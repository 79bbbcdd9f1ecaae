//! The options that a server was built with.

use std::time::Duration;

use crate::Tick;
use crate::footage::Spectating;
use crate::link::{Budget, LinkSimulation};
use crate::replication::ReplicationOptions;
use crate::tick::TelemetryOptions;

/// How much a server's [`Ledger`](crate::ledger::Ledger) records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum LedgerDetail {
    /// There is no ledger.
    #[default]
    Off,
    /// Every table but the one by entity.
    Standard,
    /// The table by entity too, which costs time for each record sent.
    WithEntities,
}

#[derive(Clone, Debug)]
pub(super) struct ServerConfig {
    pub(super) tick_rate_hz: f64,
    pub(super) ticks_per_snapshot: u32,
    pub(super) first_tick: Tick,
    pub(super) ledger: LedgerDetail,
    pub(super) telemetry: TelemetryOptions,
    pub(super) max_players: usize,
    pub(super) max_message_bytes: usize,
    pub(super) entity_calls_per_second: u32,
    pub(super) budget: Budget,
    pub(super) replication: ReplicationOptions,
    pub(super) simulation: LinkSimulation,
    pub(super) seed: u64,
    pub(super) build_id: Option<String>,
    pub(super) earlier_build_ids: Vec<String>,
    pub(super) authenticates: bool,
    pub(super) timeout: Duration,
    pub(super) join_timeout: Duration,
    pub(super) load_timeout: Duration,
    pub(super) reconnect_grace: Duration,
    pub(super) input_timeout: Duration,
    pub(super) relays_inputs: bool,
    pub(super) history: Duration,
    pub(super) spectators: Option<Spectating>,
}
