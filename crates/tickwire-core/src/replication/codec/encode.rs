//! Writes one entity's record.

use super::masks::{mask, moving_parts, set_bits};
use super::model::Context;
use super::residual::{Baseline, INTERCEPT_SCALE, Motion, SLOPE_SCALE};
use super::sink::{Cost, Sink};
use super::step::RecordKind;
use crate::replication::archetype::{
    Archetype, HEADER_WORDS, Part, differ, generation_of, parent_of,
};
use crate::replication::indexes::Index;
use crate::replication::layout::{Audience, Bundle, MASK_WIDTH, WireLane, fold};
use crate::replication::snapshots::SnapshotId;
use crate::replication::world::EntityStore;

/// Everything that a record's bits depend on, besides the world and the code tables. Viewers
/// who need the same recipe share the bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Recipe {
    pub(crate) baseline: Baseline,
    pub(crate) for_owner: bool,
    /// For a record without a baseline: a snapshot whose state of the entity the viewer has,
    /// however old, or zero. Blobs that it has not missed a change of are sent against its own
    /// copy.
    pub(crate) kept_from: SnapshotId,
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
    for_owner: bool,
    snapshot: SnapshotId,
    scale: u64,
    /// The same as the recipe's, and whether the owner may have changed since.
    kept_from: SnapshotId,
    is_reborn: bool,
}

impl<'a> Record<'a> {
    #[inline(always)]
    pub(crate) fn new(
        world: &'a EntityStore,
        index: Index,
        Recipe { baseline, for_owner, kept_from }: Recipe,
    ) -> Self {
        let (snapshot, row, born) =
            (world.open_snapshot(), world.row_now(index), world.born(index));
        let seen_as = |row: &[i64]| world.archetypes.of(row).seen_as[usize::from(for_owner)];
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
            for_owner,
            snapshot,
            scale: 0,
            kept_from,
            is_reborn: born > kept_from,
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
        record.kind = if !has_shape(record.base) {
            RecordKind::Reshaped
        } else if baseline.gap == 0 {
            RecordKind::Difference
        } else if baseline.older() >= born
            && let older = world.row_in(index, baseline.older())
            && has_shape(older)
        {
            (record.older, record.scale) = (older, baseline.scale(snapshot));
            RecordKind::Difference
        } else {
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
            && self.scale != 0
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
        match self.shape.is_plain {
            true => any_woke(rows.map(|row| &row[HEADER_WORDS..self.shape.sent_width])),
            false => self.shape.parts.iter().any(|part| part_woke(part, rows)),
        }
    }

    #[inline(always)]
    pub(crate) fn write(&self, sink: &mut impl Sink) {
        match self.kind {
            RecordKind::Predicted => {
                self.shape.parts.iter().for_each(|part| self.write_moving(part, sink))
            }
            RecordKind::Difference | RecordKind::Unpredicted => self.write_with_masks(sink),
            _ => self.write_with_shape(sink),
        }
    }

    /// Writes a part in which no lane woke.
    #[inline(always)]
    fn write_moving(&self, part: &Part, sink: &mut impl Sink) {
        let [words, base, older] =
            [self.row, self.base, self.older].map(|row| &row[part.predicted()]);
        let lanes = &self.world.layout.lanes[part.first_lane()..][..words.len()];
        let mut is_counted = part.has_lines();
        if is_counted {
            sink.charge(Cost::Difference(part.component));
        }
        for at in 0..words.len() {
            if base[at] != older[at] {
                if !std::mem::replace(&mut is_counted, true) {
                    sink.charge(Cost::Difference(part.component));
                }
                self.write_lane(
                    part.first_lane() + at,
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

    #[inline(always)]
    fn write_lane(
        &self,
        at: usize,
        lane: &WireLane,
        [word, base, older]: [i64; 3],
        sink: &mut impl Sink,
    ) {
        let motion = Motion::new(fold(base.wrapping_sub(older), lane.modulus), self.scale);
        sink.change(at, motion, fold(word.wrapping_sub(base), lane.modulus));
        sink.charge_lane(&self.world.layout, at, word);
    }

    fn write_with_masks(&self, sink: &mut impl Sink) {
        let rows = [self.row, self.base, self.older];
        for (chunk, parts) in self.shape.parts.chunks(MASK_WIDTH).enumerate() {
            // A lone component has no mask: the record would hardly be here if it had not woken.
            let mut woken = 1;
            if self.shape.parts.len() > 1 {
                woken = mask(parts.iter().map(|part| part_woke(part, rows)));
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
        let old_shape =
            archetypes.get(archetypes.of(self.base).seen_as[usize::from(self.for_owner)]);
        for part in &self.shape.parts {
            let old = old_shape.part(part.component).filter(|old| match self.kind {
                RecordKind::Renewed if part.is_sized => {
                    self.world.blobs.stored(self.base[old.words().start]) <= self.kept_from
                        && (part.audience == Audience::Everyone || !self.is_reborn)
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

            let moving = mask(base.iter().zip(older).map(|(base, older)| base != older));
            let woken = mask(words.iter().zip(base).map(|(word, base)| word != base)) & !moving;
            sink.symbol(Context::lane_mask(layout, bundle, moving), woken);
            sink.charge(Cost::Mask(bundle as u32));
            for at in set_bits(moving | woken) {
                let lane = lanes.start + at;
                self.write_lane(lane, &layout.lanes[lane], [words[at], base[at], older[at]], sink);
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
                sink.change(lane, Motion::new(base[at], SLOPE_SCALE), turn);
                sink.change(lane + 1, Motion::new(turn, INTERCEPT_SCALE), distance);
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

fn part_woke(part: &Part, rows: [&[i64]; 3]) -> bool {
    match part.is_sized {
        true => rows[0][part.words()] != rows[1][part.words()],
        false => any_woke(rows.map(|row| &row[part.predicted()])),
    }
}
