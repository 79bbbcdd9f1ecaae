//! What is kept of one encoded record besides its bits: half a cache line, since each viewer looks
//! up its own scattered few.

use std::ops::Range;

use super::baseline::REACH_FRAMES;
use crate::replication::codec::encode::Recipe;
use crate::replication::codec::residual::Baseline;
use crate::replication::codec::step::Kind;
use crate::replication::frames::Frame;

/// The flags lie above the baseline's gap.
const GAP: u8 = 31;
const FOR_OWNER: u8 = 32;
const MOVER: u8 = 64;
const NEXT_MOVER: u8 = 128;

#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub(super) struct Encoded {
    pub(super) index: u32,
    pub(super) kind: Kind,
    start_low: u32,
    start_high: u8,
    pub(super) len_bits: u32,
    /// How many packets have it by itself, and not in a run. Counted only while there is a ledger.
    pub(super) lone_uses: i32,
    /// Where its costs end, and the next record's start.
    pub(super) costs_end: u32,
    /// Another record of the same entity, if that position holds one.
    pub(super) next: u32,
    model_version: u32,
    /// Zero without a baseline.
    age: u8,
    flags: u8,
}

const _: () = assert!(size_of::<Encoded>() == 32 && REACH_FRAMES <= GAP as u64);

fn age(baseline: Baseline, frame: Frame) -> u8 {
    if baseline.frame == 0 { 0 } else { (frame - baseline.frame) as u8 }
}

fn flags(recipe: Recipe) -> u8 {
    recipe.baseline.gap | (u8::from(recipe.for_owner) * FOR_OWNER)
}

impl Encoded {
    /// A record of `frame` that has no bits yet.
    #[inline(always)]
    pub(super) fn new(index: u32, kind: Kind, recipe: Recipe, version: u32, frame: Frame) -> Self {
        Self {
            index,
            kind,
            start_low: 0,
            start_high: 0,
            lone_uses: 0,
            len_bits: 0,
            costs_end: 0,
            next: u32::MAX,
            model_version: version,
            age: age(recipe.baseline, frame),
            flags: flags(recipe),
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
    pub(super) fn recipe(&self, frame: Frame) -> Recipe {
        let frame = if self.age == 0 { 0 } else { frame - u64::from(self.age) };
        Recipe {
            baseline: Baseline { frame, gap: self.flags & GAP },
            for_owner: self.has(FOR_OWNER),
            kept_from: 0,
        }
    }

    #[inline(always)]
    pub(super) fn follows(&self, recipe: Recipe, version: u32, frame: Frame) -> bool {
        // Which values a viewer keeps is its own affair, so such a record is never shared.
        (recipe.kept_from == 0 && self.kind != Kind::Renewed)
            && (self.age, self.flags & (GAP | FOR_OWNER), self.model_version)
                == (age(recipe.baseline, frame), flags(recipe), version)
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
        !matches!(self.kind, Kind::Despawned | Kind::Hidden | Kind::Held)
    }

    pub(super) fn needs_baseline(&self) -> bool {
        self.has_body() && !matches!(self.kind, Kind::Whole | Kind::Renewed)
    }
}
