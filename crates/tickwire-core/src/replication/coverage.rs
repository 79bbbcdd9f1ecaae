//! Which snapshots have arrived for which entity indexes.
//!
//! Each packet speaks for a range of indexes. The server builds this map from acks and the client
//! from packets, by the same rule, so they agree on what the client knows.

use std::ops::Range;

use super::indexes::Index;
use super::snapshots::{SnapshotId, SnapshotSet};

/// Packet edges move from snapshot to snapshot, and under loss each leaves a span until it ages
/// out. Past this many, the map starts again from what all spans agree on.
const MAX_SPANS: usize = 4096;

/// Indexes with the same history, from `start` to the next span's.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub(crate) start: Index,
    /// The snapshots whose state the client has.
    pub(crate) known: SnapshotSet,
    /// Chained snapshots that came before the snapshot they rely on.
    waiting: SnapshotSet,
}

impl Span {
    fn insert(&mut self, mut snapshot: SnapshotId, chained: bool) {
        if chained && !self.known.contains(snapshot.saturating_sub(1)) {
            return self.waiting.insert(snapshot);
        }
        self.known.insert(snapshot);
        while self.waiting.contains(snapshot + 1) {
            snapshot += 1;
            self.known.insert(snapshot);
        }
        if self.waiting.newest() <= self.known.newest() {
            self.waiting = SnapshotSet::default();
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Coverage {
    spans: Vec<Span>,
}

impl Default for Coverage {
    fn default() -> Self {
        let mut spans = Vec::with_capacity(16);
        spans.push(Span::default());
        Self { spans }
    }
}

impl Coverage {
    /// Notes a packet. A chained one counts only once the snapshot before it does.
    pub(crate) fn insert(&mut self, indexes: Range<Index>, snapshot: SnapshotId, chained: bool) {
        if self.spans.len() >= MAX_SPANS {
            self.collapse();
        }
        let (first, end) = (self.split_at(indexes.start), self.split_at(indexes.end));
        self.spans[first..end].iter_mut().for_each(|span| span.insert(snapshot, chained));
        self.spans.dedup_by(|next, span| (next.known, next.waiting) == (span.known, span.waiting));
    }

    fn collapse(&mut self) {
        let mut known = SnapshotSet::default();
        let oldest = self.oldest_known();
        if oldest > SnapshotId::NEVER && self.spans.iter().all(|span| span.known.contains(oldest)) {
            known.insert(oldest);
        }
        self.spans.clear();
        self.spans.push(Span { known, ..Span::default() });
    }

    /// Makes a span start at `index`, and gives its position.
    fn split_at(&mut self, index: Index) -> usize {
        let position = self.spans.partition_point(|span| span.start < index);
        if index < Index::END && self.spans.get(position).is_none_or(|span| span.start != index) {
            self.spans.insert(position, Span { start: index, ..self.spans[position - 1] });
        }
        position
    }

    pub(crate) fn known(&self, index: Index) -> SnapshotSet {
        self.spans[self.spans.partition_point(|span| span.start <= index) - 1].known
    }

    pub(crate) fn spans(&self) -> impl Iterator<Item = (Range<Index>, SnapshotSet)> {
        let ends = self.spans[1..].iter().map(|span| span.start).chain([Index::END]);
        self.spans.iter().zip(ends).map(|(span, end)| (span.start..end, span.known))
    }

    /// Whether all of a snapshot has arrived.
    pub(crate) fn is_whole(&self, snapshot: SnapshotId) -> bool {
        self.spans.iter().all(|span| span.known.contains(snapshot))
    }

    /// The newest snapshot of the indexes that are furthest behind.
    pub(crate) fn oldest_known(&self) -> SnapshotId {
        self.spans.iter().map(|span| span.known.newest()).min().unwrap_or(SnapshotId::NEVER)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lost_packet_leaves_only_its_own_indexes_behind() {
        let mut coverage = Coverage::default();
        coverage.insert(Index::FIRST..Index::END, SnapshotId(1), false);
        coverage.insert(Index::FIRST..Index(10), SnapshotId(2), false);
        coverage.insert(Index(20)..Index::END, SnapshotId(2), false);
        assert_eq!(
            [9, 10, 19, 20].map(|index| coverage.known(Index(index)).newest().0),
            [2, 1, 1, 2]
        );
        coverage.insert(Index(10)..Index(20), SnapshotId(2), false);
        assert_eq!(coverage.spans().count(), 1);
    }

    #[test]
    fn a_chained_snapshot_counts_once_the_one_before_it_arrives() {
        let mut coverage = Coverage::default();
        coverage.insert(Index::FIRST..Index::END, SnapshotId(1), false);
        coverage.insert(Index::FIRST..Index::END, SnapshotId(3), true);
        assert_eq!(coverage.known(Index::FIRST).newest().0, 1);
        coverage.insert(Index::FIRST..Index::END, SnapshotId(2), true);
        assert_eq!(coverage.known(Index::FIRST).newest().0, 3);
    }
}
