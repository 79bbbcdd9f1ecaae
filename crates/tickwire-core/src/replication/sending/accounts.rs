//! Charges the ledger for packets that were sent.
//!
//! A shared record's costs are gone through once a snapshot and multiplied by its recipients, so
//! the ledger's work does not grow with them.

use super::encoded::Encoded;
use super::encodings::Encodings;
use super::large::Payload;
use super::pack::{Piece, Shares};
use crate::ledger::{Ledger, Overhead};
use crate::replication::codec::sink::{Cost, CostKey};
use crate::replication::codec::step::RecordKind;
use crate::replication::layout::RowLayout;
use crate::replication::shrink::shrink;
use crate::replication::world::EntityStore;

/// By record in a run, how many more recipients its body and its step had than the last one's.
#[derive(Debug, Default)]
pub(super) struct Uses {
    steps: Vec<[i32; 2]>,
    peak: usize,
}

impl Shares {
    pub(super) fn charge(&self, packet_bytes: usize, ledger: &mut Ledger) {
        if self.removals.1 > 0 {
            ledger.charge(Overhead::Removals, self.removals.0, self.removals.1);
        }
        ledger.records.headers.add(self.records.0, self.records.1);
        ledger.charge(Overhead::SnapshotHeaders, (packet_bytes * 8 - self.piece_bits) as u64, 1);
    }
}

impl Uses {
    /// Adds a recipient to a packet's records, or with -1 takes one away. A worker does this while
    /// the records are in the cache, and it is undone for a packet that could not be sent.
    pub(super) fn count(
        &mut self,
        encodings: &mut Encodings,
        pieces: &[Piece],
        change: i32,
    ) -> Shares {
        let mut shares = Shares::default();
        for piece in pieces {
            let records = piece.records();
            if records.len() == 1 {
                encodings.records[records.start].lone_uses += change;
            } else {
                self.steps.resize(self.steps.len().max(records.end + 1), [0; 2]);
                self.steps[records.start][0] += change;
                self.steps[records.start + 1][1] += change;
                self.steps[records.end].iter_mut().for_each(|step| *step -= change);
            }
            let first = &encodings.records[records.start];
            shares.piece_bits += encodings.records[records.end - 1].end() - first.start();
            let share = match first.kind {
                RecordKind::Held => continue,
                RecordKind::Despawned | RecordKind::Hidden => &mut shares.removals,
                _ => &mut shares.records,
            };
            *share = (share.0 + u64::from(piece.step_bits), share.1 + 1);
            shares.piece_bits += usize::from(piece.step_bits);
        }
        shares
    }

    pub(super) fn shrink(&mut self) {
        shrink(&mut self.steps, self.peak);
    }
}

#[inline]
fn charge_step(record: &Encoded, bits: u64, recipients: u64, ledger: &mut Ledger) {
    match record.kind {
        RecordKind::Despawned | RecordKind::Hidden => {
            ledger.charge(Overhead::Removals, bits * recipients, recipients)
        }
        RecordKind::Held => ledger.charge(Overhead::SnapshotHeaders, bits * recipients, 0),
        _ => ledger.records.headers.add(bits * recipients, recipients),
    }
}

/// Costs on their way into the ledger.
#[derive(Debug)]
pub(super) struct Accounts {
    /// Where each kind of cost starts in `pending`.
    starts: [usize; CostKey::KINDS],
    pending: Vec<u64>,
    /// By bundle, the lane that the next odd bit of its mask goes to.
    turns: Vec<usize>,
}

impl Accounts {
    pub(super) fn new(layout: &RowLayout) -> Self {
        let (components, mut end) = (layout.components.len(), 0);
        let (subfields, bundles) = (layout.subfields.count, layout.bundles.len());
        let starts = [1, components, components, subfields, subfields, layout.field_count, bundles]
            .map(|len| {
                end += len;
                end - len
            });
        Self { starts, pending: vec![0; end], turns: vec![0; bundles] }
    }

    #[inline(always)]
    fn pending(&mut self, cost: impl Into<CostKey>) -> &mut u64 {
        let (kind, at) = cost.into().place();
        &mut self.pending[self.starts[kind] + at]
    }

    #[inline]
    fn add(&mut self, costs: &[(CostKey, u32)], recipients: u64) {
        costs
            .iter()
            .for_each(|&(cost, amount)| *self.pending(cost) += u64::from(amount) * recipients);
    }

    pub(super) fn add_uses(
        &mut self,
        world: &EntityStore,
        encodings: &Encodings,
        uses: &mut Uses,
        ledger: &mut Ledger,
    ) {
        let ([mut in_runs, mut steps], mut previous_end) = ([0; 2], 0);
        for (at, record) in encodings.records.iter().enumerate() {
            let change = uses.steps.get(at).unwrap_or(&[0; 2]);
            (in_runs, steps) = (in_runs + change[0], steps + change[1]);
            let bodies = in_runs + record.lone_uses;
            let step_bits =
                (record.start() - std::mem::replace(&mut previous_end, record.end())) as u64;
            if steps > 0 {
                charge_step(record, step_bits, steps as u64, ledger);
            }
            if bodies > 0 && record.has_body() {
                self.add(encodings.costs_of(at), bodies as u64);
                if ledger.counts_entities()
                    && let Some(entity) = world.entity(record.index)
                {
                    ledger.charge_entity(
                        entity,
                        field_bits(encodings.costs_of(at)) * bodies as u64,
                        bodies as u64,
                    );
                }
            }
        }
        uses.peak = uses.steps.len();
        uses.steps.clear();
    }

    pub(super) fn add_delivered(&mut self, delivered: &Payload, ledger: &mut Ledger) {
        for (entity, costs) in &delivered.costs {
            self.add(costs, 1);
            let header_bits =
                costs.iter().filter(|it| it.0 == Cost::Header.into()).map(|it| u64::from(it.1));
            ledger.refund(Overhead::Messages, header_bits.sum::<u64>() + field_bits(costs));
            ledger.records.headers.add(0, 1);
            ledger.charge_entity(*entity, field_bits(costs), 1);
        }
    }

    pub(super) fn post(&mut self, layout: &RowLayout, ledger: &mut Ledger) {
        for (at, bundle) in layout.bundles.iter().enumerate() {
            let (bits, lanes) =
                (std::mem::take(self.pending(Cost::Mask(at as u32))), &bundle.lanes);
            let (share, odd) = (bits / lanes.len() as u64, (bits % lanes.len() as u64) as usize);
            for turn in (0..lanes.len()).filter(|_| bits > 0) {
                let lane = lanes.start + (self.turns[at] + turn) % lanes.len();
                let bits = share + u64::from(turn < odd);
                *self.pending(Cost::Field(layout.lanes[lane].field)) += bits;
                if let Some(subfield) = layout.subfields.lanes[lane] {
                    *self.pending(Cost::Subfield(subfield.index as u32)) += bits;
                }
            }
            self.turns[at] = (self.turns[at] + odd) % lanes.len();
        }
        let records = &mut ledger.records;
        records.headers.add(std::mem::take(self.pending(Cost::Header)), 0);
        for (at, component) in layout.components.iter().enumerate() {
            let [difference, whole] = [Cost::Difference, Cost::Whole]
                .map(|cost| std::mem::take(self.pending(cost(at as u16))));
            records.difference += difference;
            records.whole += whole;
            records.components[at].add(0, difference + whole);
            for field in component.fields.clone().filter(|_| difference + whole > 0) {
                let bits = std::mem::take(self.pending(Cost::Field(field as u32)));
                records.fields[field].add(bits, difference + whole);
                records.components[at].add(bits, 0);
            }
            for subfield in
                layout.subfields.components[at].clone().filter(|_| difference + whole > 0)
            {
                let [bits, count] = [Cost::Subfield, Cost::SubfieldCount]
                    .map(|cost| std::mem::take(self.pending(cost(subfield as u32))));
                records.subfields[subfield].add(bits, count);
            }
        }
    }
}

fn field_bits(costs: &[(CostKey, u32)]) -> u64 {
    let fields = costs.iter().filter(|(cost, _)| cost.is_of_fields());
    fields.map(|&(_, bits)| u64::from(bits)).sum()
}
