//! Picks the states that a difference is coded against.

use crate::replication::codec::residual::Baseline;
use crate::replication::frames::{Frame, FrameSet, MAX_AGE_FRAMES};

/// Baselines are taken from every fourth frame when encoding for each would take more records.
const THINNING_RECORDS: usize = 4096;

/// They are taken from every second frame when viewers have acknowledged more frames than this.
const FEW_BASELINES: u32 = 4;

/// The frames that baselines are taken from where there is a choice. Leaving some out makes them
/// a little older and far fewer, and each is encoded once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stride {
    Every = 1,
    Second = 2,
    Fourth = 4,
}

impl Stride {
    /// About `sharers` viewers are sent each of the `changes`. `lags` has a bit for each number of
    /// frames that some viewer's acks are behind.
    pub(super) fn new(sharers: usize, changes: usize, lags: u64) -> Self {
        if sharers > FEW_BASELINES as usize && changes * sharers.min(12) > THINNING_RECORDS {
            Self::Fourth
        } else if lags.count_ones() > FEW_BASELINES {
            Self::Second
        } else {
            Self::Every
        }
    }

    /// A bit for the age of each frame that is preferred.
    #[inline]
    fn ages(self, frame: Frame) -> u64 {
        match self {
            Self::Every => 0,
            Self::Second => 0x5555_5555_5555_5555 << (frame % 2),
            Self::Fourth => 0x1111_1111_1111_1111 << (frame % 4),
        }
    }
}

/// Two states further apart than this say little of present motion.
const MAX_GAP: u32 = 16;

/// No state that is chosen lies further than this before the newest that is known.
pub(super) const REACH_FRAMES: u64 = MAX_GAP as u64;
const _: () = assert!(3 * Stride::Fourth as u32 <= MAX_GAP);

#[inline]
pub(super) fn choose(known: FrameSet, frame: Frame, stride: Stride) -> Baseline {
    let ages = known.seen_from(frame) & ((2 << MAX_AGE_FRAMES) - 2);
    if ages == 0 {
        return Baseline::default();
    }
    let age = ages.trailing_zeros();
    let shared = ages & ages >> 1 & stride.ages(frame);
    if shared != 0 && shared.trailing_zeros() < age + 3 * stride as u32 {
        return Baseline { frame: frame - u64::from(shared.trailing_zeros()), gap: 1 };
    }
    let gap = (ages >> age >> 1).trailing_zeros() + 1;
    Baseline { frame: frame - u64::from(age), gap: if gap > MAX_GAP { 0 } else { gap as u8 } }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn spread_acks_share_baselines_and_close_ones_keep_their_newest() {
        let baselines = |lags: &[u64], public_changes| {
            let bits = lags.iter().fold(0, |bits, lag| bits | 1 << lag);
            let stride = Stride::new(lags.len(), public_changes, bits);
            let chosen = lags.iter().map(|lag| {
                let mut known = FrameSet::default();
                (80..=100 - lag).for_each(|frame| known.insert(frame));
                choose(known, 100, stride).frame
            });
            Vec::from_iter(chosen.collect::<BTreeSet<_>>())
        };
        assert_eq!(baselines(&[1, 1, 1, 2, 3, 3], 10), [97, 98, 99]);
        assert_eq!(baselines(&[1, 2, 3, 4, 5, 6], 10), [94, 96, 98]);
        assert_eq!(baselines(&[1, 2, 3, 4, 5, 6], 1000), [92, 96]);
    }
}
