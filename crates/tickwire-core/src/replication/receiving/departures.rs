//! The entities that a client has had, for messages about them that come late.

use std::collections::VecDeque;

use crate::Entity;
use crate::replication::snapshots::SnapshotId;

/// Only snapshots that arrive count, since a message is held up for as long as they are.
const KEPT_ARRIVALS: u64 = 960;
const MAX_DEPARTURES: usize = 1 << 16;

/// Room for this many is made at the first, so that steady churn soon allocates nothing.
const FIRST_CAPACITY: usize = 512;

#[derive(Debug)]
struct Departure {
    entity: Entity,
    removed: SnapshotId,
    /// The newest snapshot when its removal came, and how many had arrived by then.
    newest: SnapshotId,
    arrivals: u64,
}

#[derive(Debug, Default)]
pub(super) struct Departures {
    /// Oldest first.
    log: VecDeque<Departure>,
    /// How many snapshots have arrived that were the newest.
    pub(super) arrivals: u64,
}

impl Departures {
    pub(super) fn push(&mut self, entity: Entity, removed: SnapshotId, newest: SnapshotId) {
        if self.log.len() == MAX_DEPARTURES {
            self.log.pop_front();
        }
        self.log.reserve(FIRST_CAPACITY.saturating_sub(self.log.len()));
        let (newest, arrivals) = (newest.max(removed), self.arrivals);
        self.log.push_back(Departure { entity, removed, newest, arrivals });
    }

    /// Whether the entity was removed in `snapshot` or later.
    pub(super) fn has_since(&self, entity: Entity, snapshot: SnapshotId) -> bool {
        let mut recent = self.log.range(self.log.partition_point(|it| it.newest < snapshot)..);
        recent.any(|it| it.entity == entity && it.removed >= snapshot)
    }

    pub(super) fn sweep(&mut self) {
        self.log
            .drain(..self.log.partition_point(|it| it.arrivals + KEPT_ARRIVALS < self.arrivals));
        crate::link::shrink(&mut self.log, FIRST_CAPACITY);
    }
}
