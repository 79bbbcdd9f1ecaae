//! Reads one entity's record into a new row.

use super::guided::Past;
use super::lanes::LaneReader;
pub(crate) use super::lanes::Observer;
use super::masks::moving_parts;
use super::model::{Context, Model};
use super::residual::{Baseline, Favourites, Horizon, read_number};
use super::sink::Cost;
use super::step::RecordKind;
use crate::Entity;
use crate::replication::archetype::{
    self, Archetype, ArchetypeId, Archetypes, EMPTY, HEADER_WORDS, Part, archetype_of,
    generation_of,
};
use crate::replication::blobs::Blobs;
use crate::replication::indexes::Index;
use crate::replication::layout::{MASK_WIDTH, RowLayout, WireLane};
use crate::replication::snapshots::SnapshotId;
use crate::wire::{BitReader, WireError};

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

impl<'b, O: Observer> Decoder<'_, 'b, O> {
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
        baseline: Baseline,
    ) -> Result<(), WireError> {
        let (start, id) = (self.scratch.rows.len(), archetype_of(base));
        self.scratch.rows.extend_from_slice(base);
        let horizon = baseline.horizon(self.snapshot);
        if kind == RecordKind::Predicted {
            let (mut lanes, shape) = self.lanes(start, id, horizon);
            for part in &shape.parts {
                lanes.read_moving(part, &base[part.words()], &older[part.predicted()])?;
            }
        } else {
            self.read_with_masks(start, base, older, horizon)?;
        }
        let (mut lanes, shape) = self.lanes(start, id, horizon);
        match &shape.guides.all[..] {
            [] => Ok(()),
            guides => lanes.read_guided(guides, Past { base, older, horizon }),
        }
    }

    fn read_with_masks(
        &mut self,
        start: usize,
        base: &[i64],
        older: &[i64],
        horizon: Horizon,
    ) -> Result<(), WireError> {
        let (id, mut woken) = (archetype_of(base), 1);
        for at in 0..self.archetypes.get(id).parts.len() {
            let (mut lanes, Archetype { parts, fingerprint, .. }) = self.lanes(start, id, horizon);
            if parts.len() > 1 && at % MASK_WIDTH == 0 {
                let parts = &parts[at..parts.len().min(at + MASK_WIDTH)];
                let moving = moving_parts(parts, base, older);
                let context = Context::part_mask(fingerprint + at / MASK_WIDTH, moving);
                woken = lanes.read_mask(context, parts.len())?;
                lanes.charge(Cost::Header);
            }
            let part = parts[at];
            match woken >> (at % MASK_WIDTH) & 1 {
                0 => lanes.read_moving(&part, &base[part.words()], &older[part.predicted()])?,
                _ if part.is_sized => {
                    self.read_by_schema(start, &part, Some(base[part.words().start]))?
                }
                _ => lanes.read_woken(&part, &base[part.words()], &older[part.words()])?,
            }
        }
        Ok(())
    }

    /// A reader into the new row at `start`, which has the guides of archetype `id`.
    #[inline(always)]
    fn lanes(
        &mut self,
        start: usize,
        id: ArchetypeId,
        horizon: Horizon,
    ) -> (LaneReader<'_, 'b, O>, &Archetype) {
        let shape = self.archetypes.get(id);
        let lanes = LaneReader {
            layout: self.layout,
            model: self.model,
            reader: &mut self.reader,
            observer: &mut self.observer,
            row: &mut self.scratch.rows[start..],
            is_guided: &shape.guides.is_guided,
            snapshot: self.snapshot,
            horizon,
        };
        (lanes, shape)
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
            if is_changed && part.is_sized {
                self.read_by_schema(start, &part, Some(old[0]))?;
            } else if is_changed {
                // Guides are for a row that keeps its archetype.
                self.lanes(start, EMPTY, Horizon::default()).0.read_woken(&part, old, old)?;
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
        if base_blob.is_some() {
            self.charge(Cost::Difference(part.component));
        }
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
}
