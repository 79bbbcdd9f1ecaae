//! Writes and reads one component of a row.

use super::EntityStore;
use crate::Entity;
use crate::replication::archetype::{self, Part, differ, generation_of, owner_of};
use crate::replication::clearance::Clearance;
use crate::replication::indexes::Index;
use crate::replication::layout::ComponentLayout;
use crate::schema::Audience;

impl EntityStore {
    /// Inserts or changes a component. `false` if the entity does not exist.
    #[inline]
    pub(crate) fn set(&mut self, entity: Entity, component: u16, words: &[i64]) -> bool {
        let Some(row) = self.row(entity) else { return false };
        let (index, part) = (Index::of(entity), self.archetypes.of(row).part(component).copied());
        if part.is_none_or(|part| part.audience == Audience::Nobody) {
            self.note_apart(index, component, Some(words));
        }
        let row = self.row_now(index);
        match part {
            Some(part) if part.is_sized => self.set_sized(index, part, words),
            Some(part) if differ(&row[part.value()], words) => {
                // What is sent under a tolerance is decided when the snapshot is committed.
                self.prepare_change(
                    index,
                    component,
                    if part.has_lines() { Audience::Nobody } else { part.audience },
                );
                self.slots[index.slot()].row[part.value()].copy_from_slice(words);
                if part.has_lines() {
                    self.start_coasting(index);
                }
            }
            Some(_) => {}
            None => self.insert(index, component, words),
        }
        true
    }

    /// Called before a component is set to `words`, or removed.
    fn note_apart(&mut self, index: Index, component: u16, words: Option<&[i64]>) {
        let is_apart = self.layout.components[usize::from(component)].apart.is_some();
        if is_apart && self.value(self.row_now(index), component) != words {
            self.apart.holders.set(index, true);
            self.apart.changed.insert(index);
        }
    }

    fn set_sized(&mut self, index: Index, part: Part, words: &[i64]) {
        let old = self.row_now(index)[part.words().start];
        if self.blobs.get(old) != words {
            self.prepare_change(index, part.component, part.audience);
            self.history.retire_blob(self.open, old);
            self.slots[index.slot()].row[part.words().start] = self.blobs.insert(words, self.open);
        }
    }

    pub(super) fn start_coasting(&mut self, index: Index) {
        if !std::mem::replace(&mut self.slots[index.slot()].is_coasting, true) {
            self.coasting.push(index);
        }
    }

    #[cold]
    fn insert(&mut self, index: Index, component: u16, words: &[i64]) {
        self.toggle(index, component);
        let row = &mut self.slots[index.slot()].row;
        let Some(&part) = self.archetypes.of(row).part(component) else { return };
        if part.is_sized {
            row[part.words().start] = self.blobs.insert(words, self.open);
        } else {
            row[part.value()].copy_from_slice(words);
        }
        if part.has_lines() {
            self.start_coasting(index);
        }
    }

    /// Whether there was such a component.
    pub(crate) fn remove(&mut self, entity: Entity, component: u16) -> bool {
        let Some(row) = self.row(entity) else { return false };
        let Some(part) = self.archetypes.of(row).part(component) else { return false };
        if part.is_sized {
            let blob = row[part.words().start];
            self.history.retire_blob(self.open, blob);
        }
        self.note_apart(Index::of(entity), component, None);
        self.toggle(Index::of(entity), component);
        true
    }

    /// Lays the row out again with `component` added, as zeros, or taken away.
    fn toggle(&mut self, index: Index, component: u16) {
        let ComponentLayout { audience, opened_by, .. } =
            self.layout.components[usize::from(component)];
        self.prepare_change(index, component, audience);
        if matches!(audience, Audience::Team | Audience::Owner) {
            self.private.set(index, true);
        }
        if opened_by.meets(Clearance::TEAM) {
            self.for_team.set(index, true);
        }
        let (row, old_row) = (&mut self.slots[index.slot()].row, &mut self.scratch_words);
        old_row.clone_from(row);

        let (old, components) = (self.archetypes.of(old_row), &mut self.scratch_components);
        components.clear();
        components.extend(old.parts.iter().map(|part| part.component).filter(|&c| c != component));
        components.extend(old.part(component).is_none().then_some(component));
        let id = self.archetypes.intern(&self.layout, components);

        let (old, new) = (self.archetypes.of(old_row), self.archetypes.get(id));
        row.clear();
        let parent = archetype::parent_of(old_row);
        row.reserve_exact(new.width + usize::from(parent.is_some()));
        row.extend(archetype::header(id, generation_of(old_row), owner_of(old_row)));
        row.resize(new.width, 0);
        archetype::set_parent(row, 0, parent);
        for (to, from) in new.parts.iter().filter_map(|to| Some((to, old.part(to.component)?))) {
            row[to.words()].copy_from_slice(&old_row[from.words()]);
            row[to.value()].copy_from_slice(&old_row[from.value()]);
        }
    }

    /// Whether the entity's strings, lists and maps are worth keeping from being sent again.
    pub(crate) fn has_large_value(&self, index: Index) -> bool {
        let row = self.row_now(index);
        let sent = self.archetypes.get(self.archetypes.seen_as(row, Clearance::OWNER));
        self.blobs.are_large(sent.blobs(row))
    }

    /// The words that the game wrote, in a present or past row.
    #[inline]
    pub(crate) fn value<'a>(&'a self, row: &'a [i64], component: u16) -> Option<&'a [i64]> {
        let part = self.archetypes.of(row).part(component)?;
        Some(if part.is_sized {
            self.blobs.get(row[part.words().start])
        } else {
            &row[part.value()]
        })
    }
}
