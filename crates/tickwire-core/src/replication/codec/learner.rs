//! Learns code tables from a sample of what is sent.

use std::sync::Arc;

use super::model::{Context, MAX_TABLES, Model};
use super::residual::{FULL_WEIGHT, Favourites, MAX_FAVOURITES, MIN_FAVOURITE, Motion, classify};
use super::sink::Sink;
use crate::replication::layout::RowLayout;
use crate::wire::{BitWriter, Counts, PrefixCode, bit_length};

/// Tables are reviewed after this many sampled snapshots, then at longer and longer intervals.
const FIRST_INTERVAL_SNAPSHOTS: u32 = 6;
const LONGEST_INTERVAL_SNAPSHOTS: u32 = 256;

/// Counts are halved past this total, so that the tables follow a game that changes.
const MEMORY_SYMBOLS: u32 = 1 << 14;

/// A table is sent when it would have saved this many times its own size.
const PAYBACK: u64 = 2;

#[derive(Clone, Debug)]
struct Statistics {
    context: Context,
    counts: Counts,
    /// By weight, about what the residuals would have cost.
    scores: [u32; FULL_WEIGHT as usize + 1],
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

#[derive(Debug)]
pub(crate) struct Learner {
    /// By context, one more than its position in `statistics`.
    positions: Vec<u16>,
    statistics: Vec<Statistics>,
    /// By lane. `None` for lanes whose values only an owner may know.
    candidates: Vec<Option<Candidates>>,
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
            let is_secret = layout.info(bundle.component).is_owner_only();
            candidates.resize(bundle.lanes.end, (!is_secret).then(Candidates::default));
        }
        Self {
            positions: vec![0; Context::count(layout)],
            statistics: Vec::with_capacity((64 + 16 * layout.lanes.len()).min(MAX_TABLES)),
            candidates,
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
        for (lane, candidates) in self.candidates.iter().enumerate() {
            if let Some(it) =
                candidates.as_ref().filter(|it| it.favourites != *newest.favourites(lane))
            {
                model.set_favourites(lane, it.favourites);
            }
        }
        self.models.insert(if is_better { self.models.len() } else { 0 }, spare);
    }
}

impl Statistics {
    fn weigh(&mut self, motion: Motion, change: i64) {
        for (weight, score) in (0..).zip(&mut self.scores) {
            let length = bit_length(motion.residual(change, weight).unsigned_abs());
            *score += length + u32::from(length > 0);
        }
        let best = (0..=FULL_WEIGHT).min_by_key(|&weight| self.scores[usize::from(weight)]);
        self.best_weight = best.unwrap_or(0);
    }

    /// Puts a new table into `model` if that is worth sending.
    fn improve(&mut self, model: &mut Model, scratch: &mut BitWriter) -> bool {
        self.is_fresh = false;
        let (old, new) = (model.table(self.context), PrefixCode::for_counts(&self.counts));
        let score = |weight: u8| u64::from(self.scores[usize::from(weight)]);
        let before_bits = old.code.cost_bits(&self.counts) + score(old.weight);
        let after_bits = new.cost_bits(&self.counts) + score(self.best_weight);
        scratch.clear();
        new.write(scratch);
        let total = self.counts.iter().sum::<u32>();
        if total > MEMORY_SYMBOLS || self.scores[0] > 16 * MEMORY_SYMBOLS {
            self.counts.iter_mut().chain(&mut self.scores).for_each(|count| *count /= 2);
        }
        before_bits > after_bits + PAYBACK * (scratch.len_bits() as u64 + 8)
            && model.set_table(self.context, new, self.best_weight)
    }
}

impl Sink for Learner {
    fn symbol(&mut self, context: Context, symbol: usize) {
        if let Some(statistics) = self.statistics(context) {
            statistics.counts[symbol] += 1;
            statistics.is_fresh = true;
        }
    }

    fn change(&mut self, lane: usize, motion: Motion, change: i64) {
        let context = Context::residual(lane, motion.class());
        let Some(statistics) = self.statistics(context) else { return };
        if motion.class() > 0 {
            statistics.weigh(motion, change);
        }
        let residual = motion.residual(change, statistics.best_weight);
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

    fn raw(&mut self) -> &mut BitWriter {
        &mut self.discarded
    }
}
