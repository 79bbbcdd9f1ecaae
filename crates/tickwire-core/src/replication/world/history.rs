//! The rows that recent snapshots replaced.

use crate::replication::blobs::Blobs;
use crate::replication::indexes::Index;
use crate::replication::snapshots::{HISTORY_SNAPSHOTS, SnapshotId};

/// What one snapshot overwrote. Keeping the old rows, not the new, lets a snapshot expire whole.
#[derive(Debug, Default)]
pub(super) struct UndoLog {
    /// Each row follows its length.
    pub(super) words: Vec<i64>,
    /// By entity index. Meaningful only for entities that changed in this snapshot.
    pub(super) positions: Vec<u32>,
    /// Blobs that only these rows and older ones still name.
    replaced_blobs: Vec<i64>,
}

#[derive(Debug)]
pub(super) struct UndoLogs {
    logs: Box<[UndoLog; HISTORY_SNAPSHOTS as usize]>,
    /// The longest log when they were last compared.
    busiest_words: usize,
}

impl UndoLogs {
    pub(super) fn new() -> Self {
        Self { logs: Box::new(std::array::from_fn(|_| UndoLog::default())), busiest_words: 0 }
    }

    #[inline(always)]
    pub(super) fn log(&self, snapshot: SnapshotId) -> &UndoLog {
        &self.logs[snapshot.slot()]
    }

    #[inline]
    fn log_mut(&mut self, snapshot: SnapshotId) -> &mut UndoLog {
        &mut self.logs[snapshot.slot()]
    }

    #[inline]
    pub(super) fn save(&mut self, snapshot: SnapshotId, index: Index, row: &[i64]) {
        let log = self.log_mut(snapshot);
        if log.positions.len() <= index.slot() {
            log.positions.resize(index.slot() + 1, 0);
        }
        log.positions[index.slot()] = log.words.len() as u32;
        log.words.push(row.len() as i64);
        log.words.extend_from_slice(row);
    }

    pub(super) fn retire_blob(&mut self, snapshot: SnapshotId, blob: i64) {
        self.log_mut(snapshot).replaced_blobs.push(blob);
    }

    /// The row that `snapshot` replaced. It must have changed the entity.
    #[inline(always)]
    pub(super) fn before(&self, snapshot: SnapshotId, index: Index) -> &[i64] {
        let log = self.log(snapshot);
        let at = log.positions[index.slot()] as usize;
        &log.words[at + 1..][..log.words[at] as usize]
    }

    /// Makes room for `snapshot` by forgetting the oldest one.
    pub(super) fn open(&mut self, snapshot: SnapshotId, blobs: &mut Blobs, entity_count: usize) {
        if snapshot.is_multiple_of(HISTORY_SNAPSHOTS) {
            self.busiest_words = self.logs.iter().map(|log| log.words.len()).max().unwrap_or(0);
        }
        let busiest_words = self.busiest_words.max(self.log_mut(snapshot).words.len());
        let log = self.log_mut(snapshot);
        log.replaced_blobs.drain(..).for_each(|blob| blobs.release(blob));
        log.words.clear();
        if log.words.capacity() > 2 * busiest_words + 1024 {
            log.words.shrink_to(busiest_words);
            log.replaced_blobs.shrink_to_fit();
        }
        if log.positions.capacity() > 2 * entity_count + 1024 {
            log.positions = Vec::new();
        }
    }
}
