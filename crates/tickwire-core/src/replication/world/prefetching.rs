//! Asks for the parts of a large world that are about to be encoded.
//!
//! A record reads three rows, each behind a pointer. In a world that outgrows the processor's
//! caches, waiting for them one after another takes longer than the encoding.

use super::EntityStore;
use crate::prefetch;
use crate::replication::indexes::Index;
use crate::replication::snapshots::SnapshotId;

/// A world with fewer indexes stays in the caches, and asking would only slow it down.
const LARGE_INDEXES: Index = Index(2048);

/// How many records ahead each link of the chain is asked for.
const RECORDS_AHEAD: usize = 8;

impl EntityStore {
    /// `upcoming` are the indexes that will be encoded next, against their rows in `snapshots`.
    #[inline(always)]
    pub(crate) fn prefetch_rows(&self, upcoming: &[Index], snapshots: [SnapshotId; 2]) {
        if self.index_end() < LARGE_INDEXES || upcoming.len() <= 2 * RECORDS_AHEAD {
            return;
        }
        let (sooner, later) = (upcoming[RECORDS_AHEAD], upcoming[2 * RECORDS_AHEAD]);
        let row = self.row_now(sooner);
        prefetch::start_of(&self.slots[later.slot()]);
        prefetch::all_of(row);
        for log in snapshots.map(|snapshot| self.history.log(snapshot + 1)) {
            log.positions.get(later.slot()).into_iter().for_each(prefetch::start_of);
            let at = log.positions.get(sooner.slot()).map(|&at| at as usize);
            let old = at.and_then(|at| log.words.get(at..=at + row.len()));
            old.into_iter().for_each(prefetch::all_of);
        }
    }
}
