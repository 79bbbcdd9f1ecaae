//! Writes one entity's record.

use super::guided::{Coder, EVEN_PACE, Guess, Past, SLOWEST_PACE};
use super::masks::{mask, moving_lanes, moving_parts, set_bits};
use super::model::{Context, Habits};
use super::pace::Fit;
use super::residual::{Baseline, Horizon, INTERCEPT_SCALE, Motion, SLOPE_SCALE};
use super::sink::{Cost, Sink};
use super::step::RecordKind;
use crate::replication::archetype::{
    Archetype, HEADER_WORDS, Part, differ, generation_of, parent_of,
};
use crate::replication::clearance::Clearance;
use crate::replication::guides::Slot;
use crate::replication::indexes::Index;
use crate::replication::layout::{Bundle, MASK_WIDTH, WireLane, fold};
use crate::replication::snapshots::SnapshotId;
use crate::replication::world::EntityStore;
use crate::schema::Audience;
use crate::wire::{WireError, bit_length};

/// Everything that a record's bits depend on, besides the world and the code tables. Viewers
/// who need the same recipe share the bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Recipe {
    pub(crate) baseline: Baseline,
    pub(crate) clearance: Clearance,
    /// For a record without a baseline: a snapshot whose state of the entity the viewer has,
    /// however old, or zero. Blobs that it has not missed a change of are sent against its own
    /// copy.
    pub(crate) kept_from: SnapshotId,
    /// That holds of private blobs too, since the viewer has had this clearance all the while.
    pub(crate) keeps_private: bool,
}

/// A living entity's rows, ready to be written.
pub(crate) struct Record<'a> {
    pub(crate) kind: RecordKind,
    world: &'a EntityStore,
    shape: &'a Archetype,
    row: &'a [i64],
    /// For a whole record, these two are `row`.
    base: &'a [i64],
    older: &'a [i64],
    /// By lane.
    habits: &'a [Habits],
    /// By word. Empty unless the record is a difference that has guides.
    is_guided: &'a [bool],
    clearance: Clearance,
    snapshot: SnapshotId,
    /// Its scale is zero unless there is an older state.
    horizon: Horizon,
    /// These two are the recipe's.
    kept_from: SnapshotId,
    keeps_private: bool,
}

impl<'a> Record<'a> {
    #[inline(always)]
    pub(crate) fn new(
        world: &'a EntityStore,
        index: Index,
        Recipe { baseline, clearance, kept_from, keeps_private }: Recipe,
        habits: &'a [Habits],
    ) -> Self {
        let (snapshot, row, born) =
            (world.open_snapshot(), world.row_now(index), world.born(index));
        let seen_as = |row: &[i64]| world.archetypes.seen_as(row, clearance);
        let shape_id = seen_as(row);
        let has_shape = |other: &[i64]| other[0] == row[0] || seen_as(other) == shape_id;
        let shape = world.archetypes.get(shape_id);
        let mut record = Self {
            kind: RecordKind::Whole,
            world,
            shape,
            row,
            base: row,
            older: row,
            habits,
            is_guided: &[],
            clearance,
            snapshot,
            horizon: Horizon::default(),
            kept_from,
            keeps_private,
        };
        if baseline.snapshot < born {
            if kept_from > SnapshotId::NEVER {
                (record.kind, record.base) =
                    (RecordKind::Renewed, world.row_in(index, snapshot - 1));
            }
            return record;
        }
        record.base = world.row_in(index, baseline.snapshot);
        record.older = record.base;
        if !has_shape(record.base) {
            record.kind = RecordKind::Reshaped;
            return record;
        }
        record.is_guided = &shape.guides.is_guided;
        record.horizon = baseline.horizon(snapshot);
        record.kind = if baseline.gap == 0 {
            RecordKind::Difference
        } else if baseline.older() >= born
            && let older = world.row_in(index, baseline.older())
            && has_shape(older)
        {
            record.older = older;
            RecordKind::Difference
        } else {
            record.horizon.scale = 0;
            RecordKind::Unpredicted
        };
        if record.kind == RecordKind::Difference && !record.has_woken() {
            record.kind = RecordKind::Predicted;
        }
        record
    }

    /// Whether a client can tell from its baseline that the entity is moving. It looks among the
    /// records of that one snapshot.
    #[inline(always)]
    pub(crate) fn is_mover(&self, index: Index, baseline: Baseline) -> bool {
        let has_record = || self.world.changes.in_snapshot(baseline.snapshot).contains(index);
        (baseline.gap == 1 || baseline.has_movers() && has_record())
            && self.horizon.scale != 0
            && self.shape.moved(self.base, self.older)
    }

    /// Whether it carries large blobs, whole or as a difference.
    #[inline(always)]
    pub(crate) fn has_large_value(&self) -> bool {
        let has_shape = matches!(self.kind, RecordKind::Difference | RecordKind::Unpredicted);
        self.kind != RecordKind::Predicted
            && !(has_shape && self.shape.blobs(self.row).eq(self.shape.blobs(self.base)))
            && self.world.blobs.are_large(self.shape.blobs(self.row))
    }

    #[inline(always)]
    fn has_woken(&self) -> bool {
        let rows = [self.row, self.base, self.older];
        (!self.shape.is_plain
            || any_woke(rows.map(|row| &row[HEADER_WORDS..self.shape.sent_width])))
            && self.shape.parts.iter().any(|part| self.part_woke(part))
    }

    fn part_woke(&self, part: &Part) -> bool {
        let rows = [self.row, self.base, self.older];
        if part.is_sized {
            return rows[0][part.words()] != rows[1][part.words()];
        }
        let [words, base, older] = rows.map(|row| &row[part.predicted()]);
        let habits = &self.habits[part.first_lane()..][..words.len()];
        (0..words.len())
            .any(|at| words[at] != base[at] && base[at] == older[at] && !habits[at].is_restless)
    }

    /// The lanes that the baseline shows to be still, and whether each has changed.
    pub(super) fn still_lanes(&self) -> impl Iterator<Item = (usize, bool)> {
        let parts = self.shape.parts.iter().filter(|_| self.horizon.scale != 0);
        let lanes = parts.flat_map(|part| part.predicted().zip(part.first_lane()..));
        let still = lanes.filter(|&(at, _)| self.base[at] == self.older[at]);
        still.map(|(at, lane)| (lane, self.row[at] != self.base[at]))
    }

    /// The lane whose habit says whether the record has a pace, and about how many bits one would
    /// save and cost.
    pub(super) fn worth_of_pace(&self, sink: &impl Sink) -> Option<(usize, [u32; 2])> {
        let (past, guides) = (self.past(), &self.shape.guides.all);
        let pacer = (!self.is_guided.is_empty()).then(|| past.pacer(guides))??;
        let fit = self.fit(sink);
        let pace = fit.pace(pacer);
        let [even, paced] = [EVEN_PACE, pace].map(|pace| fit.bits(guides, pace));
        let spent = bit_length(pace.abs_diff(EVEN_PACE)).max(1) + paced.saturating_sub(even);
        Some((pacer.lanes[0].lane, [even.saturating_sub(paced), spent]))
    }

    fn past(&self) -> Past<'a> {
        Past { base: self.base, older: self.older, horizon: self.horizon }
    }

    fn fit<'s, S: Sink>(&'s self, sink: &'s S) -> Fit<'s, S> {
        Fit { past: self.past(), row: self.row, lanes: &self.world.layout.lanes, sink }
    }

    #[inline(always)]
    pub(crate) fn write(&self, sink: &mut impl Sink) {
        match self.kind {
            RecordKind::Predicted => {
                for part in &self.shape.parts {
                    self.write_moving(part, sink);
                }
            }
            RecordKind::Difference | RecordKind::Unpredicted => self.write_with_masks(sink),
            _ => self.write_with_shape(sink),
        }
        if !self.is_guided.is_empty() {
            self.write_guided(sink);
        }
    }

    #[inline(never)]
    fn write_guided(&self, sink: &mut impl Sink) {
        let (past, guides, mut pace) = (self.past(), &self.shape.guides.all, EVEN_PACE);
        if let Some(pacer) = past.pacer(guides)
            && self.habits[pacer.lanes[0].lane].is_uneven
        {
            pace = self.fit(sink).pace(pacer);
            sink.symbol(Context::PACE, (pace - SLOWEST_PACE) as usize);
            sink.charge(Cost::Header);
        }
        _ = past.code(guides, pace, &mut (self, sink));
    }

    /// Writes a part in which no lane woke.
    #[inline(always)]
    fn write_moving(&self, part: &Part, sink: &mut impl Sink) {
        let [words, base, older] =
            [self.row, self.base, self.older].map(|row| &row[part.predicted()]);
        let lanes = &self.world.layout.lanes[part.first_lane()..][..words.len()];
        let habits = &self.habits[part.first_lane()..][..words.len()];
        let mut is_counted = part.has_lines();
        if is_counted {
            sink.charge(Cost::Difference(part.component));
        }
        for at in 0..words.len() {
            if base[at] != older[at] || habits[at].is_restless {
                if !std::mem::replace(&mut is_counted, true) {
                    sink.charge(Cost::Difference(part.component));
                }
                self.write_lane(
                    (part.first_lane() + at, part.words().start + at),
                    &lanes[at],
                    [words[at], base[at], older[at]],
                    sink,
                );
            }
        }
        if part.has_lines() {
            self.write_lines(part, &self.base[part.words()], sink);
        }
    }

    /// The lane's number comes with its word's place in the row.
    #[inline(always)]
    fn write_lane(
        &self,
        (at, in_row): (usize, usize),
        lane: &WireLane,
        [word, base, older]: [i64; 3],
        sink: &mut impl Sink,
    ) {
        if self.is_guided.get(in_row) == Some(&true) {
            return;
        }
        let motion = Motion::new(fold(base.wrapping_sub(older), lane.modulus), self.horizon.scale);
        sink.change(at, self.horizon, motion, fold(word.wrapping_sub(base), lane.modulus));
        sink.charge_lane(&self.world.layout, at, word);
    }

    fn write_with_masks(&self, sink: &mut impl Sink) {
        for (chunk, parts) in self.shape.parts.chunks(MASK_WIDTH).enumerate() {
            // A lone component has no mask: the record would hardly be here if it had not woken.
            let mut woken = 1;
            if self.shape.parts.len() > 1 {
                woken = mask(parts.iter().map(|part| self.part_woke(part)));
                let moving = moving_parts(parts, self.base, self.older);
                sink.symbol(Context::part_mask(self.shape.fingerprint + chunk, moving), woken);
                sink.charge(Cost::Header);
            }
            for (at, part) in parts.iter().enumerate() {
                match woken >> at & 1 {
                    1 => self.write_woken(
                        part,
                        &self.base[part.words()],
                        &self.older[part.words()],
                        sink,
                    ),
                    _ => self.write_moving(part, sink),
                }
            }
        }
    }

    #[cold]
    fn write_with_shape(&self, sink: &mut impl Sink) {
        if self.kind != RecordKind::Reshaped {
            let (generation, parent) = (i64::from(generation_of(self.row)), parent_of(self.row));
            sink.number(
                Context::GENERATION,
                if parent.is_some() { !generation } else { generation },
            );
            sink.raw().write_unsigned(self.row[1] as u64);
            for number in parent.into_iter().flat_map(|it| [it.index(), it.generation()]) {
                sink.raw().write_unsigned(number.into());
            }
        }
        sink.number(Context::SHAPE, self.shape.parts.len() as i64);
        let mut next = 0;
        for part in &self.shape.parts {
            sink.number(Context::SHAPE, i64::from(part.component) - next);
            next = i64::from(part.component) + 1;
        }
        sink.charge(Cost::Header);

        let archetypes = &self.world.archetypes;
        let old_shape = archetypes.get(archetypes.seen_as(self.base, self.clearance));
        for part in &self.shape.parts {
            let old = old_shape.part(part.component).filter(|old| match self.kind {
                RecordKind::Renewed if part.is_sized => {
                    self.world.blobs.stored(self.base[old.words().start]) <= self.kept_from
                        && (part.audience == Audience::Everyone || self.keeps_private)
                }
                kind => kind == RecordKind::Reshaped,
            });
            if self.kind == RecordKind::Renewed && part.is_sized {
                sink.raw().write_bit(old.is_some());
                sink.charge(Cost::Header);
            }
            let Some(old) = old else {
                self.write_whole(part, sink);
                continue;
            };
            let base = &self.base[old.words()];
            let is_changed = differ(&self.row[part.words()], base);
            sink.raw().write_bit(is_changed);
            sink.charge(Cost::Header);
            if is_changed {
                self.write_woken(part, base, base, sink);
            }
        }
    }

    fn write_whole(&self, part: &Part, sink: &mut impl Sink) {
        sink.charge(Cost::Whole(part.component));
        let layout = &self.world.layout;
        let (words, first) = (&self.row[part.words()], part.first_lane());
        if part.is_sized {
            return sink.value(layout, part.component, None, self.world.blobs.get(words[0]));
        }
        // Until a lane's values are learned, the ranges in the schema are the better guide.
        if !part.has_lines() && (words.is_empty() || !sink.has_learned(Context::whole(first))) {
            return sink.value(layout, part.component, None, words);
        }
        for (at, lane) in layout.lanes[first..][..words.len()].iter().enumerate() {
            let slope = if lane.is_intercept { words[at - 1] } else { 0 };
            sink.number(
                Context::whole(first + at),
                words[at].wrapping_add(slope.wrapping_mul(self.snapshot.0 as i64)),
            );
            sink.charge_lane(layout, first + at, words[at]);
        }
    }

    fn write_woken(&self, part: &Part, base: &[i64], older: &[i64], sink: &mut impl Sink) {
        sink.charge(Cost::Difference(part.component));
        let (layout, words) = (&self.world.layout, &self.row[part.words()]);
        if part.is_sized {
            let blobs = &self.world.blobs;
            let (base, words) = (blobs.get(base[0]), blobs.get(words[0]));
            return sink.value(layout, part.component, Some(base), words);
        }
        for bundle in layout.components[usize::from(part.component)].value_bundles.clone() {
            let Bundle { offset, ref lanes, .. } = layout.bundles[bundle];
            let [words, base, older] =
                [words, base, older].map(|row| &row[offset..][..lanes.len()]);

            let moving = moving_lanes(base, older, &self.habits[lanes.clone()]);
            let woken = mask(words.iter().zip(base).map(|(word, base)| word != base)) & !moving;
            if moving + 1 != 1 << lanes.len() {
                sink.symbol(Context::lane_mask(layout, bundle, moving), woken);
                sink.charge(Cost::Mask(bundle as u32));
            }
            for at in set_bits(moving | woken) {
                let place = (lanes.start + at, part.words().start + offset + at);
                self.write_lane(
                    place,
                    &layout.lanes[place.0],
                    [words[at], base[at], older[at]],
                    sink,
                );
            }
        }
        self.write_lines(part, base, sink);
    }

    /// A line that changed goes as its turn, and its distance from the old line at this snapshot.
    fn write_lines(&self, part: &Part, base: &[i64], sink: &mut impl Sink) {
        let layout = &self.world.layout;
        for bundle in layout.components[usize::from(part.component)].line_bundles.clone() {
            let Bundle { offset, ref lanes, .. } = layout.bundles[bundle];
            let [words, base] =
                [&self.row[part.words()], base].map(|row| &row[offset..][..lanes.len()]);
            let changed =
                mask(words.chunks(2).zip(base.chunks(2)).map(|(line, old)| differ(line, old)));
            sink.symbol(Context::lane_mask(layout, bundle, 0), changed);
            sink.charge(Cost::Mask(bundle as u32));
            for at in set_bits(changed).map(|line| 2 * line) {
                let (lane, turn) = (lanes.start + at, words[at].wrapping_sub(base[at]));
                let distance = words[at + 1]
                    .wrapping_sub(base[at + 1])
                    .wrapping_add(turn.wrapping_mul(self.snapshot.0 as i64));
                sink.change(lane, self.horizon, Motion::new(base[at], SLOPE_SCALE), turn);
                sink.change(lane + 1, self.horizon, Motion::new(turn, INTERCEPT_SCALE), distance);
                sink.charge_lane(layout, lane, words[at]);
            }
        }
    }
}

#[inline(always)]
fn any_woke([words, base, older]: [&[i64]; 3]) -> bool {
    let lanes = words.iter().zip(base).zip(older);
    lanes.fold(false, |any, ((word, base), older)| any | (word != base) & (base == older))
}

impl<S: Sink> Coder for (&Record<'_>, &mut S) {
    #[inline(always)]
    fn row(&self) -> &[i64] {
        self.0.row
    }

    #[inline(always)]
    fn code(&mut self, slot: &Slot, guess: Guess) -> Result<(), WireError> {
        let (record, sink) = self;
        let [word, base, older] = [record.row, record.base, record.older].map(|row| row[slot.word]);
        if word != base || base != older || record.habits[slot.lane].is_restless {
            let layout = &record.world.layout;
            let change = guess.nearest(word.wrapping_sub(base), layout.lanes[slot.lane].modulus);
            sink.change(slot.lane, record.horizon, guess, change);
            sink.charge_lane(layout, slot.lane, word);
        }
        Ok(())
    }
}
