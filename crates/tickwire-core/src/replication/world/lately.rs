//! Which entities have changed lately, in few enough bytes to stay in the fastest cache.

use crate::replication::frames::{Frame, HISTORY_FRAMES};

/// Two sets of bits that are cleared in turn, so together they span the history and a bit more.
#[derive(Debug, Default)]
pub(crate) struct Lately {
    words: Vec<[u64; 2]>,
    turn: usize,
}

impl Lately {
    #[inline]
    pub(super) fn insert(&mut self, index: u32) {
        let at = index as usize / 64;
        if self.words.len() <= at {
            self.words.resize(at + 1, [0; 2]);
        }
        self.words[at][self.turn % 2] |= 1 << (index % 64);
    }

    /// `false` only if no frame of the history changed it.
    #[inline(always)]
    pub(crate) fn may_contain(&self, index: u32) -> bool {
        self.words.get(index as usize / 64).is_some_and(|[a, b]| (a | b) >> (index % 64) & 1 == 1)
    }

    pub(super) fn open(&mut self, frame: Frame) {
        if frame.is_multiple_of(HISTORY_FRAMES) {
            self.turn = 1 - self.turn;
            self.words.iter_mut().for_each(|words| words[self.turn] = 0);
        }
    }
}
