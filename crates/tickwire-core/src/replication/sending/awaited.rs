//! What one client waits for: the world that its messages belong to, and that of a new level.

use crate::Entity;
use crate::replication::indexes::Index;
use crate::replication::snapshots::SnapshotId;

/// Further entities that messages name take their usual turn.
const MAX_NAMED: usize = 256;

#[derive(Clone, Copy, Debug)]
struct Level {
    first_snapshot: SnapshotId,
    /// From this snapshot on, nothing has been held back that the client lacks since the first.
    whole_snapshot: SnapshotId,
}

#[derive(Debug, Default)]
pub(super) struct Awaited {
    /// Even an empty world is sent until this snapshot is acknowledged.
    pub(super) snapshot: SnapshotId,
    /// In order, the indexes that messages named, each with the snapshot that it is awaited in.
    named: Vec<(Index, SnapshotId)>,
    level: Option<Level>,
}

impl Awaited {
    pub(super) fn add_message(&mut self, snapshot: SnapshotId, named: &[Entity]) {
        self.snapshot = snapshot;
        for index in named.iter().copied().map(Index::of) {
            match self.named.binary_search_by_key(&index, |it| it.0) {
                Ok(at) => self.named[at].1 = snapshot,
                Err(at) if self.named.len() < MAX_NAMED => self.named.insert(at, (index, snapshot)),
                Err(_) => {}
            }
        }
    }

    pub(super) fn start_level(&mut self, snapshot: SnapshotId) {
        self.level = Some(Level { first_snapshot: snapshot, whole_snapshot: snapshot });
    }

    /// Notes that the world is empty and the client knows it, so that no snapshot need come.
    pub(super) fn note_empty(&mut self) {
        self.level.iter_mut().for_each(|level| level.whole_snapshot = SnapshotId::NEVER);
    }

    pub(super) fn has_level_after(&self, snapshot: SnapshotId) -> bool {
        self.level.is_some_and(|level| level.first_snapshot > snapshot)
    }

    pub(super) fn named(&self) -> impl Iterator<Item = Index> {
        self.named.iter().map(|it| it.0)
    }

    pub(super) fn is_named(&self, index: Index) -> bool {
        self.named.binary_search_by_key(&index, |it| it.0).is_ok()
    }

    /// Notes that `snapshot` held back an entity, of which the client has the snapshot `known`.
    pub(super) fn note_held(&mut self, index: Index, known: SnapshotId, snapshot: SnapshotId) {
        if let Some(level) = self.level.as_mut().filter(|level| known < level.first_snapshot) {
            level.whole_snapshot = snapshot + 1;
        }
        if let Ok(at) = self.named.binary_search_by_key(&index, |it| it.0)
            && known < self.named[at].1
        {
            self.named[at].1 = snapshot + 1;
        }
    }

    pub(super) fn forget_named(&mut self, acknowledged: SnapshotId, index_end: Index) {
        self.named.retain(|&(index, snapshot)| snapshot > acknowledged && index < index_end);
    }

    /// `true` once, when the client has all of the level that it may see.
    pub(super) fn take_level(&mut self, acknowledged: SnapshotId) -> bool {
        self.level.take_if(|level| level.whole_snapshot <= acknowledged).is_some()
    }
}
