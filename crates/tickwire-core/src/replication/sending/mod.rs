//! Turns each committed snapshot into packets for every viewer.
//!
//! | Stage | Module | Gives |
//! |---|---|---|
//! | Who sees what | `refresh` | each viewer's sets of restricted and allied entities |
//! | Which baseline | `risk`, `chain`, `owned`, `baseline` | what each viewer has, or is trusted to have |
//! | What changed | `streams` | the changes since each baseline that is in use |
//! | Who needs it | `needs` | which of those changes some viewer sees |
//! | Encode | `streams` | each of them once, in order of index |
//! | Plan | `plan`, `exception` | one viewer's runs of those records, and its exceptions |
//! | What fits | `fit`, `large` | which exceptions go, wait, or go reliably |
//! | Pack | `pack` | packets, each for a range of indexes |
//! | Account | `viewer`, `accounts` | what an ack will mean, and who spent which bit |
//!
//! `worker` runs them in this order.

mod accounts;
mod apart;
mod awaited;
mod baseline;
mod chain;
mod encoded;
mod encodings;
mod entries;
mod exception;
mod families;
mod fit;
mod large;
mod needs;
mod owned;
mod pack;
mod plan;
mod refresh;
mod rights;
mod risk;
mod sample;
mod scene;
mod stats;
mod streams;
mod terms;
mod viewer;
mod worker;

use std::sync::Arc;

use super::WorldError;
use super::codec::encode::Recipe;
use super::codec::learner::Learner;
use super::codec::model::Model;
use super::codec::residual::Baseline;
use super::codec::step::RecordKind;
use super::indexes::{Block, Index};
use super::interest::{Interest, Reshaped};
use super::kept::KeptSnapshot;
use super::layout::RowLayout;
use super::options::ReplicationOptions;
use super::snapshots::{Cadence, HISTORY_SNAPSHOTS, SnapshotId};
use super::world::{EntityStore, SINGLETONS};
use crate::ledger::Ledger;
use crate::link::Fate;
use crate::schema::{ComponentId, Schema};
use crate::wire::BitWriter;
use crate::{Entity, PlayerId, Tick};
use accounts::Accounts;
use baseline::Offer;
pub(crate) use pack::Room;
use scene::Scene;
pub use stats::{ReplicationStats, Unshared, UnsharedCounts};
use viewer::Connection;
pub(crate) use viewer::Viewer;
use worker::Worker;

/// How many viewers have what is near them worked out in one snapshot.
const REFRESHED_VIEWERS: usize = 128;

/// However many viewers there are, each has its turn this often.
const MAX_REFRESH_SNAPSHOTS: usize = 8;

/// A server's world, and all that it knows of its players' copies.
pub(crate) struct Sender {
    pub(crate) world: EntityStore,
    pub(crate) interest: Interest,
    pub(crate) cadence: Cadence,
    /// In order of player.
    pub(crate) viewers: Vec<Viewer>,
    /// Each viewer's player, apart so that a search stays in the cache.
    players: Vec<PlayerId>,
    /// Values that were NaN or out of range.
    pub(crate) clamped_values: u64,
    /// The value being written.
    pub(crate) words: Vec<i64>,
    /// Since the last snapshot. The ledger hears of them once that snapshot's records are charged.
    pub(crate) despawned: Vec<Entity>,
    reshaped: Reshaped,
    pub(crate) options: ReplicationOptions,
    workers: Vec<Worker>,
    built_in: Arc<Model>,
    learner: Learner,
    accounts: Accounts,
    message: BitWriter,
}

impl Sender {
    pub(crate) fn new(
        schema: &Schema,
        cadence: Cadence,
        options: ReplicationOptions,
        first: Tick,
    ) -> Self {
        let layout = RowLayout::new(schema, cadence).with_apart(&options.apart);
        let built_in = Arc::new(Model::built_in(&layout));
        Self {
            interest: Interest::new(),
            cadence,
            viewers: Vec::new(),
            players: Vec::new(),
            clamped_values: 0,
            words: Vec::new(),
            despawned: Vec::new(),
            reshaped: Reshaped::default(),
            workers: (0..options.threads).map(|_| Worker::default()).collect(),
            options,
            learner: Learner::new(&layout, &built_in),
            built_in,
            accounts: Accounts::new(&layout),
            message: BitWriter::default(),
            world: EntityStore::new(layout, cadence.snapshot_from(first)),
        }
    }

    /// Stores the value in `words`, of which `clamped` fields were NaN or out of range.
    #[inline]
    pub(crate) fn set_written(
        &mut self,
        entity: Entity,
        component: ComponentId,
        clamped: u32,
    ) -> Result<(), WorldError> {
        if !self.world.set(entity, component.index() as u16, &self.words) {
            return Err(WorldError::NoSuchEntity(entity));
        }
        self.interest.note_set(Index::of(entity), component.index() as u16, &self.words);
        self.clamped_values += u64::from(clamped);
        Ok(())
    }

    pub(crate) fn position(&self, player: PlayerId) -> Option<usize> {
        self.players.binary_search(&player).ok()
    }

    pub(crate) fn viewer(&self, player: PlayerId) -> Option<&Viewer> {
        self.position(player).map(|at| &self.viewers[at])
    }

    pub(crate) fn viewer_mut(&mut self, player: PlayerId) -> Option<&mut Viewer> {
        self.position(player).map(|at| &mut self.viewers[at])
    }

    /// Starts a player's copy from nothing. What the game has said of the player stays.
    pub(crate) fn connect(&mut self, player: PlayerId) {
        let connection = Connection::new(&self.built_in);
        match self.players.binary_search(&player) {
            Ok(at) => (self.viewers[at].connection, self.viewers[at].is_stale) = (connection, true),
            Err(at) => {
                self.viewers.insert(at, Viewer::new(player, connection));
                self.players.insert(at, player);
            }
        }
    }

    pub(crate) fn remove(&mut self, player: PlayerId) {
        if let Some(at) = self.position(player) {
            self.viewers.remove(at);
            self.players.remove(at);
        }
    }

    /// Whether the player sees the entity, or will in the next snapshot.
    pub(crate) fn is_visible(&self, player: PlayerId, entity: Entity) -> bool {
        let (Some(viewer), true) = (self.viewer(player), self.world.contains(entity)) else {
            return false;
        };
        let before = &viewer.connection.copy.visible;
        !self.world.restricted.contains(Index::of(entity))
            || self.interest.shows(&self.world, (player, &viewer.sight), Index::of(entity), before)
    }

    /// The restricted entities that the player saw in the last snapshot.
    pub(crate) fn restricted_seen_by(&self, player: PlayerId) -> &[Block] {
        self.viewer(player).map_or(&[], |viewer| viewer.connection.copy.visible.blocks())
    }

    /// Whether the entity exists, or did in the last snapshot.
    pub(crate) fn is_recent(&self, entity: Entity) -> bool {
        let world = &self.world;
        entity != SINGLETONS
            && (world.contains(entity)
                || world.past_row(entity, world.open_snapshot() - 1).is_some())
    }

    /// As [`is_visible`](Self::is_visible). For an entity that has been despawned since the last
    /// snapshot, whether the player saw it in that.
    pub(crate) fn is_observer(&self, player: PlayerId, entity: Entity) -> bool {
        if self.world.contains(entity) || !self.is_recent(entity) {
            return self.is_visible(player, entity);
        }
        self.viewer(player).is_some_and(|viewer| {
            self.world.public.contains(Index::of(entity))
                || viewer.connection.copy.visible.contains(Index::of(entity))
        })
    }

    /// Notes that a player has been sent a message, which waits for the open snapshot and for the
    /// entities that it names.
    pub(crate) fn note_message(&mut self, player: PlayerId, named: &[Entity]) {
        let Some(at) = self.position(player) else { return };
        let snapshot = self.world.open_snapshot();
        self.viewers[at].connection.awaited.add_message(snapshot, named);
        // Movement is not followed in every snapshot, and a snapshot without the entity would pass
        // for word that it is not coming.
        let is_overdue = |&entity: &Entity| {
            self.world.restricted.contains(Index::of(entity))
                && !self.viewers[at].connection.copy.visible.contains(Index::of(entity))
                && self.is_visible(player, entity)
        };
        if named.iter().any(is_overdue) {
            self.viewers[at].is_stale = true;
        }
    }

    /// Notes that a player has loaded a level, and waits for its world.
    pub(crate) fn note_loaded(&mut self, player: PlayerId) {
        let snapshot = self.world.open_snapshot();
        if let Some(viewer) = self.viewer_mut(player) {
            viewer.connection.awaited.start_level(snapshot);
        }
    }

    /// The entities whose changes the player's last snapshot held back, with the ticks waited.
    pub(crate) fn held_back(&self, player: PlayerId) -> impl Iterator<Item = (Entity, u64)> {
        let entries = self.viewer(player).map_or(&[][..], |viewer| &viewer.connection.copy.entries);
        entries.iter().filter_map(|entry| {
            let waited_snapshots = Some(entry.delay.waited_snapshots(self.world.open_snapshot()))
                .filter(|&it| it > 0)?;
            Some((
                self.world.entity(entry.index)?,
                waited_snapshots * self.cadence.ticks_per_snapshot,
            ))
        })
    }

    /// The entities that became `NEARBY` in the prepared snapshot, and that no view can hold.
    pub(crate) fn unplaced(&self) -> impl Iterator<Item = Entity> {
        self.reshaped.unplaced(&self.interest).filter_map(|index| self.world.entity(index))
    }

    fn viewers_per_worker(&self) -> usize {
        self.viewers.len().div_ceil(self.workers.len()).max(1)
    }

    fn choose_offer(&mut self) -> Offer {
        let (mut lags, mut records_sent) = (0, 0);
        for worker in &mut self.workers {
            lags |= std::mem::take(&mut worker.lags);
            records_sent += std::mem::take(&mut worker.records_sent);
        }
        // Without learned codes, a player's bytes must not depend on entities that it cannot see.
        let is_open = self.options.learns_codes;
        let changes = self.world.count_changes(is_open);
        let sharers = if is_open { records_sent / changes.max(1) } else { usize::MAX };
        let wishes = self.viewers.iter().map(|viewer| viewer.wished_mode);
        Offer::new((sharers.min(self.viewers.len()), changes), lags, wishes)
    }

    /// Commits the open snapshot, and makes the packets of every viewer who was given room.
    pub(crate) fn prepare(&mut self, has_ledger: bool) {
        self.world.commit();
        for viewer in &mut self.viewers {
            viewer.is_stale |= self.interest.follow_eye(&self.world, &mut viewer.sight);
        }
        let offer = self.choose_offer();
        let (snapshot, share, viewers) =
            (self.world.open_snapshot(), self.viewers_per_worker(), self.viewers.len());
        let widest =
            self.viewers.iter().filter_map(|viewer| viewer.sight.view).map(|view| view.radius());
        self.interest.fit(widest.fold(0.0, f32::max), self.world.index_end());
        self.reshaped.take(&mut self.world, &self.interest);
        self.workers.iter_mut().for_each(|worker| worker.open(snapshot, has_ledger));
        let scene = Scene {
            world: &self.world,
            interest: &self.interest,
            reshaped: &self.reshaped,
            built_in: &self.built_in,
            snapshot,
            cadence: self.cadence,
            offer,
            options: &self.options,
            has_ledger,
            refresh_snapshots: viewers.div_ceil(REFRESHED_VIEWERS).clamp(1, MAX_REFRESH_SNAPSHOTS)
                as u64,
        };
        #[cfg(feature = "parallel")]
        if self.workers.len() > 1 {
            use rayon::prelude::*;
            let shares = self.workers.par_iter_mut().zip(self.viewers.par_chunks_mut(share));
            return shares.for_each(|(worker, viewers)| worker.prepare(&scene, viewers));
        }
        let shares = self.workers.iter_mut().zip(self.viewers.chunks_mut(share));
        shares.for_each(|(worker, viewers)| worker.prepare(&scene, viewers));
    }

    /// Offers a viewer's code tables to `queue`, which says whether the link took them.
    pub(crate) fn offer_tables(&mut self, at: usize, queue: impl FnOnce(&[u8]) -> bool) {
        let tables = &mut self.viewers[at].connection.tables;
        tables.offer(self.learner.newest(), self.world.open_snapshot(), &mut self.message, queue);
    }

    /// Offers a viewer's large records to `queue`, in parts. A record's last part has its token.
    pub(crate) fn offer_large_records(
        &mut self,
        at: usize,
        queue: impl FnMut(&[u8], Option<u64>) -> bool,
    ) {
        self.viewers[at].connection.large.offer(queue);
    }

    pub(crate) fn large_record_arrived(
        &mut self,
        at: usize,
        token: u64,
        ledger: Option<&mut Ledger>,
    ) {
        if let (Some(delivered), Some(ledger)) =
            (self.viewers[at].connection.large_record_arrived(token), ledger)
        {
            self.accounts.add_delivered(&delivered, ledger);
            self.accounts.post(&self.world.layout, ledger);
        }
    }

    /// Hands a viewer's packets to `send`, each with its token, and charges those that it sends.
    pub(crate) fn deliver(
        &mut self,
        at: usize,
        mut ledger: Option<&mut Ledger>,
        mut send: impl FnMut(&[u8], u64) -> bool,
    ) {
        let share = self.viewers_per_worker();
        let (viewer, Worker { encodings, outbox, uses, .. }) =
            (&mut self.viewers[at], &mut self.workers[at / share]);
        let packets = &outbox.packets[viewer.packets.clone()];
        let bytes = |packet: &pack::Packet| &outbox.bits.as_bytes()[packet.bytes.clone()];
        for packet in packets {
            if !send(bytes(packet), packet.token) {
                viewer.settle(packet.token, Fate::Lost);
                if ledger.is_some() {
                    uses.count(encodings, &outbox.pieces[packet.pieces.clone()], -1);
                }
            } else if let Some(ledger) = &mut ledger {
                packet.shares.charge(packet.bytes.len(), ledger);
            }
        }
        if !packets.is_empty() && std::mem::take(&mut viewer.wants_kept) {
            let pieces = packets.iter().flat_map(|packet| &outbox.pieces[packet.pieces.clone()]);
            let records = pieces.flat_map(|piece| &encodings.records[piece.records()]);
            let last = Baseline { snapshot: self.world.open_snapshot() - 1, gap: 0 };
            let recipes = records.filter_map(|it| match (it.kind, encodings.recipe(it)) {
                (RecordKind::Renewed, recipe) => {
                    Some((it.index, Recipe { baseline: last, ..recipe }))
                }
                (_, recipe) => it.needs_baseline().then_some((it.index, recipe)),
            });
            let (model, packets) =
                (Arc::clone(&viewer.connection.tables.model), packets.iter().map(bytes));
            viewer.kept =
                Some(KeptSnapshot::new(&self.world, self.cadence, model, packets, recipes));
        }
    }

    /// Ends the snapshot, once every viewer's packets are delivered.
    pub(crate) fn finish(&mut self, ledger: Option<&mut Ledger>) {
        if let Some(ledger) = ledger {
            for Worker { encodings, uses, .. } in &mut self.workers {
                self.accounts.add_uses(&self.world, encodings, uses, ledger);
            }
            self.accounts.post(&self.world.layout, ledger);
            self.despawned.drain(..).for_each(|entity| ledger.entity_despawned(entity));
        }
        let snapshot = self.world.open_snapshot();
        let turns = (0..self.viewers.len())
            .map(|turn| (turn + snapshot.0 as usize % self.viewers.len()) % self.viewers.len());
        let sampled = turns
            .filter(|_| self.options.learns_codes)
            .find(|&at| !self.viewers[at].packets.is_empty());
        if let Some(at) = sampled {
            let Worker { encodings, outbox, .. } = &self.workers[at / self.viewers_per_worker()];
            let packets = &outbox.packets[self.viewers[at].packets.clone()];
            sample::observe(&mut self.learner, &self.world, encodings, outbox, packets);
        }
        self.world.advance();
        if snapshot.is_multiple_of(4 * HISTORY_SNAPSHOTS) {
            self.shrink();
        }
    }

    fn shrink(&mut self) {
        let connections = self
            .viewers
            .iter()
            .map(|viewer| &viewer.connection)
            .filter(|it| it.first_snapshot > SnapshotId::NEVER);
        let known_to_all =
            connections.map(|it| it.oldest_needed()).min().unwrap_or(SnapshotId::MAX);
        self.world.shrink(known_to_all);
        self.interest.shrink(self.world.index_end());
        self.reshaped.shrink(self.world.index_end());
        self.workers.iter_mut().for_each(|worker| worker.shrink(self.world.index_end()));
        for viewer in &mut self.viewers {
            viewer.connection.copy.shrink();
            viewer.sight.revealed.retain(|&entity| self.world.contains(entity));
            viewer.sight.revealed_components.retain(|&entity, _| self.world.contains(entity));
            viewer.recleared.shrink();
        }
        super::shrink::shrink(&mut self.viewers, 0);
        super::shrink::shrink(&mut self.players, 0);
        super::shrink::shrink(&mut self.despawned, 0);
    }
}
