//! What is kept of one encoded record besides its bits: half a cache line, since each viewer looks
//! up its own scattered few.

use std::ops::Range;

use super::baseline::REACH_SNAPSHOTS;
use crate::replication::clearance::Clearance;
use crate::replication::codec::encode::Recipe;
use crate::replication::codec::residual::Baseline;
use crate::replication::codec::step::RecordKind;
use crate::replication::indexes::Index;
use crate::replication::snapshots::SnapshotId;

/// The flags lie above the baseline's gap.
const GAP: u8 = 31;
const MOVER: u8 = 64;
const NEXT_MOVER: u8 = 128;

#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub(super) struct Encoded {
    pub(super) index: Index,
    pub(super) kind: RecordKind,
    start_low: u32,
    start_high: u8,
    pub(super) len_bits: u32,
    /// How many packets have it by itself, and not in a run. Counted only while there is a ledger.
    pub(super) lone_uses: i32,
    /// Where its costs end, and the next record's start.
    pub(super) costs_end: u32,
    /// Another record of the same entity, if that position holds one.
    pub(super) next: u32,
    /// Its low bits, which tell apart the few versions that are in use at once.
    model_version: u16,
    clearance: Clearance,
    /// Zero without a baseline.
    age: u8,
    flags: u8,
}

const _: () = assert!(size_of::<Encoded>() == 32 && REACH_SNAPSHOTS <= GAP as u64);

fn age(baseline: Baseline, snapshot: SnapshotId) -> u8 {
    if baseline.snapshot == SnapshotId::NEVER { 0 } else { (snapshot - baseline.snapshot) as u8 }
}

impl Encoded {
    /// A record of `snapshot` that has no bits yet.
    #[inline(always)]
    pub(super) fn new(
        index: Index,
        kind: RecordKind,
        recipe: Recipe,
        version: u32,
        snapshot: SnapshotId,
    ) -> Self {
        Self {
            index,
            kind,
            start_low: 0,
            start_high: 0,
            lone_uses: 0,
            len_bits: 0,
            costs_end: 0,
            next: u32::MAX,
            model_version: version as u16,
            clearance: recipe.clearance,
            age: age(recipe.baseline, snapshot),
            flags: recipe.baseline.gap,
        }
    }

    #[inline(always)]
    pub(super) fn set_bits(&mut self, bits: Range<usize>) {
        (self.start_low, self.start_high) = (bits.start as u32, (bits.start as u64 >> 32) as u8);
        self.len_bits = bits.len() as u32;
    }

    /// Where its body's bits start. In a stream, the step to it comes just before.
    #[inline(always)]
    pub(super) fn start(&self) -> usize {
        (u64::from(self.start_high) << 32 | u64::from(self.start_low)) as usize
    }

    #[inline(always)]
    pub(super) fn end(&self) -> usize {
        self.start() + self.len_bits as usize
    }

    #[inline(always)]
    pub(super) fn recipe(&self, snapshot: SnapshotId) -> Recipe {
        let snapshot =
            if self.age == 0 { SnapshotId::NEVER } else { snapshot - u64::from(self.age) };
        Recipe {
            baseline: Baseline { snapshot, gap: self.flags & GAP },
            clearance: self.clearance,
            ..Recipe::default()
        }
    }

    #[inline(always)]
    pub(super) fn follows(&self, recipe: Recipe, version: u32, snapshot: SnapshotId) -> bool {
        // Which values a viewer keeps is its own affair, so such a record is never shared.
        (recipe.kept_from == SnapshotId::NEVER && self.kind != RecordKind::Renewed)
            && (self.age, self.flags & GAP, self.clearance, self.model_version)
                == (
                    age(recipe.baseline, snapshot),
                    recipe.baseline.gap,
                    recipe.clearance,
                    version as u16,
                )
    }

    #[inline(always)]
    pub(super) fn mark_motion(&mut self, is_mover: bool, is_next_mover: bool) {
        self.flags |= (u8::from(is_mover) * MOVER) | (u8::from(is_next_mover) * NEXT_MOVER);
    }

    #[inline(always)]
    pub(super) fn is_mover(&self) -> bool {
        self.has(MOVER)
    }

    /// In a stream, whether its step is to the next mover.
    pub(super) fn is_next_mover(&self) -> bool {
        self.has(NEXT_MOVER)
    }

    #[inline(always)]
    fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    #[inline(always)]
    pub(super) fn has_body(&self) -> bool {
        !matches!(self.kind, RecordKind::Despawned | RecordKind::Hidden | RecordKind::Held)
    }

    pub(super) fn needs_baseline(&self) -> bool {
        self.has_body() && !matches!(self.kind, RecordKind::Whole | RecordKind::Renewed)
    }
}
