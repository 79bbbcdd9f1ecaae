//! Which frames have arrived for which entity indexes.
//!
//! Each packet speaks for a range of indexes. The server builds this map from acks and the client
//! from packets, by the same rule, so they agree on what the client knows.

use std::ops::Range;

use super::frames::{Frame, FrameSet};

/// One more than the highest entity index.
pub(crate) const INDEX_END: u32 = 1 << 22;

/// Packet edges move from frame to frame, and under loss each leaves a span until it ages out.
/// Past this many, the map starts again from what all spans agree on.
const MAX_SPANS: usize = 4096;

/// Indexes with the same history, from `start` to the next span's.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub(crate) start: u32,
    /// The frames whose state the client has.
    pub(crate) known: FrameSet,
    /// Chained frames that came before the frame they rely on.
    waiting: FrameSet,
}

impl Span {
    fn insert(&mut self, mut frame: Frame, chained: bool) {
        if chained && !self.known.contains(frame.saturating_sub(1)) {
            return self.waiting.insert(frame);
        }
        self.known.insert(frame);
        while self.waiting.contains(frame + 1) {
            frame += 1;
            self.known.insert(frame);
        }
        if self.waiting.newest() <= self.known.newest() {
            self.waiting = FrameSet::default();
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
    /// Notes a packet. A chained one counts only once the frame before it does.
    pub(crate) fn insert(&mut self, indexes: Range<u32>, frame: Frame, chained: bool) {
        if self.spans.len() >= MAX_SPANS {
            self.collapse();
        }
        let (first, end) = (self.split_at(indexes.start), self.split_at(indexes.end));
        self.spans[first..end].iter_mut().for_each(|span| span.insert(frame, chained));
        self.spans.dedup_by(|next, span| (next.known, next.waiting) == (span.known, span.waiting));
    }

    fn collapse(&mut self) {
        let mut known = FrameSet::default();
        let oldest = self.oldest_known();
        if oldest > 0 && self.spans.iter().all(|span| span.known.contains(oldest)) {
            known.insert(oldest);
        }
        self.spans.clear();
        self.spans.push(Span { known, ..Span::default() });
    }

    /// Makes a span start at `index`, and gives its position.
    fn split_at(&mut self, index: u32) -> usize {
        let position = self.spans.partition_point(|span| span.start < index);
        if index < INDEX_END && self.spans.get(position).is_none_or(|span| span.start != index) {
            self.spans.insert(position, Span { start: index, ..self.spans[position - 1] });
        }
        position
    }

    pub(crate) fn known(&self, index: u32) -> FrameSet {
        self.spans[self.spans.partition_point(|span| span.start <= index) - 1].known
    }

    pub(crate) fn spans(&self) -> impl Iterator<Item = (Range<u32>, FrameSet)> {
        let ends = self.spans[1..].iter().map(|span| span.start).chain([INDEX_END]);
        self.spans.iter().zip(ends).map(|(span, end)| (span.start..end, span.known))
    }

    /// The newest frame of the indexes that are furthest behind.
    pub(crate) fn oldest_known(&self) -> Frame {
        self.spans.iter().map(|span| span.known.newest()).min().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lost_packet_leaves_only_its_own_indexes_behind() {
        let mut coverage = Coverage::default();
        coverage.insert(0..INDEX_END, 1, false);
        coverage.insert(0..10, 2, false);
        coverage.insert(20..INDEX_END, 2, false);
        assert_eq!([9, 10, 19, 20].map(|index| coverage.known(index).newest()), [2, 1, 1, 2]);
        coverage.insert(10..20, 2, false);
        assert_eq!(coverage.spans().count(), 1);
    }

    #[test]
    fn a_chained_frame_counts_once_the_one_before_it_arrives() {
        let mut coverage = Coverage::default();
        coverage.insert(0..INDEX_END, 1, false);
        coverage.insert(0..INDEX_END, 3, true);
        assert_eq!(coverage.known(0).newest(), 1);
        coverage.insert(0..INDEX_END, 2, true);
        assert_eq!(coverage.known(0).newest(), 3);
    }
}
