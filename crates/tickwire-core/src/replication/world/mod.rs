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

use super::archetype::{self, Archetypes, EMPTY, generation_of, owner_of, parent_of};
use super::blobs::Blobs;
use super::clearance::Clearance;
use super::indexes::{Bitmap, Index};
use super::layout::RowLayout;
use super::snapshots::{HISTORY_SNAPSHOTS, SnapshotId, SnapshotSet};
use crate::schema::Audience;
use crate::{Entity, PlayerId};
use apart::ApartValues;
use changes::{Changes, LastChange};
pub(crate) use groups::Group;
use groups::Groups;
use history::UndoLogs;

/// The entity that holds singletons.
pub(crate) const SINGLETONS: Entity = Entity::new(0, 0);

/// The most ancestors that an entity can have.
pub(crate) const MAX_DEPTH: usize = 32;

#[derive(Debug, Default)]
#[repr(align(64))]
struct Slot {
    /// Empty while no entity has this index.
    row: Vec<i64>,
    /// The snapshots whose undo logs have a row of this index.
    saved: SnapshotSet,
    /// No state from before this snapshot can be a baseline.
    born: SnapshotId,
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
pub(crate) struct EntityStore {
    pub(crate) layout: RowLayout,
    pub(crate) archetypes: Archetypes,
    pub(crate) blobs: Blobs,
    pub(crate) groups: Groups,
    pub(crate) apart: ApartValues,
    slots: Vec<Slot>,
    history: UndoLogs,
    pub(crate) changes: Changes,
    /// The entities that some viewers may not see.
    pub(crate) restricted: Bitmap,
    /// The other living ones, as of the last commit.
    pub(crate) public: Bitmap,
    /// Indexes that were public and are not, while some viewer may not know it.
    pub(crate) withdrawn: Bitmap,
    /// The entities that have had a private component in snapshots.
    pub(crate) private: Bitmap,
    /// The entities that have had a component that their team is sent.
    pub(crate) for_team: Bitmap,
    /// The entities that a change of level despawns.
    pub(crate) level_scoped: Bitmap,
    /// The snapshot that writes go into.
    open: SnapshotId,
    /// Lowest first, so that indexes stay dense and the table can shrink from its end.
    free: BinaryHeap<Reverse<Index>>,
    /// Above the generation of every slot that was cut from the table.
    first_generation: u32,
    /// Above every generation that an earlier server of this match gave.
    least_generation: u32,
    living: usize,
    /// Whether anything was written in the open snapshot.
    is_dirty: bool,
    /// The indexes that go whole in the open snapshot, each with its last change before that.
    restarted: Vec<(Index, LastChange)>,
    /// Entities with a tolerance that have not come to rest.
    coasting: Vec<Index>,
    /// The last snapshot in which some entity had nothing new but a correction of its lines.
    pub(crate) last_correction: SnapshotId,
    /// Indexes for which who sees what may have changed. Interest drains it.
    pub(crate) reshaped: Vec<Index>,
    /// While a replay is made or checked, the indexes written since that last looked.
    pub(crate) touched: Option<Bitmap>,
    scratch_words: Vec<i64>,
    scratch_components: Vec<u16>,
}

impl EntityStore {
    pub(crate) fn new(layout: RowLayout, first_snapshot: SnapshotId) -> Self {
        Self {
            archetypes: Archetypes::new(&layout),
            layout,
            blobs: Blobs::default(),
            groups: Groups::default(),
            apart: ApartValues::default(),
            slots: vec![Slot::default()],
            history: UndoLogs::new(),
            changes: Changes::new(),
            restricted: Bitmap::default(),
            public: Bitmap::default(),
            withdrawn: Bitmap::default(),
            private: Bitmap::default(),
            for_team: Bitmap::default(),
            level_scoped: Bitmap::default(),
            open: first_snapshot,
            free: BinaryHeap::new(),
            first_generation: 0,
            least_generation: 0,
            living: 0,
            is_dirty: false,
            restarted: Vec::new(),
            coasting: Vec::new(),
            last_correction: SnapshotId::NEVER,
            reshaped: Vec::new(),
            touched: None,
            scratch_words: Vec::new(),
            scratch_components: Vec::new(),
        }
    }

    pub(crate) fn open_snapshot(&self) -> SnapshotId {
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
    pub(crate) fn index_end(&self) -> Index {
        Index(self.slots.len() as u32)
    }

    /// `None` when every index is taken.
    pub(crate) fn spawn(&mut self) -> Option<Entity> {
        let index = match self.free.pop() {
            Some(Reverse(index)) => index,
            None if self.index_end() == Index::END => return None,
            None => self.grow(),
        };
        self.living += 1;
        let generation = &mut self.slots[index.slot()].next_generation;
        *generation = self.least_generation.max(*generation);
        Some(self.bring_to_life(index))
    }

    fn grow(&mut self) -> Index {
        self.slots.push(Slot { next_generation: self.first_generation, ..Slot::default() });
        self.changes.by_index.push(LastChange::default());
        Index(self.index_end().0 - 1)
    }

    /// Makes exactly this entity, whose index must be in range. `None` if that is taken.
    pub(crate) fn spawn_as(&mut self, entity: Entity) -> Option<Entity> {
        let index = Index::of(entity);
        if index == Index::of(SINGLETONS) {
            self.spawn_singletons();
        }
        if self.entity(index).is_some() {
            return None;
        }
        if index < self.index_end() {
            match self.free.peek() == Some(&Reverse(index)) {
                true => _ = self.free.pop(),
                false => self.free.retain(|free| free.0 != index),
            }
        }
        while self.index_end() <= index {
            let spare = self.grow();
            self.free.extend((spare != index).then_some(Reverse(spare)));
        }
        self.living += 1;
        self.slots[index.slot()].next_generation = entity.generation();
        Some(self.bring_to_life(index))
    }

    /// No entity has had this generation or a later one.
    pub(crate) fn unused_generation(&self) -> u32 {
        let least = self.first_generation.max(self.least_generation);
        self.slots.iter().map(|slot| slot.next_generation).fold(least, u32::max)
    }

    /// Gives no new entity an earlier generation.
    pub(crate) fn skip_generations(&mut self, first: u32) {
        self.least_generation = first;
    }

    pub(crate) fn spawn_singletons(&mut self) {
        if !self.contains(SINGLETONS) {
            self.bring_to_life(Index::of(SINGLETONS));
        }
    }

    fn bring_to_life(&mut self, index: Index) -> Entity {
        self.appear(index);
        let slot = &mut self.slots[index.slot()];
        let entity = index.entity(slot.next_generation);
        slot.next_generation = slot.next_generation.wrapping_add(1);
        slot.row.extend(archetype::header(EMPTY, entity.generation(), None));
        self.restricted.set(index, false);
        self.private.set(index, false);
        self.for_team.set(index, false);
        entity
    }

    pub(crate) fn despawn(&mut self, entity: Entity) -> bool {
        if !self.contains(entity) || entity == SINGLETONS {
            return false;
        }
        let index = Index::of(entity);
        self.appear(index);
        let row = &mut self.slots[index.slot()].row;
        self.archetypes
            .of(row)
            .blobs(row)
            .for_each(|blob| self.history.retire_blob(self.open, blob));
        row.clear();
        self.level_scoped.set(index, false);
        self.living -= 1;
        match self.groups.of(index) {
            None => self.free.push(Reverse(index)),
            Some(_) => self.groups.leave_later(index, self.open + HISTORY_SNAPSHOTS),
        }
        true
    }

    pub(crate) fn set_owner(&mut self, entity: Entity, owner: Option<PlayerId>) {
        if self.row(entity).is_some_and(|row| owner_of(row) != owner) {
            self.restart(Index::of(entity));
            self.slots[Index::of(entity).slot()].row[1] = archetype::header(EMPTY, 0, owner)[1];
            // What is sent under a tolerance depends on whether there is an owner.
            self.start_coasting(Index::of(entity));
        }
    }

    /// Only what is sent. Interest keeps the rest of the hierarchy.
    pub(crate) fn set_parent(&mut self, index: Index, parent: Option<Entity>) {
        self.restart(index);
        archetype::set_parent(&mut self.slots[index.slot()].row, 0, parent);
    }

    pub(crate) fn parent(&self, index: Index) -> Option<Entity> {
        parent_of(self.row_now(index))
    }

    /// Whether the entity had another parent in `snapshot`, or as far back as the history goes.
    pub(crate) fn has_left_parent(&self, index: Index, snapshot: SnapshotId) -> bool {
        let snapshot = snapshot.max(self.open.saturating_sub(HISTORY_SNAPSHOTS - 1));
        let entity = self.entity(index).filter(|_| self.born(index) > snapshot);
        let old = entity.and_then(|entity| parent_of(self.past_row(entity, snapshot)?));
        old.is_some() && old != self.parent(index)
    }

    /// From the parent up.
    pub(crate) fn ancestors(&self, index: Index) -> impl Iterator<Item = Index> {
        let parent = |index: &Index| self.parent(*index).map(Index::of);
        std::iter::successors(parent(&index), parent)
    }

    /// Says whether some viewers may not see a living entity.
    pub(crate) fn set_restricted(&mut self, index: Index, is_restricted: bool) {
        if self.restricted.contains(index) != is_restricted {
            self.appear(index);
            self.restricted.set(index, is_restricted);
        }
    }

    /// As [`restart`](Self::restart), where a viewer may not have had the entity before.
    fn appear(&mut self, index: Index) {
        self.restart(index);
        self.changes.by_index[index.slot()].appeared = self.open;
    }

    /// Makes the entity go whole to everyone who sees it.
    fn restart(&mut self, index: Index) {
        let before = *self.changes.of(index);
        self.save_row(index);
        self.changes.insert(index, self.open);
        if std::mem::replace(&mut self.slots[index.slot()].born, self.open) != self.open {
            self.reshaped.push(index);
            self.restarted.push((index, before));
            if self.apart.holders.contains(index) {
                self.apart.changed.insert(index);
            }
        }
    }

    /// Called before a row changes.
    #[inline]
    fn save_row(&mut self, index: Index) {
        if let Some(touched) = &mut self.touched {
            touched.set(index, true);
        }
        let slot = &mut self.slots[index.slot()];
        if slot.saved.newest() != self.open {
            slot.saved.insert(self.open);
            self.history.save(self.open, index, &slot.row);
            self.is_dirty = true;
        }
    }

    /// Called before the words of a component that are sent change.
    #[inline]
    fn prepare_change(&mut self, index: Index, component: u16, audience: Audience) {
        self.save_row(index);
        match audience {
            Audience::Everyone => self.changes.insert(index, self.open),
            Audience::Nobody => {}
            _ => {
                self.changes.insert_private(index, component, audience == Audience::Team, self.open)
            }
        }
    }

    /// The last change to any of the private components that a clearance opens.
    #[inline]
    pub(crate) fn last_private_change(&self, index: Index, clearance: Clearance) -> SnapshotId {
        let changes =
            if clearance == Clearance::NONE { &[] } else { self.changes.of_private(index) };
        let is_open =
            |component| clearance.meets(self.layout.components[usize::from(component)].opened_by);
        changes.iter().filter(|it| is_open(it.0)).fold(SnapshotId::NEVER, |last, it| last.max(it.1))
    }

    #[inline]
    pub(crate) fn contains(&self, entity: Entity) -> bool {
        self.row(entity).is_some()
    }

    #[inline]
    pub(crate) fn row(&self, entity: Entity) -> Option<&[i64]> {
        let slot = self.slots.get(Index::of(entity).slot())?;
        (slot.generation() == Some(entity.generation())).then_some(&slot.row)
    }

    /// Empty when no entity has this index.
    #[inline(always)]
    pub(crate) fn row_now(&self, index: Index) -> &[i64] {
        &self.slots[index.slot()].row
    }

    /// The row as it was in `snapshot`, which must be within the history.
    #[inline(always)]
    pub(crate) fn row_in(&self, index: Index, snapshot: SnapshotId) -> &[i64] {
        let slot = &self.slots[index.slot()];
        match slot.saved.first_after(snapshot) {
            Some(change) => self.history.before(change, index),
            None => &slot.row,
        }
    }

    /// The first snapshot that can be a baseline of the entity.
    #[inline(always)]
    pub(crate) fn born(&self, index: Index) -> SnapshotId {
        self.slots[index.slot()].born
    }

    pub(crate) fn owner(&self, index: Index) -> Option<PlayerId> {
        self.slots
            .get(index.slot())
            .filter(|it| !it.row.is_empty())
            .and_then(|it| owner_of(&it.row))
    }

    /// How many entities changed in the open snapshot: public ones, or with `is_any` all.
    pub(crate) fn count_changes(&self, is_any: bool) -> usize {
        let counted = |at| if is_any { u64::MAX } else { self.public.bits(at) };
        let changed = self.changes.in_snapshot(self.open).blocks();
        changed.map(|block| (block.bits & counted(block.at)).count_ones() as usize).sum()
    }

    pub(crate) fn first_change_after(
        &self,
        index: Index,
        snapshot: SnapshotId,
    ) -> Option<SnapshotId> {
        self.slots[index.slot()].saved.first_after(snapshot)
    }

    /// `None` if the entity did not exist in `snapshot`, or that is too long ago.
    pub(crate) fn past_row(&self, entity: Entity, snapshot: SnapshotId) -> Option<&[i64]> {
        if Index::of(entity) >= self.index_end() || !self.remembers(snapshot) {
            return None;
        }
        let row = self.row_in(Index::of(entity), snapshot);
        (!row.is_empty() && generation_of(row) == entity.generation()).then_some(row)
    }

    pub(crate) fn entity(&self, index: Index) -> Option<Entity> {
        Some(index.entity(self.slots.get(index.slot())?.generation()?))
    }

    /// The entities that existed in `snapshot`. None if that is too long ago.
    pub(crate) fn entities_in(&self, snapshot: SnapshotId) -> impl Iterator<Item = Entity> {
        let end = if self.remembers(snapshot) { self.index_end() } else { Index::FIRST };
        let rows = (1..end.0).map(Index).map(move |index| (index, self.row_in(index, snapshot)));
        rows.filter(|(_, row)| !row.is_empty()).map(|(index, row)| index.entity(generation_of(row)))
    }

    fn remembers(&self, snapshot: SnapshotId) -> bool {
        self.open.0.saturating_sub(snapshot.0) < HISTORY_SNAPSHOTS
    }

    /// Whether the entity that had this index in the snapshot before still has it.
    pub(crate) fn lives_on(&self, index: Index) -> bool {
        self.entity(index).is_some_and(|entity| {
            self.born(index) < self.open || self.past_row(entity, self.open - 1).is_some()
        })
    }

    /// Whether the entity that everyone last saw at this index lives on, out of their sight.
    pub(crate) fn was_hidden(&self, index: Index) -> bool {
        let seen = self.slots[index.slot()].public_generation;
        self.entity(index).is_some_and(|entity| entity.generation() == seen)
    }
}
