//! The server: players, their connections, and the world that they are sent.

mod accounting;
mod builder;
mod connection;
mod entity_calls;
mod event;
mod interest;
mod joining;
mod leaving;
mod links;
mod messages;
mod prediction;
mod receiving;
mod sending;
mod services;
mod snapshots;
mod ticks;
mod world;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::hash::RandomState;
use std::time::Duration;

use self::builder::Config;
pub use self::builder::{LedgerDetail, ServerBuilder};
use self::connection::{Connections, Listener, Player};
pub use self::event::{JoinId, JoinRequest, ServerEvent};
use crate::ledger::Ledger;
use crate::link::{Deliveries, Workspace};
use crate::prediction::Players;
use crate::replication::frames::Cadence;
use crate::replication::sending::Sender;
use crate::schema::Schema;
use crate::session::{ConfigError, Events, Mailroom, Services, Uptime, Warnings};
use crate::tick::{AfterSend, Telemetry};
use crate::transport::{InProcess, InProcessConnector, Transport};
use crate::{Client, ClientBuilder, PlayerId, Tick};

/// The authority of one match.
///
/// Each tick, call [`receive`](Self::receive), take the events, step the game, and call
/// [`send`](Self::send).
///
/// ```
/// # use tickwire_core::{Client, Server, ServerEvent, Time, schema::Schema};
/// # let schema = Schema::builder().build()?;
/// let mut server = Server::builder(schema.clone()).tick_rate(50).build()?;
/// let mut client = server.connect_local(Client::builder(schema))?;
///
/// for tick in 0..5 {
///     let now = Time::from_millis(tick * 20);
///     server.receive(now);
///     while let Some(event) = server.poll_event() {
///         if let ServerEvent::Joined(player) = event {
///             println!("{player} joined");
///         }
///     }
///     server.send(now);
///     client.receive(now);
///     client.send(now);
/// }
/// assert_eq!(server.players().next(), client.player());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Server {
    config: Config,
    schema: Schema,
    tick: Tick,
    tick_multiplier: u8,
    telemetry: Telemetry,
    after_send: Option<AfterSend<Self>>,
    uptime: Uptime,
    listeners: Vec<Listener>,
    local: Option<InProcessConnector>,
    connections: Connections,
    players: BTreeMap<PlayerId, Player>,
    next_player: u64,
    ticket_key: RandomState,
    level: String,
    level_number: u64,
    /// The game's words, once it has closed the server.
    closing: Option<String>,
    closed_at: Tick,
    events: Events<ServerEvent>,
    join_requests: Vec<JoinRequest>,
    pub(crate) warnings: Warnings,
    mailroom: Mailroom,
    /// The messages that any observer may send on an entity, by index.
    open_messages: BTreeSet<usize>,
    pub(crate) prediction: Players,
    services: Services<PlayerId>,
    ledger: Option<Ledger>,
    replication: Sender,
    workspace: Workspace,
    deliveries: Deliveries,
    delayed_packet: Vec<u8>,
}

impl Server {
    /// Starts configuring a server for a game with this schema.
    pub fn builder(schema: Schema) -> ServerBuilder {
        ServerBuilder::new(schema)
    }

    fn new(schema: Schema, config: Config, telemetry: Telemetry) -> Self {
        let ledger = accounting::new_ledger(&schema, config.ledger);
        let cadence = Cadence { ticks_per_snapshot: config.ticks_per_snapshot.into() };
        Self {
            tick: config.first_tick,
            tick_multiplier: 1,
            telemetry,
            after_send: None,
            uptime: Uptime::default(),
            listeners: Vec::new(),
            local: None,
            connections: Connections::default(),
            players: BTreeMap::new(),
            next_player: 1,
            ticket_key: RandomState::new(),
            level: String::new(),
            level_number: 0,
            closing: None,
            closed_at: Tick(0),
            events: Events::default(),
            join_requests: Vec::new(),
            warnings: Warnings::default(),
            mailroom: Mailroom::default(),
            open_messages: BTreeSet::new(),
            prediction: Players::default(),
            services: Services::default(),
            workspace: Workspace::new(ledger.is_some()),
            replication: Sender::new(
                &schema,
                cadence,
                config.replication.clone(),
                config.first_tick,
            ),
            ledger,
            deliveries: Deliveries::default(),
            delayed_packet: Vec::new(),
            schema,
            config,
        }
    }

    /// Takes clients from a transport, beside any that it already listens on.
    pub fn listen(&mut self, transport: impl Transport) {
        self.listeners.push(Listener::new(Box::new(transport)));
    }

    /// Connects a client in this process, as for a host who also plays. It joins like any other.
    pub fn connect_local(&mut self, client: ClientBuilder) -> Result<Client, ConfigError> {
        client.connect(self.local_connector().connect())
    }

    pub(crate) fn local_connector(&mut self) -> &InProcessConnector {
        self.local.get_or_insert_with(|| {
            let transport = InProcess::new();
            let connector = transport.connector();
            self.listeners.push(Listener::new(Box::new(transport)));
            connector
        })
    }

    /// The next thing that has happened to a player.
    pub fn poll_event(&mut self) -> Option<ServerEvent> {
        self.events.pop()
    }

    /// The schema that it was built with.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The tick that the game is stepping, which the next [`send`](Self::send) ends.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// Ticks a second, when it is not overloaded.
    pub fn tick_rate_hz(&self) -> f64 {
        self.config.tick_rate_hz
    }

    /// How long a tick should take at present.
    pub fn tick_interval(&self) -> Duration {
        Duration::from_secs_f64(f64::from(self.tick_multiplier) / self.config.tick_rate_hz)
    }

    /// How many ticks lie between snapshots.
    pub fn ticks_per_snapshot(&self) -> u32 {
        self.config.ticks_per_snapshot
    }

    /// How many times longer than normal a tick is, because of overload.
    pub fn tick_multiplier(&self) -> u8 {
        self.tick_multiplier
    }

    /// Makes ticks this many times longer, and tells clients so that they stay in step.
    pub fn set_tick_multiplier(&mut self, multiplier: u8) {
        self.tick_multiplier = multiplier.max(1);
    }

    /// Everyone who has joined and not left, in order of id. Some may be reconnecting.
    pub fn players(&self) -> impl Iterator<Item = PlayerId> {
        self.players.iter().filter(|(_, player)| player.has_joined).map(|(&id, _)| id)
    }

    /// Whether a player has a connection at present.
    pub fn is_connected(&self, player: PlayerId) -> bool {
        self.connection(player).is_some()
    }

    /// Whether a player is connected and has loaded the level, and so is sent the world.
    pub fn is_loaded(&self, player: PlayerId) -> bool {
        self.connection(player).is_some_and(|connection| connection.is_loaded)
    }

    /// What has gone wrong on the server without an error to return.
    pub fn warnings(&self) -> Warnings {
        self.warnings
    }

    /// Where the bandwidth has gone. `None` unless [`ServerBuilder::ledger`] asked for it.
    pub fn ledger(&self) -> Option<&Ledger> {
        self.ledger.as_ref()
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let players = self.players().count();
        f.debug_struct("Server")
            .field("tick", &self.tick)
            .field("players", &players)
            .finish_non_exhaustive()
    }
}
