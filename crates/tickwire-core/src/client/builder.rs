//! A client's options.

use std::fmt;
use std::time::Duration;

use super::Client;
use super::session::ClientConfig;
use crate::footage::{Replay, ReplayError};
use crate::link::LinkSimulation;
use crate::predictor::{Near, Thresholds};
use crate::replication::receiving::DEFAULT_WORLD_BYTES;
use crate::schema::Schema;
use crate::session::{
    ConfigError, DEFAULT_TIMEOUT, Hello, MAX_CREDENTIAL_BYTES, MAX_TEXT_BYTES, ReconnectTicket,
    check_length, check_timeout,
};
use crate::transport::Transport;

/// The options of a [`Client`]. Made by [`Client::builder`] or [`Client::without_schema`].
#[derive(Clone)]
#[must_use]
pub struct ClientBuilder {
    config: ClientConfig,
    thresholds: Thresholds,
    near: Near,
}

impl ClientBuilder {
    pub(super) fn new(schema: Option<Schema>) -> Self {
        let hello = Hello { build_id: schema.as_ref().map(|_| String::new()), ..Hello::default() };
        let simulation = LinkSimulation::default();
        Self {
            config: ClientConfig {
                schema,
                hello,
                simulation,
                seed: 0,
                timeout: DEFAULT_TIMEOUT,
                reconnects: true,
                max_world_bytes: DEFAULT_WORLD_BYTES,
                is_host: false,
            },
            thresholds: Thresholds::default(),
            near: Near::default(),
        }
    }

    /// What the server's game is shown to decide on the join, up to 8 KiB.
    pub fn credentials(mut self, credentials: impl Into<Vec<u8>>) -> Self {
        self.config.hello.credentials = credentials.into();
        self
    }

    /// Names this build, for a server that accepts only its own.
    pub fn build_id(mut self, id: impl Into<String>) -> Self {
        self.config.hello.build_id = Some(id.into());
        self
    }

    /// Holds back the world until the game calls [`Client::loaded`], after joining and after each
    /// level change. Meanwhile the client may be silent for the server's load time-out.
    ///
    /// By default a client says at once that it has loaded.
    pub fn manual_loading(mut self, manual: bool) -> Self {
        self.config.hello.loads_manually = manual;
        self
    }

    /// Joins to watch, and is shown what the server [gives spectators](crate::ServerBuilder::spectators).
    pub fn spectator(mut self, is_spectator: bool) -> Self {
        self.config.hello.is_spectator = is_spectator;
        self
    }

    /// Takes the seat of an earlier client, as after the game has restarted.
    pub fn resume(mut self, ticket: ReconnectTicket) -> Self {
        self.config.hello.ticket = Some(ticket);
        self
    }

    /// Whether to connect again, for the server's grace period, when the connection breaks. The
    /// default is to.
    pub fn reconnect(mut self, reconnects: bool) -> Self {
        self.config.reconnects = reconnects;
        self
    }

    /// How long the server may be silent. The default is 15 s.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.config.timeout = timeout;
        self
    }

    /// Simulates this link.
    pub fn link_simulation(mut self, simulation: LinkSimulation) -> Self {
        self.config.simulation = simulation;
        self
    }

    /// Decides what a simulated link does.
    pub fn seed(mut self, seed: u64) -> Self {
        self.config.seed = seed;
        self
    }

    /// The most memory that the world and its history may take. A server that sends more is left.
    /// The default is 512 MiB.
    pub fn max_world_bytes(mut self, bytes: usize) -> Self {
        self.config.max_world_bytes = bytes;
        self
    }

    /// Makes this the client of a player at the server, for
    /// [`connect_local`](crate::Server::connect_local).
    ///
    /// The server plays its input on the very next tick, and it draws the server's newest state. So
    /// it predicts nothing and never rolls back: [`Client::predict`] only sends the input.
    pub fn host(mut self, is_host: bool) -> Self {
        self.config.is_host = is_host;
        self
    }

    /// Lets a predicted field be this far from the server's without a rollback, or a rotation this
    /// many radians. What adds up to more is corrected.
    ///
    /// `field` is named as in a rollback's explanation, such as `Body.position.x`. `Body.position`
    /// and `Body` stand for every number and rotation in them, and a later call overrides an earlier.
    pub fn rollback_threshold(mut self, field: &str, difference: f64) -> Self {
        self.thresholds.add(field.to_owned(), difference);
        self
    }

    /// Also predicts each entity within `radius` of one that the player owns, until it is a tenth
    /// further away. [`Client::set_predicted`] overrules this.
    ///
    /// `position` names one to three numbers, as in `["Position"]`, `["Body.position"]` or
    /// `["Body.x", "Body.y"]`. An entity that lacks them is near to nothing.
    pub fn predict_near<S: Into<String>>(
        mut self,
        position: impl IntoIterator<Item = S>,
        radius: f64,
    ) -> Self {
        self.near = Near::new(position.into_iter().map(S::into).collect(), radius);
        self
    }

    /// Makes the client, which joins over its next calls to `receive` and `send`.
    ///
    /// An error names an option that is out of range. A failed join is a
    /// [`Disconnected`](super::ClientEvent::Disconnected) event.
    pub fn connect(self, transport: impl Transport) -> Result<Client, ConfigError> {
        self.build(Some(Box::new(transport)))
    }

    /// Makes a client whose world is a replay's, from its first tick on. Types are matched by name,
    /// as with a server.
    ///
    /// Each [`receive`](Client::receive) lets its time pass, and [`Client::playback`] steers it. It
    /// predicts nothing, and what it sends is refused as [`NotConnected`](crate::session::SendError).
    pub fn play(self, replay: Replay) -> Result<Client, ReplayError> {
        let mut client = self.build(None).map_err(ReplayError::Config)?;
        client.start_replay(replay).map(|()| client)
    }

    fn build(self, transport: Option<Box<dyn Transport>>) -> Result<Client, ConfigError> {
        let ClientConfig { schema, hello, simulation, timeout, .. } = &self.config;
        check_length("credentials", hello.credentials.len(), MAX_CREDENTIAL_BYTES)?;
        check_length("build_id", hello.build_id.as_ref().map_or(0, String::len), MAX_TEXT_BYTES)?;
        check_timeout("timeout", *timeout)?;
        simulation.check_available()?;
        if let Some(schema) = schema {
            self.thresholds.check(schema)?;
            self.near.check(schema)?;
        }
        let is_host = self.config.is_host;
        let mut client = Client::new(self.config, transport);
        client.predictor.is_host = is_host;
        (client.predictor.thresholds, client.predictor.near) = (self.thresholds, self.near);
        Ok(client)
    }
}

// Written out so that credentials stay out of logs.
impl fmt::Debug for ClientBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientBuilder").finish_non_exhaustive()
    }
}
