//! Questions about recent ticks, answered by walking the journal back from the present.
//!
//! They are asked between ticks and only after a mismatch, so agreement costs none of this.

use std::collections::BTreeSet;

use super::{RowAddress, World};
use crate::Tick;
use crate::mirror::classes::{ClassSet, ObjectState};
use crate::mirror::id::{IdMap, IdSet, Unit};
use crate::mirror::{Difference, ObjectId};

/// What one tick did to one object.
#[derive(Clone, Debug)]
pub(in crate::mirror) struct ObjectChange {
    pub(in crate::mirror) tick: Tick,
    pub(in crate::mirror) id: ObjectId,
    pub(in crate::mirror) before: Option<ObjectState>,
    pub(in crate::mirror) after: Option<ObjectState>,
}

impl World {
    /// Compares every field of every object, without hashes, and names the first that differs.
    /// This world's value is the expected one.
    pub fn first_difference(&self, other: &Self) -> Option<Difference> {
        let ids: BTreeSet<ObjectId> =
            self.places.keys().chain(other.places.keys()).copied().collect();
        ids.into_iter().find_map(|id| self.difference_in(other, id))
    }

    /// As [`first_difference`](Self::first_difference), in the order in which the last tick
    /// touched objects, which puts a cause before its effects.
    pub(in crate::mirror) fn first_new_difference(&self, other: &Self) -> Option<Difference> {
        let pages = [self, other].into_iter().filter_map(|w| w.journal.after(w.tick - 1, w.tick));
        let mut entries = pages.flatten().flat_map(|page| &page.entries);
        let touched = entries.find_map(|entry| self.difference_in(other, entry.id));
        touched.or_else(|| self.first_difference(other))
    }

    fn difference_in(&self, other: &Self, id: ObjectId) -> Option<Difference> {
        self.catalog.difference(self.tick, id, self.state(id).as_ref(), other.state(id).as_ref())
    }

    fn state(&self, id: ObjectId) -> Option<ObjectState> {
        let place = self.place(id)?;
        let mut words = Vec::new();
        self.write_words(place, &mut words);
        Some(ObjectState { class: place.class, group: self.meta(place).group, words })
    }

    /// The hash of each unit at the end of `tick`. `None` when that is forgotten.
    pub(in crate::mirror) fn unit_hashes_at(
        &self,
        tick: Tick,
        unit: Unit,
        streamed: &ClassSet,
    ) -> Option<IdMap<u64>> {
        let mut earlier = IdMap::default();
        for entry in self.journal.after(tick, self.tick)?.flat_map(|page| &page.entries) {
            earlier.entry(entry.id).or_insert(entry);
        }
        let mut hashes = IdMap::<u64>::default();
        let mut add = |id, class, group, hash: u64| {
            if !streamed.contains(class) {
                let sum = hashes.entry(unit.of(id, group)).or_default();
                *sum = sum.wrapping_add(hash);
            }
        };
        for (&id, &place) in self.places.iter().filter(|(id, _)| !earlier.contains_key(id)) {
            let meta = self.meta(place);
            add(id, place.class, meta.group, meta.hash);
        }
        for entry in earlier.values() {
            if let Some(before) = &entry.before {
                add(entry.id, entry.class, before.group, before.hash);
            }
        }
        Some(hashes)
    }

    /// Adds what `groups` may have influenced after `tick`.
    pub(in crate::mirror) fn spread_after(&self, tick: Tick, groups: &mut IdSet) {
        let pages = self.journal.after(tick, self.tick).into_iter().flatten();
        pages.for_each(|page| page.spread(groups));
    }

    /// The objects that changed after `from` and up to `to` while in one of `units`.
    pub(in crate::mirror) fn changed_within(
        &self,
        (from, to): (Tick, Tick),
        unit: Unit,
        units: &IdSet,
    ) -> Option<IdSet> {
        let mut groups = IdMap::default();
        let mut found = IdSet::default();
        for page in self.journal.after(from, self.tick)?.rev() {
            for entry in page.entries.iter().rev() {
                let before = entry.before.as_ref().map(|before| before.group);
                let after = groups.insert(entry.id, before).unwrap_or_else(|| self.group(entry.id));
                let is_within = |group| units.contains(&unit.of(entry.id, group));
                if page.tick <= to && before.into_iter().chain(after).any(is_within) {
                    found.insert(entry.id);
                }
            }
        }
        Some(found)
    }

    /// The changes to `ids` after `from`, by tick and first touch, and their states at `from`.
    pub(in crate::mirror) fn changes_after(
        &self,
        from: Tick,
        ids: &IdSet,
    ) -> Option<(Vec<ObjectChange>, IdMap<Option<ObjectState>>)> {
        let mut states: IdMap<_> = ids.iter().map(|&id| (id, self.state(id))).collect();
        let mut changes = Vec::new();
        for page in self.journal.after(from, self.tick)?.rev() {
            let mut seen = IdSet::default();
            let firsts = page.entries.iter().filter(|e| ids.contains(&e.id) && seen.insert(e.id));
            for entry in firsts.collect::<Vec<_>>().into_iter().rev() {
                let before = entry.before.as_ref().map(|before| ObjectState {
                    class: entry.class,
                    group: before.group,
                    words: page.words[before.words.clone()].to_vec(),
                });
                let after = states.insert(entry.id, before.clone()).flatten();
                if before != after {
                    changes.push(ObjectChange { tick: page.tick, id: entry.id, before, after });
                }
            }
        }
        changes.reverse();
        Some((changes, states))
    }

    pub(in crate::mirror) fn all_places(&self) -> impl Iterator<Item = RowAddress> {
        self.places_in_groups(ObjectId::MIN..=ObjectId::MAX)
    }
}
