//! The resources that make an app a server or a client.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use bevy_ecs::prelude::*;
use tickwire::prediction::PredictionOptions;
use tickwire::{Client, ClientEvent, Server, ServerEvent};

use crate::stage::Stage;

/// After a longer stall the missed ticks are left out, as Bevy's own fixed loop does.
const MAX_CATCH_UP: Duration = Duration::from_millis(250);

/// Makes an app the server, from when it is inserted until it is removed. It dereferences to the
/// [`Server`].
///
/// The fixed schedule then runs once for each of the server's ticks, on real time.
#[derive(Resource, Debug)]
pub struct NetServer {
    server: Server,
    pub(crate) session: u64,
    /// When the next tick is.
    pub(crate) due: Option<Duration>,
    /// The number of the last level that was cleared of earlier ones' entities.
    pub(crate) cleared_level: u64,
    pub(crate) is_restored: bool,
}

impl NetServer {
    /// Takes a server that was built with the [`Protocol`](crate::Protocol)'s schema.
    pub fn new(server: Server) -> Self {
        let cleared_level = server.level_number();
        Self { cleared_level, server, session: new_session(), due: None, is_restored: false }
    }

    /// Takes one that was [restored](tickwire::ServerBuilder::restore) from a checkpoint, and gives
    /// the app its entities and resources. Spawn the level's [`Placed`](crate::Placed) ones first.
    ///
    /// # Panics
    ///
    /// The next frame does, if the app lacks the [`MigrationPlugin`](crate::MigrationPlugin).
    pub fn restored(server: Server) -> Self {
        Self { is_restored: true, ..Self::new(server) }
    }

    pub(crate) fn into_server(self) -> Server {
        self.server
    }

    pub(crate) fn take_due_tick(&mut self, now: Duration) -> bool {
        let due = self.due.unwrap_or(now).max(now.saturating_sub(MAX_CATCH_UP));
        self.due = Some(if due <= now { due + self.tick_interval() } else { due });
        due <= now
    }
}

impl Deref for NetServer {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

impl DerefMut for NetServer {
    fn deref_mut(&mut self) -> &mut Server {
        &mut self.server
    }
}

/// Something that has happened to a player. It is written before the tick's fixed systems run.
#[derive(Message, Clone, Debug)]
pub struct NetServerEvent(pub ServerEvent);

/// Makes an app a client, from when it is inserted. It dereferences to the [`Client`].
///
/// Removing or replacing it despawns what it replicated. Beside a [`NetServer`] it is the host's
/// own player, who shares the server's entities.
#[derive(Resource, Debug)]
pub struct NetClient {
    client: Client,
    pub(crate) session: u64,
}

impl NetClient {
    /// Takes a client that was built with the [`Protocol`](crate::Protocol)'s schema.
    pub fn new(client: Client) -> Self {
        Self { client, session: new_session() }
    }
}

impl Deref for NetClient {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl DerefMut for NetClient {
    fn deref_mut(&mut self) -> &mut Client {
        &mut self.client
    }
}

/// How this app's client predicts and draws, in this session and the next: input delay, smoothing
/// and the rest.
#[derive(Resource, Clone, Copy, Debug, Default)]
pub struct NetPrediction(pub PredictionOptions);

/// Something that has happened to the session. It is written before `Update`.
#[derive(Message, Clone, Debug)]
pub struct NetClientEvent(pub ClientEvent);

/// The game's observers and fixed systems may remove the client at any point in a frame.
pub(crate) fn run_on_client(world: &mut World, stage: Stage) {
    if world.contains_resource::<NetClient>() {
        world.run_schedule(stage);
    }
}

/// Tells a server or client from the one that it replaces, which change detection cannot.
fn new_session() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// The end that [`NetIds`](crate::NetIds) is of. A host's is its server.
#[derive(Resource, Clone, Copy, Default, PartialEq)]
pub(crate) enum Session {
    #[default]
    None,
    Server(u64),
    Client(u64),
}

impl Session {
    pub(crate) fn is(self, server_session: u64) -> bool {
        self == Self::Server(server_session)
    }
}
