//! Reads one entity's record into a new row.

use super::masks::{mask, moving_parts, set_bits};
use super::model::{Context, Model};
use super::residual::{Favourites, INTERCEPT_SCALE, Motion, SLOPE_SCALE, read_number};
use super::sink::Cost;
use super::step::RecordKind;
use crate::Entity;
use crate::replication::archetype::{
    self, Archetypes, HEADER_WORDS, Part, archetype_of, generation_of,
};
use crate::replication::blobs::Blobs;
use crate::replication::indexes::Index;
use crate::replication::layout::{Bundle, MASK_WIDTH, RowLayout, WireLane, fold};
use crate::replication::snapshots::SnapshotId;
use crate::wire::{BitReader, WireError};

/// Told what the bits just read were for, given the reader's position.
pub(crate) trait Observer {
    fn charge(&mut self, _cost: Cost, _position_bits: usize) {}
}

impl Observer for () {}

/// What reading a packet adds to. Nothing in it is part of the world until the packet is applied.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    /// The new rows, one after another.
    pub(crate) rows: Vec<i64>,
    /// The blobs that they brought, each with one holder.
    pub(crate) new_blobs: Vec<i64>,
    words: Vec<i64>,
    components: Vec<u16>,
}

pub(crate) struct Decoder<'a, 'b, O> {
    pub(crate) layout: &'a RowLayout,
    pub(crate) model: &'a Model,
    pub(crate) archetypes: &'a mut Archetypes,
    pub(crate) blobs: &'a mut Blobs,
    pub(crate) scratch: &'a mut Scratch,
    pub(crate) reader: BitReader<'b>,
    pub(crate) snapshot: SnapshotId,
    pub(crate) is_large: bool,
    pub(crate) observer: O,
    /// The most words that archetypes, blobs and new rows may take together.
    pub(crate) room_words: usize,
}

impl<O: Observer> Decoder<'_, '_, O> {
    #[inline(always)]
    pub(crate) fn charge(&mut self, cost: Cost) {
        self.observer.charge(cost, self.reader.position_bits());
    }

    #[inline]
    pub(crate) fn check_room(&self) -> Result<(), WireError> {
        let used_words =
            self.scratch.rows.len() + self.blobs.size_words + self.archetypes.size_words;
        let too_large = WireError::Invalid("a world larger than the client's limit");
        if used_words > self.room_words { Err(too_large) } else { Ok(()) }
    }

    /// `older` must have the archetype of `base`.
    #[inline(always)]
    pub(crate) fn read_difference(
        &mut self,
        kind: RecordKind,
        base: &[i64],
        older: &[i64],
        scale: u64,
    ) -> Result<(), WireError> {
        let (start, id) = (self.scratch.rows.len(), archetype_of(base));
        self.scratch.rows.extend_from_slice(base);
        let (part_count, mut woken) =
            (self.archetypes.get(id).parts.len(), usize::from(kind != RecordKind::Predicted));
        for at in 0..part_count {
            if kind != RecordKind::Predicted && part_count > 1 && at % MASK_WIDTH == 0 {
                let shape = self.archetypes.get(id);
                let parts = &shape.parts[at..part_count.min(at + MASK_WIDTH)];
                let context = Context::part_mask(
                    shape.fingerprint + at / MASK_WIDTH,
                    moving_parts(parts, base, older),
                );
                woken = self.read_mask(context, parts.len())?;
                self.charge(Cost::Header);
            }
            let part = self.archetypes.get(id).parts[at];
            match woken >> (at % MASK_WIDTH) & 1 {
                1 => {
                    self.read_woken(start, &part, &base[part.words()], &older[part.words()], scale)?
                }
                _ => self.read_moving(
                    start,
                    &part,
                    &base[part.words()],
                    &older[part.predicted()],
                    scale,
                )?,
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn read_moving(
        &mut self,
        start: usize,
        part: &Part,
        base: &[i64],
        older: &[i64],
        scale: u64,
    ) -> Result<(), WireError> {
        let mut is_counted = part.has_lines();
        if is_counted {
            self.charge(Cost::Difference(part.component));
        }
        for (at, (&base, &older)) in
            base.iter().zip(older).enumerate().filter(|(_, (base, older))| base != older)
        {
            if !std::mem::replace(&mut is_counted, true) {
                self.charge(Cost::Difference(part.component));
            }
            self.scratch.rows[start + part.words().start + at] =
                self.read_lane(part.first_lane() + at, base, older, scale)?;
        }
        if part.has_lines() { self.read_lines(start, part, base) } else { Ok(()) }
    }

    #[inline(always)]
    fn read_lane(
        &mut self,
        lane: usize,
        base: i64,
        older: i64,
        scale: u64,
    ) -> Result<i64, WireError> {
        let WireLane { modulus, field, .. } = self.layout.lanes[lane];
        let word = base.wrapping_add(
            self.read_change(lane, Motion::new(fold(base.wrapping_sub(older), modulus), scale))?,
        );
        self.charge(Cost::Field(field));
        Ok(if modulus > 0 && !(0..modulus).contains(&word) {
            word.rem_euclid(modulus)
        } else {
            word
        })
    }

    #[inline(always)]
    fn read_change(&mut self, lane: usize, motion: Motion) -> Result<i64, WireError> {
        let table = self.model.table(Context::residual(lane, motion.class()));
        let residual = read_number(&table.code, self.model.favourites(lane), &mut self.reader)?;
        Ok(motion.change(residual, table.weight))
    }

    fn read_number(&mut self, context: Context) -> Result<i64, WireError> {
        read_number(&self.model.table(context).code, &Favourites::NONE, &mut self.reader)
    }

    /// Reads a record that lists its components. A whole one needs no `base`.
    pub(crate) fn read_with_shape(
        &mut self,
        kind: RecordKind,
        base: &[i64],
    ) -> Result<(), WireError> {
        let (generation, owner, parent) = match kind {
            RecordKind::Reshaped => (generation_of(base), base[1], archetype::parent_of(base)),
            _ => self.read_identity()?,
        };
        self.read_components()?;
        self.charge(Cost::Header);
        let id = self.archetypes.intern(self.layout, &mut self.scratch.components);
        let start = self.scratch.rows.len();
        self.scratch.rows.resize(start + self.archetypes.get(id).sent_width, 0);
        let header = [archetype::header(id, generation, None)[0], owner];
        self.scratch.rows[start..start + HEADER_WORDS].copy_from_slice(&header);
        archetype::set_parent(&mut self.scratch.rows, start, parent);

        for at in 0..self.archetypes.get(id).parts.len() {
            let part = self.archetypes.get(id).parts[at];
            let old = || Some(&base[self.archetypes.of(base).part(part.component)?.words()]);
            let old = match kind {
                RecordKind::Reshaped => old(),
                RecordKind::Renewed if part.is_sized => {
                    let old = old().ok_or(WireError::Invalid("a value to keep that is not here"));
                    let is_kept = self.reader.read_bit()?;
                    self.charge(Cost::Header);
                    is_kept.then_some(old).transpose()?
                }
                _ => None,
            };
            let Some(old) = old else {
                self.read_whole(start, &part)?;
                continue;
            };
            self.scratch.rows[start..][part.words()].copy_from_slice(old);
            let is_changed = self.reader.read_bit()?;
            self.charge(Cost::Header);
            if is_changed {
                self.read_woken(start, &part, old, old, 0)?;
            }
        }
        Ok(())
    }

    /// A generation, an owner's word and a parent. A child's generation comes complemented.
    fn read_identity(&mut self) -> Result<(u32, i64, Option<Entity>), WireError> {
        let generation = self.read_number(Context::GENERATION)?;
        let owner = self.reader.read_unsigned()? as i64;
        if generation >= 0 {
            return Ok((generation as u32, owner, None));
        }
        let (index, parent_generation) =
            (self.reader.read_unsigned()?, self.reader.read_unsigned()?);
        if !(1..u64::from(Index::END.0)).contains(&index) {
            return Err(WireError::Invalid("a parent that is no entity"));
        }
        Ok((!generation as u32, owner, Some(Entity::new(index as u32, parent_generation as u32))))
    }

    fn read_components(&mut self) -> Result<(), WireError> {
        const UNKNOWN: WireError = WireError::Invalid("a component that is not in the schema");
        let (known, count) =
            (self.layout.components.len() as i64, self.read_number(Context::SHAPE)?);
        if !(0..=known).contains(&count) {
            return Err(UNKNOWN);
        }
        self.scratch.components.clear();
        let mut next = 0i64;
        for _ in 0..count {
            let component = next.saturating_add(self.read_number(Context::SHAPE)?);
            if !(0..known).contains(&component) {
                return Err(UNKNOWN);
            }
            self.scratch.components.push(component as u16);
            next = component + 1;
        }
        self.scratch.components.sort_unstable();
        match self.scratch.components.windows(2).any(|pair| pair[0] == pair[1]) {
            true => Err(WireError::Invalid("a component twice")),
            false => Ok(()),
        }
    }

    fn read_whole(&mut self, start: usize, part: &Part) -> Result<(), WireError> {
        self.charge(Cost::Whole(part.component));
        let is_learned = !part.predicted().is_empty()
            && self.model.has_learned(Context::whole(part.first_lane()));
        if !is_learned && !part.has_lines() {
            return self.read_by_schema(start, part, None);
        }
        for (at, lane) in part.words().map(|at| start + at).zip(part.first_lane()..) {
            let WireLane { is_intercept, field, .. } = self.layout.lanes[lane];
            let slope = if is_intercept { self.scratch.rows[at - 1] } else { 0 };
            let word = self.read_number(Context::whole(lane))?;
            self.scratch.rows[at] = word.wrapping_sub(slope.wrapping_mul(self.snapshot.0 as i64));
            self.charge(Cost::Field(field));
        }
        Ok(())
    }

    fn read_by_schema(
        &mut self,
        start: usize,
        part: &Part,
        base_blob: Option<i64>,
    ) -> Result<(), WireError> {
        let first_field = self.layout.components[usize::from(part.component)].fields.start;
        let (words, mut position_bits) = (&mut self.scratch.words, self.reader.position_bits());
        words.clear();
        let base = base_blob.map(|blob| self.blobs.get(blob));
        self.layout.info(part.component).decode(
            base,
            &mut self.reader,
            words,
            &mut |field, bits| {
                position_bits += bits;
                self.observer.charge(Cost::Field((first_field + field) as u32), position_bits);
            },
        )?;
        let place = &mut self.scratch.rows[start..][part.words()];
        if part.is_sized {
            place[0] = self.blobs.insert(words, self.snapshot);
            self.scratch.new_blobs.push(place[0]);
            return self.check_room();
        }
        place.iter_mut().zip(words).for_each(|(place, word)| *place = *word);
        Ok(())
    }

    #[inline(always)]
    fn read_mask(&mut self, context: Context, width: usize) -> Result<usize, WireError> {
        match self.model.table(context).code.read_symbol(&mut self.reader)? {
            mask if mask >> width == 0 => Ok(mask),
            _ => Err(WireError::Invalid("a change to something that is not there")),
        }
    }

    /// The new row, from `start`, must already hold `base`.
    fn read_woken(
        &mut self,
        start: usize,
        part: &Part,
        base: &[i64],
        older: &[i64],
        scale: u64,
    ) -> Result<(), WireError> {
        self.charge(Cost::Difference(part.component));
        if part.is_sized {
            return self.read_by_schema(start, part, Some(base[0]));
        }
        let layout = self.layout;
        for bundle in layout.components[usize::from(part.component)].value_bundles.clone() {
            let Bundle { offset, ref lanes, .. } = layout.bundles[bundle];
            let (start, [base, older]) = (
                start + part.words().start + offset,
                [base, older].map(|row| &row[offset..][..lanes.len()]),
            );

            let moving = mask(base.iter().zip(older).map(|(base, older)| base != older));
            let woken = self.read_mask(Context::lane_mask(layout, bundle, moving), lanes.len())?;
            self.charge(Cost::Mask(bundle as u32));
            for at in set_bits(moving | woken) {
                self.scratch.rows[start + at] =
                    self.read_lane(lanes.start + at, base[at], older[at], scale)?;
            }
        }
        self.read_lines(start, part, base)
    }

    fn read_lines(&mut self, start: usize, part: &Part, base: &[i64]) -> Result<(), WireError> {
        let layout = self.layout;
        for bundle in layout.components[usize::from(part.component)].line_bundles.clone() {
            let Bundle { offset, ref lanes, .. } = layout.bundles[bundle];
            let (start, base) =
                (start + part.words().start + offset, &base[offset..][..lanes.len()]);
            let changed =
                self.read_mask(Context::lane_mask(self.layout, bundle, 0), base.len() / 2)?;
            self.charge(Cost::Mask(bundle as u32));
            for at in set_bits(changed).map(|line| 2 * line) {
                let lane = lanes.start + at;
                let turn = self.read_change(lane, Motion::new(base[at], SLOPE_SCALE))?;
                let distance = self.read_change(lane + 1, Motion::new(turn, INTERCEPT_SCALE))?;
                self.scratch.rows[start + at] = base[at].wrapping_add(turn);
                self.scratch.rows[start + at + 1] = base[at + 1]
                    .wrapping_add(distance)
                    .wrapping_sub(turn.wrapping_mul(self.snapshot.0 as i64));
                self.charge(Cost::Field(self.layout.lanes[lane].field));
            }
        }
        Ok(())
    }
}
