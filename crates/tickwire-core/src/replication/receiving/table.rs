//! The states that a client has received.
//!
//! Recent rows are stored by snapshot, in the order in which they came. A packet reads two such
//! runs and writes a third, from start to end, however many entities there are.

use rustc_hash::FxHashMap;

use super::replica::{Handle, Replica};
use crate::prefetch;
use crate::replication::archetype::Archetypes;
use crate::replication::blobs::Blobs;
use crate::replication::codec::residual::Baseline;
use crate::replication::indexes::Index;
use crate::replication::shrink::shrink;
use crate::replication::snapshots::{HISTORY_SNAPSHOTS, SnapshotId};

const MAX_PREFETCHED_REPLICAS: usize = 128;

#[derive(Clone, Debug, Default)]
struct SnapshotRows {
    /// Each row follows its length. An empty row is a removal.
    words: Vec<i64>,
    /// In order of index, between packets.
    handles: Vec<Handle>,
}

impl SnapshotRows {
    #[inline(always)]
    fn row(&self, offset: u32) -> &[i64] {
        &self.words[offset as usize + 1..][..self.words[offset as usize] as usize]
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Replicas {
    /// A client may see a few entities of very many, so this is not a table by index.
    positions: FxHashMap<Index, u32>,
    pub(super) all: Vec<Replica>,
    snapshots: Box<[SnapshotRows; HISTORY_SNAPSHOTS as usize]>,
    /// Snapshots up to this one are no longer among the recent.
    expired: SnapshotId,
    /// The memory of replicas that have gone.
    spare_rows: Vec<Vec<i64>>,
    row_words: usize,
}

impl Default for Replicas {
    fn default() -> Self {
        let (positions, all, spare_rows) = Default::default();
        let snapshots = Box::new(std::array::from_fn(|_| SnapshotRows::default()));
        Self { positions, all, snapshots, expired: SnapshotId::NEVER, spare_rows, row_words: 0 }
    }
}

impl Replicas {
    pub(super) fn size_words(&self) -> usize {
        self.row_words + self.all.len() * size_of::<Replica>() / 8
    }

    #[inline(always)]
    pub(super) fn position(&self, handle: Handle) -> Option<usize> {
        match self.all.get(handle.position as usize) {
            Some(replica) if replica.index == handle.index => Some(handle.position as usize),
            _ => self.positions.get(&handle.index).map(|&at| at as usize),
        }
    }

    #[inline(always)]
    pub(super) fn get(&self, handle: impl Into<Handle>) -> Option<&Replica> {
        self.position(handle.into()).map(|at| &self.all[at])
    }

    #[inline]
    pub(crate) fn position_or_new(&mut self, handle: Handle) -> usize {
        self.position(handle).unwrap_or_else(|| {
            self.positions.insert(handle.index, self.all.len() as u32);
            self.all.push(Replica::new(handle.index, self.spare_rows.pop().unwrap_or_default()));
            self.all.len() - 1
        })
    }

    /// The last state received at or before `snapshot`. `None` if there is none, or it is
    /// forgotten.
    #[inline(always)]
    pub(super) fn at<'a>(
        &'a self,
        replica: &'a Replica,
        snapshot: SnapshotId,
    ) -> Option<(SnapshotId, &'a [i64])> {
        match replica.received.last_up_to(snapshot) {
            Some(recent) if recent > self.expired => {
                Some((recent, self.snapshots[recent.slot()].row(replica.offsets[recent.slot()])))
            }
            _ => (SnapshotId(1)..=snapshot)
                .contains(&replica.old_snapshot)
                .then_some((replica.old_snapshot, &replica.old_row)),
        }
    }

    /// Empty if the entity is gone or has not come.
    #[inline(always)]
    pub(super) fn row<'a>(&'a self, replica: &'a Replica) -> &'a [i64] {
        self.at(replica, SnapshotId::MAX).map_or(&[], |(_, row)| row)
    }

    /// The indexes that had a record in `snapshot`, if it and the snapshot before are recent.
    #[inline]
    pub(super) fn received_in(&self, snapshot: SnapshotId) -> &[Handle] {
        let is_recent = snapshot > self.expired + 1 && snapshot <= self.expired + HISTORY_SNAPSHOTS;
        if is_recent { &self.snapshots[snapshot.slot()].handles } else { &[] }
    }

    /// Asks for what says where the rows around `snapshot` are.
    pub(super) fn prefetch_lists(&self, snapshot: SnapshotId) {
        (0..8)
            .for_each(|age| prefetch::all_of(&self.snapshots[snapshot.saturating_sub(age).slot()]));
    }

    /// Asks for what reading `snapshot` against `baseline` and applying it will touch, where that
    /// is so little that the processor would not catch on by itself.
    pub(super) fn prefetch(&self, baseline: Baseline, snapshot: SnapshotId) {
        let [base, older, last, expiring] =
            [baseline.snapshot, baseline.older(), snapshot.saturating_sub(1), snapshot]
                .map(|snapshot| &self.snapshots[snapshot.slot()]);
        if base.handles.len().max(expiring.handles.len()) > MAX_PREFETCHED_REPLICAS {
            return;
        }
        prefetch::all_of(&base.handles[..]);
        prefetch::all_of(&expiring.handles[..]);
        [base, older, last, expiring].iter().for_each(|rows| prefetch::all_of(&rows.words[..]));
        let replicas = |handle: &Handle| self.all.get(handle.position as usize);
        for replica in base.handles.iter().filter_map(replicas) {
            prefetch::start_of(replica);
            prefetch::start_of(&replica.offsets[baseline.older().slot()]);
            prefetch::start_of(&replica.offsets[snapshot.slot()]);
        }
        for replica in expiring.handles.iter().filter_map(replicas) {
            prefetch::start_of(replica);
            prefetch::start_of(&replica.old_snapshot);
        }
    }

    /// Makes room for `snapshot`. Of the rows that expire, each replica keeps what it still needs.
    pub(crate) fn advance(
        &mut self,
        snapshot: SnapshotId,
        archetypes: &Archetypes,
        blobs: &mut Blobs,
    ) {
        let expired = snapshot.saturating_sub(HISTORY_SNAPSHOTS).max(self.expired);
        for snapshot in (self.expired + 1).up_to(expired.min(self.expired + HISTORY_SNAPSHOTS)) {
            let mut rows = std::mem::take(&mut self.snapshots[snapshot.slot()]);
            for &handle in &rows.handles {
                let Some(at) = self.position(handle) else { continue };
                let replica = &self.all[at];
                let is_superseded = replica.received.contains(snapshot + 1);
                if is_superseded && replica.old_snapshot == SnapshotId::NEVER {
                    continue;
                }
                let row = rows.row(replica.offsets[snapshot.slot()]);
                let (kept_snapshot, kept_row) =
                    if is_superseded { (SnapshotId::NEVER, &[][..]) } else { (snapshot, row) };
                self.keep_old(at, kept_snapshot, kept_row, archetypes, blobs);
            }
            let mut offset = 0;
            while offset < rows.words.len() && blobs.size_words > 0 {
                let row = rows.row(offset as u32);
                for_each_blob(row, archetypes, |blob| blobs.release(blob));
                offset += 1 + row.len();
            }
            self.row_words -= rows.words.len();
            rows.words.clear();
            rows.handles.clear();
            self.snapshots[snapshot.slot()] = rows;
        }
        self.expired = expired;
    }

    fn keep_old(
        &mut self,
        at: usize,
        snapshot: SnapshotId,
        row: &[i64],
        archetypes: &Archetypes,
        blobs: &mut Blobs,
    ) {
        let replica = &mut self.all[at];
        for_each_blob(row, archetypes, |blob| blobs.hold(blob));
        for_each_blob(&replica.old_row, archetypes, |blob| blobs.release(blob));
        self.row_words = self.row_words + row.len() - replica.old_row.len();
        replica.old_snapshot = snapshot;
        row.clone_into(&mut replica.old_row);
    }

    /// Adds a state, unless that snapshot's is already here. [`advance`](Self::advance) comes
    /// first, and [`sort`](Self::sort) after the last.
    #[inline(always)]
    pub(crate) fn insert(
        &mut self,
        at: usize,
        snapshot: SnapshotId,
        row: &[i64],
        archetypes: &Archetypes,
        blobs: &mut Blobs,
    ) {
        let replica = &mut self.all[at];
        if snapshot <= self.expired {
            if snapshot > replica.received.newest() {
                replica.received.insert(snapshot);
                self.keep_old(at, snapshot, row, archetypes, blobs);
            }
        } else if !replica.received.contains(snapshot) {
            if replica.received.newest() == SnapshotId::NEVER {
                replica.old_row.reserve_exact(row.len());
            }
            let rows = &mut self.snapshots[snapshot.slot()];
            replica.received.insert(snapshot);
            replica.offsets[snapshot.slot()] = rows.words.len() as u32;
            rows.handles.push(Handle { index: replica.index, position: at as u32 });
            rows.words.push(row.len() as i64);
            rows.words.extend_from_slice(row);
            self.row_words += 1 + row.len();
            if blobs.size_words > 0 {
                for_each_blob(row, archetypes, |blob| blobs.hold(blob));
            }
        }
    }

    pub(crate) fn sort(&mut self, snapshot: SnapshotId) {
        self.snapshots[snapshot.slot()].handles.sort_unstable();
    }

    /// Forgets every state, and keeps of each replica only what the game has heard.
    pub(super) fn forget_states(&mut self) {
        let (all, positions) = (std::mem::take(&mut self.all), std::mem::take(&mut self.positions));
        let all = all
            .into_iter()
            .map(|old| Replica { news: old.news, ..Replica::new(old.index, Vec::new()) });
        *self = Self { all: all.collect(), positions, ..Self::default() };
    }

    /// Removes the replicas of entities that were gone by `snapshot`, as the game has heard.
    pub(super) fn sweep(&mut self, snapshot: SnapshotId) {
        // What was spare at the last sweep and is still spare is mostly not needed.
        self.spare_rows.truncate(self.spare_rows.len() / 2);
        for at in (0..self.all.len()).rev() {
            let replica = &self.all[at];
            let is_past =
                replica.received.newest().max(replica.held.newest()) < snapshot.min(self.expired);
            if is_past && replica.old_row.is_empty() && replica.news.told.is_none() {
                let replica = self.all.swap_remove(at);
                self.positions.remove(&replica.index);
                self.positions.extend(self.all.get(at).map(|moved| (moved.index, at as u32)));
                self.spare_rows.push(replica.old_row);
            }
        }
        self.spare_rows.truncate(64 + self.all.len() / 4);
        if self.all.capacity() > 3 * self.all.len() + 256 {
            self.all.shrink_to_fit();
            self.positions.shrink_to_fit();
            self.spare_rows.shrink_to_fit();
        }
        let most =
            |len: fn(&SnapshotRows) -> usize| self.snapshots.iter().map(len).max().unwrap_or(0);
        let (words, handles) = (most(|rows| rows.words.len()), most(|rows| rows.handles.len()));
        for rows in self.snapshots.iter_mut() {
            shrink(&mut rows.words, words);
            shrink(&mut rows.handles, handles);
        }
    }
}

#[inline]
fn for_each_blob(row: &[i64], archetypes: &Archetypes, visit: impl FnMut(i64)) {
    if !row.is_empty() {
        archetypes.of(row).blobs(row).for_each(visit);
    }
}
