//! Reads one entity's record into a new row.

use super::encode::INTERCEPT_SCALE;
use super::model::{Context, Model};
use super::residual::{Motion, Tail, declassify, fold};
use super::sink::Cost;
use crate::replication::archetype::{
    self, Archetypes, HEADER_WORDS, Part, archetype_of, differ, generation_of,
};
use crate::replication::blobs::Blobs;
use crate::replication::frames::Frame;
use crate::replication::layout::{Layout, MASK_WIDTH};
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
    pub(crate) layout: &'a Layout,
    pub(crate) model: &'a Model,
    pub(crate) archetypes: &'a mut Archetypes,
    pub(crate) blobs: &'a mut Blobs,
    pub(crate) scratch: &'a mut Scratch,
    pub(crate) reader: BitReader<'b>,
    pub(crate) frame: Frame,
    pub(crate) observer: O,
    /// The most words that archetypes, blobs and new rows may take together.
    pub(crate) room_words: usize,
}

/// The refusal when a world outgrows the client's limit.
pub(crate) const TOO_LARGE: WireError =
    WireError::Invalid("a world larger than the client's limit");

impl<O: Observer> Decoder<'_, '_, O> {
    #[inline(always)]
    pub(crate) fn charge(&mut self, cost: Cost) {
        self.observer.charge(cost, self.reader.position_bits());
    }

    #[inline]
    pub(crate) fn check_room(&self) -> Result<(), WireError> {
        let used_words =
            self.scratch.rows.len() + self.blobs.size_words + self.archetypes.size_words;
        if used_words > self.room_words { Err(TOO_LARGE) } else { Ok(()) }
    }

    /// `older` must have the archetype of `base`.
    pub(crate) fn read_difference(
        &mut self,
        base: &[i64],
        older: &[i64],
        scale: u64,
    ) -> Result<(), WireError> {
        let (start, id) = (self.scratch.rows.len(), archetype_of(base));
        self.scratch.rows.extend_from_slice(base);
        let part_count = self.archetypes.get(id).parts.len();
        for (chunk, first) in (0..part_count).step_by(MASK_WIDTH).enumerate() {
            let mut changed = 1;
            if part_count > 1 {
                let shape = self.archetypes.get(id);
                let parts = &shape.parts[first..part_count.min(first + MASK_WIDTH)];
                let moving = parts.iter().rev().fold(0, |mask, part| {
                    mask << 1
                        | usize::from(
                            !part.is_sized && differ(&base[part.words()], &older[part.words()]),
                        )
                });
                changed = self.read_mask(
                    Context::part_mask(shape.fingerprint + chunk, moving),
                    parts.len(),
                )?;
                self.charge(Cost::Header);
            }
            while changed != 0 {
                let part = self.archetypes.get(id).parts[first + changed.trailing_zeros() as usize];
                self.read_changed(start, &part, &base[part.words()], &older[part.words()], scale)?;
                changed &= changed - 1;
            }
        }
        Ok(())
    }

    /// Reads a record that lists its components: a whole one when there is no `base`.
    pub(crate) fn read_with_shape(&mut self, base: Option<&[i64]>) -> Result<(), WireError> {
        let (generation, owner) = match base {
            Some(base) => (generation_of(base), base[1]),
            None => {
                let generation =
                    self.reader.read_at_most(u32::MAX.into(), "a generation past the limit")?;
                (generation as u32, self.reader.read_unsigned()? as i64)
            }
        };
        self.read_components()?;
        self.charge(Cost::Header);
        let id = self.archetypes.intern(self.layout, &mut self.scratch.components);
        let start = self.scratch.rows.len();
        self.scratch.rows.resize(start + self.archetypes.get(id).sent_width, 0);
        let header = [archetype::header(id, generation, None)[0], owner];
        self.scratch.rows[start..start + HEADER_WORDS].copy_from_slice(&header);

        for at in 0..self.archetypes.get(id).parts.len() {
            let part = self.archetypes.get(id).parts[at];
            let old = base
                .and_then(|row| Some(&row[self.archetypes.of(row).part(part.component)?.words()]));
            let Some(old) = old else {
                self.read_whole(start, &part)?;
                continue;
            };
            self.scratch.rows[start..][part.words()].copy_from_slice(old);
            let is_changed = self.reader.read_bit()?;
            self.charge(Cost::Header);
            if is_changed {
                self.read_changed(start, &part, old, old, 0)?;
            }
        }
        Ok(())
    }

    fn read_components(&mut self) -> Result<(), WireError> {
        const UNKNOWN: &str = "a component that is not in the schema";
        let (known, components) = (self.layout.components.len(), &mut self.scratch.components);
        components.clear();
        let mut next = 0i64;
        for _ in 0..self.reader.read_at_most(known as u64, UNKNOWN)? {
            let component = next.saturating_add(self.reader.read_signed()?);
            if !(0..known as i64).contains(&component) {
                return Err(WireError::Invalid(UNKNOWN));
            }
            components.push(component as u16);
            next = component + 1;
        }
        components.sort_unstable();
        match components.windows(2).any(|pair| pair[0] == pair[1]) {
            true => Err(WireError::Invalid("a component twice")),
            false => Ok(()),
        }
    }

    fn read_whole(&mut self, start: usize, part: &Part) -> Result<(), WireError> {
        self.charge(Cost::Whole(part.component));
        let layout = self.layout;
        let component = &layout.components[usize::from(part.component)];
        if component.lines.is_empty() {
            return self.read_by_schema(start, part, None);
        }
        let lanes = &layout.lanes[layout.bundles[component.bundles.start].lanes.start..];
        for (at, lane) in part.words().map(|at| start + at).zip(lanes) {
            let slope = if lane.is_intercept { self.scratch.rows[at - 1] } else { 0 };
            let word = self.reader.read_signed()?;
            self.scratch.rows[at] = word.wrapping_sub(slope.wrapping_mul(self.frame as i64));
            self.charge(Cost::Field(lane.field));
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
            place[0] = self.blobs.insert(words);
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
    #[inline(always)]
    fn read_changed(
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
        for bundle in self.layout.components[usize::from(part.component)].bundles.clone() {
            let offset = self.layout.bundles[bundle].offset;
            let start = start + part.words().start + offset;
            self.read_bundle(bundle, start, &base[offset..], &older[offset..], scale)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn read_bundle(
        &mut self,
        bundle: usize,
        start: usize,
        base: &[i64],
        older: &[i64],
        scale: u64,
    ) -> Result<(), WireError> {
        let (layout, model) = (self.layout, self.model);
        let first = layout.bundles[bundle].lanes.start;
        let lanes = &layout.lanes[layout.bundles[bundle].lanes.clone()];
        let (mut moving, mut intercepts, mut recent) = (0, 0, [0; MASK_WIDTH]);
        for (at, (lane, recent)) in lanes.iter().zip(&mut recent).enumerate() {
            *recent = fold(base[at].wrapping_sub(older[at]), lane.modulus);
            moving |= usize::from(*recent != 0 && !lane.is_intercept) << at;
            intercepts |= usize::from(lane.is_intercept) << at;
        }
        let missed = self.read_mask(Context::lane_mask(layout, bundle, moving), lanes.len())?;
        self.charge(Cost::Mask(bundle as u32));

        let mut due = missed | moving | intercepts;
        while due != 0 {
            let at = due.trailing_zeros() as usize;
            due &= due - 1;
            let (motion, turn) = if lanes[at].is_intercept {
                let turn = self.scratch.rows[start + at - 1].wrapping_sub(base[at - 1]);
                (Motion::new(turn, INTERCEPT_SCALE), turn)
            } else {
                (Motion::new(recent[at], scale), 0)
            };
            let table = model.table(Context::residual(first + at, motion.class()));
            let mut residual = 0;
            if missed >> at & 1 == 1 {
                let symbol = table.code.read_symbol(&mut self.reader)?;
                let magnitude = match declassify(symbol, model.favourites(first + at)) {
                    (high, Tail::Bits(count)) => high | self.reader.read(count)?,
                    (_, Tail::Number) => self.reader.read_unsigned()?,
                } as i64;
                residual = if symbol % 2 == 1 { magnitude.wrapping_neg() } else { magnitude };
                self.charge(Cost::Field(lanes[at].field));
            }
            let change = motion.change(residual, table.weight);
            let word =
                base[at].wrapping_add(change).wrapping_sub(turn.wrapping_mul(self.frame as i64));
            self.scratch.rows[start + at] = match lanes[at].modulus {
                modulus if modulus > 0 && !(0..modulus).contains(&word) => word.rem_euclid(modulus),
                _ => word,
            };
        }
        Ok(())
    }
}
