//! Snapshot numbers, and small sets of recent ones.

use std::ops::{Add, AddAssign, Sub};

use crate::Tick;

/// The number of a snapshot, from 1. It is not a tick: a snapshot may be taken every few of those.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SnapshotId(pub(crate) u64);

impl SnapshotId {
    /// Before every snapshot.
    pub(crate) const NEVER: Self = Self(0);
    /// After every snapshot, and so the newest state there is.
    pub(crate) const MAX: Self = Self(u64::MAX);

    #[inline(always)]
    pub(crate) fn saturating_sub(self, snapshots: u64) -> Self {
        Self(self.0.saturating_sub(snapshots))
    }

    /// Its place in a ring that holds the history.
    #[inline(always)]
    pub(crate) fn slot(self) -> usize {
        (self.0 % HISTORY_SNAPSHOTS) as usize
    }

    pub(crate) fn is_multiple_of(self, snapshots: u64) -> bool {
        self.0.is_multiple_of(snapshots)
    }

    /// This one and those after it, up to and with `last`.
    pub(crate) fn up_to(self, last: Self) -> impl Iterator<Item = Self> {
        (self.0..=last.0).map(Self)
    }
}

impl Add<u64> for SnapshotId {
    type Output = Self;

    #[inline(always)]
    fn add(self, snapshots: u64) -> Self {
        Self(self.0 + snapshots)
    }
}

impl AddAssign<u64> for SnapshotId {
    fn add_assign(&mut self, snapshots: u64) {
        self.0 += snapshots;
    }
}

impl Sub<u64> for SnapshotId {
    type Output = Self;

    #[inline(always)]
    fn sub(self, snapshots: u64) -> Self {
        Self(self.0 - snapshots)
    }
}

impl Sub for SnapshotId {
    type Output = u64;

    #[inline(always)]
    fn sub(self, earlier: Self) -> u64 {
        self.0 - earlier.0
    }
}

/// How many snapshots of history the server keeps, the one being built included.
pub(crate) const HISTORY_SNAPSHOTS: u64 = 64;

/// The furthest back that a record may look for a baseline.
pub(crate) const MAX_AGE_SNAPSHOTS: u64 = HISTORY_SNAPSHOTS - 2;

/// Converts between ticks and snapshots.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cadence {
    pub(crate) ticks_per_snapshot: u64,
}

impl Cadence {
    /// The last snapshot taken at or before `tick`.
    pub(crate) fn snapshot_at(self, tick: Tick) -> SnapshotId {
        SnapshotId((tick.0 / self.ticks_per_snapshot).saturating_add(1))
    }

    /// The first snapshot that shows what happened on `tick`.
    pub(crate) fn snapshot_from(self, tick: Tick) -> SnapshotId {
        self.snapshot_at(tick + (self.ticks_per_snapshot - 1))
    }

    pub(crate) fn tick_of(self, snapshot: SnapshotId) -> Tick {
        Tick(snapshot.0.saturating_sub(1).saturating_mul(self.ticks_per_snapshot))
    }
}

/// A set that remembers its newest snapshot and the 63 before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct SnapshotSet {
    /// Zero when the set is empty.
    newest: SnapshotId,
    /// Bit `n` stands for snapshot `newest - n`.
    bits: u64,
}

impl SnapshotSet {
    #[inline]
    pub(crate) fn newest(self) -> SnapshotId {
        self.newest
    }

    #[inline]
    pub(crate) fn insert(&mut self, snapshot: SnapshotId) {
        let newest = self.newest.max(snapshot);
        self.bits = self.seen_from(newest) | shifted(1, newest - snapshot);
        self.newest = newest;
    }

    #[inline]
    pub(crate) fn contains(self, snapshot: SnapshotId) -> bool {
        self.seen_from(snapshot) & 1 == 1
    }

    /// The members up to `snapshot`, with bit `n` for snapshot `snapshot - n`.
    #[inline]
    pub(crate) fn seen_from(self, snapshot: SnapshotId) -> u64 {
        match snapshot.0.checked_sub(self.newest.0) {
            Some(ahead) => shifted(self.bits, ahead),
            None if self.newest - snapshot < 64 => self.bits >> (self.newest - snapshot),
            None => 0,
        }
    }

    /// The members that `other` is known not to have. What it has forgotten is left out too.
    pub(crate) fn without(self, other: Self) -> Self {
        let remembered = match other.newest.0.saturating_sub(self.newest.0) {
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
    pub(crate) fn pop_oldest(&mut self) -> Option<SnapshotId> {
        let age = self.bits.checked_ilog2()?;
        let oldest = self.newest - u64::from(age);
        *self =
            if age == 0 { Self::default() } else { Self { bits: self.bits ^ 1 << age, ..*self } };
        Some(oldest)
    }

    /// The newest member at or before `snapshot`.
    #[inline(always)]
    pub(crate) fn last_up_to(self, snapshot: SnapshotId) -> Option<SnapshotId> {
        let limit = snapshot.min(self.newest);
        let ages = self.seen_from(limit);
        (ages != 0).then(|| limit - u64::from(ages.trailing_zeros()))
    }

    /// The oldest member after `snapshot`.
    #[inline]
    pub(crate) fn first_after(self, snapshot: SnapshotId) -> Option<SnapshotId> {
        let span = self.newest.0.checked_sub(snapshot.0).filter(|&span| span > 0)?;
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

    fn set(snapshots: &[u64]) -> SnapshotSet {
        let mut set = SnapshotSet::default();
        snapshots.iter().for_each(|&snapshot| set.insert(SnapshotId(snapshot)));
        set
    }

    #[test]
    fn a_set_takes_snapshots_in_any_order_and_forgets_the_old() {
        let set = set(&[100, 30, 98, 37, 36]);
        let members: Vec<_> =
            (1..200).filter(|&snapshot| set.contains(SnapshotId(snapshot))).collect();
        assert_eq!(members, [37, 98, 100]);
        assert_eq!(
            [1, 37, 99, 100].map(|f| set.first_after(SnapshotId(f)).map(|it| it.0)),
            [Some(37), Some(98), Some(100), None]
        );
    }

    #[test]
    fn a_difference_never_keeps_a_snapshot_that_the_other_set_may_have_had() {
        assert_eq!(set(&[5, 7, 8]).without(set(&[8, 9])), set(&[5, 7]));
        assert_eq!(set(&[5, 7, 8]).without(set(&[5, 70])), set(&[7, 8]));
        assert_eq!(set(&[5, 7, 8]).without(set(&[7, 500])), set(&[]));
    }
}
