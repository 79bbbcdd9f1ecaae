//! Sets of entity indexes, in blocks of 64 so that one operation speaks for many entities.

use std::ops::Range;

use super::shrink::shrink;

/// Some of the 64 indexes from `64 * at` on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Block {
    pub(crate) at: u32,
    pub(crate) bits: u64,
}

impl Block {
    #[inline(always)]
    pub(crate) fn of(index: u32) -> Self {
        Self { at: index / 64, bits: 1 << (index % 64) }
    }

    /// The part of block `at` that lies in `indexes`.
    #[inline(always)]
    pub(crate) fn within(at: u32, indexes: &Range<u32>) -> Self {
        let from = |index: u32| u64::MAX.unbounded_shl(index.saturating_sub(64 * at));
        Self { at, bits: from(indexes.start) & !from(indexes.end) }
    }

    #[inline(always)]
    pub(crate) fn indexes(mut self) -> impl Iterator<Item = u32> {
        std::iter::from_fn(move || {
            let index = (self.bits != 0).then_some(64 * self.at + self.bits.trailing_zeros())?;
            self.bits &= self.bits - 1;
            Some(index)
        })
    }
}

/// The sorted `blocks` that reach into `indexes`.
#[inline]
pub(crate) fn overlapping<'a>(blocks: &'a [Block], indexes: &Range<u32>) -> &'a [Block] {
    let blocks = &blocks[blocks.partition_point(|it| it.at < indexes.start / 64)..];
    &blocks[..blocks.partition_point(|it| 64 * it.at < indexes.end)]
}

/// Goes through sorted lists of blocks side by side, and gives what each has of every block.
#[inline(always)]
pub(crate) fn side_by_side<const N: usize>(
    mut lists: [&[Block]; N],
) -> impl Iterator<Item = (u32, [u64; N])> {
    std::iter::from_fn(move || {
        let at =
            lists.iter().fold(u32::MAX, |at, list| list.first().map_or(at, |it| at.min(it.at)));
        let bits = lists.each_mut().map(|list| match list.split_first() {
            Some((first, rest)) if first.at == at => (first.bits, *list = rest).0,
            _ => 0,
        });
        (at != u32::MAX).then_some((at, bits))
    })
}

/// A set that takes room for its members alone: one player's share of a large world.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct IndexSet {
    /// In order, and none is empty.
    blocks: Vec<Block>,
}

impl IndexSet {
    #[inline]
    pub(crate) fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    fn position(&self, at: u32) -> Result<usize, usize> {
        match self.blocks.last() {
            Some(last) if last.at == at => Ok(self.blocks.len() - 1),
            Some(last) if last.at > at => self.blocks.binary_search_by_key(&at, |it| it.at),
            _ => Err(self.blocks.len()),
        }
    }

    pub(crate) fn contains(&self, index: u32) -> bool {
        let Block { at, bits } = Block::of(index);
        self.position(at).is_ok_and(|position| self.blocks[position].bits & bits != 0)
    }

    #[inline]
    pub(crate) fn add(&mut self, block: Block) {
        match self.position(block.at) {
            Ok(position) => self.blocks[position].bits |= block.bits,
            Err(position) if block.bits != 0 => self.blocks.insert(position, block),
            Err(_) => {}
        }
    }

    #[inline]
    pub(crate) fn insert(&mut self, index: u32) {
        self.add(Block::of(index));
    }

    /// Whether it was there.
    pub(crate) fn remove(&mut self, index: u32) -> bool {
        let Block { at, bits } = Block::of(index);
        let Ok(position) = self.position(at) else { return false };
        let old = self.blocks[position].bits;
        self.blocks[position].bits &= !bits;
        if old == bits {
            self.blocks.remove(position);
        }
        old & bits != 0
    }

    pub(crate) fn clear(&mut self) {
        self.blocks.clear();
    }

    pub(crate) fn shrink(&mut self) {
        shrink(&mut self.blocks, 0);
    }
}

/// A set with a bit for every index of the world, so that any block is found at once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Bitmap {
    words: Vec<u64>,
}

impl Bitmap {
    #[inline(always)]
    pub(crate) fn bits(&self, at: u32) -> u64 {
        self.words.get(at as usize).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub(crate) fn contains(&self, index: u32) -> bool {
        self.bits(index / 64) >> (index % 64) & 1 == 1
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, index: u32, is_member: bool) {
        let Block { at, bits } = Block::of(index);
        match self.words.get_mut(at as usize) {
            Some(word) => *word = if is_member { *word | bits } else { *word & !bits },
            None if is_member => {
                self.words.resize(at as usize, 0);
                self.words.push(bits);
            }
            None => {}
        }
    }

    pub(crate) fn add_all(&mut self, other: &Self) {
        self.words.resize(self.words.len().max(other.words.len()), 0);
        self.words.iter_mut().zip(&other.words).for_each(|(word, other)| *word |= other);
    }

    pub(crate) fn blocks(&self) -> impl Iterator<Item = Block> {
        (0..).zip(&self.words).map(|(at, &bits)| Block { at, bits })
    }

    pub(crate) fn clear(&mut self) {
        self.words.fill(0);
    }

    /// Gives back the room for indexes from `index_end` on.
    pub(crate) fn shrink(&mut self, index_end: u32) {
        self.words.truncate(index_end.div_ceil(64) as usize);
        self.words.shrink_to(index_end as usize / 32 + 1);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn both_kinds_of_set_hold_what_a_plain_one_does() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut plain, mut sparse, mut dense) = <(BTreeSet<u32>, IndexSet, Bitmap)>::default();
        for _ in 0..3000 {
            let (index, is_member) = (rng.u32(..12) * rng.u32(..60), rng.bool());
            dense.set(index, is_member);
            match is_member {
                true => (plain.insert(index), sparse.insert(index)).1,
                false => assert_eq!(sparse.remove(index), plain.remove(&index)),
            }
            assert!(sparse.blocks.iter().flat_map(|it| it.indexes()).eq(plain.iter().copied()));
            assert!(dense.blocks().flat_map(Block::indexes).eq(plain.iter().copied()));

            let range = index..index + rng.u32(..200);
            let cut = overlapping(sparse.blocks(), &range).iter().flat_map(|block| {
                Block { bits: block.bits & Block::within(block.at, &range).bits, ..*block }
                    .indexes()
            });
            assert!(cut.eq(plain.range(range.clone()).copied()));
        }
    }
}
