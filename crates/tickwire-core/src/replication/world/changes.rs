//! When each entity changed: the one index that sending reads.

use std::ops::RangeInclusive;

use crate::replication::indexes::{Bitmap, Index};
use crate::replication::layout::Audience;
use crate::replication::snapshots::{HISTORY_SNAPSHOTS, SnapshotId};

/// The last snapshots in which something happened to an index.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LastChange {
    /// A spawn, a despawn, or a change that anyone who sees the entity is sent.
    pub(crate) shown: SnapshotId,
    /// The same, or a change that its owner alone is sent.
    pub(crate) shown_to_owner: SnapshotId,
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
    by_snapshot: Box<[Bitmap; HISTORY_SNAPSHOTS as usize]>,
}

impl Changes {
    pub(super) fn new() -> Self {
        let by_snapshot = Box::new(std::array::from_fn(|_| Bitmap::default()));
        Self { by_index: vec![LastChange::default()], by_snapshot }
    }

    #[inline(always)]
    pub(crate) fn of(&self, index: Index) -> &LastChange {
        &self.by_index[index.slot()]
    }

    /// The indexes whose change in `snapshot`, which must be within the history, is shown.
    pub(crate) fn in_snapshot(&self, snapshot: SnapshotId) -> &Bitmap {
        &self.by_snapshot[snapshot.slot()]
    }

    pub(crate) fn add_to(&self, found: &mut Bitmap, snapshots: RangeInclusive<SnapshotId>) {
        debug_assert!(
            *snapshots.end() < *snapshots.start() + HISTORY_SNAPSHOTS,
            "older ones are forgotten"
        );
        snapshots
            .start()
            .up_to(*snapshots.end())
            .for_each(|it| found.add_all(self.in_snapshot(it)));
    }

    #[inline]
    pub(super) fn insert(&mut self, index: Index, audience: Audience, snapshot: SnapshotId) {
        let last = &mut self.by_index[index.slot()];
        match audience {
            Audience::Everyone => {
                (last.shown, last.shown_to_owner, last.line_snapshots) = (snapshot, snapshot, 0);
                self.by_snapshot[snapshot.slot()].set(index, true);
            }
            Audience::Owner => last.shown_to_owner = snapshot,
            Audience::Nobody => {}
        }
    }

    /// Makes room for `snapshot` by forgetting the oldest one.
    pub(super) fn open(&mut self, snapshot: SnapshotId) {
        self.by_snapshot[snapshot.slot()].clear();
    }

    pub(super) fn shrink(&mut self, index_end: usize) {
        self.by_index.truncate(index_end);
        self.by_index.shrink_to(index_end + index_end / 8);
        self.by_snapshot.iter_mut().for_each(|indexes| indexes.shrink(Index(index_end as u32)));
    }
}
