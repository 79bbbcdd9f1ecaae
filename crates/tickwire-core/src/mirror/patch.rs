//! Whole objects on the wire: the one codec of repairs, rotas, copies and saves.
//!
//! An object is coded as its difference from the one before it of the same class, which takes out
//! what neighbours share and needs nothing that the receiver might hold wrongly.

use std::ops::RangeInclusive;

use super::id::{IdSet, Unit};
use super::world::RowAddress;
use super::{Changed, ObjectId, World};
use crate::schema::Schema;
use crate::wire::{BitReader, BitWriter, WireError};

/// What an object is taken to need besides its words, against the limit on a decoded patch.
const OBJECT_OVERHEAD_BYTES: usize = 64;

/// The part of a world that a patch replaces. What is in it and not in the patch is removed.
#[derive(Clone, Debug)]
pub(super) enum PatchScope {
    Everything,
    Units(Unit, Vec<ObjectId>),
    Range(u16, RangeInclusive<ObjectId>),
}

impl PatchScope {
    pub(super) fn places(&self, world: &World) -> Vec<RowAddress> {
        let mut places: Vec<RowAddress> = match self {
            Self::Everything => world.all_places().collect(),
            Self::Units(Unit::Group, ids) => {
                ids.iter().flat_map(|&id| world.places_in_groups(id..=id)).collect()
            }
            Self::Units(Unit::Object, ids) => {
                ids.iter().filter_map(|&id| world.place(id)).collect()
            }
            Self::Range(class, ids) => world.places_of_class(*class, ids.clone()).collect(),
        };
        places.sort_by_key(|place| place.class);
        places
    }

    fn write(&self, writer: &mut BitWriter) {
        match self {
            Self::Everything => writer.write(0, 2),
            Self::Units(unit, ids) => {
                writer.write(if *unit == Unit::Group { 1 } else { 2 }, 2);
                write_ids(ids, writer);
            }
            Self::Range(class, ids) => {
                writer.write(3, 2);
                writer.write_unsigned((*class).into());
                writer.write_unsigned(ids.start().to_bits());
                writer.write_unsigned(ids.end().to_bits() - ids.start().to_bits());
            }
        }
    }

    fn read(reader: &mut BitReader<'_>, schema: &Schema) -> Result<Self, WireError> {
        Ok(match reader.read(2)? {
            0 => Self::Everything,
            1 => Self::Units(Unit::Group, read_ids(reader)?),
            2 => Self::Units(Unit::Object, read_ids(reader)?),
            _ => {
                let class = read_class(reader, schema)?;
                let start = reader.read_unsigned()?;
                let end = start.saturating_add(reader.read_unsigned()?);
                Self::Range(class, ObjectId::from_bits(start)..=ObjectId::from_bits(end))
            }
        })
    }
}

pub(super) fn sorted(ids: &IdSet) -> Vec<ObjectId> {
    let mut ids: Vec<_> = ids.iter().copied().collect();
    ids.sort_unstable();
    ids
}

/// `ids` must ascend.
pub(super) fn write_ids(ids: &[ObjectId], writer: &mut BitWriter) {
    writer.write_unsigned(ids.len() as u64);
    ids.iter().for_each(|id| writer.write(id.to_bits(), 64));
}

pub(super) fn read_ids(reader: &mut BitReader<'_>) -> Result<Vec<ObjectId>, WireError> {
    let count = reader.read_unsigned()?;
    let ids: Vec<_> =
        (0..count).map(|_| reader.read(64).map(ObjectId::from_bits)).collect::<Result<_, _>>()?;
    ids.is_sorted_by(|a, b| a < b).then_some(ids).ok_or(WireError::Invalid("ids out of order"))
}

pub(super) fn read_class(reader: &mut BitReader<'_>, schema: &Schema) -> Result<u16, WireError> {
    let class = reader.read_unsigned()?;
    let is_known = class < schema.components().len() as u64;
    is_known.then_some(class as u16).ok_or(WireError::Invalid("an unknown class"))
}

fn write_id(id: ObjectId, previous: ObjectId, writer: &mut BitWriter) {
    writer.write_signed(id.to_bits().wrapping_sub(previous.to_bits()) as i64);
}

fn read_id(previous: ObjectId, reader: &mut BitReader<'_>) -> Result<ObjectId, WireError> {
    Ok(ObjectId::from_bits(previous.to_bits().wrapping_add_signed(reader.read_signed()?)))
}

#[derive(Clone, Debug, Default)]
pub(super) struct ObjectRecord {
    pub(super) id: ObjectId,
    pub(super) class: u16,
    pub(super) group: ObjectId,
    pub(super) words: std::ops::Range<usize>,
}

#[derive(Debug)]
pub(super) struct Patch {
    scope: PatchScope,
    pub(super) records: Vec<ObjectRecord>,
    pub(super) words: Vec<i64>,
}

impl Patch {
    /// Writes the objects in `scope`, and returns how many there were.
    pub(super) fn write(world: &World, scope: &PatchScope, writer: &mut BitWriter) -> usize {
        scope.write(writer);
        let places = scope.places(world);
        let (mut words, mut baseline) = (Vec::new(), Vec::new());
        for run in places.chunk_by(|a, b| a.class == b.class) {
            let info = &world.catalog.schema.components()[usize::from(run[0].class)];
            writer.write_unsigned(run.len() as u64);
            writer.write_unsigned(run[0].class.into());
            let (mut id, mut group) = Default::default();
            for (index, &place) in run.iter().enumerate() {
                let meta = world.meta(place);
                write_id(meta.id, id, writer);
                writer.write_bit(meta.group == meta.id);
                if meta.group != meta.id {
                    write_id(meta.group, group, writer);
                }
                (id, group) = (meta.id, meta.group);
                words.clear();
                world.write_words(place, &mut words);
                info.encode((index > 0).then_some(&baseline), &words, writer, &mut |_, _| {});
                std::mem::swap(&mut words, &mut baseline);
            }
        }
        writer.write_unsigned(0);
        places.len()
    }

    /// Refuses a patch that would take more than `limit_bytes` in memory.
    pub(super) fn read(
        reader: &mut BitReader<'_>,
        schema: &Schema,
        limit_bytes: usize,
    ) -> Result<Self, WireError> {
        let scope = PatchScope::read(reader, schema)?;
        let mut patch = Self { scope, records: Vec::new(), words: Vec::new() };
        let mut words = Vec::new();
        while let count @ 1.. = reader.read_unsigned()? {
            let class = read_class(reader, schema)?;
            let info = &schema.components()[usize::from(class)];
            let mut last = ObjectRecord::default();
            for index in 0..count {
                let id = read_id(last.id, reader)?;
                let group = if reader.read_bit()? { id } else { read_id(last.group, reader)? };
                let baseline = (index > 0).then(|| &patch.words[last.words.clone()]);
                words.clear();
                info.decode(baseline, reader, &mut words, &mut |_, _| {})?;
                let start = patch.words.len();
                patch.words.extend_from_slice(&words);
                last = ObjectRecord { id, class, group, words: start..patch.words.len() };
                patch.records.push(last.clone());
                if patch.size_bytes() > limit_bytes {
                    return Err(WireError::Invalid("a world larger than `max_world_bytes`"));
                }
            }
        }
        Ok(patch)
    }

    pub(super) fn size_bytes(&self) -> usize {
        self.words.len() * 8 + self.records.len() * OBJECT_OVERHEAD_BYTES
    }

    pub(super) fn apply(&self, world: &mut World) -> Changed {
        let mut changed = Changed::default();
        let kept: IdSet = self.records.iter().map(|record| record.id).collect();
        for place in self.scope.places(world) {
            let id = world.meta(place).id;
            if !kept.contains(&id) && world.despawn(id) {
                changed.add(world.catalog.classes[usize::from(place.class)].type_id);
            }
        }
        for ObjectRecord { id, class, group, words } in &self.records {
            if world.put(*id, *class, *group, &self.words[words.clone()]) {
                changed.add(world.catalog.classes[usize::from(*class)].type_id);
            }
        }
        changed
    }
}
