//! The records encoded in one snapshot, kept so that every viewer who needs one copies its bits.

use super::encoded::Encoded;
use crate::replication::codec::encode::{Recipe, Record};
use crate::replication::codec::model::Model;
use crate::replication::codec::sink::{CostKey, Encoder};
use crate::replication::codec::step::{self, RecordKind, Skip};
use crate::replication::indexes::Index;
use crate::replication::shrink::shrink;
use crate::replication::snapshots::SnapshotId;
use crate::replication::world::EntityStore;
use crate::wire::BitWriter;

#[derive(Debug, Default)]
pub(super) struct Encodings {
    pub(super) bits: BitWriter,
    /// The streams' records, and then those of exceptions.
    pub(super) records: Vec<Encoded>,
    /// Filled only while there is a ledger.
    costs: Vec<(CostKey, u32)>,
    pub(super) has_ledger: bool,
    snapshot: SnapshotId,
    /// By entity index, the position of its latest single record. Left over from earlier snapshots
    /// unless the record there says otherwise, which saves clearing it.
    latest: Vec<u32>,
}

impl Encodings {
    pub(super) fn clear(&mut self, snapshot: SnapshotId, has_ledger: bool) {
        (self.snapshot, self.has_ledger) = (snapshot, has_ledger);
        self.bits.clear();
        self.records.clear();
        self.costs.clear();
    }

    pub(super) fn shrink(&mut self, index_end: Index) {
        self.latest.truncate(index_end.slot());
        shrink(&mut self.latest, 0);
        shrink(&mut self.records, 0);
        shrink(&mut self.costs, 0);
        self.bits.shrink();
    }

    /// Adds a stream's next record, or with `None` a removal, and gives its body's length in bits.
    ///
    /// Its step passes `skipped` indexes, of which none may be moving if `is_in_step`.
    #[inline(always)]
    pub(super) fn append<const LEDGER: bool>(
        &mut self,
        model: &Model,
        index: Index,
        (skipped, is_in_step): (u32, bool),
        recipe: Recipe,
        record: Option<&Record<'_>>,
    ) -> usize {
        let kind = record.map_or(RecordKind::Despawned, |it| it.kind);
        let is_mover = record.is_some_and(|it| it.is_mover(index, recipe.baseline));
        let skip = if is_mover && is_in_step { Skip::ToNextMover } else { Skip::Indexes(skipped) };
        let (mut is_left_out, before) = (step::is_usual(model, kind, skip), self.bits.len_bits());
        let costs_before = self.costs.len();
        loop {
            if !is_left_out {
                let sink = &mut Encoder::<false>::new(model, &mut self.bits, &mut self.costs);
                step::write(sink, kind, skip);
            }
            let pushed =
                self.push::<LEDGER>(index, kind, recipe, record.zip(Some(model)), model.version);
            pushed.mark_motion(is_mover, skip == Skip::ToNextMover);
            let body = pushed.start()..pushed.end();
            if !is_left_out || step::passes_guard(model, &self.bits, body.clone()) {
                return body.len();
            }
            is_left_out = false;
            self.records.pop();
            self.bits.truncate(before);
            self.costs.truncate(costs_before);
        }
    }

    #[inline(always)]
    fn push<const LEDGER: bool>(
        &mut self,
        index: Index,
        kind: RecordKind,
        recipe: Recipe,
        body: Option<(&Record<'_>, &Model)>,
        model_version: u32,
    ) -> &mut Encoded {
        let start = self.bits.len_bits();
        if let Some((record, model)) = body {
            record.write(&mut Encoder::<LEDGER>::new(model, &mut self.bits, &mut self.costs));
        }
        let mut encoded = Encoded::new(index, kind, recipe, model_version, self.snapshot);
        encoded.set_bits(start..self.bits.len_bits());
        encoded.costs_end = self.costs.len() as u32;
        self.records.push_mut(encoded)
    }

    #[inline(always)]
    pub(super) fn recipe(&self, record: &Encoded) -> Recipe {
        record.recipe(self.snapshot)
    }

    /// The position of a living entity's record, which is encoded if nobody has needed it yet.
    pub(super) fn single(
        &mut self,
        world: &EntityStore,
        model: &Model,
        index: Index,
        recipe: Recipe,
    ) -> u32 {
        if self.latest.len() <= index.slot() {
            self.latest.resize(world.index_end().slot(), u32::MAX);
        }
        let is_its = |at: &u32| {
            self.records.get(*at as usize).is_some_and(|it| it.index == index && it.has_body())
        };
        let latest = Some(self.latest[index.slot()]).filter(is_its).unwrap_or(u32::MAX);
        let mut at = latest;
        while let Some(record) = self.records.get(at as usize) {
            if record.follows(recipe, model.version, self.snapshot) {
                return at;
            }
            at = record.next;
        }
        let (at, record) =
            (self.records.len() as u32, Record::new(world, index, recipe, model.habits()));
        let body = Some((&record, model));
        let pushed = match self.has_ledger {
            true => self.push::<true>(index, record.kind, recipe, body, model.version),
            false => self.push::<false>(index, record.kind, recipe, body, model.version),
        };
        pushed.next = latest;
        pushed.mark_motion(record.is_mover(index, recipe.baseline), false);
        self.latest[index.slot()] = at;
        at
    }

    /// The position of a new record that is all step: a removal or a hold.
    pub(super) fn bare(&mut self, index: Index, kind: RecordKind) -> u32 {
        self.push::<false>(index, kind, Recipe::default(), None, 0);
        self.records.len() as u32 - 1
    }

    pub(super) fn costs_of(&self, at: usize) -> &[(CostKey, u32)] {
        let start = at.checked_sub(1).map_or(0, |before| self.records[before].costs_end);
        &self.costs[start as usize..self.records[at].costs_end as usize]
    }
}
