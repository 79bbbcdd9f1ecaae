//! Picks the states that a difference is coded against.

use crate::replication::codec::residual::Baseline;
use crate::replication::snapshots::{MAX_AGE_SNAPSHOTS, SnapshotId, SnapshotSet};

/// Baselines are taken from every fourth snapshot when encoding for each would take more records.
const THINNING_RECORDS: usize = 4096;

/// They are taken from every second snapshot when viewers have acknowledged more snapshots than
/// this.
const FEW_BASELINES: u32 = 4;

/// The snapshots that baselines are taken from where there is a choice. Leaving some out makes them
/// a little older and far fewer, and each is encoded once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stride {
    Every = 1,
    Second = 2,
    Fourth = 4,
}

impl Stride {
    /// About `sharers` viewers are sent each of the `changes`. `lags` has a bit for each number of
    /// snapshots that some viewer's acks are behind.
    pub(super) fn new(sharers: usize, changes: usize, lags: u64) -> Self {
        let is_busy =
            sharers > FEW_BASELINES as usize && changes * sharers.min(12) > THINNING_RECORDS;
        // Viewers who are equally far behind share their baseline already.
        if is_busy && lags.count_ones() > 2 {
            Self::Fourth
        } else if lags.count_ones() > FEW_BASELINES {
            Self::Second
        } else {
            Self::Every
        }
    }

    /// A bit for the age of each snapshot that is preferred.
    #[inline]
    fn ages(self, snapshot: SnapshotId) -> u64 {
        match self {
            Self::Every => 0,
            Self::Second => 0x5555_5555_5555_5555 << (snapshot.0 % 2),
            Self::Fourth => 0x1111_1111_1111_1111 << (snapshot.0 % 4),
        }
    }
}

/// Two states further apart than this say little of present motion.
const MAX_GAP: u32 = 16;

/// No state that is chosen lies further than this before the newest that is known.
pub(super) const REACH_SNAPSHOTS: u64 = MAX_GAP as u64;
const _: () = assert!(3 * Stride::Fourth as u32 <= MAX_GAP);

#[inline]
pub(super) fn choose(known: SnapshotSet, snapshot: SnapshotId, stride: Stride) -> Baseline {
    let ages = known.seen_from(snapshot) & ((2 << MAX_AGE_SNAPSHOTS) - 2);
    if ages == 0 {
        return Baseline::default();
    }
    let age = ages.trailing_zeros();
    let shared = ages & ages >> 1 & stride.ages(snapshot);
    if shared != 0 && shared.trailing_zeros() < age + 3 * stride as u32 {
        return Baseline { snapshot: snapshot - u64::from(shared.trailing_zeros()), gap: 1 };
    }
    let gap = (ages >> age >> 1).trailing_zeros() + 1;
    Baseline { snapshot: snapshot - u64::from(age), gap: if gap > MAX_GAP { 0 } else { gap as u8 } }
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
                let mut known = SnapshotSet::default();
                (80..=100 - lag).for_each(|snapshot| known.insert(SnapshotId(snapshot)));
                choose(known, SnapshotId(100), stride).snapshot.0
            });
            Vec::from_iter(chosen.collect::<BTreeSet<_>>())
        };
        assert_eq!(baselines(&[1, 1, 1, 2, 3, 3], 10), [97, 98, 99]);
        assert_eq!(baselines(&[1, 2, 3, 4, 5, 6], 10), [94, 96, 98]);
        assert_eq!(baselines(&[1, 2, 3, 4, 5, 6], 1000), [92, 96]);
        assert_eq!(baselines(&[3; 6], 1000), [97]);
    }
}
