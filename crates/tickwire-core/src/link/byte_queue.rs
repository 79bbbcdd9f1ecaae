//! A queue of byte strings in one reused buffer.

use std::collections::VecDeque;

/// Memory below this is not worth giving back.
const KEPT_BYTES: usize = 4096;

/// Gives back the memory of a queue that stayed far below its capacity.
pub(crate) fn shrink<T>(queue: &mut VecDeque<T>, peak_len: usize) {
    let wanted = (peak_len.max(queue.len()) * 2).max(KEPT_BYTES / size_of::<T>().max(1));
    if queue.capacity() > wanted * 2 {
        queue.shrink_to(wanted);
    }
}

/// Byte strings, each with a label, first in and first out.
#[derive(Debug)]
pub(crate) struct ByteQueue<L> {
    labels: VecDeque<(L, usize)>,
    bytes: Vec<u8>,
    head: usize,
    peak_len: usize,
    peak_bytes: usize,
}

impl<L> Default for ByteQueue<L> {
    fn default() -> Self {
        Self { labels: VecDeque::new(), bytes: Vec::new(), head: 0, peak_len: 0, peak_bytes: 0 }
    }
}

impl<L> ByteQueue<L> {
    pub(crate) fn len(&self) -> usize {
        self.labels.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.labels.is_empty()
    }

    pub(crate) fn len_bytes(&self) -> usize {
        self.bytes.len() - self.head
    }

    pub(crate) fn push(&mut self, label: L, bytes: &[u8]) {
        if self.head >= self.len_bytes() {
            self.compact();
        }
        self.bytes.extend_from_slice(bytes);
        self.labels.push_back((label, bytes.len()));
        self.peak_len = self.peak_len.max(self.labels.len());
        self.peak_bytes = self.peak_bytes.max(self.bytes.len());
    }

    pub(crate) fn labels(&self) -> impl Iterator<Item = &L> {
        self.labels.iter().map(|(label, _)| label)
    }

    pub(crate) fn front(&self) -> Option<(&L, &[u8])> {
        let (label, len) = self.labels.front()?;
        Some((label, &self.bytes[self.head..self.head + len]))
    }

    pub(crate) fn pop(&mut self) -> Option<(L, &[u8])> {
        let (label, len) = self.labels.pop_front()?;
        self.head += len;
        Some((label, &self.bytes[self.head - len..self.head]))
    }

    pub(crate) fn clear(&mut self) {
        self.labels.clear();
        self.head = self.bytes.len();
    }

    /// Gives back memory that has not been needed since the last call.
    pub(crate) fn shrink(&mut self) {
        shrink(&mut self.labels, std::mem::take(&mut self.peak_len));
        let wanted =
            (std::mem::take(&mut self.peak_bytes).max(self.len_bytes()) * 2).max(KEPT_BYTES);
        if self.bytes.capacity() > wanted * 2 {
            self.compact();
            self.bytes.shrink_to(wanted);
        }
    }

    fn compact(&mut self) {
        self.bytes.drain(..self.head);
        self.head = 0;
    }
}
