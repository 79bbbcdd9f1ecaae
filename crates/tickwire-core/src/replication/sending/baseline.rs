//! Picks the states that a difference is coded against.

use crate::replication::codec::residual::Baseline;
use crate::replication::options::BaselineMode;
use crate::replication::snapshots::{MAX_AGE_SNAPSHOTS, SnapshotId, SnapshotSet};

/// A server is busy when a stream for each baseline would take more records than this.
const BUSY_RECORDS: usize = 4096;

/// Baselines are taken from every second snapshot when viewers have acknowledged more snapshots
/// than this.
const FEW_BASELINES: u32 = 4;

/// The snapshots that baselines are taken from where there is a choice. Leaving some out makes them
/// a little older and far fewer, and each is encoded once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stride {
    Every = 1,
    Second = 2,
    Fourth = 4,
    Eighth = 8,
}

impl Stride {
    /// A bit for the age of each snapshot that is preferred.
    #[inline]
    fn ages(self, snapshot: SnapshotId) -> u64 {
        match self {
            Self::Every => 0,
            Self::Second => 0x5555_5555_5555_5555 << (snapshot.0 % 2),
            Self::Fourth => 0x1111_1111_1111_1111 << (snapshot.0 % 4),
            Self::Eighth => 0x0101_0101_0101_0101 << (snapshot.0 % 8),
        }
    }
}

/// The baselines that a snapshot has streams for. A stream costs the server as much for one viewer
/// as for all, so a busy server keeps only those that many will share.
#[derive(Clone, Copy, Debug)]
pub(super) struct Offer {
    pub(super) stride: Stride,
    newest: BaselineMode,
}

impl Offer {
    /// About `sharers` viewers are sent each of the `changes`. `lags` has a bit for each number of
    /// snapshots that some acknowledged baseline is behind. `wishes` has the mode that each
    /// viewer's link could bear.
    pub(super) fn new(
        (sharers, changes): (usize, usize),
        lags: u64,
        wishes: impl ExactSizeIterator<Item = BaselineMode> + Clone,
    ) -> Self {
        let (is_spread, viewers) = (lags.count_ones() > FEW_BASELINES, wishes.len());
        if sharers <= FEW_BASELINES as usize || changes * sharers.min(12) <= BUSY_RECORDS {
            let stride = if is_spread { Stride::Second } else { Stride::Every };
            return Self { stride, newest: BaselineMode::OneBack };
        }
        let count = |mode| wishes.clone().filter(|&it| it == mode).count();
        let (newest, stride) = if 2 * count(BaselineMode::Acknowledged) > viewers {
            (BaselineMode::Acknowledged, Stride::Fourth)
        } else if 4 * count(BaselineMode::OneBack) < viewers {
            (BaselineMode::TwoBack, Stride::Eighth)
        } else {
            (BaselineMode::OneBack, Stride::Eighth)
        };
        // Viewers who are equally far behind share their baseline already.
        Self { stride: if lags.count_ones() > 2 { stride } else { Stride::Every }, newest }
    }

    pub(super) fn grant(self, wish: BaselineMode) -> BaselineMode {
        match (self.newest, wish) {
            (BaselineMode::OneBack, _) | (_, BaselineMode::Acknowledged) => wish,
            (newest, _) => newest,
        }
    }
}

/// Two states further apart than this say little of present motion.
const MAX_GAP: u32 = 16;

/// No state that is chosen lies further than this before the newest that is known.
pub(super) const REACH_SNAPSHOTS: u64 = MAX_GAP as u64;

#[inline]
pub(super) fn choose(known: SnapshotSet, snapshot: SnapshotId, stride: Stride) -> Baseline {
    let ages = known.seen_from(snapshot) & ((2 << MAX_AGE_SNAPSHOTS) - 2);
    if ages == 0 {
        return Baseline::default();
    }
    let age = ages.trailing_zeros();
    let shared = ages & ages >> 1 & stride.ages(snapshot);
    if shared != 0 && shared.trailing_zeros() < age + (3 * stride as u32).min(MAX_GAP) {
        return Baseline { snapshot: snapshot - u64::from(shared.trailing_zeros()), gap: 1 };
    }
    let gap = (ages >> age >> 1).trailing_zeros() + 1;
    Baseline { snapshot: snapshot - u64::from(age), gap: if gap > MAX_GAP { 0 } else { gap as u8 } }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::BaselineMode::{Acknowledged, OneBack, TwoBack};
    use super::*;

    #[test]
    fn spread_acks_share_baselines_and_close_ones_keep_their_newest() {
        let baselines = |lags: &[u64], public_changes| {
            let bits = lags.iter().fold(0, |bits, lag| bits | 1 << lag);
            let wishes = lags.iter().map(|_| Acknowledged);
            let stride = Offer::new((lags.len(), public_changes), bits, wishes).stride;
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

    #[test]
    fn a_busy_server_keeps_only_the_modes_that_many_viewers_can_use() {
        let offer = |changes, one_back, two_back| {
            let mut wishes = [vec![OneBack; one_back], vec![TwoBack; two_back]].concat();
            wishes.resize(16, Acknowledged);
            let offer = Offer::new((16, changes), 0b1110, wishes.into_iter());
            assert_eq!(offer.grant(Acknowledged), Acknowledged);
            (offer.grant(OneBack), offer.grant(TwoBack), offer.stride)
        };
        assert_eq!(offer(10, 1, 1), (OneBack, TwoBack, Stride::Every));
        assert_eq!(offer(1000, 4, 4), (OneBack, TwoBack, Stride::Eighth));
        assert_eq!(offer(1000, 3, 5), (TwoBack, TwoBack, Stride::Eighth));
        assert_eq!(offer(1000, 4, 3), (Acknowledged, Acknowledged, Stride::Fourth));
    }
}
