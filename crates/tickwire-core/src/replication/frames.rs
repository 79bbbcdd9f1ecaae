//! Snapshot numbers, and small sets of recent ones.

use crate::Tick;

/// The number of a snapshot, from 1. Zero stands for "never".
pub(crate) type Frame = u64;

/// How many frames of history the server keeps, the one being built included.
pub(crate) const HISTORY_FRAMES: u64 = 64;

/// The furthest back that a record may look for a baseline.
pub(crate) const MAX_AGE_FRAMES: u64 = HISTORY_FRAMES - 2;

/// Converts between ticks and frames.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cadence {
    pub(crate) ticks_per_snapshot: u64,
}

impl Cadence {
    /// The last frame taken at or before `tick`.
    pub(crate) fn frame_at(self, tick: Tick) -> Frame {
        (tick.0 / self.ticks_per_snapshot).saturating_add(1)
    }

    /// The first frame that shows what happened on `tick`.
    pub(crate) fn frame_from(self, tick: Tick) -> Frame {
        self.frame_at(tick + (self.ticks_per_snapshot - 1))
    }

    pub(crate) fn tick_of(self, frame: Frame) -> Tick {
        Tick(frame.saturating_sub(1).saturating_mul(self.ticks_per_snapshot))
    }
}

/// A set that remembers its newest frame and the 63 before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct FrameSet {
    /// Zero when the set is empty.
    newest: Frame,
    /// Bit `n` stands for frame `newest - n`.
    bits: u64,
}

impl FrameSet {
    #[inline]
    pub(crate) fn newest(self) -> Frame {
        self.newest
    }

    #[inline]
    pub(crate) fn insert(&mut self, frame: Frame) {
        let newest = self.newest.max(frame);
        self.bits = self.seen_from(newest) | shifted(1, newest - frame);
        self.newest = newest;
    }

    #[inline]
    pub(crate) fn contains(self, frame: Frame) -> bool {
        self.seen_from(frame) & 1 == 1
    }

    /// The members up to `frame`, with bit `n` for frame `frame - n`.
    #[inline]
    pub(crate) fn seen_from(self, frame: Frame) -> u64 {
        match frame.checked_sub(self.newest) {
            Some(ahead) => shifted(self.bits, ahead),
            None if self.newest - frame < 64 => self.bits >> (self.newest - frame),
            None => 0,
        }
    }

    /// The members that `other` is known not to have. What it has forgotten is left out too.
    pub(crate) fn without(self, other: Self) -> Self {
        let remembered = match other.newest.saturating_sub(self.newest) {
            behind @ 0..64 => u64::MAX >> behind,
            _ => 0,
        };
        match self.bits & remembered & !other.seen_from(self.newest) {
            0 => Self::default(),
            bits => {
                let gap = bits.trailing_zeros();
                Self { newest: self.newest - u64::from(gap), bits: bits >> gap }
            }
        }
    }

    /// Takes out the oldest member.
    pub(crate) fn pop_oldest(&mut self) -> Option<Frame> {
        let age = self.bits.checked_ilog2()?;
        let oldest = self.newest - u64::from(age);
        *self =
            if age == 0 { Self::default() } else { Self { bits: self.bits ^ 1 << age, ..*self } };
        Some(oldest)
    }

    /// The newest member at or before `frame`.
    #[inline(always)]
    pub(crate) fn last_up_to(self, frame: Frame) -> Option<Frame> {
        let limit = frame.min(self.newest);
        let ages = self.seen_from(limit);
        (ages != 0).then(|| limit - u64::from(ages.trailing_zeros()))
    }

    /// The oldest member after `frame`.
    #[inline]
    pub(crate) fn first_after(self, frame: Frame) -> Option<Frame> {
        let span = self.newest.checked_sub(frame).filter(|&span| span > 0)?;
        let later = self.bits & u64::MAX >> (64 - span.min(64));
        Some(self.newest - u64::from(later.ilog2()))
    }
}

#[inline]
fn shifted(bits: u64, by: u64) -> u64 {
    if by < 64 { bits << by } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(frames: &[Frame]) -> FrameSet {
        let mut set = FrameSet::default();
        frames.iter().for_each(|&frame| set.insert(frame));
        set
    }

    #[test]
    fn a_set_takes_frames_in_any_order_and_forgets_the_old() {
        let set = set(&[100, 30, 98, 37, 36]);
        let members: Vec<_> = (1..200).filter(|&frame| set.contains(frame)).collect();
        assert_eq!(members, [37, 98, 100]);
        assert_eq!(
            [1, 37, 99, 100].map(|f| set.first_after(f)),
            [Some(37), Some(98), Some(100), None]
        );
    }

    #[test]
    fn a_difference_never_keeps_a_frame_that_the_other_set_may_have_had() {
        assert_eq!(set(&[5, 7, 8]).without(set(&[8, 9])), set(&[5, 7]));
        assert_eq!(set(&[5, 7, 8]).without(set(&[5, 70])), set(&[7, 8]));
        assert_eq!(set(&[5, 7, 8]).without(set(&[7, 500])), set(&[]));
    }
}
