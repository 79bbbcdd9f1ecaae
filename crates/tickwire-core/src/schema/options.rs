//! A field's attributes, worked out at compile time into what the hot path needs.

use super::limits::{MAX_LEN, MAX_STEPS};
use super::scalar::{Form, Scalar, round};

#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(hidden)]
pub struct Options {
    step: Option<f64>,
    range: Option<(f64, f64)>,
    range_excludes_end: bool,
    wrap: Option<(f64, f64)>,
    bits: Option<u32>,
    tolerance: Option<f64>,
    snap: Option<f64>,
    pub(super) max_len: Option<usize>,
    item_max_len: Option<usize>,
    pub(super) quaternion: bool,
    pub(super) single: Scalar,
    pub(super) double: Scalar,
    /// `None` where the settings are for floats alone.
    pub(super) unstepped: Option<Unstepped>,
    signed: Scalar,
    unsigned: Scalar,
}

/// The settings as integers and rotations take them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Unstepped {
    pub wrap: Option<(f64, f64)>,
    pub bits: Option<u32>,
    pub tolerance: Option<f64>,
}

#[doc(hidden)]
impl Options {
    pub const NONE: Self = Self {
        step: None,
        range: None,
        range_excludes_end: false,
        wrap: None,
        bits: None,
        tolerance: None,
        snap: None,
        max_len: None,
        item_max_len: None,
        quaternion: false,
        single: Scalar::EXACT32,
        double: Scalar::EXACT64,
        unstepped: Some(Unstepped { wrap: None, bits: None, tolerance: None }),
        signed: Scalar::SIGNED,
        unsigned: Scalar::SIGNED,
    };

    pub const fn step(self, step: f64) -> Self {
        Self { step: Some(step), ..self }
    }

    pub const fn range(self, low: f64, high: f64, excludes_end: bool) -> Self {
        Self { range: Some((low, high)), range_excludes_end: excludes_end, ..self }
    }

    pub const fn wrap(self, low: f64, high: f64) -> Self {
        Self { wrap: Some((low, high)), ..self }
    }

    pub const fn bits(self, bits: u32) -> Self {
        Self { bits: Some(bits), ..self }
    }

    pub const fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    pub const fn snap(self, distance: f64) -> Self {
        Self { snap: Some(distance), ..self }
    }

    pub const fn max_len(self, max_len: usize) -> Self {
        Self { max_len: Some(max_len), ..self }
    }

    pub const fn item_max_len(self, max_len: usize) -> Self {
        Self { item_max_len: Some(max_len), ..self }
    }

    pub const fn quaternion(self) -> Self {
        Self { quaternion: true, ..self }
    }

    /// [`resolve`](Self::resolve) in a constant, where a panic is a compile error.
    pub const fn finish(self) -> Self {
        match self.resolve() {
            Ok(options) => options,
            Err(cause) => panic!("{}", cause),
        }
    }

    /// Lets an integer or rotation keep its `own` settings in a struct whose floats have a step.
    pub const fn over(self, own: Self) -> Self {
        if self.unstepped.is_some() {
            return self;
        }
        Self { unstepped: own.unstepped, signed: own.signed, unsigned: own.unsigned, ..self }
    }

    pub(super) const fn resolve(mut self) -> Result<Self, &'static str> {
        if let Some(cause) = self.contradiction() {
            return Err(cause);
        }
        if let Some((low, high)) = self.range {
            (self.single, self.double) = (Scalar::exact32(low, high), Scalar::exact64(low, high));
        }
        if self.is_stepped() {
            match self.grid() {
                Ok(grid) => (self.single, self.double, self.unstepped) = (grid, grid, None),
                Err(cause) => return Err(cause),
            }
        } else {
            let Self { wrap, bits, tolerance, .. } = self;
            self.unstepped = Some(Unstepped { wrap, bits, tolerance });
            (self.signed, self.unsigned) = (self.whole(true), self.whole(false));
        }
        if let Some(snap) = self.snap {
            (self.single.snap, self.double.snap) = (snap, snap);
        }
        Ok(self)
    }

    const fn contradiction(&self) -> Option<&'static str> {
        Some(match *self {
            Self { step: Some(_), bits: Some(_), .. } => "`step` and `bits` both set the precision",
            Self { range: Some(_), wrap: Some(_), .. } => {
                "`range` and `wrap` exclude each other (write `wrap = low..high`)"
            }
            Self { step: Some(step), .. } if !step.is_finite() || step <= 0.0 => {
                "`step` must be a number above zero"
            }
            Self { range: Some((low, high)), .. } if !is_ascending(low, high) => {
                "`range` must run from a lower number to a higher one"
            }
            Self { wrap: Some((low, high)), .. } if !is_ascending(low, high) => {
                "`wrap` must be a period above zero, or run from a lower number to a higher one"
            }
            Self { snap: Some(snap), .. } if !is_ascending(0.0, snap) => {
                "`snap` must be a number above zero"
            }
            Self { bits: Some(0 | 49..), .. } => "`bits` must be from 1 to 48",
            Self { tolerance: Some(amount), .. } if !amount.is_finite() || amount < 0.0 => {
                "`tolerance` must be zero or a number above it"
            }
            Self { max_len: Some(len), .. } | Self { item_max_len: Some(len), .. }
                if len == 0 || len > MAX_LEN =>
            {
                "a maximum length must be from 1 to 16,777,216"
            }
            _ => return None,
        })
    }

    /// Whether these ask for a quantized float, and so say nothing about integers.
    pub(super) const fn is_stepped(&self) -> bool {
        self.step.is_some() || self.bits.is_some() && (self.range.is_some() || self.wrap.is_some())
    }

    const fn grid(&self) -> Result<Scalar, &'static str> {
        let step = match (self.step, self.bits, self.range, self.wrap) {
            // Shortened to divide the period. A period given as an `f32` is a little off.
            (Some(step), _, _, Some((low, high))) => {
                let steps = (high - low) / step;
                (high - low) / (steps - (steps * 1e-7).min(0.25)).ceil()
            }
            (Some(step), ..) => step,
            (_, Some(bits), _, Some((low, high))) => (high - low) / (1_u64 << bits) as f64,
            // Unless zero is an end, a code is given up so that the grid can pass through it.
            (_, Some(bits), Some((low, high)), _) => {
                let spare = if low == 0.0 || high == 0.0 { 1 } else { 2 };
                (high - low) / ((1_u64 << bits) - spare) as f64
            }
            _ => 1.0,
        };
        if step.is_nan() || step < 1e-30 || step > 1e30 {
            return Err("the step must be from 1e-30 to 1e30 (`bits` needs both ends of a range)");
        }
        let limit = MAX_STEPS as f64;
        let (low, high) = match (self.range, self.wrap) {
            (Some((low, high)), _) | (_, Some((low, high))) => (low / step, high / step),
            _ => (-limit, limit),
        };
        if low.is_finite() && low.abs() > limit || high.is_finite() && high.abs() > limit {
            return Err("the range reaches more than 2^50 steps from zero (use a longer step)");
        }
        let mut grid = Scalar::stepped(step, round(low.max(-limit)), round(high.min(limit)));
        if self.wrap.is_some() {
            grid.max = grid.min + round(high - low) - 1;
            grid = grid.wrapping();
        }
        grid.tolerance_steps = steps_within(self.tolerance, step, true);
        Ok(grid)
    }

    /// The widest integer that these allow.
    const fn whole(&self, signed: bool) -> Scalar {
        let limit = MAX_STEPS as f64;
        let (min, max) = match (self.range, self.wrap, self.bits) {
            (Some((low, high)), ..) if self.range_excludes_end => {
                (low.ceil() as i64, (high.ceil() - 1.0) as i64)
            }
            (Some((low, high)), ..) => (low.ceil() as i64, high.floor() as i64),
            (_, Some((low, high)), _) => {
                (low.clamp(-limit, limit) as i64, high.clamp(-limit, limit) as i64 - 1)
            }
            (_, _, Some(bits)) if signed => (-(1 << (bits - 1)), (1 << (bits - 1)) - 1),
            (_, _, Some(bits)) => (0, (1 << bits) - 1),
            _ => (i64::MIN, i64::MAX),
        };
        let mut whole = Scalar::new(Form::Signed, min, max);
        whole.tolerance_steps = steps_within(self.tolerance, 1.0, false);
        if self.wrap.is_some() { whole.wrapping() } else { whole }
    }

    /// An integer of a type that holds `min..=max`.
    #[inline(always)]
    pub(super) fn integer(&self, min: i64, max: i64) -> Scalar {
        let wide = if min < 0 { self.signed } else { self.unsigned };
        Scalar { min: wide.min.max(min), max: wide.max.min(max), ..wide }
    }

    /// Whether these narrow an integer.
    #[inline(always)]
    pub(super) fn bounds_integers(&self) -> bool {
        (self.unsigned.min, self.unsigned.max) != (i64::MIN, i64::MAX)
    }

    /// The precision of a smallest-three rotation; `None` for an exact one.
    #[inline(always)]
    pub(super) fn rotation_bits(&self) -> Option<u32> {
        self.unstepped?.bits
    }

    /// What the elements of a list or map take.
    #[inline(always)]
    pub(super) fn for_items(&self) -> Self {
        Self { max_len: self.item_max_len, ..*self }
    }

    pub(super) fn has(&self, attribute: &str) -> bool {
        match attribute {
            "step" => self.step.is_some(),
            "range" => self.range.is_some(),
            "wrap" => self.wrap.is_some(),
            "bits" => self.bits.is_some(),
            "tolerance" => self.tolerance.is_some(),
            "snap" => self.snap.is_some(),
            "max_len" => self.max_len.is_some(),
            "item_max_len" => self.item_max_len.is_some(),
            "quaternion" => self.quaternion,
            _ => false,
        }
    }
}

/// Rounding to a step has already spent half of one out of the tolerance.
pub(super) const fn steps_within(tolerance: Option<f64>, step: f64, is_rounded: bool) -> i64 {
    let spent = if is_rounded { 0.5 } else { 0.0 };
    match tolerance {
        Some(amount) => (amount / step - spent + 1e-6).min(MAX_STEPS as f64) as i64,
        None => 0,
    }
}

/// False for NaN too.
const fn is_ascending(low: f64, high: f64) -> bool {
    low < high
}
