//! What the server knows of one viewer's copy of the world, beyond its acks.
//!
//! An entity that everyone sees needs nothing per viewer: the acks of the packets that covered its
//! index say what the viewer has. A restricted one needs a bit. Only one that is arriving, leaving,
//! held back or newly cleared has an entry, and that goes once no baseline can be from before the
//! event.

use std::ops::Range;

use super::baseline::REACH_SNAPSHOTS;
use crate::PlayerId;
use crate::replication::clearance::Clearance;
use crate::replication::codec::residual::Baseline;
use crate::replication::indexes::{Index, IndexSet};
use crate::replication::interest::Sight;
use crate::replication::shrink::shrink;
use crate::replication::snapshots::{HISTORY_SNAPSHOTS, SnapshotId, SnapshotSet};
use crate::replication::world::EntityStore;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Entry {
    pub(super) index: Index,
    /// Whether it is among the restricted entities that the viewer sees.
    pub(super) is_visible: bool,
    /// It left the viewer's sight while alive.
    pub(super) is_hidden: bool,
    /// Its record is on the reliable path.
    pub(super) is_in_transit: bool,
    /// When it last came into sight or left it. Zero if that was long ago.
    pub(super) since: SnapshotId,
    /// When the viewer's clearance for it last changed, likewise.
    pub(super) cleared: SnapshotId,
    pub(super) delay: Delay,
}

/// The snapshots whose acks say nothing of an entity, because its change was left out of them.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Delay {
    pub(super) held: SnapshotSet,
    /// The first of the present run of held snapshots.
    waiting_since: SnapshotId,
    /// A snapshot whose state the viewer is known to have.
    pub(super) settled: SnapshotId,
    /// A snapshot that did carry the entity, kept until its fate is known. Over a long round trip,
    /// `held` forgets which those were.
    probe: SnapshotId,
}

impl Delay {
    /// The snapshots whose state of the entity the viewer has, given those `covered` by its acks.
    #[inline]
    pub(super) fn known(&mut self, covered: SnapshotSet) -> SnapshotSet {
        if self.held.newest() == SnapshotId::NEVER {
            return covered;
        }
        if self.waiting_since == SnapshotId::NEVER
            && covered.newest() > self.held.newest() + HISTORY_SNAPSHOTS
        {
            *self = Self::default();
            return covered;
        }
        if self.probe != SnapshotId::NEVER && self.probe <= covered.newest() {
            if covered.contains(self.probe) {
                self.settled = self.settled.max(self.probe);
            }
            self.probe = SnapshotId::NEVER;
        }
        let mut known = covered.without(self.held);
        if self.settled != SnapshotId::NEVER {
            known.insert(self.settled);
        }
        self.settled = known.newest();
        known
    }

    pub(super) fn hold(&mut self, snapshot: SnapshotId, known: SnapshotId) {
        if self.waiting_since == SnapshotId::NEVER {
            self.waiting_since = snapshot;
        }
        self.held.insert(snapshot);
        self.settled = self.settled.max(known);
    }

    /// Ends a wait, because the entity was sent in `snapshot` or has nothing left to send.
    #[inline]
    pub(super) fn release(&mut self, snapshot: SnapshotId) {
        if self.waiting_since != SnapshotId::NEVER {
            self.waiting_since = SnapshotId::NEVER;
            if self.probe == SnapshotId::NEVER {
                self.probe = snapshot;
            }
        }
    }

    pub(super) fn waited_snapshots(&self, snapshot: SnapshotId) -> u64 {
        if self.waiting_since == SnapshotId::NEVER { 0 } else { snapshot - self.waiting_since }
    }
}

impl Entry {
    pub(super) fn new(index: Index, is_visible: bool) -> Self {
        Self { index, is_visible, ..Self::default() }
    }

    #[inline]
    pub(super) fn last_event(&self) -> SnapshotId {
        self.since.max(self.cleared)
    }

    /// Whether the viewer's states at `baseline` may differ from those that a stream assumes.
    #[inline]
    pub(super) fn is_exception(&self, baseline: Baseline) -> bool {
        self.last_event() >= baseline.older() || self.delay.held.newest() > SnapshotId::NEVER
    }

    /// Whether acks alone can speak for the index again.
    fn is_spent(&self, snapshot: SnapshotId, acknowledged: SnapshotId) -> bool {
        let (since, held) = (self.last_event(), self.delay.held.newest());
        // Until then, a baseline could still be from before the entity came, left or was held.
        let is_out_of_reach = held == SnapshotId::NEVER && acknowledged > since + REACH_SNAPSHOTS
            || !self.is_visible && snapshot > since.max(held) + HISTORY_SNAPSHOTS;
        is_out_of_reach && !self.is_in_transit && acknowledged >= since && acknowledged > held
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct RemoteCopy {
    /// The restricted entities that the viewer sees.
    pub(super) visible: IndexSet,
    /// The entities that it sees, restricted or not, whose team components it is sent.
    pub(super) allied: IndexSet,
    /// In order of index.
    pub(super) entries: Vec<Entry>,
}

impl RemoteCopy {
    #[inline]
    pub(super) fn shows(&self, world: &EntityStore, index: Index) -> bool {
        world.public.contains(index) || self.visible.contains(index)
    }

    /// Which private components of the entity at an index the viewer is sent, if it sees that.
    pub(super) fn clearance(
        &self,
        world: &EntityStore,
        (player, sight): (PlayerId, &Sight),
        index: Index,
    ) -> Clearance {
        if world.owner(index) == Some(player) {
            return Clearance::OWNER;
        }
        let revealed = world.entity(index).and_then(|it| sight.revealed_components.get(&it));
        let team = if self.allied.contains(index) { Clearance::TEAM } else { Clearance::NONE };
        team | revealed.copied().unwrap_or_default()
    }

    pub(super) fn entry_mut(&mut self, index: Index) -> Option<&mut Entry> {
        let at = self.entries.binary_search_by_key(&index, |entry| entry.index).ok()?;
        Some(&mut self.entries[at])
    }

    pub(super) fn entries_in(&self, indexes: &Range<Index>) -> &[Entry] {
        let position = |index| self.entries.partition_point(|entry| entry.index < index);
        &self.entries[position(indexes.start)..position(indexes.end)]
    }

    /// Has each of these indexes come into sight, or leave it, in the open snapshot.
    pub(super) fn toggle(&mut self, world: &EntityStore, indexes: &[Index]) {
        self.update(indexes.iter().map(|&index| (index, ())), |entry, ()| {
            (entry.is_visible, entry.since) = (!entry.is_visible, world.open_snapshot());
            entry.is_hidden = !entry.is_visible && world.lives_on(entry.index);
        });
        for &index in indexes {
            if !self.visible.remove(index) {
                self.visible.insert(index);
            }
        }
    }

    /// Changes the entries of some indexes, which are in order, and makes those that are missing.
    pub(super) fn update<T>(
        &mut self,
        indexes: impl Iterator<Item = (Index, T)>,
        mut change: impl FnMut(&mut Entry, T),
    ) {
        let (sorted, mut at) = (self.entries.len(), 0);
        for (index, with) in indexes {
            at += self.entries[at..sorted].iter().take_while(|entry| entry.index < index).count();
            match self.entries[..sorted].get_mut(at).filter(|entry| entry.index == index) {
                Some(entry) => change(entry, with),
                None => change(
                    self.entries.push_mut(Entry::new(index, self.visible.contains(index))),
                    with,
                ),
            }
        }
        self.sort_from(sorted);
    }

    /// Puts the entries after the first `sorted` in their places.
    fn sort_from(&mut self, sorted: usize) {
        if self.entries.len() - sorted > 16 {
            return self.entries.sort_unstable_by_key(|entry| entry.index);
        }
        for end in sorted..self.entries.len() {
            let index = self.entries[end].index;
            let at = self.entries[..end].partition_point(|entry| entry.index < index);
            self.entries[at..=end].rotate_right(1);
        }
        debug_assert!(self.entries.is_sorted_by(|a, b| a.index < b.index), "one entry an index");
    }

    /// Lets go of the entries that have served their purpose.
    pub(super) fn settle(&mut self, snapshot: SnapshotId, acknowledged: SnapshotId) {
        self.entries.retain(|entry| !entry.is_spent(snapshot, acknowledged));
    }

    pub(super) fn shrink(&mut self) {
        shrink(&mut self.entries, 0);
        self.visible.shrink();
        self.allied.shrink();
    }
}
