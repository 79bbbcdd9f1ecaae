//! One word of a flat value, coded by how far it is from where its own past points.

use super::coder::{Coder, Odds, length_of};

/// A change is predicted to be nothing, the last again, or the last with its own change again.
const PREDICTORS: usize = 3;
/// Until a word has changed this often, it is expected to behave as others did at its age.
const YOUNG_CHANGES: usize = 3;

/// For each predictor, the recent length of its errors in sixteenths of a bit.
type Errors = [u16; PREDICTORS];

/// What one entity's word has been doing.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Motion {
    step: i64,
    turn: i64,
    errors: Errors,
    /// A bit for each time that its value was coded, the latest lowest: whether the word changed.
    changes: u8,
    age: u8,
}

/// How the word before in the same value went, since a jolt is seldom along one axis.
#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Neighbour {
    #[default]
    Still,
    Calmer,
    AsExpected,
    Wilder,
}

/// What is known of one word across all entities.
#[derive(Clone, Debug, Default)]
pub(super) struct LaneOdds {
    /// Zero unless the word wraps.
    modulus: i64,
    young: [Errors; YOUNG_CHANGES],
    changes: [[Odds; 8]; 4],
    /// By whether the error is expected to be tiny, small or larger.
    is_longer: [[Odds; 4]; 3],
    /// The same, for each further step from the expected length.
    shorter: [[Odds; 6]; 3],
    longer: [[Odds; 6]; 3],
    is_against: [Odds; PREDICTORS],
    second_bit: [Odds; 3],
}

impl LaneOdds {
    pub(super) fn new(modulus: i64) -> Self {
        Self { modulus, ..Self::default() }
    }

    /// The short way round.
    #[inline]
    fn fold(&self, difference: i64) -> i64 {
        if self.modulus == 0 {
            return difference;
        }
        let ahead = difference.rem_euclid(self.modulus);
        if ahead > self.modulus / 2 { ahead - self.modulus } else { ahead }
    }

    /// Takes `word` to `wanted`.
    #[inline]
    pub(super) fn code(
        &mut self,
        coder: &mut Coder,
        (word, motion): (&mut i64, &mut Motion),
        wanted: i64,
        before: Neighbour,
    ) -> Neighbour {
        let odds = &mut self.changes[before as usize][usize::from(motion.changes & 7)];
        let is_changed = coder.flag(odds, wanted != *word);
        motion.changes = motion.changes << 1 | u8::from(is_changed);
        if !is_changed {
            return Neighbour::Still;
        }
        let age = usize::from(motion.age);
        let errors = self.young.get(age).copied().unwrap_or(motion.errors);
        let guesses = [0, motion.step, motion.step.wrapping_add(motion.turn)];
        let best = (0..PREDICTORS).min_by_key(|&it| errors[it]).unwrap_or(0);
        let expected = u32::from(errors[best] + 8) / 16;

        let miss = self.fold(wanted.wrapping_sub(*word).wrapping_sub(guesses[best]));
        let size = self.code_size(coder, expected, before, miss.unsigned_abs());
        let is_falling = [motion.step, motion.turn, motion.turn][best] < 0;
        let is_negative = size != 0
            && coder.flag(&mut self.is_against[best], (miss < 0) != is_falling) != is_falling;
        let miss = if is_negative { (size as i64).wrapping_neg() } else { size as i64 };
        let step = self.fold(guesses[best].wrapping_add(miss));

        *word = word.wrapping_add(step);
        if self.modulus != 0 {
            *word = word.rem_euclid(self.modulus);
        }
        motion.errors = std::array::from_fn(|it| {
            let length = length_of(self.fold(step.wrapping_sub(guesses[it])).unsigned_abs());
            (3 * errors[it] + 16 * length as u16 + 2) / 4
        });
        if let Some(young) = self.young.get_mut(age) {
            (*young, motion.age) = (motion.errors, motion.age + 1);
        }
        motion.turn = if age == 0 { 0 } else { step.wrapping_sub(motion.step) };
        motion.step = step;
        match length_of(size) {
            length if length > expected => Neighbour::Wilder,
            length if length + 1 < expected => Neighbour::Calmer,
            _ => Neighbour::AsExpected,
        }
    }

    #[inline]
    fn code_size(&mut self, coder: &mut Coder, expected: u32, before: Neighbour, size: u64) -> u64 {
        let class = usize::from(expected > 0) + usize::from(expected > 2);
        let (wanted, mut length) = (length_of(size), expected.min(63));
        let further = |from: u32, to: u32| from.abs_diff(to).min(5) as usize;
        if coder.flag(&mut self.is_longer[class][before as usize], wanted > length) {
            length += 1;
            let (odds, start) = (&mut self.longer[class], length);
            while length < 64 && coder.flag(&mut odds[further(start, length)], wanted > length) {
                length += 1;
            }
        } else {
            let (odds, start) = (&mut self.shorter[class], length);
            while length > 0 && coder.flag(&mut odds[further(start, length)], wanted < length) {
                length -= 1;
            }
        }
        let Some(rest) = length.checked_sub(2) else { return length.into() };
        let odds = &mut self.second_bit[(length.cmp(&expected) as i8 + 1) as usize];
        let start = 2 | u64::from(coder.flag(odds, size >> rest & 1 == 1));
        coder.bits(start, rest, size)
    }
}
