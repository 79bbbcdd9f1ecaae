//! A set of recent ticks.

use crate::Tick;

/// Of the 64 ticks up to `newest`, those that something is true of.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RecentTicks {
    pub(crate) newest: Tick,
    /// Bit `n` stands for the tick `n` before `newest`.
    pub(crate) bits: u64,
}

impl RecentTicks {
    pub(crate) fn contains(self, tick: Tick) -> bool {
        self.newest.0.checked_sub(tick.0).is_some_and(|age| age < 64 && self.bits >> age & 1 == 1)
    }

    /// The bits as they stand on a later tick.
    pub(crate) fn seen_from(self, tick: Tick) -> u64 {
        self.bits.unbounded_shl((tick - self.newest.0).0.min(64) as u32)
    }

    /// Moves on to a later tick, and adds `bits` as they stand on that.
    pub(crate) fn advance(&mut self, newest: Tick, bits: u64) {
        *self = Self { newest, bits: self.seen_from(newest) | bits };
    }
}
