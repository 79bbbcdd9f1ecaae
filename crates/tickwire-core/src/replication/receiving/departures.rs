//! The entities that a client has had, for messages about them that come late.

use std::collections::VecDeque;

use crate::Entity;
use crate::replication::snapshots::SnapshotId;

/// At 60 snapshots a second, this is longer than a connection outlasts silence.
const KEPT_SNAPSHOTS: u64 = 960;
const MAX_DEPARTURES: usize = 1 << 16;

/// Room for this many is made at the first, so that steady churn soon allocates nothing.
const FIRST_CAPACITY: usize = 512;

#[derive(Debug, Default)]
pub(super) struct Departures {
    /// Each with the snapshot of its removal, and the newest snapshot when that came. Oldest first.
    log: VecDeque<(Entity, SnapshotId, SnapshotId)>,
}

impl Departures {
    pub(super) fn push(&mut self, entity: Entity, snapshot: SnapshotId, newest: SnapshotId) {
        if self.log.len() == MAX_DEPARTURES {
            self.log.pop_front();
        }
        self.log.reserve(FIRST_CAPACITY.saturating_sub(self.log.len()));
        self.log.push_back((entity, snapshot, newest.max(snapshot)));
    }

    /// Whether the entity was removed in `snapshot` or later.
    pub(super) fn has_since(&self, entity: Entity, snapshot: SnapshotId) -> bool {
        let recent = self.log.range(self.log.partition_point(|it| it.2 < snapshot)..);
        recent.into_iter().any(|it| it.0 == entity && it.1 >= snapshot)
    }

    pub(super) fn sweep(&mut self, newest: SnapshotId) {
        self.log.drain(..self.log.partition_point(|it| it.2 + KEPT_SNAPSHOTS < newest));
        crate::link::shrink(&mut self.log, FIRST_CAPACITY);
    }
}
