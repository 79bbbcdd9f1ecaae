//! A server's store, and how far its writes have got.

use std::collections::VecDeque;
use std::io;

use crate::Tick;
use crate::mirror::Store;
use crate::mirror::save::LoggedEdit;

pub(super) struct Saving {
    store: Box<dyn Store>,
    /// The tick of each write that a crash would still lose, oldest first.
    unfinished: VecDeque<Tick>,
    /// The tick of the newest write that it would not.
    pub(super) saved_tick: Tick,
}

impl Saving {
    pub(super) fn new(store: impl Store) -> Self {
        Self { store: Box::new(store), unfinished: VecDeque::new(), saved_tick: Tick(0) }
    }

    pub(super) fn append(&mut self, edit: &LoggedEdit) -> io::Result<()> {
        self.store.append(&edit.to_bytes()).map(|()| self.unfinished.push_back(edit.tick))
    }

    pub(super) fn replace(&mut self, tick: Tick, checkpoint: &[u8]) -> io::Result<()> {
        self.store.replace(checkpoint).map(|()| self.unfinished.push_back(tick))
    }

    pub(super) fn poll(&mut self) -> io::Result<()> {
        let finished = self.unfinished.len().saturating_sub(self.store.unfinished_writes()?);
        self.saved_tick = self.unfinished.drain(..finished).next_back().unwrap_or(self.saved_tick);
        Ok(())
    }

    pub(super) fn finish(&mut self) -> io::Result<()> {
        self.store.finish_writes().and_then(|()| self.poll())
    }

    /// Whether a crash would keep every edit up to and on `tick`.
    pub(super) fn has_saved(&self, tick: Tick) -> bool {
        self.unfinished.front().is_none_or(|&oldest| oldest > tick)
    }
}
