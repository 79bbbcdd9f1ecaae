//! Closes one snapshot and opens the next.

use std::cmp::Reverse;

use super::EntityStore;
use super::apart::ApartValues;
use super::changes::LastChange;
use crate::replication::archetype::{generation_of, owner_of};
use crate::replication::clearance::Clearance;
use crate::replication::indexes::{Block, Index};
use crate::replication::shrink::shrink;
use crate::replication::snapshots::{HISTORY_SNAPSHOTS, SnapshotId};
use crate::replication::tolerance::{self, REST_SNAPSHOTS};

impl EntityStore {
    /// Settles what the open snapshot changed, so that it can be sent.
    pub(crate) fn commit(&mut self) {
        let mut coasting = std::mem::take(&mut self.coasting);
        coasting.retain(|&index| self.coast(index));
        self.coasting = coasting;

        while let Some((index, before)) = self.restarted.pop() {
            if self.is_turnover_of_lines(index) {
                self.note_correction(index, before);
            }
            let slot = &mut self.slots[index.slot()];
            let is_public = !slot.row.is_empty() && !self.restricted.contains(index);
            if is_public {
                slot.public_generation = generation_of(&slot.row);
                self.withdrawn.set(index, false);
            } else if self.public.contains(index) {
                // Those who saw it must hear that it has gone.
                self.changes.by_index[index.slot()].withdrawn = self.open;
                self.withdrawn.set(index, true);
            }
            self.public.set(index, is_public);
        }
        let mut apart = std::mem::take(&mut self.apart);
        let changed = std::mem::take(&mut apart.changed);
        for index in changed.blocks().iter().flat_map(|block| block.indexes()) {
            let row = self.row_now(index);
            let parts = self.archetypes.parts_of(row);
            let components = parts.iter().map(|part| part.component);
            let sent_apart =
                components.filter(|&it| self.layout.components[usize::from(it)].apart.is_some());
            apart.update(index, sent_apart.filter_map(|it| Some((it, self.value(row, it)?))));
        }
        self.apart = ApartValues { changed, ..apart };
        self.is_dirty = false;
    }

    /// Updates what is sent for an entity's tolerant components. `false` once it is at rest.
    fn coast(&mut self, index: Index) -> bool {
        let (open, before, is_owned) =
            (self.open, *self.changes.of(index), self.owner(index).is_some());
        let mut is_moving = false;
        let mut sent = std::mem::take(&mut self.scratch_words);
        let parts = match self.row_now(index) {
            [] => 0,
            row => self.archetypes.of(row).parts.len(),
        };
        for at in 0..parts {
            let row = self.row_now(index);
            let part = self.archetypes.of(row).parts[at];
            if !part.has_lines() {
                continue;
            }
            let value = &row[part.value()];
            let ago = |snapshots: u64| match open.saturating_sub(snapshots) {
                snapshot if snapshot < self.born(index) => None,
                snapshot => self.value(self.row_in(index, snapshot), part.component),
            };
            let at_rest =
                (1..=REST_SNAPSHOTS).all(|snapshots| ago(snapshots).is_none_or(|it| it == value));
            // An owner predicts its entity, and would take any error for a misprediction.
            let previous = ago(1).filter(|_| !at_rest && !is_owned);
            is_moving |= previous.is_some();
            sent.clear();
            sent.extend_from_slice(&row[part.words()]);
            let layout = &self.layout.components[usize::from(part.component)];
            tolerance::follow(layout, value, previous, open, &mut sent);
            if sent != row[part.words()] {
                self.prepare_change(index, part.component, part.audience);
                self.slots[index.slot()].row[part.words()].copy_from_slice(&sent);
            }
        }
        if self.changes.of(index).shown > before.shown && !is_owned {
            self.note_correction(index, before);
        }
        self.scratch_words = sent;
        self.slots[index.slot()].is_coasting = is_moving;
        is_moving
    }

    /// Whether the open snapshot only spawned or despawned entities with lines at this index.
    fn is_turnover_of_lines(&self, index: Index) -> bool {
        let rows = [self.row_in(index, self.open - 1), self.row_now(index)];
        let [old, new] = rows.map(|row| (!row.is_empty()).then(|| generation_of(row)));
        let has_lines = |row: &[i64]| {
            self.archetypes.get(self.archetypes.seen_as(row, Clearance::NONE)).has_lines()
        };
        old != new
            && rows.iter().all(|row| row.is_empty() || has_lines(row) && owner_of(row).is_none())
    }

    /// Notes that the index's change since `before` is sent as a correction of lines is.
    fn note_correction(&mut self, index: Index, before: LastChange) {
        let snapshots = (self.open - before.beyond_lines()).try_into().unwrap_or(u8::MAX);
        self.changes.by_index[index.slot()].line_snapshots = snapshots;
        self.last_correction = self.open;
    }

    /// Whether what is sent may still change without the game writing anything.
    pub(crate) fn is_settling(&self) -> bool {
        !self.coasting.is_empty() || self.is_dirty
    }

    /// Starts the next snapshot, once the committed one has been sent.
    pub(crate) fn advance(&mut self) {
        self.open += 1;
        self.changes.open(self.open);
        self.apart.changed.clear();
        self.history.open(self.open, &mut self.blobs, self.slots.len());
        while let Some(index) = self.groups.release(self.open) {
            self.free.push(Reverse(index));
        }
    }

    /// Gives back what a burst of entities took. Every viewer has `known_to_all` or later.
    pub(crate) fn shrink(&mut self, known_to_all: SnapshotId) {
        let forgotten = known_to_all.min(self.open.saturating_sub(2 * HISTORY_SNAPSHOTS));
        let is_spare = |slot: &super::Slot| slot.row.is_empty() && slot.saved.newest() < forgotten;
        for at in 0..self.index_end().blocks() {
            for index in (Block { at, bits: self.withdrawn.bits(at) }).indexes() {
                self.withdrawn.set(index, self.changes.of(index).withdrawn >= forgotten);
            }
        }
        if self.free.len() > 64 + self.living / 8 {
            while let Some(slot) =
                self.slots.pop_if(|slot| is_spare(slot) && slot.next_generation > 0)
            {
                self.first_generation = self.first_generation.max(slot.next_generation);
            }
            if self.slots.is_empty() {
                self.slots.push(super::Slot::default());
            }
            let end = self.slots.len();
            self.changes.shrink(end);
            self.free.retain(|index| index.0.slot() < end);
            for Reverse(index) in &self.free {
                self.slots[index.slot()].row = Vec::new();
            }
            self.free.shrink_to(self.free.len() + 64);
            self.slots.shrink_to(end + end / 8);
        }
        shrink(&mut self.restarted, self.slots.len());
        let lists = [&mut self.coasting, &mut self.reshaped];
        lists.into_iter().for_each(|list| shrink(list, self.slots.len()));
        self.blobs.shrink();
    }
}
