//! Copes with packets that come out of order: late ones, and those that overtook their baseline.

use std::ops::Range;

use crate::link::Arrival;
use crate::replication::codec::header::SHORT_SNAPSHOT_REACH;
use crate::replication::codec::residual::Baseline;
use crate::replication::snapshots::{HISTORY_SNAPSHOTS, SnapshotId};

/// A packet this many snapshots behind the newest is of no use, and is treated as lost.
pub(super) const MAX_LATENESS_SNAPSHOTS: u64 = HISTORY_SNAPSHOTS / 2;

/// Room for early packets. An ordinary loss finds the first part ready, and allocates nothing.
const FIRST_BYTES: usize = 4 << 10;
const MAX_BYTES: usize = 64 << 10;
const MAX_PACKETS: usize = 64;

/// Packets leave in order of snapshot, so those that were applied bound any other's.
#[derive(Debug, Default)]
pub(super) struct Landmarks {
    /// A packet's number and its snapshot: the newest, and two that are ever older.
    marks: [(u64, SnapshotId); 3],
}

impl Landmarks {
    /// What a short snapshot number in a packet counts from. `None` if it would be a guess.
    pub(super) fn earliest(&self, sequence: u64) -> Option<SnapshotId> {
        let &(_, earliest) = self.marks.iter().find(|mark| mark.0 <= sequence)?;
        (self.marks[0].1 < earliest + SHORT_SNAPSHOT_REACH).then_some(earliest)
    }

    pub(super) fn add(&mut self, sequence: u64, snapshot: SnapshotId) {
        let newest = self.marks[0].max((sequence, snapshot));
        if newest.1 >= self.marks[1].1 + MAX_LATENESS_SNAPSHOTS {
            self.marks = [newest, newest, self.marks[1]];
        }
        self.marks[0] = newest;
    }
}

#[derive(Debug)]
struct Waiting {
    arrival: Arrival,
    baseline: Baseline,
    bytes: Range<usize>,
}

/// Packets that wait for their baselines.
#[derive(Debug, Default)]
pub(super) struct Early {
    waiting: Vec<Waiting>,
    bytes: Vec<u8>,
}

impl Early {
    pub(super) fn new() -> Self {
        Self { waiting: Vec::with_capacity(16), bytes: Vec::with_capacity(FIRST_BYTES) }
    }

    /// One that finds no room is as good as lost.
    pub(super) fn push(&mut self, arrival: Arrival, baseline: Baseline, packet: &[u8]) {
        self.give_up(baseline.snapshot);
        if self.waiting.is_empty() {
            self.bytes.clear();
        }
        let bytes = self.bytes.len()..self.bytes.len() + packet.len();
        if bytes.end <= MAX_BYTES && self.waiting.len() < MAX_PACKETS {
            self.bytes.extend_from_slice(packet);
            self.waiting.push(Waiting { arrival, baseline, bytes });
        }
    }

    pub(super) fn give_up(&mut self, newest: SnapshotId) {
        self.waiting.retain(|it| newest <= it.baseline.snapshot + MAX_LATENESS_SNAPSHOTS);
    }

    pub(super) fn pop(&mut self, has: impl Fn(Baseline) -> bool) -> Option<(Arrival, &[u8])> {
        let ready = self.waiting.remove(self.waiting.iter().position(|it| has(it.baseline))?);
        Some((ready.arrival, &self.bytes[ready.bytes]))
    }
}
