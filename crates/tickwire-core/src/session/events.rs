//! A queue of events that stays bounded when nobody reads it.

use std::collections::VecDeque;

use crate::link::shrink;

const MAX_UNREAD: usize = 16_384;

#[derive(Debug)]
pub(crate) struct Events<E> {
    queue: VecDeque<E>,
    peak_len: usize,
}

impl<E> Default for Events<E> {
    fn default() -> Self {
        Self { queue: VecDeque::new(), peak_len: 0 }
    }
}

impl<E> Events<E> {
    pub(crate) fn push(&mut self, event: E) {
        self.queue.push_back(event);
        self.peak_len = self.peak_len.max(self.queue.len());
    }

    pub(crate) fn pop(&mut self) -> Option<E> {
        self.queue.pop_front()
    }

    /// Forgets the oldest beyond the limit. Called before new events come, so that a game that
    /// reads every tick misses none.
    pub(crate) fn trim(&mut self) {
        self.queue.drain(..self.queue.len().saturating_sub(MAX_UNREAD));
    }

    pub(crate) fn shrink(&mut self) {
        shrink(&mut self.queue, std::mem::take(&mut self.peak_len));
    }
}
