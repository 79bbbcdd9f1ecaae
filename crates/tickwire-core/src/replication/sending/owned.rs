//! The entities that a player's prediction rests on.
//!
//! In a snapshot that relies on another, they lead the first packet with acknowledged baselines, so
//! that no earlier loss can hold them up.

use super::scene::Scene;
use crate::PlayerId;
use crate::replication::indexes::Index;
use crate::replication::snapshots::SnapshotId;

/// Leading one entity costs about what relying saves on this many records.
const RECORDS_PER_ENTITY: f32 = 3.0;

/// More might not fit the first packet.
const MAX_ENTITIES: usize = 32;

#[derive(Debug, Default)]
pub(super) struct Owned {
    /// In order: what the player owns, and what is grouped with that. Each stays until the client
    /// has the snapshot noted with it, and so knows if it has lost the entity.
    indexes: Vec<(Index, SnapshotId)>,
    /// How many records the player's recent snapshots had, at the most.
    records: f32,
}

impl Owned {
    pub(super) fn indexes(&self) -> impl Iterator<Item = Index> {
        self.indexes.iter().map(|it| it.0)
    }

    pub(super) fn contains(&self, index: Index) -> bool {
        self.indexes.iter().any(|it| it.0 == index)
    }

    pub(super) fn note_records(&mut self, records: usize) {
        self.records = (self.records * 0.875).max(records as f32);
    }

    fn is_worth(&self, entities: usize) -> bool {
        entities <= MAX_ENTITIES && self.records > 0.25 + RECORDS_PER_ENTITY * entities as f32
    }

    /// Brings the list up to date, and says whether relying would save anything.
    pub(super) fn update(
        &mut self,
        &Scene { world, interest, snapshot, .. }: &Scene<'_>,
        player: PlayerId,
        acknowledged: SnapshotId,
    ) -> bool {
        self.indexes.retain(|&(index, until)| until > acknowledged && index < world.index_end());
        for owned in interest.owned_by(player) {
            let group = world.groups.of(owned).map(|group| world.groups.members_of(group));
            for &index in group.unwrap_or(&[owned]) {
                match self.indexes.binary_search_by_key(&index, |it| it.0) {
                    Ok(at) => self.indexes[at].1 = snapshot + 1,
                    Err(_) if !self.is_worth(self.indexes.len() + 1) => return false,
                    Err(at) => self.indexes.insert(at, (index, snapshot + 1)),
                }
            }
        }
        self.is_worth(self.indexes.len())
    }
}
