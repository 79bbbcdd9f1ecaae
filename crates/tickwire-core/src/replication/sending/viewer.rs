//! What the server knows of one player's copy of the world.

use std::ops::Range;
use std::sync::Arc;

use super::apart::ApartSender;
use super::awaited::Awaited;
use super::chain::Chain;
use super::entries::RemoteCopy;
use super::exception::{Action, Exception};
use super::large::{LargeRecords, Payload};
use super::owned::Owned;
use super::pack::{Room, Token};
use super::risk::Risk;
use super::scene::Scene;
use super::stats::ReplicationStats;
use super::terms::Terms;
use crate::PlayerId;
use crate::link::Fate;
use crate::replication::codec::header::Absence;
use crate::replication::codec::model::Model;
use crate::replication::codec::residual::Baseline;
use crate::replication::coverage::Coverage;
use crate::replication::indexes::IndexSet;
use crate::replication::interest::Sight;
use crate::replication::kept::KeptSnapshot;
use crate::replication::options::{BaselineMode, Resend};
use crate::replication::snapshots::{MAX_AGE_SNAPSHOTS, SnapshotId};
use crate::wire::BitWriter;

/// A run of chained absences is broken this often anyway, which bounds what any mishap can cost.
const MAX_CHAIN_SNAPSHOTS: u64 = 128;

/// After a loss, corrections of lines are sent until acknowledged for this many snapshots.
const WARY_SNAPSHOTS: u64 = 512;

/// How often a viewer's entries are looked through for those that have served their purpose.
const SETTLE_SNAPSHOTS: u64 = 4;

pub(crate) struct Viewer {
    pub(crate) player: PlayerId,
    pub(crate) sight: Sight,
    /// The sight has changed, so interest must be worked out again.
    pub(crate) is_stale: bool,
    /// The indexes for which its clearance has changed since the last snapshot.
    pub(crate) recleared: IndexSet,
    /// Set before each snapshot. `None` sends nothing.
    pub(crate) room: Option<Room>,
    pub(crate) predicts_others: bool,
    pub(crate) wants_kept: bool,
    pub(crate) kept: Option<KeptSnapshot>,
    pub(crate) stats: ReplicationStats,
    pub(crate) connection: Connection,
    /// Which of its worker's packets are this viewer's.
    pub(super) packets: Range<usize>,
    /// Its last snapshot had to keep groups together by hand, and so the next is likely to.
    pub(super) splits_groups: bool,
    /// The mode that it could have had in its last snapshot.
    pub(super) wished_mode: BaselineMode,
}

impl Viewer {
    pub(super) fn new(player: PlayerId, connection: Connection) -> Self {
        Self {
            player,
            sight: Sight::default(),
            is_stale: true,
            recleared: IndexSet::default(),
            room: None,
            predicts_others: false,
            wants_kept: false,
            kept: None,
            stats: ReplicationStats::default(),
            connection,
            packets: 0..0,
            splits_groups: false,
            wished_mode: BaselineMode::Acknowledged,
        }
    }

    pub(crate) fn has_packets(&self) -> bool {
        !self.packets.is_empty()
    }

    /// `None` if the viewer is not sent this snapshot.
    pub(super) fn start_snapshot(&mut self, scene: &Scene<'_>) -> Option<(Room, Terms)> {
        self.packets = 0..0;
        let (room, connection) = (self.room.take()?, &mut self.connection);
        if connection.first_snapshot == SnapshotId::NEVER {
            connection.first_snapshot = scene.snapshot;
        }
        if room.budget_bytes == 0 {
            self.stats.snapshots_skipped += 1;
            return None;
        }
        (self.stats.held_back, self.stats.longest_wait_ticks) = (0, 0);
        let acknowledged = connection.acknowledged();
        connection.awaited.forget_named(acknowledged, scene.world.index_end());
        if (scene.snapshot + self.player.0).is_multiple_of(SETTLE_SNAPSHOTS) {
            connection.copy.settle(scene.snapshot, acknowledged);
        }
        let wish = scene.options.baselines.unwrap_or(connection.risk.choose());
        self.wished_mode = if self.predicts_others { BaselineMode::Acknowledged } else { wish };
        let mode = scene.offer.grant(self.wished_mode);
        let last_mode = std::mem::replace(&mut self.stats.baseline_mode, mode);
        self.stats.baseline_switches += u64::from(mode != last_mode);
        Some((room, connection.choose_terms(scene, self.player, mode, acknowledged)))
    }

    /// Takes the fate of a packet, named by its [`Token`].
    pub(crate) fn settle(&mut self, token: u64, fate: Fate) {
        let (connection, stats) = (&mut self.connection, &mut self.stats);
        let Token { snapshot, indexes, is_chained } =
            Token::from_bits(token, connection.last_snapshot);
        match fate {
            Fate::Kept => {
                connection.risk.note_ack(connection.last_snapshot + 1 - snapshot);
                return connection.coverage.insert(indexes, snapshot, is_chained);
            }
            Fate::Overtaken => {
                connection.risk.note_overtaken();
                if stats.baseline_mode == BaselineMode::Acknowledged {
                    return;
                }
            }
            Fate::SetAside => {
                stats.snapshots_orphaned += u64::from(snapshot > connection.last_missed)
            }
            Fate::Lost => {
                stats.snapshots_lost += u64::from(snapshot > connection.last_missed);
                connection.risk.note_loss(snapshot);
                connection.lossy_until = connection.last_snapshot + WARY_SNAPSHOTS;
            }
        }
        if fate != Fate::Overtaken {
            connection.last_missed = connection.last_missed.max(snapshot);
        }
        connection.chain.cut(snapshot);
    }

    /// Notes who is waiting, and what the viewer's ack of this snapshot will mean.
    pub(super) fn end_snapshot(
        &mut self,
        scene: &Scene<'_>,
        exceptions: &[Exception],
        terms: Terms,
    ) {
        let (Connection { copy, awaited, .. }, stats) = (&mut self.connection, &mut self.stats);
        exceptions.iter().for_each(|it| stats.unshared.0[it.cause as usize] += 1);
        let waiting = exceptions.iter().filter(|it| it.is_held() || it.waited_snapshots > 0);
        copy.update(waiting.map(|it| (it.index, it)), |entry, it| {
            if !it.is_held() {
                return entry.delay.release(scene.snapshot);
            }
            entry.delay.hold(scene.snapshot, it.known);
            entry.is_in_transit |= it.action == Action::SendReliably;
            awaited.note_held(it.index, it.known, scene.snapshot);
            let waited_ticks = (1 + it.waited_snapshots) * scene.cadence.ticks_per_snapshot;
            stats.held_back += 1;
            stats.longest_wait_ticks = stats.longest_wait_ticks.max(waited_ticks);
        });
        stats.held_back_total += stats.held_back;
        stats.snapshots += 1;
        self.connection.note_prepared(scene.snapshot, terms);
    }
}

/// The part of a viewer that starts again with each connection.
pub(crate) struct Connection {
    pub(super) coverage: Coverage,
    pub(super) copy: RemoteCopy,
    pub(super) large: LargeRecords,
    pub(super) apart: ApartSender,
    pub(super) tables: ViewerTables,
    pub(super) awaited: Awaited,
    pub(super) owned: Owned,
    chain: Chain,
    risk: Risk,
    /// The first and last snapshots that were prepared. Zero before any.
    pub(super) first_snapshot: SnapshotId,
    last_snapshot: SnapshotId,
    /// The last snapshot in which anything was due, and the last that was not chained.
    last_due: SnapshotId,
    last_unchained: SnapshotId,
    /// The last that was counted as lost or orphaned.
    last_missed: SnapshotId,
    /// Until this snapshot, the link counts as one that loses packets.
    lossy_until: SnapshotId,
}

impl Connection {
    pub(super) fn new(built_in: &Arc<Model>) -> Self {
        Self {
            coverage: Coverage::default(),
            copy: RemoteCopy::default(),
            large: LargeRecords::default(),
            apart: ApartSender::default(),
            tables: ViewerTables { model: Arc::clone(built_in), slot: 0, in_transit: None },
            first_snapshot: SnapshotId::NEVER,
            last_snapshot: SnapshotId::NEVER,
            last_due: SnapshotId::NEVER,
            last_unchained: SnapshotId::NEVER,
            last_missed: SnapshotId::NEVER,
            lossy_until: SnapshotId::NEVER,
            awaited: Awaited::default(),
            owned: Owned::default(),
            chain: Chain::default(),
            risk: Risk::new(),
        }
    }

    fn choose_terms(
        &mut self,
        scene: &Scene<'_>,
        player: PlayerId,
        mode: BaselineMode,
        acknowledged: SnapshotId,
    ) -> Terms {
        let snapshot = scene.snapshot;
        let reliance = match mode {
            BaselineMode::Acknowledged => 0,
            BaselineMode::OneBack => 1,
            BaselineMode::TwoBack => 2,
        };
        // An ack that is overdue tells of a loss a snapshot sooner than the client can.
        let lag = self.risk.lag().unwrap_or(0);
        let overdue = snapshot.saturating_sub(lag);
        if reliance > 0 && self.chain.is_sound(overdue) && !self.coverage.is_whole(overdue) {
            self.chain.cut(overdue);
        }
        let absence = self.choose_absence(scene);
        let is_worthwhile = reliance > 0
            && self.owned.update(scene, player, acknowledged, lag.saturating_sub(reliance.into()))
            && (u64::from(reliance) + 1..MAX_AGE_SNAPSHOTS).contains(&(snapshot - acknowledged))
            && acknowledged > SnapshotId::NEVER
            // Two back, each change would go twice, where a chained absence sends it once.
            && (reliance == 1 || !absence.is_chained());
        let is_usable = |age: u8| {
            let earlier = snapshot.saturating_sub(age.into());
            self.chain.is_sound(earlier) || self.coverage.is_whole(earlier)
        };
        let relies = is_worthwhile && is_usable(reliance) && is_usable(2 * reliance);
        let relied_on = Baseline::relied_on(snapshot, if relies { reliance } else { 0 });
        Terms { absence: if relies { Absence::Unchanged } else { absence }, relied_on }
    }

    /// Which of the changes that earlier snapshots carried are left out of this one.
    fn choose_absence(&self, &Scene { world, snapshot, options, .. }: &Scene<'_>) -> Absence {
        match options.resend {
            _ if !self.chain.is_sound(snapshot - 1)
                || snapshot - self.last_unchained >= MAX_CHAIN_SNAPSHOTS =>
            {
                Absence::Unchanged
            }
            Some(Resend::OnLoss) => Absence::Chained,
            // Nothing of the level before may outlive a lost packet.
            None if self.awaited.has_level_after(self.first_snapshot) => Absence::Unchanged,
            None if world.last_correction > self.acknowledged() && snapshot > self.lossy_until => {
                Absence::ChainedLines
            }
            _ => Absence::Unchanged,
        }
    }

    /// `true` once after each load, when the client has all of the level that it may see.
    pub(crate) fn take_level_arrival(&mut self) -> bool {
        self.has_apart_values() && self.awaited.take_level(self.coverage.oldest_known())
    }

    fn has_apart_values(&self) -> bool {
        !self.apart.is_behind && !self.large.has_values()
    }

    /// With no entities there is nothing to confirm, so the link may go quiet.
    pub(super) fn goes_quiet(&mut self, scene: &Scene<'_>, is_anything_due: bool) -> bool {
        if is_anything_due {
            self.last_due = scene.snapshot;
        }
        let is_quiet = scene.world.is_empty()
            && self.acknowledged() >= self.last_due.max(self.awaited.snapshot);
        if is_quiet {
            self.awaited.note_empty();
            self.last_snapshot = scene.snapshot;
        }
        is_quiet
    }

    fn note_prepared(&mut self, snapshot: SnapshotId, terms: Terms) {
        self.last_snapshot = snapshot;
        if terms.absence != Absence::Unknown {
            self.chain.push(snapshot, terms.reliance(), terms.absence.is_chained());
        }
        if terms.absence == Absence::Unchanged {
            self.last_unchained = snapshot;
        }
    }

    /// The newest snapshot that every part of the world was acknowledged for.
    pub(crate) fn acknowledged(&self) -> SnapshotId {
        self.coverage.oldest_known()
    }

    /// The viewer needs to hear no more of an index that has been free since before this snapshot.
    pub(super) fn oldest_needed(&self) -> SnapshotId {
        let leaving = self.copy.entries.iter().filter(|entry| !entry.is_visible);
        let oldest = leaving.map(|entry| entry.last_event()).min().unwrap_or(SnapshotId::MAX);
        oldest.min(self.acknowledged().max(self.first_snapshot))
    }

    /// Whether the viewer has all that it may see, as of the snapshot `committed`.
    pub(crate) fn is_current(&self, committed: SnapshotId) -> bool {
        self.has_apart_values()
            && self.last_snapshot == committed
            && self.last_due < committed
            && self.acknowledged() >= self.last_due
    }

    /// Notes that the code tables last offered have arrived.
    pub(crate) fn tables_arrived(&mut self) {
        if let Some(model) = self.tables.in_transit.take() {
            (self.tables.model, self.tables.slot) = (model, 1 - self.tables.slot);
        }
    }

    pub(super) fn large_record_arrived(&mut self, token: u64) -> Option<Payload> {
        self.large.arrived(token, &mut self.copy)
    }
}

/// The code tables that a client uses, and the next ones while they are on their way.
pub(super) struct ViewerTables {
    pub(super) model: Arc<Model>,
    pub(super) slot: usize,
    in_transit: Option<Arc<Model>>,
}

impl ViewerTables {
    /// Offers the way from this viewer's tables to `newest`, unless an offer is still out.
    pub(super) fn offer(
        &mut self,
        newest: &Arc<Model>,
        snapshot: SnapshotId,
        out: &mut BitWriter,
        queue: impl FnOnce(&[u8]) -> bool,
    ) {
        if self.in_transit.is_none() && self.model.version != newest.version {
            out.clear();
            out.write_unsigned(snapshot.0);
            newest.write_update(self.model.version, out);
            if queue(out.as_bytes()) {
                self.in_transit = Some(Arc::clone(newest));
            }
        }
    }
}
