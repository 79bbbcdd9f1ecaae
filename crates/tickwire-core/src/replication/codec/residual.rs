//! Predicts a lane from its past, and names what the prediction missed.
//!
//! Everything is wrapping integer arithmetic, so all platforms agree and no input can panic.

use crate::replication::snapshots::SnapshotId;
use crate::wire::{BitReader, PrefixCode, WireError, bit_length};

/// How many classes of recent motion a lane has a code for.
pub(crate) const MOTION_CLASSES: usize = 10;

/// Those, as many for a lane that a rate guides, and one for a quaternion's largest part.
pub(crate) const PREDICTION_CLASSES: usize = 2 * MOTION_CLASSES + 1;

/// Baselines that are one, two and more snapshots old each have tables of their own.
pub(crate) const AGE_CLASSES: usize = 3;

/// A prediction is the recent motion times a weight, of which this many bits lie below the point.
pub(crate) const WEIGHT_SHIFT: u32 = 4;

/// How many frequent magnitudes a lane can learn.
pub(crate) const MAX_FAVOURITES: usize = 16;

/// Smaller magnitudes are cheap enough by their size class.
pub(crate) const MIN_FAVOURITE: u64 = 8;

/// A magnitude's class is its bit length and its second bit, up to 22 bits. Longer ones share this.
const LONG_CLASS: u32 = 44;

/// Each class has a symbol per sign. Favourites follow them, likewise.
const FIRST_FAVOURITE: usize = 2 * (LONG_CLASS as usize + 1);

/// A line's turn is coded in the context of its old slope, and along it.
pub(crate) const SLOPE_SCALE: u64 = 1 << 8;

/// A new line is expected to lie up to four snapshots of its turn from the old one.
pub(crate) const INTERCEPT_SCALE: u64 = 4 << 8;

/// The snapshots that a difference is coded against.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Baseline {
    /// Zero when there is none, and records go whole.
    pub(crate) snapshot: SnapshotId,
    /// How far before it lies the second state, which gives motion. Zero when there is none.
    pub(crate) gap: u8,
}

impl Baseline {
    pub(crate) fn older(self) -> SnapshotId {
        self.snapshot - u64::from(self.gap)
    }

    /// Whether a step can name the next entity that moved between the two states.
    #[inline(always)]
    pub(crate) fn has_movers(self) -> bool {
        matches!(self.gap, 1 | 2)
    }

    /// A change from this snapshot on may make an entity such a mover.
    #[inline(always)]
    pub(crate) fn first_motion(self) -> SnapshotId {
        if self.has_movers() { self.older() + 1 } else { self.snapshot }
    }

    #[inline]
    pub(super) fn horizon(self, snapshot: SnapshotId) -> Horizon {
        let age_snapshots = snapshot - self.snapshot;
        let scale = match self.gap {
            0 => 0,
            1 => age_snapshots << 8,
            gap => (age_snapshots << 8) / u64::from(gap),
        };
        Horizon { age_snapshots, scale }
    }
}

/// How far past its baseline a record is predicted.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Horizon {
    /// Zero for a record that lists its components.
    pub(super) age_snapshots: u64,
    /// Turns motion over the baseline's gap into motion over its age, in 256ths.
    pub(super) scale: u64,
}

/// What is expected of a lane's change, given the weight in its table.
pub(crate) trait Prediction: Copy {
    /// Which of the lane's tables applies.
    fn class(self) -> usize;

    fn residual(self, change: i64, weight: u8) -> i64;

    fn change(self, residual: i64, weight: u8) -> i64;
}

#[inline(always)]
pub(super) fn class_of(magnitude: u64) -> usize {
    (bit_length(magnitude) as usize).div_ceil(2).min(MOTION_CLASSES - 1)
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
    fn along(self, value: i64) -> i64 {
        (value ^ self.sign).wrapping_sub(self.sign)
    }

    #[inline(always)]
    fn predicted(self, weight: u8) -> i64 {
        ((self.magnitude * u64::from(weight)) >> WEIGHT_SHIFT) as i64
    }
}

impl Prediction for Motion {
    #[inline(always)]
    fn class(self) -> usize {
        class_of(self.magnitude)
    }

    #[inline(always)]
    fn residual(self, change: i64, weight: u8) -> i64 {
        self.along(change).wrapping_sub(self.predicted(weight))
    }

    #[inline(always)]
    fn change(self, residual: i64, weight: u8) -> i64 {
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
    pub(crate) const NONE: Self = Self { len: 0, magnitudes: [0; MAX_FAVOURITES] };

    pub(crate) fn as_slice(&self) -> &[u32] {
        &self.magnitudes[..usize::from(self.len)]
    }
}

/// What follows a number's symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tail {
    /// The low bits of the magnitude, of which there may be none.
    Bits(u32),
    /// Six bits for one less than the magnitude's bit length, then its bits below the first.
    Long,
}

/// The symbol for a residual or any other signed number.
#[inline(always)]
pub(crate) fn classify(number: i64, favourites: &Favourites) -> (usize, Tail) {
    let (magnitude, sign) = (number.unsigned_abs(), usize::from(number < 0));
    if favourites.len > 0
        && magnitude >= MIN_FAVOURITE
        && let Some(at) = favourites.as_slice().iter().position(|&it| u64::from(it) == magnitude)
    {
        return (FIRST_FAVOURITE + 2 * at + sign, Tail::Bits(0));
    }
    let low_bits = (magnitude | 2).ilog2() - 1;
    match 2 * low_bits + (magnitude >> low_bits) as u32 {
        class @ ..LONG_CLASS => (2 * class as usize + sign, Tail::Bits(low_bits)),
        _ => (2 * LONG_CLASS as usize + sign, Tail::Long),
    }
}

/// Reads what [`classify`] named.
#[inline(always)]
pub(crate) fn read_number(
    code: &PrefixCode,
    favourites: &Favourites,
    reader: &mut BitReader<'_>,
) -> Result<i64, WireError> {
    let next = reader.peek();
    let (symbol, code_bits) = code.symbol_at(next, reader.remaining_bits())?;
    let magnitude = match symbol as u32 / 2 {
        class @ ..LONG_CLASS => {
            let low_bits = (class / 2).saturating_sub(1);
            reader.skip(code_bits + low_bits)?;
            u64::from(class - 2 * low_bits) << low_bits | next >> code_bits & ((1 << low_bits) - 1)
        }
        LONG_CLASS => {
            reader.skip(code_bits)?;
            let low_bits = reader.read(6)? as u32;
            1 << low_bits | reader.read(low_bits)?
        }
        _ => {
            reader.skip(code_bits)?;
            let favourite = favourites.as_slice().get((symbol - FIRST_FAVOURITE) / 2);
            u64::from(*favourite.ok_or(WireError::Invalid("a frequent value that is in no table"))?)
        }
    } as i64;
    Ok(if symbol % 2 == 1 { magnitude.wrapping_neg() } else { magnitude })
}
