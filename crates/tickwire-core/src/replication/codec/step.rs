//! What stands between records: which entity comes next, and what kind of record it has.
//!
//! The usual step, to a difference a few indexes on, is one symbol. Any other kind of record puts
//! a symbol of its own before that one.

use super::model::{Context, Model};
use super::residual::Baseline;
use super::sink::Sink;
use crate::replication::frames::{Frame, MAX_AGE_FRAMES};
use crate::wire::{BitReader, Counts, WireError, bit_length};

/// Skips below this have a symbol each. Longer ones go by bit length.
const EXACT_SKIPS: u32 = 16;
const FIRST_MARK: usize = 40;

/// What a record says of its entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A difference, predicted from two states if the baseline has a gap.
    Difference,
    /// A difference for an entity that has no usable older state.
    Unpredicted,
    /// A difference in which components come or go.
    Reshaped,
    Whole,
    Despawned,
    Hidden,
    /// The entity has changed, and this packet does not say how.
    Held,
}

/// A symbol other than a skip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    Kind(Kind),
    /// A new baseline for the records from here on.
    Rebase,
    /// A baseline for the next record alone.
    OwnBaseline,
    /// The next record's index follows in place of a skip, and may lie outside the packet's range.
    Aside,
    End,
}

const MARKS: [Mark; 10] = [
    Mark::End,
    Mark::Kind(Kind::Unpredicted),
    Mark::Kind(Kind::Reshaped),
    Mark::Kind(Kind::Whole),
    Mark::Kind(Kind::Despawned),
    Mark::Kind(Kind::Hidden),
    Mark::Kind(Kind::Held),
    Mark::Rebase,
    Mark::OwnBaseline,
    Mark::Aside,
];

pub(super) fn expected_counts() -> Counts {
    let mut counts = [0; _];
    counts[..24].fill(4);
    counts[..3].copy_from_slice(&[128, 32, 16]);
    counts[FIRST_MARK..][..MARKS.len()].copy_from_slice(&[32, 4, 2, 64, 4, 2, 4, 2, 2, 1]);
    counts
}

/// A difference has no mark.
#[inline(always)]
pub(crate) fn write_mark(sink: &mut impl Sink, mark: Mark) {
    if mark != Mark::Kind(Kind::Difference)
        && let Some(at) = MARKS.iter().position(|&it| it == mark)
    {
        sink.symbol(Context::STEP, FIRST_MARK + at);
    }
}

/// Writes the step to a record that lies `skip` indexes past the one after the last.
#[inline(always)]
pub(crate) fn write(sink: &mut impl Sink, kind: Kind, skip: u32) {
    write_mark(sink, Mark::Kind(kind));
    if skip < EXACT_SKIPS {
        sink.symbol(Context::STEP, skip as usize);
    } else {
        let low_bits = bit_length(u64::from(skip)) - 1;
        sink.symbol(Context::STEP, (EXACT_SKIPS + low_bits - EXACT_SKIPS.ilog2()) as usize);
        sink.raw().write(u64::from(skip ^ 1 << low_bits), low_bits);
    }
}

pub(crate) fn write_baseline(sink: &mut impl Sink, baseline: Baseline, frame: Frame) {
    if baseline.frame == 0 {
        return sink.symbol(Context::AGE, 0);
    }
    sink.symbol(Context::AGE, (frame - baseline.frame) as usize);
    sink.symbol(Context::GAP, usize::from(baseline.gap));
}

pub(crate) enum Step {
    Skip(u32),
    Mark(Mark),
}

#[inline(always)]
pub(crate) fn read(model: &Model, reader: &mut BitReader<'_>) -> Result<Step, WireError> {
    let symbol = model.table(Context::STEP).code.read_symbol(reader)?;
    if symbol < EXACT_SKIPS as usize {
        Ok(Step::Skip(symbol as u32))
    } else if symbol < FIRST_MARK {
        let low_bits = symbol as u32 - EXACT_SKIPS + EXACT_SKIPS.ilog2();
        Ok(Step::Skip(1 << low_bits | reader.read(low_bits)? as u32))
    } else {
        let mark = MARKS.get(symbol - FIRST_MARK).ok_or(WireError::Invalid("an unknown record"))?;
        Ok(Step::Mark(*mark))
    }
}

pub(crate) fn read_baseline(
    model: &Model,
    reader: &mut BitReader<'_>,
    frame: Frame,
) -> Result<Baseline, WireError> {
    let age = model.table(Context::AGE).code.read_symbol(reader)? as u64;
    if age == 0 {
        return Ok(Baseline::default());
    }
    let gap = model.table(Context::GAP).code.read_symbol(reader)? as u64;
    if age + gap > MAX_AGE_FRAMES.min(frame.saturating_sub(1)) {
        return Err(WireError::Invalid("a baseline that is too old"));
    }
    Ok(Baseline { frame: frame - age, gap: gap as u8 })
}
