//! Entity indexes, and sets of them in blocks of 64 so that one operation speaks for many entities.

use std::ops::{Add, Range, RangeInclusive, Sub};

use super::shrink::shrink;
use crate::Entity;

/// An entity's place in the world's tables. Another entity takes it once that one has gone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Index(pub(crate) u32);

impl Index {
    pub(crate) const FIRST: Self = Self(0);
    /// One more than the highest.
    pub(crate) const END: Self = Self(1 << 22);

    #[inline(always)]
    pub(crate) fn of(entity: Entity) -> Self {
        Self(entity.index())
    }

    #[inline(always)]
    pub(crate) fn entity(self, generation: u32) -> Entity {
        Entity::new(self.0, generation)
    }

    #[inline(always)]
    pub(crate) fn slot(self) -> usize {
        self.0 as usize
    }

    /// Its keys in a map by index and component.
    pub(crate) fn component_keys(self) -> RangeInclusive<(Self, u16)> {
        (self, 0)..=(self, u16::MAX)
    }

    /// How many blocks hold the indexes before this one.
    pub(crate) fn blocks(self) -> u32 {
        self.0.div_ceil(64)
    }
}

impl Add<u32> for Index {
    type Output = Self;

    #[inline(always)]
    fn add(self, indexes: u32) -> Self {
        Self(self.0 + indexes)
    }
}

impl Sub for Index {
    type Output = u32;

    #[inline(always)]
    fn sub(self, earlier: Self) -> u32 {
        self.0 - earlier.0
    }
}

/// Some of the 64 indexes from `64 * at` on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Block {
    pub(crate) at: u32,
    pub(crate) bits: u64,
}

impl Block {
    #[inline(always)]
    pub(crate) fn of(index: Index) -> Self {
        Self { at: index.0 / 64, bits: 1 << (index.0 % 64) }
    }

    /// The part of block `at` that lies in `indexes`.
    #[inline(always)]
    pub(crate) fn within(at: u32, indexes: &Range<Index>) -> Self {
        let from = |index: Index| u64::MAX.unbounded_shl(index.0.saturating_sub(64 * at));
        Self { at, bits: from(indexes.start) & !from(indexes.end) }
    }

    #[inline(always)]
    pub(crate) fn indexes(mut self) -> impl Iterator<Item = Index> {
        std::iter::from_fn(move || {
            let index = (self.bits != 0).then_some(64 * self.at + self.bits.trailing_zeros())?;
            self.bits &= self.bits - 1;
            Some(Index(index))
        })
    }
}

/// The sorted `blocks` that reach into `indexes`.
#[inline]
pub(crate) fn overlapping<'a>(blocks: &'a [Block], indexes: &Range<Index>) -> &'a [Block] {
    let blocks = &blocks[blocks.partition_point(|it| it.at < indexes.start.0 / 64)..];
    &blocks[..blocks.partition_point(|it| 64 * it.at < indexes.end.0)]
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

/// The indexes that are in one of two sets and not in the other.
pub(crate) fn differences<'a>(old: &'a IndexSet, new: &'a IndexSet) -> impl Iterator<Item = Index> {
    let blocks = side_by_side([old.blocks(), new.blocks()]);
    blocks.flat_map(|(at, [old, new])| Block { at, bits: old ^ new }.indexes())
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

    pub(crate) fn bits(&self, at: u32) -> u64 {
        self.position(at).map_or(0, |position| self.blocks[position].bits)
    }

    pub(crate) fn contains(&self, index: Index) -> bool {
        let Block { at, bits } = Block::of(index);
        self.bits(at) & bits != 0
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
    pub(crate) fn insert(&mut self, index: Index) {
        self.add(Block::of(index));
    }

    /// Whether it was there.
    pub(crate) fn remove(&mut self, index: Index) -> bool {
        let Block { at, bits } = Block::of(index);
        let Ok(position) = self.position(at) else { return false };
        let old = self.blocks[position].bits;
        self.blocks[position].bits &= !bits;
        if old == bits {
            self.blocks.remove(position);
        }
        old & bits != 0
    }

    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.blocks.clone_from(&other.blocks);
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
    pub(crate) fn contains(&self, index: Index) -> bool {
        self.bits(index.0 / 64) >> (index.0 % 64) & 1 == 1
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, index: Index, is_member: bool) {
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
    pub(crate) fn shrink(&mut self, index_end: Index) {
        self.words.truncate(index_end.blocks() as usize);
        self.words.shrink_to(index_end.slot() / 32 + 1);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn both_kinds_of_set_hold_what_a_plain_one_does() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut plain, mut sparse, mut dense) = <(BTreeSet<Index>, IndexSet, Bitmap)>::default();
        for _ in 0..3000 {
            let (index, is_member) = (Index(rng.u32(..12) * rng.u32(..60)), rng.bool());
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
