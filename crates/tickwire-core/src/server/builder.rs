//! A server's options.

use std::time::Duration;

use super::config::ServerConfig;
use super::{LedgerDetail, Server};
use crate::Tick;
use crate::footage::Spectating;
use crate::link::{Budget, LinkSimulation};
use crate::replication::ReplicationOptions;
use crate::schema::Schema;
use crate::session::{
    ConfigError, DEFAULT_MESSAGE_BYTES, DEFAULT_TIMEOUT, MAX_MESSAGE_BYTES, MAX_TEXT_BYTES,
    MAX_TICKS_PER_SNAPSHOT, TICK_RATES_HZ, check_length, check_timeout,
};
use crate::tick::TelemetryOptions;

/// Clients hold fractional ticks in an `f64`, which must stay finer than a frame.
const MAX_FIRST_TICK: u64 = 1 << 40;

/// The options of a [`Server`]. Made by [`Server::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ServerBuilder {
    schema: Schema,
    config: ServerConfig,
}

impl ServerBuilder {
    pub(super) fn new(schema: Schema) -> Self {
        let config = ServerConfig {
            tick_rate_hz: 60.0,
            ticks_per_snapshot: 1,
            replication: ReplicationOptions::default(),
            first_tick: Tick(0),
            ledger: LedgerDetail::Off,
            telemetry: TelemetryOptions::default(),
            max_players: 1024,
            max_message_bytes: DEFAULT_MESSAGE_BYTES,
            entity_calls_per_second: 240,
            budget: Budget::Adaptive,
            simulation: LinkSimulation::default(),
            seed: 0,
            build_id: None,
            earlier_build_ids: Vec::new(),
            authenticates: false,
            timeout: DEFAULT_TIMEOUT,
            join_timeout: Duration::from_secs(30),
            load_timeout: Duration::from_secs(300),
            reconnect_grace: Duration::from_secs(30),
            input_timeout: Duration::from_millis(500),
            relays_inputs: false,
            history: Duration::ZERO,
            spectators: None,
        };
        Self { schema, config }
    }

    /// The tick ring's size and clock, and whether the server responds to overload.
    pub fn telemetry(mut self, options: TelemetryOptions) -> Self {
        self.config.telemetry = options;
        self
    }

    /// Ticks a second, from 0.1 to 1,000. The default is 60.
    pub fn tick_rate(mut self, hz: impl Into<f64>) -> Self {
        self.config.tick_rate_hz = hz.into();
        self
    }

    /// Sends the world only on every so many ticks, up to 255. Messages still go on every tick.
    pub fn ticks_per_snapshot(mut self, ticks: u32) -> Self {
        self.config.ticks_per_snapshot = ticks;
        self
    }

    /// The number of the first tick, as when a saved game goes on. The default is 0.
    pub fn first_tick(mut self, tick: Tick) -> Self {
        self.config.first_tick = tick;
        self
    }

    /// Keeps a ledger of where the bandwidth goes. The default is none.
    pub fn ledger(mut self, detail: LedgerDetail) -> Self {
        self.config.ledger = detail;
        self
    }

    /// How many players there can be, counting those who may yet reconnect. The default is 1,024.
    pub fn max_players(mut self, players: usize) -> Self {
        self.config.max_players = players;
        self
    }

    /// The largest reliable message in either direction, up to 32 MiB. The default is 1 MiB.
    pub fn max_message_bytes(mut self, bytes: usize) -> Self {
        self.config.max_message_bytes = bytes;
        self
    }

    /// How many messages and calls on entities a client may make a second, and at once. The
    /// default is 240.
    pub fn entity_calls_per_second(mut self, calls: u32) -> Self {
        self.config.entity_calls_per_second = calls;
        self
    }

    /// What each client may be sent, until [`Server::set_budget`] says otherwise.
    pub fn budget(mut self, budget: Budget) -> Self {
        self.config.budget = budget;
        self
    }

    /// Simulates this link to every client.
    pub fn link_simulation(mut self, simulation: LinkSimulation) -> Self {
        self.config.simulation = simulation;
        self
    }

    /// Decides what simulated links do. Reconnect tickets cannot be worked out from it, except on
    /// a platform without randomness, such as WebAssembly, where it should be random and secret.
    pub fn seed(mut self, seed: u64) -> Self {
        self.config.seed = seed;
        self
    }

    /// Refuses every game client whose build id is not this one. Tools without a schema may join.
    pub fn build_id(mut self, id: impl Into<String>) -> Self {
        self.config.build_id = Some(id.into());
        self
    }

    /// Lets players whose seats came from a [checkpoint](Self::restore) keep them with one of these
    /// builds. Nobody new joins with one.
    pub fn earlier_build_ids(mut self, ids: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.config.earlier_build_ids = ids.into_iter().map(Into::into).collect();
        self
    }

    /// Makes each join wait for the game's answer to a
    /// [`JoinRequested`](super::ServerEvent::JoinRequested). By default anyone may join.
    pub fn authenticate(mut self, required: bool) -> Self {
        self.config.authenticates = required;
        self
    }

    /// How long a client may be silent. The default is 15 s.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.config.timeout = timeout;
        self
    }

    /// How long a join may take, with the game's answer. The default is 30 s.
    pub fn join_timeout(mut self, timeout: Duration) -> Self {
        self.config.join_timeout = timeout;
        self
    }

    /// How long a client that is loading may be silent. The default is 5 minutes.
    pub fn load_timeout(mut self, timeout: Duration) -> Self {
        self.config.load_timeout = timeout;
        self
    }

    /// How long a seat is held after its connection breaks. The default is 30 s, and zero turns
    /// reconnecting off.
    pub fn reconnect_grace(mut self, grace: Duration) -> Self {
        self.config.reconnect_grace = grace;
        self
    }

    /// How long a player's last input is repeated when no other comes. After that the step is given
    /// the neutral, default one. The default is half a second, and `Duration::MAX` repeats for ever.
    pub fn input_timeout(mut self, timeout: Duration) -> Self {
        self.config.input_timeout = timeout;
        self
    }

    /// Sends each client the inputs of the players whose entities it sees, as soon as they are
    /// here, so that it can predict what they drive. The default is not to.
    ///
    /// [`Input::public`](crate::prediction::Input::public) keeps fields back.
    pub fn relay_inputs(mut self, relays: bool) -> Self {
        self.config.relays_inputs = relays;
        self
    }

    /// Remembers this much of the match, in up to 256 MiB. [Kill-cams](Server::send_kill_cam) are
    /// cut from it, and a delayed [spectator](Server::spectate) starts in it. The default is none.
    pub fn keep_history(mut self, length: Duration) -> Self {
        self.config.history = length;
        self
    }

    /// Lets clients join as [spectators](crate::ClientBuilder::spectator), and says what they are
    /// shown. By default they are refused.
    ///
    /// They have seats and events as players do. [`Server::spectating`] tells them apart.
    pub fn spectators(mut self, view: Spectating) -> Self {
        self.config.spectators = Some(view);
        self
    }

    /// How the world is replicated.
    pub fn replication(mut self, options: ReplicationOptions) -> Self {
        self.config.replication = options;
        self
    }

    /// Makes the server, or names the option that is out of range.
    pub fn build(self) -> Result<Server, ConfigError> {
        let config = &self.config;
        check_range("tick_rate", config.tick_rate_hz, TICK_RATES_HZ)?;
        check_range("ticks_per_snapshot", config.ticks_per_snapshot, 1..=MAX_TICKS_PER_SNAPSHOT)?;
        check_range("first_tick", config.first_tick.0, 0..=MAX_FIRST_TICK)?;
        check_range("max_message_bytes", config.max_message_bytes, 1..=MAX_MESSAGE_BYTES)?;
        check_length("build_id", config.build_id.as_ref().map_or(0, String::len), MAX_TEXT_BYTES)?;
        check_timeout("timeout", config.timeout)?;
        check_timeout("join_timeout", config.join_timeout)?;
        check_timeout("load_timeout", config.load_timeout)?;
        config.simulation.check_available()?;
        Server::new(self.schema, self.config)
    }
}

fn check_range<T>(
    option: &'static str,
    value: T,
    range: std::ops::RangeInclusive<T>,
) -> Result<(), ConfigError>
where
    T: PartialOrd + std::fmt::Display,
{
    if range.contains(&value) {
        return Ok(());
    }
    Err(ConfigError::out_of_range(
        option,
        value,
        format!("from {} to {}", range.start(), range.end()),
    ))
}
