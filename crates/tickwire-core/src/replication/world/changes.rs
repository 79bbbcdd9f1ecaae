//! When each entity changed: the one index that sending reads.

use std::ops::RangeInclusive;

use crate::replication::indexes::{Bitmap, Index};
use crate::replication::snapshots::{HISTORY_SNAPSHOTS, SnapshotId};

/// The last snapshots in which something happened to an index.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LastChange {
    /// A spawn, a despawn, or a change that anyone who sees the entity is sent.
    pub(crate) shown: SnapshotId,
    /// An entity that everyone saw was despawned or restricted.
    pub(crate) withdrawn: SnapshotId,
    /// A spawn, a despawn, or a change of whether the entity is restricted.
    pub(crate) appeared: SnapshotId,
    /// For this many snapshots up to `shown`, it had only corrections of lines, or spawns and
    /// despawns of entities that have lines.
    pub(crate) line_snapshots: u8,
}

impl LastChange {
    /// As `shown`, but for corrections of lines.
    #[inline]
    pub(crate) fn beyond_lines(&self) -> SnapshotId {
        self.shown - u64::from(self.line_snapshots)
    }
}

/// It answers both ways: when an index last changed, and which changed in a recent snapshot.
#[derive(Debug)]
pub(crate) struct Changes {
    pub(super) by_index: Vec<LastChange>,
    /// By index, as far as any has had one: each private component, with its last change.
    private: Vec<Vec<(u16, SnapshotId)>>,
    /// What anyone who sees the entity is sent, and what only its team and owner are.
    by_snapshot: Box<[[Bitmap; 2]; HISTORY_SNAPSHOTS as usize]>,
}

impl Changes {
    pub(super) fn new() -> Self {
        let by_snapshot = Box::new(std::array::from_fn(|_| Default::default()));
        Self { by_index: vec![LastChange::default()], private: Vec::new(), by_snapshot }
    }

    #[inline(always)]
    pub(crate) fn of(&self, index: Index) -> &LastChange {
        &self.by_index[index.slot()]
    }

    pub(super) fn of_private(&self, index: Index) -> &[(u16, SnapshotId)] {
        self.private.get(index.slot()).map_or(&[], Vec::as_slice)
    }

    /// The indexes whose change in `snapshot`, which must be within the history, is shown.
    pub(crate) fn in_snapshot(&self, snapshot: SnapshotId) -> &Bitmap {
        &self.by_snapshot[snapshot.slot()][0]
    }

    pub(crate) fn add_to(
        &self,
        found: &mut Bitmap,
        snapshots: RangeInclusive<SnapshotId>,
        for_team: bool,
    ) {
        debug_assert!(
            *snapshots.end() < *snapshots.start() + HISTORY_SNAPSHOTS,
            "older ones are forgotten"
        );
        for snapshot in snapshots.start().up_to(*snapshots.end()) {
            let sets = &self.by_snapshot[snapshot.slot()][..=usize::from(for_team)];
            sets.iter().for_each(|set| found.add_all(set));
        }
    }

    #[inline]
    pub(super) fn insert(&mut self, index: Index, snapshot: SnapshotId) {
        let last = &mut self.by_index[index.slot()];
        (last.shown, last.line_snapshots) = (snapshot, 0);
        self.by_snapshot[snapshot.slot()][0].set(index, true);
    }

    pub(super) fn insert_private(
        &mut self,
        index: Index,
        component: u16,
        is_for_team: bool,
        snapshot: SnapshotId,
    ) {
        if self.private.len() <= index.slot() {
            self.private.resize(index.slot() + 1, Vec::new());
        }
        let changes = &mut self.private[index.slot()];
        match changes.iter_mut().find(|it| it.0 == component) {
            Some(last) => last.1 = snapshot,
            None => changes.push((component, snapshot)),
        }
        if is_for_team {
            self.by_snapshot[snapshot.slot()][1].set(index, true);
        }
    }

    /// Makes room for `snapshot` by forgetting the oldest one.
    pub(super) fn open(&mut self, snapshot: SnapshotId) {
        self.by_snapshot[snapshot.slot()].iter_mut().for_each(Bitmap::clear);
    }

    pub(super) fn shrink(&mut self, index_end: usize) {
        self.by_index.truncate(index_end);
        self.by_index.shrink_to(index_end + index_end / 8);
        self.private.truncate(index_end);
        self.private.shrink_to(index_end + index_end / 8);
        self.by_snapshot.iter_mut().flatten().for_each(|set| set.shrink(Index(index_end as u32)));
    }
}
