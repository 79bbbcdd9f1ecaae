//! Predicts a lane from its past, and names what the prediction missed.
//!
//! Everything is wrapping integer arithmetic, so all platforms agree and no input can panic.

use crate::replication::frames::Frame;
use crate::wire::bit_length;

/// How many classes of recent motion a lane has a code for.
pub(crate) const MOTION_CLASSES: usize = 10;

/// A prediction is the recent motion times a weight of 0 to this many quarters.
pub(crate) const FULL_WEIGHT: u8 = 4;

/// How many frequent magnitudes a lane can learn.
pub(crate) const MAX_FAVOURITES: usize = 12;

/// Smaller magnitudes are cheap enough by their size class.
pub(crate) const MIN_FAVOURITE: u64 = 8;

/// Classes 0 to 2 are the magnitudes 1 to 3, and later ones are bit lengths from 3.
const LONG_CLASS: u32 = 19;

/// Each class has a symbol per sign. Favourites follow them, likewise.
const FIRST_FAVOURITE: usize = 2 * (LONG_CLASS as usize + 1);

/// The short way round for a lane that wraps; otherwise `difference` itself.
#[inline(always)]
pub(crate) fn fold(difference: i64, modulus: i64) -> i64 {
    if modulus == 0 {
        difference
    } else if difference > modulus / 2 {
        difference.wrapping_sub(modulus)
    } else if difference < -(modulus / 2) {
        difference.wrapping_add(modulus)
    } else {
        difference
    }
}

/// The frames that a difference is coded against.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Baseline {
    /// Zero when there is none, and records go whole.
    pub(crate) frame: Frame,
    /// How far before it lies the second state, which gives motion. Zero when there is none.
    pub(crate) gap: u8,
}

impl Baseline {
    pub(crate) fn older(self) -> Frame {
        self.frame - u64::from(self.gap)
    }

    /// Turns motion over the gap into motion from the baseline to `frame`, in 256ths.
    #[inline]
    pub(crate) fn scale(self, frame: Frame) -> u64 {
        match self.gap {
            0 => 0,
            1 => (frame - self.frame) << 8,
            gap => ((frame - self.frame) << 8) / u64::from(gap),
        }
    }
}

/// How far a lane is expected to move. Residuals are measured along its direction, so that
/// "slowed down" is one symbol whichever way the lane was going.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Motion {
    magnitude: u64,
    /// Zero or all ones.
    sign: i64,
}

impl Motion {
    #[inline(always)]
    pub(crate) fn new(recent: i64, scale: u64) -> Self {
        Self { magnitude: recent.unsigned_abs().wrapping_mul(scale) >> 8, sign: recent >> 63 }
    }

    #[inline(always)]
    pub(crate) fn class(self) -> usize {
        (bit_length(self.magnitude) as usize).div_ceil(2).min(MOTION_CLASSES - 1)
    }

    #[inline(always)]
    fn along(self, value: i64) -> i64 {
        (value ^ self.sign).wrapping_sub(self.sign)
    }

    #[inline(always)]
    fn predicted(self, weight: u8) -> i64 {
        ((self.magnitude * u64::from(weight)) >> 2) as i64
    }

    #[inline(always)]
    pub(crate) fn residual(self, change: i64, weight: u8) -> i64 {
        self.along(change).wrapping_sub(self.predicted(weight))
    }

    #[inline(always)]
    pub(crate) fn change(self, residual: i64, weight: u8) -> i64 {
        self.along(residual.wrapping_add(self.predicted(weight)))
    }
}

/// Magnitudes that a lane's residuals often have, such as a fixed turn or a fixed damage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Favourites {
    pub(crate) len: u8,
    pub(crate) magnitudes: [u32; MAX_FAVOURITES],
}

impl Favourites {
    pub(crate) fn as_slice(&self) -> &[u32] {
        &self.magnitudes[..usize::from(self.len)]
    }
}

/// What follows a residual's symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tail {
    /// The low bits of the magnitude, of which there may be none.
    Bits(u32),
    /// The magnitude as a number of any size.
    Number,
}

/// The symbol for a residual other than zero.
#[inline(always)]
pub(crate) fn classify(residual: i64, favourites: &Favourites) -> (usize, Tail) {
    let (magnitude, sign) = (residual.unsigned_abs(), usize::from(residual < 0));
    if favourites.len > 0
        && magnitude >= MIN_FAVOURITE
        && let Some(at) = favourites.as_slice().iter().position(|&it| u64::from(it) == magnitude)
    {
        return (FIRST_FAVOURITE + 2 * at + sign, Tail::Bits(0));
    }
    let length = bit_length(magnitude);
    if length >= LONG_CLASS {
        return (2 * LONG_CLASS as usize + sign, Tail::Number);
    }
    let (class, bits) =
        if magnitude < 4 { (magnitude as u32 - 1, 0) } else { (length, length - 1) };
    (2 * class as usize + sign, Tail::Bits(bits))
}

/// The inverse of [`classify`]: the magnitude before its tail is added. The sign is the symbol's
/// lowest bit.
#[inline(always)]
pub(crate) fn declassify(symbol: usize, favourites: &Favourites) -> (u64, Tail) {
    match symbol as u32 / 2 {
        class @ 0..3 => (u64::from(class) + 1, Tail::Bits(0)),
        class @ 3..LONG_CLASS => (1 << (class - 1), Tail::Bits(class - 1)),
        LONG_CLASS => (0, Tail::Number),
        _ => (u64::from(favourites.magnitudes[(symbol - FIRST_FAVOURITE) / 2]), Tail::Bits(0)),
    }
}
