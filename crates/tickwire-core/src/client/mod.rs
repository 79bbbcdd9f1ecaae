//! The client: one connection to a server, and a replica of its world.
//!
//! [`Client`] is a front that joins parts. Each part's fields are private to its own module.

mod builder;
mod drawing;
mod event;
mod footage;
mod messages;
mod prediction;
mod services;
mod session;
mod snapshots;
mod traffic;
mod world;

use std::fmt;

pub use self::builder::ClientBuilder;
pub use self::event::{ClientEvent, ClientStatus};
use self::footage::ClientFootage;
pub use self::footage::Playback;
pub(crate) use self::footage::ShownMirror;
use self::messages::ClientMessages;
use self::session::{ClientConfig, Session};
use self::traffic::Traffic;
use crate::link::{LinkSimulation, LinkSimulationError, LinkStats};
use crate::predictor::Predictor;
use crate::replication::receiving::Receiver;
use crate::schema::Schema;
use crate::session::{ClockSync, DisconnectReason, ReconnectTicket, Services, Warnings};
use crate::tick::AfterSend;
use crate::transport::Transport;
use crate::{PlayerId, Tick};

/// One player's end of a match.
///
/// Each frame, call [`receive`](Self::receive), take the events, run the game, and call
/// [`send`](Self::send). The frame rate need not be the server's tick rate.
///
/// | To | Start at |
/// |---|---|
/// | join and leave | [`builder`](Self::builder), [`status`](Self::status), [`loaded`](Self::loaded), [`disconnect`](Self::disconnect) |
/// | run a frame | [`receive`](Self::receive), [`poll_event`](Self::poll_event), [`predict`](Self::predict), [`send`](Self::send) |
/// | draw | [`iter_drawn`](Self::iter_drawn), [`drawn`](Self::drawn), [`poll_drawn_message`](Self::poll_drawn_message) |
/// | read the server's world | [`get`](Self::get), [`iter`](Self::iter), [`owned`](Self::owned), [`poll_change`](Self::poll_change) |
/// | talk to the server | [`send_message`](Self::send_message), [`poll_message`](Self::poll_message), [`call`](Self::call) |
/// | see the past | [`poll_kill_cam`](Self::poll_kill_cam), [`playback`](Self::playback) |
/// | find a fault | [`rollbacks`](Self::rollbacks), [`link_stats`](Self::link_stats), [`warnings`](Self::warnings), [`set_link_simulation`](Self::set_link_simulation) |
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
    traffic: Traffic,
    session: Session,
    /// From the first welcome on.
    replication: Option<Box<Receiver>>,
    messages: ClientMessages,
    pub(crate) predictor: Predictor,
    footage: ClientFootage,
    services: Services<()>,
    pub(crate) warnings: Warnings,
    after_send: Option<AfterSend<Self>>,
}

/// # Joining, loading and leaving
impl Client {
    /// Starts configuring a client for a game with this schema.
    pub fn builder(schema: Schema) -> ClientBuilder {
        ClientBuilder::new(Some(schema))
    }

    /// Starts configuring a tool's client, which takes whatever schema the server has.
    pub fn without_schema() -> ClientBuilder {
        ClientBuilder::new(None)
    }

    fn new(config: ClientConfig, transport: Option<Box<dyn Transport>>) -> Self {
        Self {
            traffic: Traffic::new(transport),
            session: Session::new(config),
            replication: None,
            messages: ClientMessages::default(),
            predictor: Predictor::default(),
            footage: ClientFootage::default(),
            services: Services::default(),
            warnings: Warnings::default(),
            after_send: None,
        }
    }

    /// The next thing that has happened to the session.
    pub fn poll_event(&mut self) -> Option<ClientEvent> {
        self.session.events.pop()
    }

    /// Where the session stands.
    pub fn status(&self) -> ClientStatus {
        self.session.status()
    }

    /// Whether it has joined and can send.
    pub fn is_connected(&self) -> bool {
        self.status() == ClientStatus::Connected
    }

    /// Why the session is over. `None` until it is.
    pub fn disconnect_reason(&self) -> Option<&DisconnectReason> {
        self.session.ended()
    }

    /// Who this client is. `None` until it has joined.
    pub fn player(&self) -> Option<PlayerId> {
        self.ticket().map(|ticket| ticket.player())
    }

    /// What [`ClientBuilder::resume`] needs to take this seat from a new client.
    pub fn ticket(&self) -> Option<ReconnectTicket> {
        Some(self.session.seat()?.ticket)
    }

    /// The server's schema. `None` until the client has joined.
    pub fn schema(&self) -> Option<&Schema> {
        Some(&self.session.seat()?.schema)
    }

    /// Which tick to predict and which to draw. `None` until the client has joined.
    pub fn clock(&self) -> Option<&ClockSync> {
        Some(&self.session.seat()?.clock)
    }

    /// The whole tick that the client is predicting, which its messages carry.
    pub fn tick(&self) -> Option<Tick> {
        Some(Tick(self.clock()?.predicted_tick() as u64))
    }

    /// The name of the server's level, which is empty if it never named one. `None` until joined.
    pub fn level(&self) -> Option<&str> {
        Some(&self.session.seat()?.level.name)
    }

    /// Says that the game has loaded [`level`](Self::level), so that the server sends the world.
    ///
    /// It is needed only with [`manual_loading`](ClientBuilder::manual_loading), and does
    /// nothing before the client has joined.
    pub fn loaded(&mut self) {
        self.session.loaded();
        self.session.announce_world();
    }

    /// Whether the client has said that it loaded the present level.
    pub fn is_loaded(&self) -> bool {
        self.session.seat().is_some_and(|seat| seat.level.is_loaded)
    }

    /// Whether all that the player may see of the level has arrived and is being drawn. Show a
    /// loading screen while it is `false`: after joining, a level change or a reconnect.
    pub fn has_world(&self) -> bool {
        self.session.seat().is_some_and(|seat| seat.level.has_world)
    }

    /// Starts to leave: reliable messages get 3 s to arrive, and then the server is told.
    ///
    /// Keep calling `receive` and `send` until [`Disconnected`](ClientEvent::Disconnected). If
    /// the client is dropped sooner, the server is told once, at once. One that is dropped without
    /// this call looks like a broken connection, and its seat is held.
    pub fn disconnect(&mut self) {
        self.session.leave(DisconnectReason::Left);
    }

    /// A reading of the link. `None` while there is no connection.
    pub fn link_stats(&self) -> Option<LinkStats> {
        Some(self.session.link()?.stats())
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
        &self.session.config().simulation
    }

    /// Simulates this link, from the next packet on.
    pub fn set_link_simulation(
        &mut self,
        simulation: LinkSimulation,
    ) -> Result<(), LinkSimulationError> {
        simulation.check_available()?;
        self.session.set_link_simulation(simulation);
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
