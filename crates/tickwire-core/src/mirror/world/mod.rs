//! The objects that a mirrored simulation works on.

mod clock;
mod journal;
mod past;
mod rows;

use std::any::{Any, type_name};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashSet;

pub use clock::MAX_SPEED_PERCENT;
pub(super) use clock::MirrorClock;
use journal::Journal;
pub(super) use past::ObjectChange;
use rows::ClassTable;
pub(super) use rows::RowAddress;

use super::ObjectId;
use super::classes::Catalog;
use super::column::Values;
use super::id::{IdMap, SERIAL_BITS};
use super::random::mix;
use crate::{Replicate, Tick};

/// The state of a mirrored simulation: objects, globals, a clock and a random generator.
///
/// Every object has a class, which is its Rust type, and belongs to a group, which is named by
/// the id of its leader. A group is hashed and repaired as one. An object starts as its own
/// group, or in its maker's with [`spawn_in`](Self::spawn_in). Iteration is by id, and so the
/// same everywhere.
///
/// Methods that take a class panic if [`Simulation::classes`](super::Simulation::classes) does not list it.
pub struct World {
    pub(super) catalog: Arc<Catalog>,
    tables: Vec<ClassTable>,
    places: IdMap<RowAddress>,
    /// Rows by group, class and id.
    members: BTreeMap<(ObjectId, u16, ObjectId), u32>,
    journal: Journal,
    /// How much of the open page is hashed and can no longer be rolled back.
    committed_entries: usize,
    committed_influences: usize,
    tick: Tick,
    /// Objects that were born and removed on this tick, whose ids must not come back.
    short_lived: FxHashSet<ObjectId>,
    /// Where the search for a free id last started and ended, without a maker and with one.
    id_hints: [Option<(u64, u64)>; 2],
    scratch_words: Vec<i64>,
    scratch_bytes: Vec<u8>,
    pub(super) objects_hashed: u64,
}

impl World {
    pub(super) fn empty(catalog: Arc<Catalog>, tick: Tick) -> Self {
        Self {
            tables: catalog
                .classes
                .iter()
                .map(|class| ClassTable::new((class.new_column)()))
                .collect(),
            catalog,
            places: IdMap::default(),
            members: BTreeMap::new(),
            journal: Journal::default(),
            committed_entries: 0,
            committed_influences: 0,
            tick,
            short_lived: FxHashSet::default(),
            id_hints: [None; 2],
            scratch_words: Vec::new(),
            scratch_bytes: Vec::new(),
            objects_hashed: 0,
        }
    }

    /// Adds an object as a group of its own. Its id depends on how many others were added this
    /// way on this tick, so within a step prefer [`spawn_by`](Self::spawn_by).
    pub fn spawn<T: Replicate>(&mut self, value: T) -> ObjectId {
        let id = self.free_id(None);
        self.insert(id, id, value)
    }

    /// Adds an object as a group of its own, and notes that `maker` influenced it.
    pub fn spawn_by<T: Replicate>(&mut self, maker: ObjectId, value: T) -> ObjectId {
        let id = self.free_id(Some(maker));
        self.note_influence(maker, id);
        self.insert(id, id, value)
    }

    /// Adds an object to the group that `leader` names.
    pub fn spawn_in<T: Replicate>(&mut self, leader: ObjectId, value: T) -> ObjectId {
        let id = self.free_id(Some(leader));
        self.insert(id, leader, value)
    }

    /// Removes an object, but not the members of its group. `false` if there was none.
    pub fn despawn(&mut self, id: ObjectId) -> bool {
        let Some(place) = self.place(id) else { return false };
        self.touch(place);
        self.unlink(place);
        if id.is_born_on(self.tick) {
            self.short_lived.insert(id);
        }
        true
    }

    /// Whether the object exists.
    pub fn contains(&self, id: ObjectId) -> bool {
        self.places.contains_key(&id)
    }

    /// The object, if it exists and is a `T`.
    pub fn get<T: Replicate>(&self, id: ObjectId) -> Option<&T> {
        let place = self.place(id)?;
        let column: &dyn Any = self.tables[usize::from(place.class)].column.as_ref();
        column.downcast_ref::<Values<T>>()?.get(place.row)
    }

    /// The object, to be changed. It will be hashed again, so ask only for what will change.
    pub fn get_mut<T: Replicate>(&mut self, id: ObjectId) -> Option<&mut T> {
        let class = self.class::<T>();
        let place = self.place(id).filter(|place| place.class == class)?;
        self.touch(place);
        self.values_mut(class).get_mut(place.row)
    }

    /// Every `T`, by id.
    pub fn iter<T: Replicate>(&self) -> impl DoubleEndedIterator<Item = (ObjectId, &T)> {
        let class = self.class::<T>();
        let values = self.values::<T>(class);
        let order = self.tables[usize::from(class)].order.iter();
        order.filter_map(|(&id, &row)| Some((id, values.get(row)?)))
    }

    /// Every `T` in the group that `leader` names, by id.
    pub fn members<T: Replicate>(&self, leader: ObjectId) -> impl Iterator<Item = (ObjectId, &T)> {
        let class = self.class::<T>();
        let values = self.values::<T>(class);
        let range = (leader, class, ObjectId::MIN)..=(leader, class, ObjectId::MAX);
        self.members.range(range).filter_map(|(&(_, _, id), &row)| Some((id, values.get(row)?)))
    }

    /// How many objects are a `T`.
    pub fn count<T: Replicate>(&self) -> usize {
        self.tables[usize::from(self.class::<T>())].order.len()
    }

    /// How many objects there are, globals included.
    pub fn object_count(&self) -> usize {
        self.places.len()
    }

    /// The leader of the object's group.
    pub fn group(&self, id: ObjectId) -> Option<ObjectId> {
        self.place(id).map(|place| self.meta(place).group)
    }

    /// Moves an object to the group that `leader` names, and notes that the two groups
    /// interacted. `false` if there is no such object.
    pub fn set_group(&mut self, id: ObjectId, leader: ObjectId) -> bool {
        let Some(place) = self.place(id) else { return false };
        self.touch(place);
        let old = std::mem::replace(&mut self.meta_mut(place).group, leader);
        self.members.remove(&(old, place.class, id));
        self.members.insert((leader, place.class, id), place.row);
        let influences = [(old, leader), (leader, old)];
        if !self.journal.open.influences.ends_with(&influences) {
            self.journal.open.influences.extend(influences);
        }
        true
    }

    /// Notes that a fault in either object may now reach the other, so that a repair of one
    /// covers both. Call it when a step reads or changes them together.
    pub fn note_interaction(&mut self, a: ObjectId, b: ObjectId) {
        self.note_influence(a, b);
        self.note_influence(b, a);
    }

    /// As [`note_interaction`](Self::note_interaction), one way. Use it for a hub, such as a
    /// shared account, that many objects write to and that does not act on them.
    pub fn note_influence(&mut self, from: ObjectId, to: ObjectId) {
        let pair = (self.group(from).unwrap_or(from), self.group(to).unwrap_or(to));
        self.journal.open.influences.push(pair);
    }

    /// Sets the one global `T`, and returns its id.
    pub fn set_global<T: Replicate>(&mut self, value: T) -> ObjectId {
        let id = self.global_id::<T>();
        self.despawn(id);
        self.insert(id, id, value)
    }

    /// The global `T`, once it is set.
    pub fn global<T: Replicate>(&self) -> Option<&T> {
        self.get(self.global_id::<T>())
    }

    /// The global `T`, to be changed.
    pub fn global_mut<T: Replicate>(&mut self) -> Option<&mut T> {
        self.get_mut(self.global_id::<T>())
    }

    /// The id that the global `T` has, whether or not it is set.
    pub fn global_id<T: Replicate>(&self) -> ObjectId {
        self.catalog.classes[usize::from(self.class::<T>())].global_id
    }

    fn class<T: Replicate>(&self) -> u16 {
        self.catalog.class_of::<T>().unwrap_or_else(|| {
            panic!("`{}` is not mirrored: add it in `Simulation::classes`", type_name::<T>())
        })
    }

    fn values<T: Replicate>(&self, class: u16) -> &Values<T> {
        let column: &dyn Any = self.tables[usize::from(class)].column.as_ref();
        column.downcast_ref().expect("a class's column holds its type")
    }

    fn values_mut<T: Replicate>(&mut self, class: u16) -> &mut Values<T> {
        let column: &mut dyn Any = self.tables[usize::from(class)].column.as_mut();
        column.downcast_mut().expect("a class's column holds its type")
    }

    fn insert<T: Replicate>(&mut self, id: ObjectId, group: ObjectId, value: T) -> ObjectId {
        let class = self.class::<T>();
        let place = self.link_new(id, class, group);
        self.values_mut(class).set(place.row, value);
        id
    }

    /// The first unused id of this tick, from a start that depends on the maker alone. A hint
    /// only skips ids known to be taken, so it never changes the answer.
    fn free_id(&mut self, maker: Option<ObjectId>) -> ObjectId {
        let start = maker.map_or(0, |maker| mix(maker.to_bits()) >> (64 - SERIAL_BITS));
        let hint = &mut self.id_hints[usize::from(maker.is_some())];
        let from = hint.filter(|hint| hint.0 == start).map_or(start, |hint| hint.1);
        let is_free = |id| !self.places.contains_key(&id) && !self.short_lived.contains(&id);
        let serial = (from..start + (1 << SERIAL_BITS))
            .find(|&serial| is_free(ObjectId::born(self.tick, serial)))
            .expect("a tick spawns at most 16,777,216 objects");
        *hint = Some((start, serial + 1));
        ObjectId::born(self.tick, serial)
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut world = f.debug_struct("World");
        world.field("tick", &self.tick).field("objects", &self.places.len()).finish_non_exhaustive()
    }
}
