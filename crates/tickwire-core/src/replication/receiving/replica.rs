//! What a client keeps for one entity index.

use super::news::News;
use crate::replication::indexes::Index;
use crate::replication::snapshots::{HISTORY_SNAPSHOTS, SnapshotId, SnapshotSet};

/// The fields that every record touches come first, to share a cache line.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(crate) struct Replica {
    pub(super) index: Index,
    /// Whether its newest state is a removal that left the entity alive.
    pub(super) is_hidden: bool,
    /// How many ancestors its newest state has. `None` while one of them is not here.
    pub(super) depth: Option<u8>,
    /// The snapshots that had a record of it.
    pub(super) received: SnapshotSet,
    pub(super) news: News,
    /// Its last state from before the recent snapshots, where one is still of use. Zero if not.
    pub(super) old_snapshot: SnapshotId,
    pub(super) old_row: Vec<i64>,
    /// Snapshots in which the server said that it held this entity back.
    pub(super) held: SnapshotSet,
    /// Where its row is among each recent snapshot's.
    pub(super) offsets: [u32; HISTORY_SNAPSHOTS as usize],
}

impl Replica {
    pub(super) fn new(index: Index, old_row: Vec<i64>) -> Self {
        let (received, held, news) = Default::default();
        Self {
            index,
            is_hidden: false,
            depth: Some(0),
            received,
            news,
            old_snapshot: SnapshotId::NEVER,
            old_row,
            held,
            offsets: [0; _],
        }
    }
}

/// An index, and where its replica probably is, which saves looking it up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Handle {
    pub(crate) index: Index,
    pub(super) position: u32,
}

impl From<Index> for Handle {
    fn from(index: Index) -> Self {
        Self { index, position: u32::MAX }
    }
}
