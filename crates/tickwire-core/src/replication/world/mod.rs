//! The server's entities: their rows, their recent past, and when each last changed.

mod apart;
mod changes;
mod commit;
mod components;
mod groups;
mod history;
mod prefetching;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::archetype::{self, Archetypes, EMPTY, generation_of, owner_of};
use super::blobs::Blobs;
use super::coverage::INDEX_END;
use super::frames::{Frame, FrameSet, HISTORY_FRAMES};
use super::indexes::Bitmap;
use super::layout::{Audience, Layout};
use crate::{Entity, PlayerId};
use apart::ApartValues;
use changes::{Changes, LastChange};
pub(crate) use groups::Group;
use groups::Groups;
use history::History;

/// The entity that holds singletons.
pub(crate) const SINGLETONS: Entity = Entity::new(0, 0);

#[derive(Debug, Default)]
#[repr(align(64))]
struct Slot {
    /// Empty while no entity has this index.
    row: Vec<i64>,
    /// The frames whose undo logs have a row of this index.
    saved: FrameSet,
    /// No state from before this frame can be a baseline.
    born: Frame,
    next_generation: u32,
    /// The generation that everyone last saw here.
    public_generation: u32,
    is_coasting: bool,
}

impl Slot {
    /// That of the entity that has this index, without a look at its row.
    #[inline(always)]
    fn generation(&self) -> Option<u32> {
        (!self.row.is_empty()).then(|| self.next_generation.wrapping_sub(1))
    }
}

#[derive(Debug)]
pub(crate) struct World {
    pub(crate) layout: Layout,
    pub(crate) archetypes: Archetypes,
    pub(crate) blobs: Blobs,
    pub(crate) groups: Groups,
    pub(crate) apart: ApartValues,
    slots: Vec<Slot>,
    history: History,
    pub(crate) changes: Changes,
    /// The entities that some viewers may not see.
    pub(crate) restricted: Bitmap,
    /// The other living ones, as of the last commit.
    pub(crate) public: Bitmap,
    /// Indexes that were public and are not, while some viewer may not know it.
    pub(crate) withdrawn: Bitmap,
    /// The entities that have had a component that only their owner is sent.
    pub(crate) private: Bitmap,
    /// The frame that writes go into.
    open: Frame,
    /// Lowest first, so that indexes stay dense and the table can shrink from its end.
    free: BinaryHeap<Reverse<u32>>,
    /// Above the generation of every slot that was cut from the table.
    first_generation: u32,
    living: usize,
    /// Whether anything was written in the open frame.
    is_dirty: bool,
    /// The indexes that go whole in the open frame.
    restarted: Vec<u32>,
    /// Entities with a tolerance that have not come to rest.
    coasting: Vec<u32>,
    /// The last frame in which some entity had nothing new but a correction of its lines.
    pub(crate) last_correction: Frame,
    /// Indexes for which who sees what may have changed. Interest drains it.
    pub(crate) reshaped: Vec<u32>,
    scratch_words: Vec<i64>,
    scratch_components: Vec<u16>,
}

impl World {
    pub(crate) fn new(layout: Layout, first_frame: Frame) -> Self {
        Self {
            archetypes: Archetypes::new(&layout),
            layout,
            blobs: Blobs::default(),
            groups: Groups::default(),
            apart: ApartValues::default(),
            slots: vec![Slot::default()],
            history: History::new(),
            changes: Changes::new(),
            restricted: Bitmap::default(),
            public: Bitmap::default(),
            withdrawn: Bitmap::default(),
            private: Bitmap::default(),
            open: first_frame,
            free: BinaryHeap::new(),
            first_generation: 0,
            living: 0,
            is_dirty: false,
            restarted: Vec::new(),
            coasting: Vec::new(),
            last_correction: 0,
            reshaped: Vec::new(),
            scratch_words: Vec::new(),
            scratch_components: Vec::new(),
        }
    }

    pub(crate) fn open_frame(&self) -> Frame {
        self.open
    }

    pub(crate) fn len(&self) -> usize {
        self.living
    }

    /// Whether there is no entity and no singleton.
    pub(crate) fn is_empty(&self) -> bool {
        self.living == 0 && !self.contains(SINGLETONS)
    }

    /// One more than the highest index in use.
    pub(crate) fn index_end(&self) -> u32 {
        self.slots.len() as u32
    }

    /// `None` when every index is taken.
    pub(crate) fn spawn(&mut self) -> Option<Entity> {
        let index = match self.free.pop() {
            Some(Reverse(index)) => index,
            None if self.index_end() == INDEX_END => return None,
            None => {
                self.slots.push(Slot { next_generation: self.first_generation, ..Slot::default() });
                self.changes.by_index.push(LastChange::default());
                self.index_end() - 1
            }
        };
        self.living += 1;
        Some(self.bring_to_life(index))
    }

    pub(crate) fn spawn_singletons(&mut self) {
        if !self.contains(SINGLETONS) {
            self.bring_to_life(SINGLETONS.index());
        }
    }

    fn bring_to_life(&mut self, index: u32) -> Entity {
        self.appear(index);
        let slot = &mut self.slots[index as usize];
        let entity = Entity::new(index, slot.next_generation);
        slot.next_generation = slot.next_generation.wrapping_add(1);
        slot.row.extend(archetype::header(EMPTY, entity.generation(), None));
        self.restricted.set(index, false);
        self.private.set(index, false);
        entity
    }

    pub(crate) fn despawn(&mut self, entity: Entity) -> bool {
        if !self.contains(entity) || entity == SINGLETONS {
            return false;
        }
        let index = entity.index();
        self.appear(index);
        let row = &mut self.slots[index as usize].row;
        self.archetypes
            .of(row)
            .blobs(row)
            .for_each(|blob| self.history.retire_blob(self.open, blob));
        row.clear();
        self.living -= 1;
        match self.groups.of(index) {
            None => self.free.push(Reverse(index)),
            Some(_) => self.groups.leave_later(index, self.open + HISTORY_FRAMES),
        }
        true
    }

    pub(crate) fn set_owner(&mut self, entity: Entity, owner: Option<PlayerId>) {
        if self.row(entity).is_some_and(|row| owner_of(row) != owner) {
            self.restart(entity.index());
            self.slots[entity.index() as usize].row[1] = archetype::header(EMPTY, 0, owner)[1];
            // What is sent under a tolerance depends on whether there is an owner.
            self.start_coasting(entity.index());
        }
    }

    /// Says whether some viewers may not see a living entity.
    pub(crate) fn set_restricted(&mut self, index: u32, is_restricted: bool) {
        if self.restricted.contains(index) != is_restricted {
            self.appear(index);
            self.restricted.set(index, is_restricted);
        }
    }

    /// As [`restart`](Self::restart), where a viewer may not have had the entity before.
    fn appear(&mut self, index: u32) {
        self.restart(index);
        self.changes.by_index[index as usize].appeared = self.open;
    }

    /// Makes the entity go whole to everyone who sees it.
    fn restart(&mut self, index: u32) {
        self.prepare_change(index, Audience::Everyone);
        if std::mem::replace(&mut self.slots[index as usize].born, self.open) != self.open {
            self.reshaped.push(index);
            self.restarted.push(index);
            if self.apart.holders.contains(index) {
                self.apart.changed.insert(index);
            }
        }
    }

    /// Called before a row changes.
    #[inline]
    fn prepare_change(&mut self, index: u32, audience: Audience) {
        let slot = &mut self.slots[index as usize];
        if slot.saved.newest() != self.open {
            slot.saved.insert(self.open);
            self.history.save(self.open, index, &slot.row);
            self.is_dirty = true;
        }
        self.changes.insert(index, audience, self.open);
    }

    #[inline]
    pub(crate) fn contains(&self, entity: Entity) -> bool {
        self.row(entity).is_some()
    }

    #[inline]
    pub(crate) fn row(&self, entity: Entity) -> Option<&[i64]> {
        let slot = self.slots.get(entity.index() as usize)?;
        (slot.generation() == Some(entity.generation())).then_some(&slot.row)
    }

    /// Empty when no entity has this index.
    #[inline(always)]
    pub(crate) fn row_now(&self, index: u32) -> &[i64] {
        &self.slots[index as usize].row
    }

    /// The row as it was in `frame`, which must be within the history.
    #[inline(always)]
    pub(crate) fn row_in(&self, index: u32, frame: Frame) -> &[i64] {
        let slot = &self.slots[index as usize];
        match slot.saved.first_after(frame) {
            Some(change) => self.history.before(change, index),
            None => &slot.row,
        }
    }

    /// The first frame that can be a baseline of the entity.
    #[inline(always)]
    pub(crate) fn born(&self, index: u32) -> Frame {
        self.slots[index as usize].born
    }

    pub(crate) fn owner(&self, index: u32) -> Option<PlayerId> {
        self.slots
            .get(index as usize)
            .filter(|it| !it.row.is_empty())
            .and_then(|it| owner_of(&it.row))
    }

    /// How many entities changed in the open frame: public ones, or with `is_any` all.
    pub(crate) fn count_changes(&self, is_any: bool) -> usize {
        let counted = |at| if is_any { u64::MAX } else { self.public.bits(at) };
        let changed = self.changes.in_frame(self.open).blocks();
        changed.map(|block| (block.bits & counted(block.at)).count_ones() as usize).sum()
    }

    pub(crate) fn first_change_after(&self, index: u32, frame: Frame) -> Option<Frame> {
        self.slots[index as usize].saved.first_after(frame)
    }

    /// `None` if the entity did not exist in `frame`, or that is too long ago.
    pub(crate) fn past_row(&self, entity: Entity, frame: Frame) -> Option<&[i64]> {
        if entity.index() >= self.index_end() || !self.remembers(frame) {
            return None;
        }
        let row = self.row_in(entity.index(), frame);
        (!row.is_empty() && generation_of(row) == entity.generation()).then_some(row)
    }

    pub(crate) fn entity(&self, index: u32) -> Option<Entity> {
        Some(Entity::new(index, self.slots.get(index as usize)?.generation()?))
    }

    /// The entities that existed in `frame`. None if that is too long ago.
    pub(crate) fn entities_in(&self, frame: Frame) -> impl Iterator<Item = Entity> {
        let end = if self.remembers(frame) { self.index_end() } else { 0 };
        let rows = (1..end).map(move |index| (index, self.row_in(index, frame)));
        rows.filter(|(_, row)| !row.is_empty())
            .map(|(index, row)| Entity::new(index, generation_of(row)))
    }

    fn remembers(&self, frame: Frame) -> bool {
        self.open.saturating_sub(frame) < HISTORY_FRAMES
    }

    /// Whether the entity that had this index in the frame before still has it.
    pub(crate) fn lives_on(&self, index: u32) -> bool {
        self.entity(index).is_some_and(|entity| {
            self.born(index) < self.open || self.past_row(entity, self.open - 1).is_some()
        })
    }

    /// Whether the entity that everyone last saw at this index lives on, out of their sight.
    pub(crate) fn was_hidden(&self, index: u32) -> bool {
        let seen = self.slots[index as usize].public_generation;
        self.entity(index).is_some_and(|entity| entity.generation() == seen)
    }
}
