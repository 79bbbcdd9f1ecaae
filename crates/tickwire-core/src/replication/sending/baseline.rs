//! Picks the states that a difference is coded against.

use crate::replication::codec::residual::Baseline;
use crate::replication::frames::{Frame, FrameSet, MAX_AGE_FRAMES};

/// With many viewers, baselines are taken only from every so many frames. That makes them a
/// little older and far fewer, and each is encoded once.
const STRIDE: u32 = 4;
const EVERY_STRIDE: u64 = u64::MAX / ((1 << STRIDE) - 1);

/// Two states further apart than this say little of present motion.
const MAX_GAP: u32 = 16;

/// No state that is chosen lies further than this before the newest that is known.
pub(super) const REACH_FRAMES: u64 = MAX_GAP as u64;
const _: () = assert!(3 * STRIDE <= MAX_GAP);

#[inline]
pub(super) fn choose(known: FrameSet, frame: Frame, is_thinned: bool) -> Baseline {
    let ages = known.seen_from(frame) & ((2 << MAX_AGE_FRAMES) - 2);
    if ages == 0 {
        return Baseline::default();
    }
    let age = ages.trailing_zeros();
    if is_thinned {
        let shared = ages & ages >> 1 & EVERY_STRIDE << (frame % u64::from(STRIDE));
        if shared != 0 && shared.trailing_zeros() < age + 3 * STRIDE {
            return Baseline { frame: frame - u64::from(shared.trailing_zeros()), gap: 1 };
        }
    }
    let gap = (ages >> age >> 1).trailing_zeros() + 1;
    Baseline { frame: frame - u64::from(age), gap: if gap > MAX_GAP { 0 } else { gap as u8 } }
}
