//! One number and its one word.

use super::limits::MAX_STEPS;

/// What a word stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Bool,
    Signed,
    /// The bits of a `u64`.
    Unsigned,
    /// The bits of a float, reordered so that words sort as the floats do.
    Exact32,
    Exact64,
    /// A count of steps from zero.
    Stepped,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Scalar {
    pub form: Form,
    /// The ends of the range. A wrapping word is kept in `0..modulus` and read into this range.
    pub min: i64,
    pub max: i64,
    pub modulus: i64,
    pub step: f64,
    pub steps_per_unit: f64,
    pub tolerance_steps: i64,
    /// A change larger than this is a jump; zero for none.
    pub snap: f64,
}

/// Rounds to the nearest integer, ties to even, without a call into libm. A NaN or a magnitude
/// past 2⁵¹ gives a result whose magnitude is at least that.
#[inline(always)]
pub(super) const fn round(value: f64) -> i64 {
    // In this sum the last bit of the mantissa is worth exactly one.
    const SHIFT: f64 = (3_u64 << 51) as f64;
    (value + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i64
}

/// Its own inverse.
#[inline(always)]
const fn reorder32(bits: i32) -> i32 {
    bits ^ (bits >> 31 & i32::MAX)
}

#[inline(always)]
const fn reorder64(bits: i64) -> i64 {
    bits ^ (bits >> 63 & i64::MAX)
}

impl Scalar {
    pub const BOOL: Self = Self::new(Form::Bool, 0, 1);
    pub const SIGNED: Self = Self::new(Form::Signed, i64::MIN, i64::MAX);
    pub const UNSIGNED: Self = Self::new(Form::Unsigned, i64::MIN, i64::MAX);
    pub const EXACT32: Self = Self::exact32(f64::NEG_INFINITY, f64::INFINITY);
    pub const EXACT64: Self = Self::exact64(f64::NEG_INFINITY, f64::INFINITY);

    pub const fn new(form: Form, min: i64, max: i64) -> Self {
        Self {
            form,
            min,
            max,
            modulus: 0,
            step: 1.0,
            steps_per_unit: 1.0,
            tolerance_steps: 0,
            snap: 0.0,
        }
    }

    pub const fn stepped(step: f64, min: i64, max: i64) -> Self {
        Self { step, steps_per_unit: 1.0 / step, ..Self::new(Form::Stepped, min, max) }
    }

    pub const fn exact32(low: f64, high: f64) -> Self {
        let low = if low == 0.0 { -0.0 } else { low as f32 };
        let (min, max) = (low.to_bits() as i32, (high as f32).to_bits() as i32);
        Self::new(Form::Exact32, reorder32(min) as i64, reorder32(max) as i64)
    }

    pub const fn exact64(low: f64, high: f64) -> Self {
        let low = if low == 0.0 { -0.0 } else { low };
        Self::new(Form::Exact64, reorder64(low.to_bits() as i64), reorder64(high.to_bits() as i64))
    }

    pub const fn wrapping(self) -> Self {
        Self { modulus: self.max - self.min + 1, ..self }
    }

    pub fn is_float(&self) -> bool {
        matches!(self.form, Form::Exact32 | Form::Exact64 | Form::Stepped)
    }

    pub fn period(&self) -> f64 {
        self.modulus as f64 * self.step
    }

    /// The lowest and highest word.
    #[inline]
    pub fn word_range(&self) -> (i64, i64) {
        if self.modulus == 0 { (self.min, self.max) } else { (0, self.modulus - 1) }
    }

    /// The nearest word that this number can have.
    #[inline(always)]
    pub fn fit(&self, word: i64) -> i64 {
        match self.modulus {
            0 => word.max(self.min).min(self.max),
            modulus if (0..modulus).contains(&word) => word,
            modulus => word.rem_euclid(modulus),
        }
    }

    /// The integer, or count of steps, that any word reads as.
    #[inline(always)]
    pub fn count(&self, word: i64) -> i64 {
        match self.modulus {
            0 => self.fit(word),
            modulus => self.min + (self.fit(word) - self.min).rem_euclid(modulus),
        }
    }

    /// The word of a float, or `None` if it is NaN or out of range.
    #[inline(always)]
    pub fn quantize(&self, value: f64) -> Option<i64> {
        let word = match self.form {
            Form::Exact32 => i64::from(reorder32((value as f32).to_bits() as i32)),
            Form::Exact64 => reorder64(value.to_bits() as i64),
            _ => round(value * self.steps_per_unit),
        };
        if self.modulus != 0 {
            return (-MAX_STEPS..=MAX_STEPS).contains(&word).then(|| self.fit(word));
        }
        (self.min..=self.max).contains(&word).then_some(word)
    }

    /// The word of a float that `quantize` refused. `single` says that it is read as an `f32`.
    #[cold]
    pub fn substitute(&self, value: f64, single: bool) -> i64 {
        if value.is_nan() || self.modulus != 0 {
            return self.fit(0);
        }
        let end = if value < self.dequantize(self.min) { self.min } else { self.max };
        // The end may lie between two `f32`s, and its word must survive being read and written.
        let narrowed = f64::from(self.dequantize(end) as f32);
        self.quantize(narrowed).filter(|_| single).unwrap_or(end)
    }

    #[inline(always)]
    pub fn dequantize(&self, word: i64) -> f64 {
        let count = self.count(word);
        match self.form {
            Form::Exact32 => f64::from(f32::from_bits(reorder32(count as i32) as u32)),
            Form::Exact64 => f64::from_bits(reorder64(count) as u64),
            // 3 / 10 is the float that is written 0.3, and 3 × 0.1 is not.
            _ if round(self.steps_per_unit) as f64 == self.steps_per_unit => {
                count as f64 / self.steps_per_unit
            }
            _ => count as f64 * self.step,
        }
    }

    /// Whether the methods above are safe on this, which a peer may have described.
    pub fn is_sound(&self) -> bool {
        let within = |outer: Self| outer.min <= self.min && self.max <= outer.max;
        let steps = Self::new(Form::Stepped, -MAX_STEPS, MAX_STEPS);
        self.min <= self.max
            && self.tolerance_steps >= 0
            && self.snap >= 0.0
            && (self.modulus == 0 || matches!(self.form, Form::Signed | Form::Stepped))
            && (self.modulus == 0 || within(steps))
            && match self.form {
                Form::Bool => *self == Self::BOOL,
                Form::Signed => true,
                Form::Unsigned => (self.min, self.max) == (i64::MIN, i64::MAX),
                Form::Exact32 => within(Self::EXACT32),
                Form::Exact64 => within(Self::EXACT64),
                Form::Stepped => within(steps) && (1e-30..=1e30).contains(&self.step),
            }
    }
}
