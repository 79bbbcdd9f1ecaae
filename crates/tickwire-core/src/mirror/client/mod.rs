//! A player's end of a mirror.

mod desync;
mod inbound;
mod pending;
mod replica;
mod shown;

use std::fmt;
use std::sync::Arc;

use pending::Pending;
use replica::MirroredCopy;

use super::classes::Catalog;
use super::event::Bulletin;
use super::protocol::{MirrorHello, ToServer};
use super::random::mix;
use super::save::{self, SavedEdits};
use super::stream::StreamInbox;
use super::{EditId, MirrorError, MirrorEvent, MirrorOptions, MirrorStatus, Simulation, World};
use crate::link::Channel;
use crate::session::Service;
use crate::{Client, PlayerId, Time};

/// How much of a copy of the world has arrived.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CopyProgress {
    /// The bytes that have arrived.
    pub received_bytes: u64,
    /// The copy's size.
    pub total_bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum CopyPhase {
    OwesHello { is_refresh: bool },
    AwaitsCopy,
    Following,
    Failed,
}

/// Runs a [`Simulation`] beside a [`Client`], a little behind the
/// [`MirrorServer`](super::MirrorServer) that it follows.
///
/// ```
/// # use tickwire_core::mirror::*;
/// # fn draw(_: &World) {}
/// # fn run<S: Simulation>(mut client: tickwire_core::Client, game: S, now: tickwire_core::Time)
/// # -> Result<(), MirrorError> {
/// let mut mirror = MirrorClient::new(game, MirrorOptions::default())?;
/// loop {
///     client.receive(now);
///     mirror.update(&mut client);
///     client.send(now);
///     mirror.preview(draw);
/// }
/// # }
/// ```
pub struct MirrorClient<S: Simulation> {
    simulation: S,
    catalog: Arc<Catalog>,
    options: MirrorOptions,
    phase: CopyPhase,
    /// The player and the connection that the stream belongs to.
    session: Option<(PlayerId, (u64, u64))>,
    /// While the world is a replay's or a feed's.
    saved_edits: Option<SavedEdits>,
    inbox: StreamInbox,
    beats: inbound::Beats,
    replica: Option<MirroredCopy>,
    author_key: Option<u64>,
    pending: Pending<S::Edit>,
    bulletin: Bulletin,
    inbound: Vec<u8>,
}

impl<S: Simulation> MirrorClient<S> {
    /// A mirror with no world yet. It asks for one once its client has connected.
    pub fn new(simulation: S, options: MirrorOptions) -> Result<Self, MirrorError> {
        Ok(Self {
            simulation,
            catalog: Arc::new(Catalog::of::<S>()?),
            options,
            phase: CopyPhase::OwesHello { is_refresh: false },
            session: None,
            saved_edits: None,
            inbox: StreamInbox::default(),
            beats: inbound::Beats::default(),
            replica: None,
            author_key: None,
            pending: Pending::default(),
            bulletin: Bulletin::default(),
            inbound: Vec::new(),
        })
    }

    /// Takes in what the server sent, simulates the ticks that are due, and sends edits and
    /// requests. Call it every frame, between [`Client::receive`] and [`Client::send`].
    ///
    /// After a restart of the server, go on with a new `Client` from before it connects: the
    /// mirror keeps its pending edits.
    pub fn update(&mut self, client: &mut Client) {
        let (session, now) = (client.player().zip(client.live_stay()), client.now());
        if std::mem::replace(&mut self.session, session) != session {
            self.phase = CopyPhase::OwesHello { is_refresh: false };
        }
        if let Some(shown) = client.shown_mirror() {
            return self.follow_shown(shown);
        }
        self.saved_edits = None;
        if session.is_none() {
            return;
        }
        self.say_hello(client, now);
        if let Err(error) = self.receive(client) {
            self.phase = CopyPhase::Failed;
            self.bulletin.post(MirrorEvent::Failed(error));
        }
        if self.phase != CopyPhase::Failed && self.beats.has_stalled(&self.inbox) {
            self.phase = CopyPhase::OwesHello { is_refresh: true };
        }
        if self.phase == CopyPhase::Following {
            self.follow(client, now);
        }
    }

    /// Sends an edit to the server, now or once connected. It is [`pending`](Self::pending) until
    /// an event gives its verdict, and applies once however often the link breaks meanwhile.
    pub fn submit(&mut self, edit: &S::Edit) -> Result<EditId, MirrorError> {
        let bytes = self.catalog.encode_edit(edit)?;
        let as_sent = self.catalog.decode_edit(&bytes).map_err(|_| MirrorError::EditOutOfRange)?;
        self.pending.push(as_sent, bytes, self.world().map(World::tick).unwrap_or_default())
    }

    /// This player's edits whose verdict has yet to come as an event, oldest first.
    pub fn pending(&self) -> impl Iterator<Item = (EditId, &S::Edit)> {
        self.pending.iter()
    }

    /// Shows `look` the world with the pending edits applied, and then takes them out again.
    /// `None` until a copy has arrived.
    pub fn preview<R>(&mut self, look: impl FnOnce(&World) -> R) -> Option<R> {
        let world = &mut self.replica.as_mut()?.world;
        let author = self.session.map(|session| session.0);
        world.commit();
        let mut edits: Vec<&S::Edit> = self.pending.missing_at(world.tick()).collect();
        // A refused edit may have done half its work, so the others are applied again without it.
        while let Some(refused) =
            edits.iter().position(|edit| self.simulation.apply(world, edit, author).is_err())
        {
            edits.remove(refused);
            world.roll_back().tell(&mut self.simulation);
        }
        let seen = look(world);
        world.roll_back().tell(&mut self.simulation);
        Some(seen)
    }

    /// The world as confirmed, without pending edits. `None` until a copy has arrived.
    pub fn world(&self) -> Option<&World> {
        self.replica.as_ref().map(|replica| &replica.world)
    }

    /// The world, for planting a fault in a test. Whatever is changed here is a desync.
    pub fn world_mut(&mut self) -> Option<&mut World> {
        self.replica.as_mut().map(|replica| &mut replica.world)
    }

    /// The simulation.
    pub fn simulation(&self) -> &S {
        &self.simulation
    }

    /// How far a copy has come, while one is arriving.
    pub fn copy_progress(&self) -> Option<CopyProgress> {
        let (received_bytes, total_bytes) = self.inbox.copy_progress()?;
        Some(CopyProgress { received_bytes, total_bytes })
    }

    /// How many ticks the server is known to be ahead. `None` while there is no world to follow.
    pub fn lag_ticks(&self) -> Option<u64> {
        let world = self.world().filter(|_| self.phase == CopyPhase::Following)?;
        Some(self.beats.newest_tick.0.saturating_sub(world.tick().0))
    }

    /// The next thing that happened.
    pub fn poll_event(&mut self) -> Option<MirrorEvent> {
        self.bulletin.events.pop_front()
    }

    /// Totals, desync reports and fallbacks.
    pub fn status(&self) -> &MirrorStatus {
        &self.bulletin.status
    }

    fn say_hello(&mut self, client: &mut Client, now: Time) {
        let CopyPhase::OwesHello { is_refresh } = self.phase else { return };
        let entropy = now.since_origin().as_nanos() as u64;
        // Unlike this mirror's last stream, and most likely unlike that of one it replaced.
        let stream = self.inbox.stream.wrapping_add(1 + (mix(entropy) % 127) as u8);
        let (fingerprint, author_key) = (self.catalog.fingerprint, self.author_key);
        let mut writer = ToServer::Hello.start();
        MirrorHello { stream, fingerprint, author_key, entropy, is_refresh }.write(&mut writer);
        if client
            .send_service(Service::Edits, Channel::ReliableOrdered, writer.as_bytes(), None)
            .is_ok()
        {
            (self.inbox, self.beats) = (StreamInbox::new(stream), inbound::Beats::default());
            self.phase = CopyPhase::AwaitsCopy;
            if !is_refresh {
                self.bulletin.status.fallbacks.clear();
            }
        }
    }

    fn follow(&mut self, client: &mut Client, now: Time) {
        let Some(replica) = &mut self.replica else { return };
        let stats = &mut self.bulletin.status.stats;
        let due_ticks =
            client.clock().map_or(0, |clock| replica.due_ticks(now, clock.tick_interval()));
        for _ in 0..due_ticks.min(self.options.max_ticks_per_update.into()) {
            replica.step(&mut self.simulation, &self.options, stats, client.draft());
        }
        if let (Some(rate_hz), Some(draft)) =
            (client.clock().map(|it| it.tick_rate_hz()), client.draft())
        {
            save::record(&replica.world, rate_hz, draft);
        }
        (stats.tick, stats.objects) = (replica.world.tick(), replica.world.object_count() as u64);
        self.pending.settle(replica.world.tick(), &mut self.bulletin);
        self.pending.send(client);
        if let Some(behind_ticks) = replica.hopeless_lag(self.beats.newest_tick, &self.options) {
            self.bulletin.post(MirrorEvent::TooSlow { behind_ticks });
            self.phase = CopyPhase::OwesHello { is_refresh: true };
        } else if !replica.ask_for_repair(client, self.inbox.stream) {
            self.phase = CopyPhase::OwesHello { is_refresh: true };
        }
    }
}

impl<S: Simulation> fmt::Debug for MirrorClient<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut client = f.debug_struct("MirrorClient");
        client.field("phase", &self.phase).field("world", &self.world()).finish_non_exhaustive()
    }
}
