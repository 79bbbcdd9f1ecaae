//! The code tables that a client has been sent.

use std::collections::VecDeque;

use crate::replication::codec::model::Model;
use crate::replication::snapshots::SnapshotId;
use crate::wire::{BitReader, WireError};

/// A server sends new tables at most once a round trip, so a packet that needs older ones than
/// these has been overtaken by six round trips.
const MAX_SETS: usize = 8;

#[derive(Debug)]
struct Set {
    model: Model,
    /// What packets call it. Sets take turns at 0 and 1.
    slot: usize,
    /// Only later snapshots use it.
    sent_in: SnapshotId,
}

/// New tables can overtake packets that use the ones before, so those stay while such a packet
/// would still be read.
#[derive(Debug)]
pub(super) struct Tables {
    /// Oldest first, and never empty.
    sets: VecDeque<Set>,
}

impl Tables {
    pub(super) fn new(built_in: &Model) -> Self {
        Self { sets: [Set { model: built_in.clone(), slot: 0, sent_in: SnapshotId::NEVER }].into() }
    }

    pub(super) fn get(&self, slot: usize, snapshot: SnapshotId) -> Option<&Model> {
        let mut newest_first = self.sets.iter().rev();
        newest_first.find(|set| set.slot == slot && set.sent_in < snapshot).map(|set| &set.model)
    }

    /// Takes the next set. No snapshot before `oldest_snapshot` will be read any more.
    pub(super) fn read(
        &mut self,
        bytes: &[u8],
        oldest_snapshot: SnapshotId,
    ) -> Result<(), WireError> {
        let mut reader = BitReader::new(bytes);
        let sent_in = SnapshotId(reader.read_unsigned()?);
        // A server has stopped using a set by the time that it sends the second after it.
        let mut spent = None;
        while self.sets.len() == MAX_SETS
            || self.sets.get(2).is_some_and(|set| set.sent_in < oldest_snapshot)
        {
            spent = self.sets.pop_front();
        }
        let newest = &self.sets[self.sets.len() - 1];
        let mut model = match spent {
            Some(mut set) => {
                set.model.clone_from(&newest.model);
                set.model
            }
            None => newest.model.clone(),
        };
        model.read_update(&mut reader)?;
        self.sets.push_back(Set { model, slot: 1 - newest.slot, sent_in });
        Ok(())
    }
}
