//! The entities that a player's prediction rests on.
//!
//! In a snapshot that relies on another, they lead the first packet with acknowledged baselines, so
//! that no earlier loss can hold them up.

use super::scene::Scene;
use crate::PlayerId;
use crate::replication::indexes::Index;
use crate::replication::snapshots::SnapshotId;

/// Leading one entity costs about what this many records save when their baseline is a snapshot
/// newer.
const LEADING_COST: f32 = 20.0;

/// A baseline that is newer by more snapshots saves little more.
const MAX_GAIN_SNAPSHOTS: u64 = 10;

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

    fn is_worth(&self, entities: usize, gain_snapshots: u64) -> bool {
        let saving =
            (self.records - entities as f32) * gain_snapshots.min(MAX_GAIN_SNAPSHOTS) as f32;
        entities <= MAX_ENTITIES && saving > 1.0 + LEADING_COST * entities as f32
    }

    /// Brings the list up to date, and says whether a baseline that is `gain_snapshots` newer than
    /// the acknowledged one would save anything.
    pub(super) fn update(
        &mut self,
        &Scene { world, interest, snapshot, .. }: &Scene<'_>,
        player: PlayerId,
        acknowledged: SnapshotId,
        gain_snapshots: u64,
    ) -> bool {
        self.indexes.retain(|&(index, until)| until > acknowledged && index < world.index_end());
        for owned in interest.owned_by(player) {
            let group = world.groups.of(owned).map(|group| world.groups.members_of(group));
            for &index in group.unwrap_or(&[owned]) {
                match self.indexes.binary_search_by_key(&index, |it| it.0) {
                    Ok(at) => self.indexes[at].1 = snapshot + 1,
                    Err(_) if !self.is_worth(self.indexes.len() + 1, gain_snapshots) => {
                        return false;
                    }
                    Err(at) => self.indexes.insert(at, (index, snapshot + 1)),
                }
            }
        }
        self.is_worth(self.indexes.len(), gain_snapshots)
    }
}
