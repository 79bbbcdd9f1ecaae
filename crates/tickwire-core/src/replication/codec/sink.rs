//! Where a record's symbols go: into bits, or into the counts that codes are learned from.

use super::model::{Context, Model};
use super::residual::{Favourites, Motion, Tail, classify};
use crate::wire::{BitWriter, PrefixCode};

pub(crate) trait Sink {
    fn symbol(&mut self, context: Context, symbol: usize);

    /// Takes a lane's change since the baseline.
    fn change(&mut self, lane: usize, motion: Motion, change: i64);

    fn number(&mut self, context: Context, number: i64);

    fn has_learned(&self, context: Context) -> bool;

    /// For what is not entropy-coded.
    fn raw(&mut self) -> &mut BitWriter;

    /// Puts the bits written since the last charge down to `cost`.
    fn charge(&mut self, _cost: Cost) {}

    /// As `charge`, for a known number of bits among those.
    fn charge_bits(&mut self, _cost: Cost, _bits: usize) {}
}

/// What some of a record's bits were spent on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cost {
    Header,
    /// A component's record starts here, as a difference or whole. Its amount is a count of one.
    Difference(u16),
    Whole(u16),
    Field(u32),
    /// A bundle's change mask, which its fields share.
    Mask(u32),
}

/// A cost as its kind's number above its own within the kind, which is read without a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CostKey(u32);

impl CostKey {
    pub(crate) const KINDS: usize = 5;
    const KIND_SHIFT: u32 = 29;

    #[inline(always)]
    pub(crate) fn place(self) -> (usize, usize) {
        ((self.0 >> Self::KIND_SHIFT) as usize, (self.0 % (1 << Self::KIND_SHIFT)) as usize)
    }

    /// Whether it is a field's, or a mask that fields share.
    pub(crate) fn is_of_fields(self) -> bool {
        self.0 >= Self::from(Cost::Field(0)).0
    }
}

impl From<Cost> for CostKey {
    #[inline(always)]
    fn from(cost: Cost) -> Self {
        let (kind, at): (u32, u32) = match cost {
            Cost::Header => (0, 0),
            Cost::Difference(component) => (1, component.into()),
            Cost::Whole(component) => (2, component.into()),
            Cost::Field(field) => (3, field),
            Cost::Mask(bundle) => (4, bundle),
        };
        Self(kind << Self::KIND_SHIFT | at)
    }
}

/// Writes bits, and with `LEDGER` also what they were for.
pub(crate) struct Encoder<'a, const LEDGER: bool> {
    model: &'a Model,
    out: &'a mut BitWriter,
    costs: &'a mut Vec<(CostKey, u32)>,
    charged_bits: usize,
}

impl<'a, const LEDGER: bool> Encoder<'a, LEDGER> {
    pub(crate) fn new(
        model: &'a Model,
        out: &'a mut BitWriter,
        costs: &'a mut Vec<(CostKey, u32)>,
    ) -> Self {
        Self { model, charged_bits: out.len_bits(), out, costs }
    }
}

impl<const LEDGER: bool> Sink for Encoder<'_, LEDGER> {
    #[inline(always)]
    fn symbol(&mut self, context: Context, symbol: usize) {
        let (bits, count) = self.model.table(context).code.code(symbol);
        self.out.write_short(bits, count);
    }

    #[inline(always)]
    fn change(&mut self, lane: usize, motion: Motion, change: i64) {
        let table = self.model.table(Context::residual(lane, motion.class()));
        write_number(
            &table.code,
            self.model.favourites(lane),
            motion.residual(change, table.weight),
            self.out,
        );
    }

    fn number(&mut self, context: Context, number: i64) {
        write_number(&self.model.table(context).code, &Favourites::NONE, number, self.out);
    }

    fn has_learned(&self, context: Context) -> bool {
        self.model.has_learned(context)
    }

    #[inline(always)]
    fn raw(&mut self) -> &mut BitWriter {
        self.out
    }

    #[inline(always)]
    fn charge(&mut self, cost: Cost) {
        if LEDGER {
            self.charge_bits(cost, self.out.len_bits() - self.charged_bits);
        }
    }

    #[inline(always)]
    fn charge_bits(&mut self, cost: Cost, bits: usize) {
        if LEDGER {
            let is_count = matches!(cost, Cost::Difference(_) | Cost::Whole(_));
            self.costs.push((cost.into(), if is_count { 1 } else { bits as u32 }));
            self.charged_bits += bits;
        }
    }
}

#[inline(always)]
fn write_number(code: &PrefixCode, favourites: &Favourites, number: i64, out: &mut BitWriter) {
    let ((symbol, tail), magnitude) = (classify(number, favourites), number.unsigned_abs());
    let (bits, count) = code.code(symbol);
    match tail {
        Tail::Bits(low_bits) => {
            out.write_short(bits | (magnitude & ((1 << low_bits) - 1)) << count, count + low_bits)
        }
        Tail::Long => {
            let low_bits = magnitude.ilog2();
            out.write_short(bits | u64::from(low_bits) << count, count + 6);
            out.write(magnitude ^ 1 << low_bits, low_bits);
        }
    }
}
