//! A client's replicas, found by entity index.

use super::arrivals::Arrivals;
use super::replica::Replica;
use crate::replication::hashing::IntMap;

/// A client may see a few entities of very many, so this is not a table by index.
#[derive(Clone, Debug, Default)]
pub(crate) struct Replicas {
    positions: IntMap<u32, u32>,
    pub(crate) all: Vec<Replica>,
    pub(crate) arrivals: Arrivals,
    /// Emptied replicas, kept for their memory.
    spare: Vec<Replica>,
}

impl Replicas {
    #[inline]
    pub(crate) fn get(&self, index: u32) -> Option<&Replica> {
        self.positions.get(&index).map(|&at| &self.all[at as usize])
    }

    pub(super) fn get_mut(&mut self, index: u32) -> Option<&mut Replica> {
        self.positions.get(&index).map(|&at| &mut self.all[at as usize])
    }

    #[inline]
    pub(crate) fn get_or_insert(&mut self, index: u32) -> &mut Replica {
        let at = *self.positions.entry(index).or_insert_with(|| {
            let mut replica = self.spare.pop().unwrap_or_default();
            replica.index = index;
            self.all.push(replica);
            self.all.len() as u32 - 1
        });
        &mut self.all[at as usize]
    }

    /// Removes each replica that `empty` has emptied and says so of.
    pub(super) fn sweep(&mut self, mut empty: impl FnMut(&mut Replica) -> bool) {
        // What was spare at the last sweep and is still spare is mostly not needed.
        self.spare.truncate(self.spare.len() / 2);
        for at in (0..self.all.len()).rev() {
            if empty(&mut self.all[at]) {
                let replica = self.all.swap_remove(at);
                self.positions.remove(&replica.index);
                self.positions.extend(self.all.get(at).map(|moved| (moved.index, at as u32)));
                self.spare.push(replica);
            }
        }
        self.arrivals.shrink();
        self.spare.truncate(64 + self.all.len() / 4);
        if self.all.capacity() > 3 * self.all.len() + 256 {
            self.all.shrink_to_fit();
            self.positions.shrink_to_fit();
            self.spare.shrink_to_fit();
        }
    }
}
