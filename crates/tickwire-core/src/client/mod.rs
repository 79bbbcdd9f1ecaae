//! The client: one connection to a server, and a replica of its world.

mod builder;
mod drawing;
mod entity_calls;
mod event;
mod joining;
mod leaving;
mod level;
mod messages;
mod prediction;
mod services;
mod snapshots;
mod traffic;
mod waiting;
mod world;

use std::fmt;

pub use self::builder::ClientBuilder;
use self::builder::Config;
pub use self::event::{ClientEvent, ClientStatus};
use self::joining::{Connection, Seat};
use self::leaving::Absence;
use self::waiting::Waiting;
use crate::link::{Deliveries, LinkSimulation, LinkSimulationError, LinkStats, Workspace};
use crate::prediction::Predictor;
use crate::replication::receiving::Receiver;
use crate::schema::Schema;
use crate::session::{
    ClockSync, DisconnectReason, Events, Mailroom, ReconnectTicket, Services, Uptime, Warnings,
};
use crate::tick::AfterSend;
use crate::transport::Transport;
use crate::{PlayerId, Tick, Time};

/// One player's end of a match.
///
/// Each frame, call [`receive`](Self::receive), take the events, run the game, and call
/// [`send`](Self::send). The frame rate need not be the server's tick rate.
///
/// ```
/// # use tickwire_core::{Client, ClientEvent, Server, Time, schema::Schema};
/// # use tickwire_core::transport::InProcess;
/// # let schema = Schema::builder().build()?;
/// # let mut server = Server::builder(schema.clone()).build()?;
/// # let listener = InProcess::new();
/// # let transport = listener.connector().connect();
/// # server.listen(listener);
/// let mut client = Client::builder(schema).connect(transport)?;
///
/// for frame in 0..5 {
///     let now = Time::from_millis(frame * 16);
/// #   server.receive(now);
/// #   server.send(now);
///     client.receive(now);
///     while let Some(event) = client.poll_event() {
///         if let ClientEvent::Disconnected(reason) = event {
///             eprintln!("{reason}");
///         }
///     }
///     client.send(now);
/// }
/// assert!(client.is_connected());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Client {
    config: Config,
    /// `None` only while it is being polled.
    transport: Option<Box<dyn Transport>>,
    uptime: Uptime,
    /// `None` while the transport is connecting, and at the end.
    connection: Option<Connection>,
    connections_made: u64,
    after_send: Option<AfterSend<Self>>,
    /// When the present attempt to connect began, by uptime.
    dialled_at: Time,
    /// What the server said in its last welcome.
    seat: Option<Seat>,
    /// From the first welcome on.
    replication: Option<Box<Receiver>>,
    /// Why the transport closed the connection, until the packets before that have been read.
    closure: Option<String>,
    absence: Option<Absence>,
    ended: Option<DisconnectReason>,
    events: Events<ClientEvent>,
    pub(crate) warnings: Warnings,
    mailroom: Mailroom,
    waiting: Waiting,
    pub(crate) predictor: Predictor,
    services: Services<()>,
    workspace: Workspace,
    deliveries: Deliveries,
    delayed_packet: Vec<u8>,
}

impl Client {
    /// Starts configuring a client for a game with this schema.
    pub fn builder(schema: Schema) -> ClientBuilder {
        ClientBuilder::new(Some(schema))
    }

    /// Starts configuring a tool's client, which takes whatever schema the server has.
    pub fn without_schema() -> ClientBuilder {
        ClientBuilder::new(None)
    }

    fn new(config: Config, transport: Box<dyn Transport>) -> Self {
        Self {
            config,
            transport: Some(transport),
            uptime: Uptime::default(),
            connection: None,
            connections_made: 0,
            after_send: None,
            dialled_at: Time::ZERO,
            seat: None,
            replication: None,
            closure: None,
            absence: None,
            ended: None,
            events: Events::default(),
            warnings: Warnings::default(),
            mailroom: Mailroom::default(),
            waiting: Waiting::default(),
            predictor: Predictor::default(),
            services: Services::default(),
            workspace: Workspace::default(),
            deliveries: Deliveries::default(),
            delayed_packet: Vec::new(),
        }
    }

    /// The next thing that has happened to the session.
    pub fn poll_event(&mut self) -> Option<ClientEvent> {
        self.events.pop()
    }

    /// Where the session stands.
    pub fn status(&self) -> ClientStatus {
        match &self.connection {
            _ if self.ended.is_some() => ClientStatus::Disconnected,
            Some(connection) if connection.farewell.is_some() => ClientStatus::Disconnecting,
            Some(connection) if connection.is_welcomed => ClientStatus::Connected,
            _ if self.seat.is_some() => ClientStatus::Reconnecting,
            _ => ClientStatus::Connecting,
        }
    }

    /// Whether it has joined and can send.
    pub fn is_connected(&self) -> bool {
        self.status() == ClientStatus::Connected
    }

    /// Why the session is over. `None` until it is.
    pub fn disconnect_reason(&self) -> Option<&DisconnectReason> {
        self.ended.as_ref()
    }

    /// Who this client is. `None` until it has joined.
    pub fn player(&self) -> Option<PlayerId> {
        self.ticket().map(|ticket| ticket.player())
    }

    /// What [`ClientBuilder::resume`] needs to take this seat from a new client.
    pub fn ticket(&self) -> Option<ReconnectTicket> {
        Some(self.seat.as_ref()?.ticket)
    }

    /// The server's schema. `None` until the client has joined.
    pub fn schema(&self) -> Option<&Schema> {
        Some(&self.seat.as_ref()?.schema)
    }

    /// Which tick to predict and which to draw. `None` until the client has joined.
    pub fn clock(&self) -> Option<&ClockSync> {
        Some(&self.seat.as_ref()?.clock)
    }

    /// The whole tick that the client is predicting, which its messages carry.
    pub fn tick(&self) -> Option<Tick> {
        Some(Tick(self.clock()?.predicted_tick() as u64))
    }

    /// A reading of the link. `None` while there is no connection.
    pub fn link_stats(&self) -> Option<LinkStats> {
        Some(self.connection.as_ref()?.link.stats())
    }

    /// What has gone wrong on this client without an error to return.
    pub fn warnings(&self) -> Warnings {
        self.warnings
    }

    /// Sets what is called at the end of every [`send`](Self::send), in place of what was. This is
    /// how a tool such as the inspector looks in.
    pub fn set_after_send(&mut self, hook: Option<AfterSend<Self>>) {
        self.after_send = hook;
    }

    /// The link that this end simulates.
    pub fn link_simulation(&self) -> &LinkSimulation {
        &self.config.simulation
    }

    /// Simulates this link, from the next packet on.
    pub fn set_link_simulation(
        &mut self,
        simulation: LinkSimulation,
    ) -> Result<(), LinkSimulationError> {
        simulation.check_available()?;
        self.config.simulation = simulation;
        self.configure_link();
        Ok(())
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("status", &self.status())
            .field("player", &self.player())
            .finish_non_exhaustive()
    }
}
