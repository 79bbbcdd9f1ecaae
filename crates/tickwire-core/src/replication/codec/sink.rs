//! Where a record's symbols go: into bits, or into the counts that codes are learned from.

use super::model::{Context, Model};
use super::residual::{Motion, Tail, classify};
use crate::wire::BitWriter;

pub(crate) trait Sink {
    fn symbol(&mut self, context: Context, symbol: usize);

    /// What is left of a lane's `change` after prediction.
    fn predict(&mut self, lane: usize, motion: Motion, change: i64) -> i64;

    /// Takes a residual other than zero.
    fn residual(&mut self, lane: usize, motion: Motion, residual: i64);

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

impl Cost {
    pub(crate) const KINDS: usize = 5;

    /// Its kind's number, and its own within the kind.
    #[inline(always)]
    pub(crate) fn place(self) -> (usize, usize) {
        match self {
            Self::Header => (0, 0),
            Self::Difference(component) => (1, component.into()),
            Self::Whole(component) => (2, component.into()),
            Self::Field(field) => (3, field as usize),
            Self::Mask(bundle) => (4, bundle as usize),
        }
    }
}

/// Writes bits, and with `LEDGER` also what they were for.
pub(crate) struct Encoder<'a, const LEDGER: bool> {
    model: &'a Model,
    out: &'a mut BitWriter,
    costs: &'a mut Vec<(Cost, u32)>,
    charged_bits: usize,
}

impl<'a, const LEDGER: bool> Encoder<'a, LEDGER> {
    pub(crate) fn new(
        model: &'a Model,
        out: &'a mut BitWriter,
        costs: &'a mut Vec<(Cost, u32)>,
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
    fn predict(&mut self, lane: usize, motion: Motion, change: i64) -> i64 {
        motion.residual(change, self.model.table(Context::residual(lane, motion.class())).weight)
    }

    #[inline(always)]
    fn residual(&mut self, lane: usize, motion: Motion, residual: i64) {
        let (symbol, tail) = classify(residual, self.model.favourites(lane));
        let (bits, count) =
            self.model.table(Context::residual(lane, motion.class())).code.code(symbol);
        match tail {
            Tail::Bits(extra) => {
                let low = residual.unsigned_abs() & ((1 << extra) - 1);
                self.out.write_short(bits | low << count, count + extra);
            }
            Tail::Number => {
                self.out.write_short(bits, count);
                self.out.write_unsigned(residual.unsigned_abs());
            }
        }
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
            self.costs.push((cost, if is_count { 1 } else { bits as u32 }));
            self.charged_bits += bits;
        }
    }
}
