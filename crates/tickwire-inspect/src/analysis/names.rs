//! The game's own names for entities, in place of their ids.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use tickwire_core::Entity;

use crate::notes::MAX_ENTITY_NAMES;
use crate::reading::{Reading, Row, Snapshot, Table};

#[derive(Debug, Default)]
pub(crate) struct EntityNames {
    /// By id as text, with the order in which they were given.
    names: HashMap<String, (u64, String)>,
    given: u64,
    last_table: Option<(Table, Table)>,
}

impl EntityNames {
    pub fn learn(&mut self, names: Vec<(Entity, String)>) {
        for (entity, name) in names {
            if self.names.len() >= MAX_ENTITY_NAMES {
                let oldest_kept = self.given - MAX_ENTITY_NAMES as u64 / 2;
                self.names.retain(|_, (order, _)| *order > oldest_kept);
            }
            self.given += 1;
            self.names.insert(entity.to_string(), (self.given, name));
            self.last_table = None;
        }
    }

    pub fn apply(&mut self, reading: &mut Reading) {
        if self.names.is_empty() {
            return;
        }
        let points = reading.world.iter_mut().flat_map(|world| &mut world.points);
        let waits = reading.held_back.iter_mut().flat_map(|row| &mut row.longest);
        for id in points.map(|it| &mut it.entity).chain(waits.map(|it| &mut it.entity)) {
            *id = self.name(id).to_owned();
        }
        let known = self.last_table.take();
        if let Some(table) = reading.ledger.as_mut().and_then(|ledger| ledger.entities.as_mut()) {
            let known = known.filter(|(by_id, _)| Arc::ptr_eq(by_id, table));
            let both = known.unwrap_or_else(|| (table.clone(), self.rename(table)));
            *table = self.last_table.insert(both).1.clone();
        }
    }

    pub fn apply_to_snapshot(&self, snapshot: &mut Snapshot) {
        for record in snapshot.records.iter_mut().filter(|_| !self.names.is_empty()) {
            record.entity = self.name(&record.entity).to_owned();
        }
    }

    fn name<'a>(&'a self, id: &'a str) -> &'a str {
        self.names.get(id).map_or(id, |(_, name)| name)
    }

    /// Rows that come to share a name become one.
    fn rename(&self, table: &[Row]) -> Table {
        let mut sums: BTreeMap<&str, (u64, u64)> = BTreeMap::new();
        for row in table {
            let (bits, count) = sums.entry(self.name(&row.name)).or_default();
            (*bits, *count) = (*bits + row.bits, *count + row.count);
        }
        sums.into_iter().map(|(name, (bits, count))| Row::new(name, bits, count)).collect()
    }
}
