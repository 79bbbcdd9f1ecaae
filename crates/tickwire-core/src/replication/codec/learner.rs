//! Learns code tables from a sample of what is sent.

use std::sync::Arc;

use super::encode::{Recipe, Record};
use super::model::{Context, Habits, MAX_TABLES, Model};
use super::residual::{
    Favourites, Horizon, MAX_FAVOURITES, MIN_FAVOURITE, MOTION_CLASSES, Prediction, classify,
};
use super::sink::Sink;
use super::step::{self, MAX_GUARD_BITS, Skip};
use crate::replication::indexes::Index;
use crate::replication::layout::RowLayout;
use crate::replication::world::EntityStore;
use crate::wire::{BitWriter, Counts, PrefixCode, bit_length};

/// Tables are reviewed after this many sampled snapshots, then at longer and longer intervals.
const FIRST_INTERVAL_SNAPSHOTS: u32 = 6;
const LONGEST_INTERVAL_SNAPSHOTS: u32 = 256;

/// Counts are halved past this total, so that the tables follow a game that changes.
const MEMORY_SYMBOLS: u32 = 1 << 14;

/// A table is sent when it would have saved this many times its own size.
const PAYBACK: u64 = 2;

/// About what it takes to say that a lane woke. A restless one takes a bit to say that it did not.
const WAKING_BITS: u32 = 3;

/// The weights that are tried, in sixteenths. They are closest just above a half, where an
/// integrator that takes several steps in a tick has its own.
const WEIGHTS: [u8; 7] = [0, 4, 8, 9, 10, 12, 16];

#[derive(Clone, Debug)]
struct Statistics {
    context: Context,
    counts: Counts,
    /// For each of [`WEIGHTS`], about what the residuals would have cost.
    scores: [u32; WEIGHTS.len()],
    best_weight: u8,
    is_fresh: bool,
}

/// Finds a lane's frequent magnitudes in bounded memory, after Misra and Gries.
#[derive(Clone, Debug, Default)]
struct Candidates {
    favourites: Favourites,
    slots: [(u32, u32); 16],
    by_length: [u32; 32],
}

impl Candidates {
    fn observe(&mut self, magnitude: u32) {
        if usize::from(self.favourites.len) == MAX_FAVOURITES
            || self.favourites.as_slice().contains(&magnitude)
        {
            return;
        }
        let length = bit_length(u64::from(magnitude)) - 1;
        let alike = &mut self.by_length[length as usize];
        *alike = alike.saturating_add(1);
        let known = self.slots.iter().position(|slot| slot.0 == magnitude);
        let Some(at) = known.or_else(|| self.slots.iter().position(|slot| slot.1 == 0)) else {
            return self.slots.iter_mut().for_each(|slot| slot.1 -= 1);
        };
        let count = self.slots[at].1.saturating_add(1);
        self.slots[at] = (magnitude, count);
        // Worth a symbol only if it is far more common than others of its size.
        if count >= 16 && count / 4 >= *alike >> length {
            self.favourites.magnitudes[usize::from(self.favourites.len)] = magnitude;
            self.favourites.len += 1;
            self.slots[at] = (0, 0);
        }
    }
}

/// About how many bits a habit would have saved, and cost.
#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    saved: u32,
    spent: u32,
}

impl Tally {
    fn add(&mut self, [saved, spent]: [u32; 2]) {
        (self.saved, self.spent) = (self.saved + saved, self.spent + spent);
        if self.saved.max(self.spent) > MEMORY_SYMBOLS {
            (self.saved, self.spent) = (self.saved / 2, self.spent / 2);
        }
    }

    /// One that is known already is kept for longer.
    fn is_habit(self, was: bool) -> bool {
        self.spent >= 16 && self.saved * if was { 5 } else { 3 } > 3 * self.spent
    }
}

#[derive(Debug)]
pub(crate) struct Learner {
    /// By context, one more than its position in `statistics`.
    positions: Vec<u16>,
    statistics: Vec<Statistics>,
    /// By lane. `None` for lanes whose values are private.
    candidates: Vec<Option<Candidates>>,
    /// By lane, for being restless and for being uneven.
    tallies: Vec<[Tally; 2]>,
    /// The habits that the sample is written with. They are published a review later, with tables
    /// that were learned under them.
    habits: Vec<Habits>,
    /// The newest is last. Older ones are kept to be written over once no viewer uses them.
    models: Vec<Arc<Model>>,
    discarded: BitWriter,
    snapshots_to_review: u32,
    interval_snapshots: u32,
}

impl Learner {
    pub(crate) fn new(layout: &RowLayout, built_in: &Model) -> Self {
        let mut candidates = Vec::new();
        for bundle in &layout.bundles {
            let is_secret = layout.info(bundle.component).is_private();
            candidates.resize(bundle.lanes.end, (!is_secret).then(Candidates::default));
        }
        Self {
            positions: vec![0; Context::count(layout)],
            statistics: Vec::with_capacity((64 + 16 * layout.lanes.len()).min(MAX_TABLES)),
            candidates,
            tallies: vec![Default::default(); layout.lanes.len()],
            habits: built_in.habits().to_vec(),
            models: (0..3).map(|_| Arc::new(built_in.clone())).collect(),
            discarded: BitWriter::default(),
            snapshots_to_review: FIRST_INTERVAL_SNAPSHOTS,
            interval_snapshots: FIRST_INTERVAL_SNAPSHOTS,
        }
    }

    pub(crate) fn newest(&self) -> &Arc<Model> {
        &self.models[self.models.len() - 1]
    }

    /// Whether the tables have had time to settle, after which a thin sample will do.
    pub(crate) fn is_settled(&self) -> bool {
        self.interval_snapshots == LONGEST_INTERVAL_SNAPSHOTS
    }

    fn statistics(&mut self, context: Context) -> Option<&mut Statistics> {
        if self.positions[context.0] == 0 && self.statistics.len() < MAX_TABLES {
            let (counts, scores) = ([0; _], [0; _]);
            self.statistics.push(Statistics {
                context,
                counts,
                scores,
                best_weight: 0,
                is_fresh: true,
            });
            self.positions[context.0] = self.statistics.len() as u16;
        }
        self.statistics.get_mut(usize::from(self.positions[context.0]).checked_sub(1)?)
    }

    /// Counts a living entity's record, and the step to it.
    pub(crate) fn observe(
        &mut self,
        world: &EntityStore,
        index: Index,
        recipe: Recipe,
        skip: Skip,
    ) {
        let habits = std::mem::take(&mut self.habits);
        let record = Record::new(world, index, recipe, &habits);
        step::write(self, record.kind, skip);
        record.write(self);
        for (lane, woke) in record.still_lanes() {
            self.tallies[lane][0].add([WAKING_BITS * u32::from(woke), 1]);
        }
        if let Some((lane, worth)) = record.worth_of_pace(self) {
            self.tallies[lane][1].add(worth);
        }
        self.habits = habits;
    }

    /// Ends a snapshot in which records were sampled, and now and then publishes a new model.
    pub(crate) fn end_snapshot(&mut self) {
        self.discarded.clear();
        self.snapshots_to_review -= 1;
        if self.snapshots_to_review == 0 {
            self.interval_snapshots =
                (self.interval_snapshots * 3 / 2).min(LONGEST_INTERVAL_SNAPSHOTS);
            self.snapshots_to_review = self.interval_snapshots;
            self.review();
        }
    }

    fn review(&mut self) {
        let newest = Arc::clone(self.newest());
        let mut spare = match self.models.iter().position(|model| Arc::strong_count(model) == 1) {
            Some(at) => self.models.remove(at),
            None => Arc::new(Model::clone(&newest)),
        };
        let model = Arc::make_mut(&mut spare);
        model.clone_from(&newest);
        model.version += 1;
        let mut is_better = false;
        for statistics in self.statistics.iter_mut().filter(|it| it.is_fresh) {
            is_better |= statistics.improve(model, &mut self.discarded);
        }
        for (lane, habits) in self.habits.iter_mut().enumerate() {
            let favourites =
                self.candidates[lane].as_ref().map_or(Favourites::NONE, |it| it.favourites);
            let has_changed = *habits != newest.habits()[lane];
            if has_changed || favourites != *newest.favourites(lane) {
                model.set_lane(lane, favourites, *habits);
            }
            is_better |= has_changed;
            let [woke, uneven] = self.tallies[lane];
            habits.is_restless = woke.is_habit(habits.is_restless);
            habits.is_uneven = uneven.is_habit(habits.is_uneven);
        }
        self.models.insert(if is_better { self.models.len() } else { 0 }, spare);
    }
}

impl Statistics {
    fn weigh(&mut self, prediction: impl Prediction, change: i64) {
        for (weight, score) in WEIGHTS.into_iter().zip(&mut self.scores) {
            let length = bit_length(prediction.residual(change, weight).unsigned_abs());
            *score += length + u32::from(length > 0);
        }
        self.best_weight = self.scores.into_iter().zip(WEIGHTS).min().map_or(0, |best| best.1);
    }

    /// The symbols that a table of this weight would have coded, and what else it would have cost.
    fn with_weight(&self, weight: u8) -> (Counts, u64) {
        match self.context {
            Context::STEP => step::under_guard(&self.counts, weight),
            _ => (self.counts, self.scores[WEIGHTS.partition_point(|&it| it < weight)].into()),
        }
    }

    fn cost_bits(&self, code: &PrefixCode, weight: u8) -> u64 {
        let (counts, other_bits) = self.with_weight(weight);
        code.cost_bits(&counts) + other_bits
    }

    /// Puts a new table into `model` if that is worth sending.
    fn improve(&mut self, model: &mut Model, scratch: &mut BitWriter) -> bool {
        self.is_fresh = false;
        let code = |weight| PrefixCode::for_counts(&self.with_weight(weight).0);
        let weight = match self.context {
            Context::STEP => (0..=MAX_GUARD_BITS).min_by_key(|&it| self.cost_bits(&code(it), it)),
            _ => None,
        };
        let weight = weight.unwrap_or(self.best_weight);
        let (old, new) = (model.table(self.context), code(weight));
        let before_bits = self.cost_bits(&old.code, old.weight);
        let after_bits = self.cost_bits(&new, weight);
        scratch.clear();
        new.write(scratch);
        let total = self.counts.iter().sum::<u32>();
        if total > MEMORY_SYMBOLS || self.scores[0] > 16 * MEMORY_SYMBOLS {
            self.counts.iter_mut().chain(&mut self.scores).for_each(|count| *count /= 2);
        }
        before_bits > after_bits + PAYBACK * (scratch.len_bits() as u64 + 8)
            && model.set_table(self.context, new, weight)
    }
}

impl Sink for Learner {
    fn symbol(&mut self, context: Context, symbol: usize) {
        if let Some(statistics) = self.statistics(context) {
            statistics.counts[symbol] += 1;
            statistics.is_fresh = true;
        }
    }

    fn change(&mut self, lane: usize, horizon: Horizon, prediction: impl Prediction, change: i64) {
        let context = Context::residual(lane, prediction.class(), horizon);
        let Some(statistics) = self.statistics(context) else { return };
        if !prediction.class().is_multiple_of(MOTION_CLASSES) {
            statistics.weigh(prediction, change);
        }
        let residual = prediction.residual(change, statistics.best_weight);
        let mut favourites = &Favourites::NONE;
        if let Some(candidates) = &mut self.candidates[lane] {
            if (MIN_FAVOURITE..=u32::MAX.into()).contains(&residual.unsigned_abs()) {
                candidates.observe(residual.unsigned_abs() as u32);
            }
            favourites = &candidates.favourites;
        }
        let (symbol, _) = classify(residual, favourites);
        self.symbol(context, symbol);
    }

    fn number(&mut self, context: Context, number: i64) {
        self.symbol(context, classify(number, &Favourites::NONE).0);
    }

    fn has_learned(&self, _: Context) -> bool {
        true
    }

    fn weight(&self, context: Context) -> u8 {
        let at = usize::from(self.positions[context.0]).checked_sub(1);
        at.map_or(self.newest().table(context).weight, |at| self.statistics[at].best_weight)
    }

    fn raw(&mut self) -> &mut BitWriter {
        &mut self.discarded
    }
}
