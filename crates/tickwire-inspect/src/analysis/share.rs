//! From a pair of counters to the share of an interval.

use std::collections::VecDeque;

/// Four seconds. One reading holds too few packets for an alert to judge by, and a peer's report
/// comes once a second and may be lost.
const RECENT_READINGS: usize = 16;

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
    intervals: VecDeque<Share>,
}

impl Tracked {
    pub fn starting_at(part: u64, whole: u64) -> Self {
        Self { total: Share { part, whole }, ..Self::default() }
    }

    /// Takes the counters' new values, and gives what they gained.
    pub fn advance(&mut self, part: u64, whole: u64) -> Share {
        let gained = Share {
            part: part.saturating_sub(self.total.part),
            whole: whole.saturating_sub(self.total.whole),
        };
        self.total.add(gained);
        if self.intervals.len() == RECENT_READINGS {
            self.intervals.pop_front();
        }
        self.intervals.push_back(gained);
        gained
    }

    pub fn total(&self) -> Share {
        self.total
    }

    pub fn recent(&self) -> Share {
        let mut sum = Share::default();
        self.intervals.iter().for_each(|&interval| sum.add(interval));
        sum
    }

    /// The last recent interval in which the counters moved.
    pub fn last_move(&self) -> Share {
        self.intervals.iter().rfind(|interval| interval.whole > 0).copied().unwrap_or_default()
    }
}
