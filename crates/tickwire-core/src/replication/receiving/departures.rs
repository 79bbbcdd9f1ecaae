//! The entities that a client has had, for messages about them that come late.

use std::collections::VecDeque;

use crate::Entity;
use crate::replication::frames::Frame;

/// At 60 snapshots a second, this is longer than a connection outlasts silence.
const KEPT_FRAMES: u64 = 960;
const MAX_DEPARTURES: usize = 1 << 16;

/// Room for this many is made at the first, so that steady churn soon allocates nothing.
const FIRST_CAPACITY: usize = 512;

#[derive(Debug, Default)]
pub(super) struct Departures {
    /// Each with the frame of its removal, and the newest frame when that came. Oldest first.
    log: VecDeque<(Entity, Frame, Frame)>,
}

impl Departures {
    pub(super) fn push(&mut self, entity: Entity, frame: Frame, newest: Frame) {
        if self.log.len() == MAX_DEPARTURES {
            self.log.pop_front();
        }
        self.log.reserve(FIRST_CAPACITY.saturating_sub(self.log.len()));
        self.log.push_back((entity, frame, newest.max(frame)));
    }

    /// Whether the entity was removed in `frame` or later.
    pub(super) fn has_since(&self, entity: Entity, frame: Frame) -> bool {
        let recent = self.log.range(self.log.partition_point(|it| it.2 < frame)..);
        recent.into_iter().any(|it| it.0 == entity && it.1 >= frame)
    }

    pub(super) fn sweep(&mut self, newest: Frame) {
        self.log.drain(..self.log.partition_point(|it| it.2 + KEPT_FRAMES < newest));
        crate::link::shrink(&mut self.log, FIRST_CAPACITY);
    }
}
