//! The recent blocks of a live feed, on a server that sends them and on a client that gets them.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::block::{BlockKind, HEAD_BYTES, Head};
use super::{Moment, Moments, ReplayError, Unpacker};
use crate::Tick;
use crate::wire::WireError;

const MAX_BYTES: usize = 256 << 20;
const BLOCK_OVERHEAD_BYTES: usize = 64;

/// The first byte of each message of a feed or a kill-cam.
pub(crate) struct FeedMessage;

impl FeedMessage {
    /// The next bytes of blocks.
    pub(crate) const BYTES: u8 = 0;
    /// What follows starts again, from a key.
    pub(crate) const START: u8 = 1;
    /// The end. A feed's has the tick from which the client is sent snapshots again.
    pub(crate) const END: u8 = 2;
}

/// Blocks are numbered in the order in which they came.
#[derive(Debug, Default)]
pub(crate) struct Backlog {
    blocks: VecDeque<(Head, Arc<[u8]>)>,
    first: u64,
    /// The ticks and numbers of the keys among them.
    keys: VecDeque<(Tick, u64)>,
    /// The start of the next block.
    partial: Vec<u8>,
    size_bytes: usize,
}

impl Backlog {
    pub(crate) fn numbers(&self) -> Range<u64> {
        self.first..self.first + self.blocks.len() as u64
    }

    /// A block's tick and all of its bytes.
    pub(crate) fn get(&self, number: u64) -> Option<(Tick, &Arc<[u8]>)> {
        self.entry(number).map(|(head, bytes)| (head.tick, bytes))
    }

    fn entry(&self, number: u64) -> Option<&(Head, Arc<[u8]>)> {
        self.blocks.get(number.checked_sub(self.first)?.try_into().ok()?)
    }

    pub(crate) fn newest(&self) -> Option<Tick> {
        Some(self.blocks.back()?.0.tick)
    }

    /// The number of the last key at or before `tick`.
    pub(crate) fn key_at(&self, tick: Tick) -> Option<u64> {
        Some(self.keys[self.keys.partition_point(|key| key.0 <= tick).checked_sub(1)?].1)
    }

    /// Takes bytes of blocks, which may begin and end anywhere.
    pub(crate) fn extend(&mut self, bytes: &[u8]) -> Result<(), WireError> {
        let mut pending = std::mem::take(&mut self.partial);
        pending.extend(bytes);
        let mut used = 0;
        while pending.len() - used >= HEAD_BYTES {
            let head = Head::read(&pending[used..]).filter(|it| it.block_bytes() <= MAX_BYTES / 2);
            let head = head
                .ok_or(WireError::Invalid("a spectator's block that is damaged or over 128 MiB"))?;
            let Some(block) = pending[used..].get(..head.block_bytes()) else { break };
            self.keys
                .extend((head.kind == BlockKind::Key).then_some((head.tick, self.numbers().end)));
            self.blocks.push_back((head, block.into()));
            self.size_bytes += block.len() + BLOCK_OVERHEAD_BYTES;
            used += block.len();
        }
        pending.drain(..used);
        self.partial = pending;
        while self.size_bytes > MAX_BYTES {
            self.pop();
        }
        Ok(())
    }

    fn pop(&mut self) {
        if let Some((_, block)) = self.blocks.pop_front() {
            self.size_bytes -= block.len() + BLOCK_OVERHEAD_BYTES;
            self.keys.pop_front_if(|key| key.1 == self.first);
            self.first += 1;
        }
    }

    /// Keeps what it takes to read from `tick` on.
    pub(crate) fn forget_before(&mut self, tick: Tick) {
        (self.first..self.key_at(tick).unwrap_or(0)).for_each(|_| self.pop());
    }

    /// No number that was given out before, or was next, is among the numbers afterwards.
    pub(crate) fn restart(&mut self) {
        *self = Self { first: self.numbers().end + 1, ..Self::default() };
    }

    /// The moments from block `next` on, which it moves past the blocks that it opens.
    pub(crate) fn moments<'a>(
        &'a self,
        unpacker: &'a mut Unpacker,
        next: &'a mut u64,
    ) -> impl Moments {
        Reading { backlog: self, unpacker, next }
    }
}

struct Reading<'a> {
    backlog: &'a Backlog,
    unpacker: &'a mut Unpacker,
    next: &'a mut u64,
}

impl Moments for Reading<'_> {
    fn read(&mut self, out: &mut Moment) -> Result<bool, ReplayError> {
        while !self.unpacker.read(out)? {
            *self.next = self.backlog.first.max(*self.next);
            let Some((head, block)) = self.backlog.entry(*self.next) else { return Ok(false) };
            self.unpacker.open(*head, &block[HEAD_BYTES..]);
            *self.next += 1;
        }
        Ok(true)
    }
}
