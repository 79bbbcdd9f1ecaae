//! Where objects are kept, and how changes to them are hashed or undone.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::World;
use super::journal::{Before, JournalEntry};
use crate::mirror::classes::ClassSet;
use crate::mirror::column::Column;
use crate::mirror::random::mix;
use crate::mirror::{Changed, ObjectId};

/// A table with fewer free rows than this is never compacted.
const MIN_FREE_ROWS: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::mirror) struct RowAddress {
    pub(in crate::mirror) class: u16,
    pub(super) row: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub(in crate::mirror) struct Meta {
    pub(in crate::mirror) id: ObjectId,
    pub(in crate::mirror) group: ObjectId,
    /// Part of its table's digest, unless `is_touched`.
    pub(super) hash: u64,
    is_touched: bool,
}

pub(super) struct ClassTable {
    pub(super) column: Box<dyn Column>,
    pub(super) order: BTreeMap<ObjectId, u32>,
    metas: Vec<Meta>,
    free_rows: Vec<u32>,
    /// A sum, so that one object's change costs the same in a world of any size.
    digest: u64,
}

impl ClassTable {
    pub(super) fn new(column: Box<dyn Column>) -> Self {
        Self { column, order: BTreeMap::new(), metas: Vec::new(), free_rows: Vec::new(), digest: 0 }
    }
}

fn hash_object(meta: &Meta, class: u16, words: &[i64], bytes: &mut Vec<u8>) -> u64 {
    bytes.clear();
    bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()));
    let place = mix(meta.group.to_bits()).wrapping_add(class.into());
    xxh3_64_with_seed(bytes, mix(meta.id.to_bits() ^ place.rotate_left(17)))
}

impl World {
    /// A hash of the whole world as of the last tick's end, the same on every platform.
    pub fn digest(&self) -> u64 {
        self.digest_without(&ClassSet::default())
    }

    pub(in crate::mirror) fn digest_without(&self, streamed: &ClassSet) -> u64 {
        let hashed = (0..).zip(&self.tables).filter(|(class, _)| !streamed.contains(*class));
        hashed.fold(0, |sum, (_, table)| sum.wrapping_add(table.digest))
    }

    pub(in crate::mirror) fn place(&self, id: ObjectId) -> Option<RowAddress> {
        self.places.get(&id).copied()
    }

    pub(in crate::mirror) fn meta(&self, place: RowAddress) -> &Meta {
        &self.tables[usize::from(place.class)].metas[place.row as usize]
    }

    pub(super) fn meta_mut(&mut self, place: RowAddress) -> &mut Meta {
        &mut self.tables[usize::from(place.class)].metas[place.row as usize]
    }

    pub(in crate::mirror) fn write_words(&self, place: RowAddress, words: &mut Vec<i64>) {
        let column = &self.tables[usize::from(place.class)].column;
        column.write_words(&self.catalog.schema, place.row, words);
    }

    /// By group, class and id.
    pub(in crate::mirror) fn places_in_groups(
        &self,
        groups: RangeInclusive<ObjectId>,
    ) -> impl Iterator<Item = RowAddress> {
        let keys = (*groups.start(), 0, ObjectId::MIN)..=(*groups.end(), u16::MAX, ObjectId::MAX);
        self.members.range(keys).map(|(&(_, class, _), &row)| RowAddress { class, row })
    }

    /// By id.
    pub(in crate::mirror) fn places_of_class(
        &self,
        class: u16,
        ids: RangeInclusive<ObjectId>,
    ) -> impl Iterator<Item = RowAddress> {
        self.tables[usize::from(class)]
            .order
            .range(ids)
            .map(move |(_, &row)| RowAddress { class, row })
    }

    pub(in crate::mirror) fn class_len(&self, class: u16) -> usize {
        self.tables[usize::from(class)].order.len()
    }

    /// Makes or overwrites an object. `false` if it was so already.
    pub(in crate::mirror) fn put(
        &mut self,
        id: ObjectId,
        class: u16,
        group: ObjectId,
        words: &[i64],
    ) -> bool {
        if self.place(id).is_some_and(|place| self.holds(place, class, group, words)) {
            return false;
        }
        self.despawn(id);
        let row = self.link_new(id, class, group).row;
        self.tables[usize::from(class)].column.read_words(&self.catalog.schema, row, words);
        true
    }

    fn holds(&mut self, place: RowAddress, class: u16, group: ObjectId, words: &[i64]) -> bool {
        let mut held = std::mem::take(&mut self.scratch_words);
        held.clear();
        self.write_words(place, &mut held);
        self.scratch_words = held;
        place.class == class && self.meta(place).group == group && self.scratch_words == words
    }

    /// Keeps an object's present value in the journal, ahead of a change.
    pub(super) fn touch(&mut self, RowAddress { class, row }: RowAddress) {
        let table = &mut self.tables[usize::from(class)];
        let meta = &mut table.metas[row as usize];
        if std::mem::replace(&mut meta.is_touched, true) {
            return;
        }
        table.digest = table.digest.wrapping_sub(meta.hash);
        let page = &mut self.journal.open;
        let start = page.words.len();
        table.column.write_words(&self.catalog.schema, row, &mut page.words);
        let before = Before { group: meta.group, hash: meta.hash, words: start..page.words.len() };
        page.entries.push(JournalEntry { id: meta.id, class, row, before: Some(before) });
    }

    /// Takes a row for a new object, whose value the caller sets.
    pub(super) fn link_new(&mut self, id: ObjectId, class: u16, group: ObjectId) -> RowAddress {
        let row = self.link(class, Meta { id, group, hash: 0, is_touched: true });
        self.journal.open.entries.push(JournalEntry { id, class, row, before: None });
        RowAddress { class, row }
    }

    fn link(&mut self, class: u16, meta: Meta) -> u32 {
        let table = &mut self.tables[usize::from(class)];
        let row = table.free_rows.pop().unwrap_or_else(|| {
            table.metas.push(Meta::default());
            table.metas.len() as u32 - 1
        });
        table.metas[row as usize] = meta;
        table.order.insert(meta.id, row);
        self.members.insert((meta.group, class, meta.id), row);
        self.places.insert(meta.id, RowAddress { class, row });
        row
    }

    /// Frees the row of an object that has been touched.
    pub(super) fn unlink(&mut self, RowAddress { class, row }: RowAddress) {
        let table = &mut self.tables[usize::from(class)];
        let meta = std::mem::take(&mut table.metas[row as usize]);
        table.column.clear(row);
        table.free_rows.push(row);
        table.order.remove(&meta.id);
        self.members.remove(&(meta.group, class, meta.id));
        self.places.remove(&meta.id);
    }

    /// The objects touched since the last commit.
    pub(in crate::mirror) fn uncommitted(&self) -> impl Iterator<Item = ObjectId> {
        self.journal.open.entries[self.committed_entries..].iter().map(|entry| entry.id)
    }

    /// Hashes what was touched since the last commit.
    pub(in crate::mirror) fn commit(&mut self) {
        let (schema, words) = (&self.catalog.schema, &mut self.scratch_words);
        for &JournalEntry { class, row, .. } in &self.journal.open.entries[self.committed_entries..]
        {
            let table = &mut self.tables[usize::from(class)];
            let meta = &mut table.metas[row as usize];
            if !std::mem::take(&mut meta.is_touched) {
                continue;
            }
            words.clear();
            let misfits = table.column.write_words(schema, row, words);
            // State that the words do not hold could differ unseen, and no repair would reach it.
            if misfits > 0 || self.catalog.classes[usize::from(class)].is_rounded {
                table.column.read_words(schema, row, words);
            }
            meta.hash = hash_object(meta, class, words, &mut self.scratch_bytes);
            table.digest = table.digest.wrapping_add(meta.hash);
            self.objects_hashed += 1;
        }
        self.committed_entries = self.journal.open.entries.len();
        self.committed_influences = self.journal.open.influences.len();
    }

    /// Undoes everything since the last commit.
    pub(in crate::mirror) fn roll_back(&mut self) -> Changed {
        let mut changed = Changed::default();
        for JournalEntry { id, class, before, .. } in
            self.journal.open.entries.split_off(self.committed_entries).into_iter().rev()
        {
            changed.add(self.catalog.classes[usize::from(class)].type_id);
            self.short_lived.remove(&id);
            if let Some(place) = self.place(id) {
                self.unlink(place);
            }
            let Some(Before { group, hash, words }) = before else { continue };
            let row = self.link(class, Meta { id, group, hash, is_touched: false });
            let (table, kept) =
                (&mut self.tables[usize::from(class)], &mut self.journal.open.words);
            table.column.read_words(&self.catalog.schema, row, &kept[words.clone()]);
            table.digest = table.digest.wrapping_add(hash);
            kept.truncate(words.start);
        }
        self.journal.open.influences.truncate(self.committed_influences);
        self.id_hints = [None; 2];
        changed
    }

    /// Ends the tick.
    pub(in crate::mirror) fn seal(&mut self) {
        self.commit();
        self.journal.seal(self.tick);
        (self.committed_entries, self.committed_influences) = (0, 0);
        for class in 0..self.tables.len() {
            let table = &self.tables[class];
            if table.free_rows.len() > MIN_FREE_ROWS.max(table.order.len() * 3) {
                self.compact(class as u16);
            }
        }
    }

    /// Makes the present state the start of a history of `history_ticks`.
    pub(in crate::mirror) fn settle(&mut self, history_ticks: u32) {
        self.commit();
        self.journal.forget();
        self.journal.capacity_ticks = history_ticks as usize;
        (self.committed_entries, self.committed_influences) = (0, 0);
    }

    fn compact(&mut self, class: u16) {
        let table = &mut self.tables[usize::from(class)];
        let rows: Vec<u32> = table.order.values().copied().collect();
        table.column.keep(&rows);
        table.metas = rows.iter().map(|&row| table.metas[row as usize]).collect();
        table.free_rows = Vec::new();
        for (row, meta) in (0..).zip(&table.metas) {
            table.order.insert(meta.id, row);
            self.members.insert((meta.group, class, meta.id), row);
            self.places.insert(meta.id, RowAddress { class, row });
        }
        self.places.shrink_to(self.places.len() * 2);
    }
}
