//! Gathers what one player sees, in any order, and gives it back in order of index.

use crate::replication::indexes::{Block, Index, IndexSet};
use crate::replication::shrink::shrink;

/// Empty between searches.
#[derive(Debug, Default)]
pub(crate) struct Search {
    /// By block: what was found, and what counts only if it was seen before.
    blocks: Vec<[u64; 2]>,
    /// By block, 1 if it was written to. These are bytes so that no write waits for another.
    touched: Vec<u8>,
    /// Those that were found, and whose followers have yet to be.
    pub(super) leaders: Vec<Index>,
}

impl Search {
    pub(super) fn start(&mut self, index_end: Index) {
        self.blocks.resize(index_end.blocks() as usize, [0; 2]);
        self.touched.resize(self.blocks.len().next_multiple_of(8), 0);
    }

    #[inline(always)]
    pub(super) fn add(&mut self, at: u32, found: u64, in_margin: u64) {
        let block = &mut self.blocks[at as usize];
        *block = [block[0] | found, block[1] | in_margin];
        self.touched[at as usize] = 1;
    }

    /// Gives the bits that had not been found.
    #[inline(always)]
    pub(super) fn add_new(&mut self, Block { at, bits }: Block) -> u64 {
        let new = bits & !self.blocks[at as usize][0];
        self.add(at, bits, 0);
        new
    }

    #[inline]
    pub(super) fn add_all(&mut self, blocks: &[Block]) {
        blocks.iter().for_each(|block| self.add(block.at, block.bits, 0));
    }

    /// Gives each block that was found to `take`, with the indexes that were seen `before` in it.
    #[inline]
    pub(super) fn finish(&mut self, before: &IndexSet, mut take: impl FnMut(Block, u64)) {
        let mut before = before.blocks();
        for (first, touched) in (0..).step_by(8).zip(self.touched.as_chunks_mut::<8>().0) {
            let bytes = Block { at: 0, bits: u64::from_le_bytes(std::mem::take(touched)) };
            for at in bytes.indexes().map(|bit| first + bit.0 / 8) {
                let [found, in_margin] = std::mem::take(&mut self.blocks[at as usize]);
                while before.first().is_some_and(|block| block.at < at) {
                    before = &before[1..];
                }
                let old = before.first().filter(|block| block.at == at).map_or(0, |it| it.bits);
                take(Block { at, bits: found | in_margin & old }, old);
            }
        }
    }

    pub(crate) fn shrink(&mut self, index_end: Index) {
        self.start(index_end);
        shrink(&mut self.blocks, 0);
        shrink(&mut self.touched, 0);
        shrink(&mut self.leaders, index_end.slot());
    }
}
