//! Predicts a lane from others that its record has already given: a position from its velocity, a
//! rotation from its angular velocity, and a quaternion's largest part from the rest.
//!
//! Everything is wrapping integer arithmetic, so all platforms agree and no input can panic.

use std::array::from_fn;

use super::residual::{Horizon, MOTION_CLASSES, Prediction, WEIGHT_SHIFT, class_of};
use crate::replication::guides::{ANGLE_SHIFT, FACTOR_SHIFT, Form, Guide, Slot};
use crate::replication::layout::fold;
use crate::wire::WireError;

/// How many bits of a guess lie below the point.
pub(super) const SHIFT: u32 = 16;

/// A pace is how long the ticks since the baseline took, where the declared scale is this.
pub(super) const EVEN_PACE: i64 = 128;

/// A pace's symbol counts from here.
pub(super) const SLOWEST_PACE: i64 = EVEN_PACE / 2;

/// Over a shorter way, a tick that is a tenth too long hardly shows.
const PACED_TRAVEL: u64 = 16 << SHIFT;

/// A lane's expected change, finer than a step.
#[derive(Clone, Copy, Debug)]
pub(super) struct Guess {
    /// The change at the baseline's rate.
    steady: i64,
    /// What the new rate would add to that. How much of it does depends on the game's integrator,
    /// so the table's weight says.
    extra: i64,
    class: usize,
}

impl Guess {
    #[inline(always)]
    pub(super) fn between(steady: i64, at_new_rate: i64) -> Self {
        let extra = at_new_rate.wrapping_sub(steady);
        let class = MOTION_CLASSES + class_of(extra.unsigned_abs().div_ceil(1 << SHIFT));
        Self { steady, extra, class }
    }

    #[inline(always)]
    pub(super) fn exact(self, weight: u8) -> i64 {
        self.steady.wrapping_add(self.extra.wrapping_mul(weight.into()) >> WEIGHT_SHIFT)
    }

    /// The nearest whole change, and all ones if the guess lies below that. Residuals are measured
    /// toward the guess, since rounding errs only that way.
    #[inline(always)]
    fn rounded(self, weight: u8) -> (i64, i64) {
        let exact = self.exact(weight);
        (exact.wrapping_add(1 << (SHIFT - 1)) >> SHIFT, exact << (64 - SHIFT) >> 63)
    }

    /// Of the changes that bring a wrapping lane to the same word, the one nearest to the guess.
    #[inline(always)]
    pub(super) fn nearest(self, change: i64, modulus: i64) -> i64 {
        let steady = self.steady >> SHIFT;
        match modulus {
            0 => change,
            _ => steady + fold(change.wrapping_sub(steady) % modulus, modulus),
        }
    }
}

impl Prediction for Guess {
    #[inline(always)]
    fn class(self) -> usize {
        self.class
    }

    #[inline(always)]
    fn residual(self, change: i64, weight: u8) -> i64 {
        let (predicted, sign) = self.rounded(weight);
        (change.wrapping_sub(predicted) ^ sign).wrapping_sub(sign)
    }

    #[inline(always)]
    fn change(self, residual: i64, weight: u8) -> i64 {
        let (predicted, sign) = self.rounded(weight);
        (residual ^ sign).wrapping_sub(sign).wrapping_add(predicted)
    }
}

/// The encoder or the decoder, at the end of a record.
pub(super) trait Coder {
    /// The new row. A guided lane in it is right only once it has been coded.
    fn row(&self) -> &[i64];

    /// Writes or reads the lane's residual, if the record has one.
    fn code(&mut self, slot: &Slot, guess: Guess) -> Result<(), WireError>;
}

/// What both ends know of an entity before its record.
#[derive(Clone, Copy)]
pub(super) struct Past<'a> {
    pub(super) base: &'a [i64],
    pub(super) older: &'a [i64],
    pub(super) horizon: Horizon,
}

impl Past<'_> {
    /// The widest linear guide, which a pace is measured by, if the entity was fast enough to tell.
    #[inline(always)]
    pub(super) fn pacer<'g>(&self, guides: &'g [Guide]) -> Option<&'g Guide> {
        let linear = guides.iter().filter(|guide| guide.form == Form::Linear);
        let is_fast = |rate| self.travel(self.base, rate, EVEN_PACE).unsigned_abs() >= PACED_TRAVEL;
        linear.max_by_key(|guide| guide.lanes.len()).filter(|guide| guide.rates.iter().any(is_fast))
    }

    /// How far a rate's word in `row` carries from the baseline to the record's snapshot.
    #[inline(always)]
    pub(super) fn travel(&self, row: &[i64], rate: &Slot, pace: i64) -> i64 {
        let step = (i128::from(row[rate.word]) * i128::from(rate.factor)) >> (FACTOR_SHIFT - SHIFT);
        (step as i64).wrapping_mul(self.horizon.age_snapshots as i64 * pace) >> EVEN_PACE.ilog2()
    }

    #[inline(always)]
    pub(super) fn code(
        &self,
        guides: &[Guide],
        pace: i64,
        coder: &mut impl Coder,
    ) -> Result<(), WireError> {
        guides.iter().try_for_each(|guide| match guide.form {
            Form::Linear => guide.lanes.iter().zip(&guide.rates).try_for_each(|(slot, rate)| {
                let [old, new] = [self.base, coder.row()].map(|row| self.travel(row, rate, pace));
                coder.code(slot, Guess::between(old, new))
            }),
            Form::Quaternion { norm } => self.code_quaternion(guide, norm, pace, coder),
            Form::SmallestThree { norm } => self.code_smallest_three(guide, norm, pace, coder),
        })
    }

    /// How `q` changes at the old angular velocity, and at the new one.
    #[inline(always)]
    fn turns(&self, q: [i64; 4], guide: &Guide, row: &[i64], pace: i64) -> [[i64; 4]; 2] {
        let [old, new] =
            [self.base, row].map(|row| from_fn(|axis| self.travel(row, &guide.rates[axis], pace)));
        let steady = turn(q, old);
        [steady, if new == old { steady } else { turn(q, new) }]
    }

    fn code_quaternion(
        &self,
        guide: &Guide,
        norm: i64,
        pace: i64,
        coder: &mut impl Coder,
    ) -> Result<(), WireError> {
        let parts = |row: &[i64]| from_fn::<_, 4, _>(|at| row[guide.lanes[at].word]);
        let (q, older) = (parts(self.base), parts(self.older));
        let motion =
            |at: usize| q[at].wrapping_sub(older[at]).wrapping_mul(self.horizon.scale as i64);
        let [old, new] = match guide.rates.is_empty() {
            true => [[0; 4], from_fn(|at| motion(at) << (SHIFT - 8))],
            false => self.turns(q, guide, coder.row(), pace),
        };
        let largest = (0..4).max_by_key(|&at| q[at].unsigned_abs()).unwrap_or(0);
        for at in (0..4).filter(|&at| at != largest) {
            coder.code(&guide.lanes[at], Guess::between(old[at], new[at]))?;
        }
        let mut rest = parts(coder.row());
        rest[largest] = 0;
        let value = remaining_part(rest, norm).wrapping_mul(q[largest].signum());
        let steady = value.wrapping_sub(q[largest] << SHIFT);
        coder.code(&guide.lanes[largest], Guess { steady, extra: 0, class: 2 * MOTION_CLASSES })
    }

    fn code_smallest_three(
        &self,
        guide: &Guide,
        norm: i64,
        pace: i64,
        coder: &mut impl Coder,
    ) -> Result<(), WireError> {
        let first = guide.lanes[0].word;
        // The words count from w, and `q` from x.
        let [was, is] = [self.base, coder.row()].map(|row| (row[first - 1] & 3) as usize + 3);
        let mut q = [0; 4];
        (0..3).for_each(|at| q[(was + 1 + at) % 4] = self.base[first + at]);
        q[was % 4] = (remaining_part(q, norm) + (1 << (SHIFT - 1))) >> SHIFT;
        // Another part may be left out now, and that one is made positive.
        if q[is % 4] < 0 {
            q = q.map(i64::wrapping_neg);
        }
        let turns = self.turns(q, guide, coder.row(), pace);
        guide.lanes.iter().zip(is + 1..).try_for_each(|(slot, at)| {
            let start = q[at % 4].wrapping_sub(self.base[slot.word]) << SHIFT;
            let [old, new] = turns.map(|turn| start.wrapping_add(turn[at % 4]));
            coder.code(slot, Guess::between(old, new))
        })
    }
}

/// The magnitude that brings a quaternion with these other parts to its norm.
#[inline(always)]
fn remaining_part(others: [i64; 4], norm: i64) -> i64 {
    let rest = others.iter().fold(norm, |rest, it| rest.wrapping_sub(it.wrapping_mul(*it) << 8));
    rest.max(0).isqrt() << (SHIFT - 4)
}

/// How `q` changes as it turns about the world's axes by twice `half_angles`.
#[inline(always)]
fn turn(q: [i64; 4], half_angles: [i64; 3]) -> [i64; 4] {
    const POINT: u32 = SHIFT + ANGLE_SHIFT;
    let times = |a: i64, b: i64| a.wrapping_mul(b) >> POINT;
    let square = half_angles.iter().map(|&it| times(it, it)).sum::<i64>();
    // Two terms each of the sine and of the cosine less one.
    let [x, y, z] = half_angles.map(|it| times(it, (1 << POINT) - square / 6));
    let w = times(square, square) / 24 - square / 2;
    [[w, -z, y, x], [z, w, -x, y], [-y, x, w, z], [-x, -y, -z, w]].map(|row| {
        let products = row.iter().zip(q).map(|(factor, part)| factor.wrapping_mul(part));
        products.fold(0, i64::wrapping_add) >> ANGLE_SHIFT
    })
}
