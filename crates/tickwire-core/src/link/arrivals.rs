//! Which of the peer's packets have come: for dropping repeats and for counting loss.

use std::collections::VecDeque;
use std::time::Duration;

use crate::{Time, prefetch};

/// A packet that this many later ones have overtaken is dropped.
const WINDOW_PACKETS: u64 = 4096;

const MARK_INTERVAL: Duration = Duration::from_millis(50);

/// How long a packet is waited for, at the most, before it counts as missing.
const MAX_PATIENCE: Duration = Duration::from_secs(3);

/// The recent share of packets lost, over about this many.
const RECENT_PACKETS: u64 = 256;

/// A moving average of loss that starts as a plain mean.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LossShare {
    share: f32,
    samples: u64,
}

impl LossShare {
    pub(super) fn record(&mut self, lost: bool) {
        self.samples = (self.samples + 1).min(RECENT_PACKETS);
        self.share += (f32::from(lost) - self.share) / self.samples as f32;
    }

    pub(super) fn get(self) -> Option<f32> {
        (self.samples > 0).then_some(self.share)
    }
}

#[derive(Debug)]
pub(super) struct Arrivals {
    seen: Box<[u64; WINDOW_PACKETS as usize / 64]>,
    /// One past the newest packet.
    pub(super) end: u64,
    /// Where `end` stood at recent times. A gap counts only once it has had time to fill, so
    /// that reordering is not loss and the counters never go back.
    marks: VecDeque<(Time, u64)>,
    pub(super) expected: u64,
    pub(super) missing: u64,
    pub(super) recent_loss: LossShare,
}

impl Default for Arrivals {
    fn default() -> Self {
        Self {
            seen: Box::new([0; _]),
            end: 0,
            marks: VecDeque::with_capacity(8),
            expected: 0,
            missing: 0,
            recent_loss: LossShare::default(),
        }
    }
}

fn place(sequence: u64) -> (usize, u64) {
    ((sequence % WINDOW_PACKETS / 64) as usize, 1 << (sequence % 64))
}

impl Arrivals {
    #[inline]
    pub(super) fn prefetch(&self) {
        prefetch::start_of(&self.seen[place(self.end).0]);
        prefetch::ends_of(&self.marks);
    }

    fn has(&self, sequence: u64) -> bool {
        let (word, bit) = place(sequence);
        self.seen[word] & bit != 0
    }

    /// Notes a packet. `false` for a repeat, or one too old to tell.
    pub(super) fn admit(&mut self, sequence: u64) -> bool {
        if sequence >= self.end {
            self.advance(sequence + 1);
        } else if self.end - sequence > WINDOW_PACKETS || self.has(sequence) {
            return false;
        }
        let (word, bit) = place(sequence);
        self.seen[word] |= bit;
        true
    }

    fn advance(&mut self, end: u64) {
        let start = end.saturating_sub(WINDOW_PACKETS);
        self.count_to(start.min(self.end));
        if start > self.end {
            self.missing += start - self.end;
            self.expected = start;
        }
        for sequence in self.end.max(start)..end {
            let (word, bit) = place(sequence);
            self.seen[word] &= !bit;
        }
        self.end = end;
    }

    /// Counts the packets that have had `patience` to arrive.
    pub(super) fn count(&mut self, now: Time, patience: Duration) {
        let newest = self.marks.back();
        if newest.is_none_or(|&(at, end)| end < self.end && now - at >= MARK_INTERVAL) {
            self.marks.push_back((now, self.end));
        }
        let patience = patience.min(MAX_PATIENCE);
        while let Some((_, end)) = self.marks.pop_front_if(|(at, _)| now - *at >= patience) {
            self.count_to(end);
        }
    }

    fn count_to(&mut self, end: u64) {
        while self.expected < end {
            let lost = !self.has(self.expected);
            self.recent_loss.record(lost);
            self.missing += u64::from(lost);
            self.expected += 1;
        }
    }
}
