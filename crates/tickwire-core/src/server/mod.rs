//! The server: players, their connections, and the world that they are sent.
//!
//! [`Server`] is a front that joins parts. Each part's fields are private to its own module.

mod builder;
mod config;
mod event;
mod footage;
mod forecast;
mod interest;
mod messages;
mod notes;
mod players;
mod prediction;
mod private;
mod receiving;
mod relay;
mod rerun;
mod sending;
mod services;
mod sessions;
mod snapshots;
mod ticks;
mod transports;
mod world;

use std::fmt;

pub use self::builder::ServerBuilder;
pub use self::config::LedgerDetail;
use self::config::ServerConfig;
pub use self::event::{JoinId, JoinRequest, ServerEvent};
pub use self::footage::KillCamError;
use self::footage::ServerFootage;
use self::messages::ServerMessages;
pub(crate) use self::notes::{Extras, MirrorLog, Notes, Subject};
use self::relay::SeenOwners;
pub(crate) use self::rerun::Script;
use self::sessions::Sessions;
use self::ticks::Ticks;
use self::transports::Transports;
use crate::ledger::Ledger;
use crate::link::Deliveries;
use crate::predictor::Inputs;
use crate::replication::sending::Sender;
use crate::replication::snapshots::Cadence;
use crate::schema::Schema;
use crate::session::{ConfigError, Events, Services, Warnings};
use crate::transport::{Threads, Transport};
use crate::{Client, ClientBuilder, Entity, PlayerId};

/// The authority of one match.
///
/// Each tick, call [`receive`](Self::receive), take the events, step the game, and call
/// [`send`](Self::send).
///
/// | To | Start at |
/// |---|---|
/// | start | [`builder`](Self::builder), [`listen`](Self::listen), [`connect_local`](Self::connect_local) |
/// | run a tick | [`receive`](Self::receive), [`poll_event`](Self::poll_event), [`simulate`](Self::simulate), [`send`](Self::send) |
/// | make the world | [`spawn`](Self::spawn), [`set`](Self::set), [`get`](Self::get), [`set_owner`](Self::set_owner), [`set_parent`](Self::set_parent) |
/// | say who sees what | [`set_visibility`](Self::set_visibility), [`set_view`](Self::set_view), [`set_team`](Self::set_team), [`reveal_component`](Self::reveal_component) |
/// | talk to players | [`send_message`](Self::send_message), [`poll_message`](Self::poll_message), [`call`](Self::call), [`reply`](Self::reply) |
/// | manage players | [`players`](Self::players), [`accept`](Self::accept), [`kick`](Self::kick), [`change_level`](Self::change_level), [`close`](Self::close) |
/// | judge a shot | [`seen_by`](Self::seen_by) |
/// | show the past | [`send_kill_cam`](Self::send_kill_cam), [`spectate`](Self::spectate), [`checkpoint`](Self::checkpoint) |
/// | find a fault | [`link_stats`](Self::link_stats), [`replication_stats`](Self::replication_stats), [`ledger`](Self::ledger), [`warnings`](Self::warnings) |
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
    schema: Schema,
    ticks: Ticks,
    transports: Transports,
    sessions: Sessions,
    /// The world, and who sees what of it.
    replication: Sender,
    messages: ServerMessages,
    inputs: Inputs,
    seen_owners: SeenOwners,
    footage: ServerFootage,
    /// Only while a replay is checked.
    pub(crate) script: Option<Box<Script>>,
    pub(crate) extras: Extras,
    services: Services<PlayerId>,
    events: Events<ServerEvent>,
    ledger: Option<Ledger>,
    pub(crate) warnings: Warnings,
    /// The entities that a step is going through.
    pub(crate) visited: Vec<Entity>,
    deliveries: Deliveries,
    delayed_packet: Vec<u8>,
}

/// # Starting, and events
impl Server {
    /// Starts configuring a server for a game with this schema.
    pub fn builder(schema: Schema) -> ServerBuilder {
        ServerBuilder::new(schema)
    }

    fn new(schema: Schema, config: ServerConfig) -> Result<Self, ConfigError> {
        let ledger = transports::new_ledger(&schema, config.ledger);
        let cadence = Cadence { ticks_per_snapshot: config.ticks_per_snapshot.into() };
        let mut server = Self {
            ticks: Ticks::new(&config)?,
            transports: Transports::new(ledger.is_some()),
            replication: Sender::new(
                &schema,
                cadence,
                config.replication.clone(),
                config.first_tick,
            ),
            messages: ServerMessages::new(&config),
            inputs: Inputs::new(config.input_timeout, config.relays_inputs),
            seen_owners: SeenOwners::default(),
            footage: ServerFootage::new(&schema, &config),
            script: None,
            extras: Extras::default(),
            sessions: Sessions::new(schema.clone(), config),
            services: Services::default(),
            events: Events::default(),
            warnings: Warnings::default(),
            visited: Vec::new(),
            deliveries: Deliveries::default(),
            delayed_packet: Vec::new(),
            ledger,
            schema,
        };
        server.open_footage();
        Ok(server)
    }

    /// Takes clients from a transport, beside any that it already listens on.
    pub fn listen(&mut self, mut transport: impl Transport) {
        transport.set_threads(Threads::new(self.replication.options.threads));
        self.transports.listen(Box::new(transport));
    }

    /// Connects a client in this process, as for a host who also plays. It joins like any other.
    ///
    /// With [`ClientBuilder::host`] it plays with no delay and no rollback.
    pub fn connect_local(&mut self, client: ClientBuilder) -> Result<Client, ConfigError> {
        client.connect(self.local_transport())
    }

    pub(crate) fn local_transport(&mut self) -> impl Transport + use<> {
        self.transports.connect_local()
    }

    /// The next thing that has happened to a player.
    pub fn poll_event(&mut self) -> Option<ServerEvent> {
        self.events.pop()
    }

    /// The schema that it was built with.
    pub fn schema(&self) -> &Schema {
        &self.schema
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
            .field("tick", &self.tick())
            .field("players", &players)
            .finish_non_exhaustive()
    }
}
