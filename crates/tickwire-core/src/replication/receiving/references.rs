//! Which components name which entities, since they read differently as those come and go.

use std::collections::BTreeSet;

use crate::Entity;
use crate::replication::archetype::{Archetypes, differ};
use crate::replication::blobs::Blobs;
use crate::replication::indexes::Index;
use crate::replication::layout::RowLayout;
use crate::schema::ComponentInfo;

/// What reading a row takes.
pub(super) type Stores<'a> = (&'a RowLayout, &'a Archetypes, &'a Blobs);

#[derive(Debug, Default)]
pub(super) struct References {
    /// The entity that is named, and the index and component that name it.
    all: BTreeSet<(Entity, Index, u16)>,
    /// Those of the row that is replaced and of the new one.
    lists: [Vec<(Entity, u16)>; 2],
}

impl References {
    /// Notes that `new` replaces `old` as the newest row of `index`.
    pub(super) fn replace(&mut self, stores: Stores<'_>, index: Index, [old, new]: [&[i64]; 2]) {
        let (layout, archetypes, blobs) = stores;
        let is_same_shape = !new.is_empty() && old.first() == new.first();
        for (list, row) in self.lists.iter_mut().zip([old, new]) {
            list.clear();
            let parts = archetypes.parts_of(row);
            for part in parts.iter().filter(|part| layout.info(part.component).has_references()) {
                let words = &row[part.words()];
                if !is_same_shape || differ(&old[part.words()], &new[part.words()]) {
                    let words = if part.is_sized { blobs.get(words[0]) } else { words };
                    let note = |target, _| list.push((target, part.component));
                    layout.info(part.component).for_each_reference(words, note);
                }
            }
        }
        let [before, after] = &self.lists;
        if before != after {
            before.iter().for_each(|&(target, it)| _ = self.all.remove(&(target, index, it)));
            self.all.extend(after.iter().map(|&(target, it)| (target, index, it)));
        }
    }

    /// The same for one component, named by its index and its id.
    pub(super) fn replace_value(
        &mut self,
        info: &ComponentInfo,
        (index, component): (Index, u16),
        [old, new]: [Option<&[i64]>; 2],
    ) {
        old.inspect(|old| {
            info.for_each_reference(old, |it, _| _ = self.all.remove(&(it, index, component)))
        });
        new.inspect(|new| {
            info.for_each_reference(new, |it, _| _ = self.all.insert((it, index, component)))
        });
    }

    /// The indexes and components that name `target`.
    pub(super) fn holders(&self, target: Entity) -> impl Iterator<Item = (Index, u16)> {
        let named = self.all.range((target, Index::FIRST, 0)..=(target, Index::END, u16::MAX));
        named.map(|&(_, index, component)| (index, component))
    }

    pub(super) fn size_words(&self) -> usize {
        4 * self.all.len()
    }

    pub(super) fn shrink(&mut self) {
        self.lists.iter_mut().for_each(|list| crate::replication::shrink::shrink(list, 0));
    }
}
