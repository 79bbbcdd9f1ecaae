//! Where a record's symbols go: into bits, or into the counts that codes are learned from.

use std::cell::Cell;

use super::model::{Context, Model};
use super::residual::{Favourites, Horizon, Prediction, Tail, classify};
use crate::replication::layout::RowLayout;
use crate::wire::{BitWriter, PrefixCode};

pub(crate) trait Sink {
    fn symbol(&mut self, context: Context, symbol: usize);

    /// Tells a reader that a step's symbols follow, and not the body of a record without them.
    fn guard(&mut self) {}

    /// Takes a lane's change since the baseline.
    fn change(&mut self, lane: usize, horizon: Horizon, prediction: impl Prediction, change: i64);

    fn number(&mut self, context: Context, number: i64);

    fn has_learned(&self, context: Context) -> bool;

    fn weight(&self, context: Context) -> u8;

    /// For what is not entropy-coded.
    fn raw(&mut self) -> &mut BitWriter;

    /// Puts the bits written since the last charge down to `cost`.
    fn charge(&mut self, _cost: Cost) {}

    /// Puts them down to a lane, which now holds `word`.
    fn charge_lane(&mut self, _layout: &RowLayout, _lane: usize, _word: i64) {}

    /// Writes a component with the schema's codec, and charges its fields.
    fn value(&mut self, layout: &RowLayout, component: u16, base: Option<&[i64]>, words: &[i64]) {
        layout.info(component).encode(base, words, self.raw(), &mut |_, _| {});
    }
}

/// What some of a record's bits were spent on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cost {
    Header,
    /// A component's record starts here, as a difference or whole. Its amount is a count of one.
    Difference(u16),
    Whole(u16),
    /// Bits that are charged to their field as well, and how many values they were.
    Subfield(u32),
    SubfieldCount(u32),
    Field(u32),
    /// A bundle's change mask, which its fields share.
    Mask(u32),
}

/// A cost as its kind's number above its own within the kind, which is read without a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CostKey(u32);

impl CostKey {
    pub(crate) const KINDS: usize = 7;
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
            Cost::Subfield(subfield) => (3, subfield),
            Cost::SubfieldCount(subfield) => (4, subfield),
            Cost::Field(field) => (5, field),
            Cost::Mask(bundle) => (6, bundle),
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
    fn guard(&mut self) {
        let count = self.model.guard_bits();
        self.out.write_short((1 << count) - 1, count);
    }

    #[inline(always)]
    fn change(&mut self, lane: usize, horizon: Horizon, prediction: impl Prediction, change: i64) {
        let table = self.model.table(Context::residual(lane, prediction.class(), horizon));
        write_number(
            &table.code,
            self.model.favourites(lane),
            prediction.residual(change, table.weight),
            self.out,
        );
    }

    fn number(&mut self, context: Context, number: i64) {
        write_number(&self.model.table(context).code, &Favourites::NONE, number, self.out);
    }

    fn has_learned(&self, context: Context) -> bool {
        self.model.has_learned(context)
    }

    fn weight(&self, context: Context) -> u8 {
        self.model.table(context).weight
    }

    #[inline(always)]
    fn raw(&mut self) -> &mut BitWriter {
        self.out
    }

    #[inline(always)]
    fn charge(&mut self, cost: Cost) {
        if LEDGER {
            let bits = self.out.len_bits() - self.charged_bits;
            let is_count = matches!(cost, Cost::Difference(_) | Cost::Whole(_));
            self.costs.push((cost.into(), if is_count { 1 } else { bits as u32 }));
            self.charged_bits += bits;
        }
    }

    #[inline(always)]
    fn charge_lane(&mut self, layout: &RowLayout, lane: usize, word: i64) {
        if !LEDGER {
            return;
        }
        if let Some(subfield) = layout.subfields.lanes[lane] {
            let bits = self.out.len_bits() - self.charged_bits;
            self.costs.extend(subfield_costs(subfield.holding(word), bits as u32, 1));
        }
        self.charge(Cost::Field(layout.lanes[lane].field));
    }

    fn value(&mut self, layout: &RowLayout, component: u16, base: Option<&[i64]>, words: &[i64]) {
        let costs = LEDGER.then_some(&mut *self.costs);
        write_value(layout, component, (base, words), self.out, costs);
        self.charged_bits = self.out.len_bits();
    }
}

fn subfield_costs(subfield: usize, bits: u32, count: u32) -> [(CostKey, u32); 2] {
    let subfield = subfield as u32;
    [(Cost::Subfield(subfield).into(), bits), (Cost::SubfieldCount(subfield).into(), count)]
}

/// Writes a component with the schema's codec, and lists in `costs` what its bits were for.
pub(crate) fn write_value(
    layout: &RowLayout,
    component: u16,
    (base, words): (Option<&[i64]>, &[i64]),
    out: &mut BitWriter,
    costs: Option<&mut Vec<(CostKey, u32)>>,
) {
    let (info, at) = (layout.info(component), usize::from(component));
    let Some(costs) = costs else { return info.encode(base, words, out, &mut |_, _| {}) };
    let (fields, subfields) = (&layout.components[at].fields, &layout.subfields.components[at]);
    // Amounts are summed in place, so that a long list makes no more entries than a short one.
    let start = costs.len();
    costs.extend(fields.clone().map(|field| (Cost::Field(field as u32).into(), 0)));
    costs.extend(subfields.clone().flat_map(|subfield| subfield_costs(subfield, 0, 0)));
    let entries = Cell::from_mut(&mut costs[start..]).as_slice_of_cells();
    let add = |entry: usize, more: u32| entries[entry].update(|(cost, sum)| (cost, sum + more));
    let on_field = &mut |field, bits| add(field, bits as u32);
    if subfields.is_empty() {
        return info.encode(base, words, out, on_field);
    }
    info.itemize(base, words, out, on_field, &|subfield, bits, count| {
        add(fields.len() + 2 * subfield, bits);
        add(fields.len() + 2 * subfield + 1, count);
    });
    costs.extract_if(start.., |&mut (_, amount)| amount == 0).for_each(drop);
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
