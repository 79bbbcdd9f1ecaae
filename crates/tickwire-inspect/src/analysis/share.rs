//! From a pair of counters to the share of an interval.

use std::collections::VecDeque;

/// One reading holds too few packets for an alert to judge by, and a peer's report comes once a
/// second and may be lost.
const RECENT_MS: u64 = 4000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Share {
    pub part: u64,
    pub whole: u64,
}

impl Share {
    pub fn add(&mut self, other: Self) {
        self.part = self.part.saturating_add(other.part);
        self.whole = self.whole.saturating_add(other.whole);
    }

    /// `None` when there was no whole: no traffic is not a clean link.
    pub fn ratio(self) -> Option<f64> {
        (self.whole > 0).then(|| self.part as f64 / self.whole as f64)
    }

    pub fn share(self) -> Option<f32> {
        self.ratio().map(|ratio| ratio.min(1.0) as f32)
    }

    pub fn percent(self) -> Option<f64> {
        self.ratio().map(|ratio| ratio.min(1.0) * 100.0)
    }
}

#[derive(Debug, Default)]
pub(super) struct Tracked {
    /// The highest seen, since a late packet can take a count of missing ones back down.
    total: Share,
    /// Each with the time at which it ended.
    intervals: VecDeque<(u64, Share)>,
}

impl Tracked {
    /// Takes the counters' new values, and gives what they gained.
    pub fn advance(&mut self, part: u64, whole: u64, at_ms: u64) -> Share {
        let gained = Share {
            part: part.saturating_sub(self.total.part),
            whole: whole.saturating_sub(self.total.whole),
        };
        self.total.add(gained);
        self.intervals.retain(|&(ended_ms, _)| ended_ms + RECENT_MS > at_ms);
        self.intervals.push_back((at_ms, gained));
        gained
    }

    pub fn total(&self) -> Share {
        self.total
    }

    pub fn recent(&self) -> Share {
        let mut sum = Share::default();
        self.intervals.iter().for_each(|&(_, interval)| sum.add(interval));
        sum
    }

    /// The last recent interval in which the counters moved.
    pub fn last_move(&self) -> Share {
        let mut intervals = self.intervals.iter().map(|&(_, interval)| interval);
        intervals.rfind(|interval| interval.whole > 0).unwrap_or_default()
    }
}

/// How fast one counter grows.
#[derive(Debug, Default)]
pub(super) struct Rate(Option<Tracked>);

impl Rate {
    /// Takes its new value, and gives what it has lately gained in a millisecond.
    pub fn advance(&mut self, count: u64, at_ms: u64) -> Option<f64> {
        let start = || Tracked { total: Share { part: count, whole: at_ms }, ..Tracked::default() };
        let tracked = self.0.get_or_insert_with(start);
        tracked.advance(count, at_ms, at_ms);
        tracked.recent().ratio()
    }
}
