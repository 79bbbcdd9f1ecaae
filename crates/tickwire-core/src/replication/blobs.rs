//! The words of sized components, shared by the rows in which they are unchanged.

use super::snapshots::SnapshotId;

/// An entity's blobs count as large from this many words on.
const LARGE_WORDS: usize = 32;

/// A freed blob keeps its memory for the next one unless it is larger than this.
const KEPT_WORDS: usize = 4096;

#[derive(Clone, Debug, Default)]
pub(crate) struct Blobs {
    blobs: Vec<Blob>,
    free: Vec<i64>,
    pub(crate) size_words: usize,
}

#[derive(Clone, Debug, Default)]
struct Blob {
    words: Vec<i64>,
    holders: u32,
    stored: SnapshotId,
}

impl Blobs {
    /// Stores `words` with one holder, and gives the word that names them in a row.
    pub(crate) fn insert(&mut self, words: &[i64], snapshot: SnapshotId) -> i64 {
        let id = self.free.pop().unwrap_or_else(|| {
            self.blobs.push(Blob::default());
            self.blobs.len() as i64 - 1
        });
        let blob = &mut self.blobs[id as usize];
        blob.words.clear();
        blob.words.extend_from_slice(words);
        (blob.holders, blob.stored) = (1, snapshot);
        self.size_words += words.len() + 4;
        id
    }

    pub(crate) fn get(&self, id: i64) -> &[i64] {
        &self.blobs[id as usize].words
    }

    /// The snapshot in which it was stored.
    pub(crate) fn stored(&self, id: i64) -> SnapshotId {
        self.blobs[id as usize].stored
    }

    pub(crate) fn are_large(&self, ids: impl Iterator<Item = i64>) -> bool {
        ids.map(|id| self.get(id).len()).sum::<usize>() >= LARGE_WORDS
    }

    pub(crate) fn hold(&mut self, id: i64) {
        self.blobs[id as usize].holders += 1;
    }

    pub(crate) fn release(&mut self, id: i64) {
        let blob = &mut self.blobs[id as usize];
        blob.holders -= 1;
        if blob.holders == 0 {
            self.size_words -= blob.words.len() + 4;
            if blob.words.capacity() > KEPT_WORDS {
                blob.words = Vec::new();
            }
            self.free.push(id);
        }
    }

    /// Gives back the memory of freed blobs once they far outnumber the rest.
    pub(crate) fn shrink(&mut self) {
        if self.free.len() > 64 + self.blobs.len() / 2 {
            self.free.iter().for_each(|&id| self.blobs[id as usize].words = Vec::new());
        }
    }
}
