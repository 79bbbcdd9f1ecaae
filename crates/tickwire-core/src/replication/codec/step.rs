//! What stands between records: which entity comes next, and what kind of record it has.
//!
//! The usual step, to a difference for the next moving entity or a few indexes on, is one symbol.
//! Any other kind of record puts a symbol of its own before that one.
//!
//! Where nearly every step is to a predicted record of the next mover, that step takes no bits.
//! All others then start with a *guard*, a run of ones that the body of such a record seldom
//! starts with.

use std::ops::Range;

use super::model::{Context, FIRST_MARK, Model, NEXT_MOVER, SKIP_SYMBOLS};
use super::residual::Baseline;
use super::sink::Sink;
use crate::replication::snapshots::{MAX_AGE_SNAPSHOTS, SnapshotId};
use crate::wire::{BitReader, BitWriter, Counts, WireError};

/// A guard is sent as a table's weight is, in three bits.
pub(crate) const MAX_GUARD_BITS: u8 = 7;

/// Skips below this have a symbol each. Longer ones go by bit length.
const EXACT_SKIPS: u32 = 16;

/// How a step names its entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Skip {
    /// It lies this many indexes past the one after the last record's.
    Indexes(u32),
    /// It is the next one that moved between the baseline and the snapshot before. That costs the
    /// same however sparse the indexes are, as they are in a large world seen in part.
    ToNextMover,
}

/// What a record says of its entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RecordKind {
    /// A residual for each lane that was moving, and nothing else: no other has changed.
    Predicted,
    /// The same, with masks that name the lanes that woke: they were still and have changed.
    Difference,
    /// A difference for an entity that has no usable older state.
    Unpredicted,
    /// A difference in which components come or go.
    Reshaped,
    Whole,
    /// Whole, but for the large values that the client has already.
    Renewed,
    Despawned,
    Hidden,
    /// The entity has changed, and this packet does not say how.
    Held,
}

/// A symbol other than a skip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    RecordKind(RecordKind),
    /// A new baseline for the records from here on.
    Rebase,
    /// A baseline for the next record alone.
    OwnBaseline,
    /// The next skip counts from index 0, and its record may lie outside the packet's range.
    Aside,
    End,
}

const MARKS: [Mark; 11] = [
    Mark::End,
    Mark::RecordKind(RecordKind::Unpredicted),
    Mark::RecordKind(RecordKind::Reshaped),
    Mark::RecordKind(RecordKind::Whole),
    Mark::RecordKind(RecordKind::Despawned),
    Mark::RecordKind(RecordKind::Hidden),
    Mark::RecordKind(RecordKind::Held),
    Mark::Rebase,
    Mark::OwnBaseline,
    Mark::Aside,
    Mark::RecordKind(RecordKind::Renewed),
];

#[inline(always)]
pub(crate) fn write_mark(sink: &mut impl Sink, mark: Mark) {
    sink.guard();
    // The two usual kinds have no mark.
    if !matches!(mark, Mark::RecordKind(RecordKind::Predicted | RecordKind::Difference))
        && let Some(at) = MARKS.iter().position(|&it| it == mark)
    {
        sink.symbol(Context::STEP, FIRST_MARK + at);
    }
}

/// Whether this is the step that takes no bits, if its record [`passes_guard`].
#[inline(always)]
pub(crate) fn is_usual(model: &Model, kind: RecordKind, skip: Skip) -> bool {
    kind == RecordKind::Predicted && skip == Skip::ToNextMover && model.guard_bits() > 0
}

/// Whether a record's `body` among `bits` cannot be taken for a guard, whatever follows it.
#[inline(always)]
pub(crate) fn passes_guard(model: &Model, bits: &BitWriter, body: Range<usize>) -> bool {
    (bits.peek(body.start).trailing_ones() as usize) < body.len().min(model.guard_bits() as usize)
}

/// Of the steps that were counted, the symbols that are still written under a guard of this length,
/// and the bits of their guards.
pub(super) fn under_guard(counts: &Counts, guard_bits: u8) -> (Counts, u64) {
    let mut written = *counts;
    written[NEXT_MOVER] >>= guard_bits;
    // A kind's mark shares the guard of the skip after it.
    let is_kind =
        |at: usize| matches!(MARKS.get(at.wrapping_sub(FIRST_MARK)), Some(Mark::RecordKind(_)));
    let guards = (0..written.len()).filter(|&at| !is_kind(at)).map(|at| u64::from(written[at]));
    (written, guards.sum::<u64>() * u64::from(guard_bits))
}

#[inline(always)]
pub(crate) fn write(sink: &mut impl Sink, kind: RecordKind, skip: Skip) {
    write_mark(sink, Mark::RecordKind(kind));
    let first = if kind == RecordKind::Predicted { 0 } else { SKIP_SYMBOLS };
    match skip {
        Skip::ToNextMover => sink.symbol(Context::STEP, first + NEXT_MOVER),
        Skip::Indexes(skip @ ..EXACT_SKIPS) => sink.symbol(Context::STEP, first + skip as usize),
        Skip::Indexes(skip) => {
            let low_bits = skip.ilog2();
            sink.symbol(
                Context::STEP,
                first + (EXACT_SKIPS + low_bits - EXACT_SKIPS.ilog2()) as usize,
            );
            sink.raw().write(u64::from(skip ^ 1 << low_bits), low_bits);
        }
    }
}

pub(crate) fn write_baseline(sink: &mut impl Sink, baseline: Baseline, snapshot: SnapshotId) {
    if baseline.snapshot == SnapshotId::NEVER {
        return sink.symbol(Context::AGE, 0);
    }
    sink.symbol(Context::AGE, (snapshot - baseline.snapshot) as usize);
    sink.symbol(Context::GAP, usize::from(baseline.gap));
}

pub(crate) enum StepSymbol {
    Skip { skip: Skip, is_predicted: bool },
    Mark(Mark),
}

/// `kind` is what the marks so far have made of the next record.
#[inline(always)]
pub(crate) fn read(
    model: &Model,
    reader: &mut BitReader<'_>,
    kind: RecordKind,
) -> Result<StepSymbol, WireError> {
    let guard_bits = model.guard_bits();
    if guard_bits > 0 && kind == RecordKind::Difference {
        if reader.peek().trailing_ones() < guard_bits
            && reader.remaining_bits() >= guard_bits as usize
        {
            return Ok(StepSymbol::Skip { skip: Skip::ToNextMover, is_predicted: true });
        }
        reader.skip(guard_bits)?;
    }
    let symbol = model.table(Context::STEP).code.read_symbol(reader)?;
    if symbol < FIRST_MARK {
        let skip = match symbol % SKIP_SYMBOLS {
            NEXT_MOVER => Skip::ToNextMover,
            exact if exact < EXACT_SKIPS as usize => Skip::Indexes(exact as u32),
            class => {
                let low_bits = class as u32 - EXACT_SKIPS + EXACT_SKIPS.ilog2();
                Skip::Indexes(1 << low_bits | reader.read(low_bits)? as u32)
            }
        };
        Ok(StepSymbol::Skip { skip, is_predicted: symbol < SKIP_SYMBOLS })
    } else {
        let mark = MARKS.get(symbol - FIRST_MARK).ok_or(WireError::Invalid("an unknown record"))?;
        Ok(StepSymbol::Mark(*mark))
    }
}

pub(crate) fn read_baseline(
    model: &Model,
    reader: &mut BitReader<'_>,
    snapshot: SnapshotId,
) -> Result<Baseline, WireError> {
    let age = model.table(Context::AGE).code.read_symbol(reader)? as u64;
    if age == 0 {
        return Ok(Baseline::default());
    }
    let gap = model.table(Context::GAP).code.read_symbol(reader)? as u64;
    if age + gap > MAX_AGE_SNAPSHOTS.min(snapshot.0.saturating_sub(1)) {
        return Err(WireError::Invalid("a baseline that is too old"));
    }
    Ok(Baseline { snapshot: snapshot - age, gap: gap as u8 })
}
