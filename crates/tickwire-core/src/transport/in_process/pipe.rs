//! One connection between two ends in the same process.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The most that may wait for an end that is not polling. Later packets are dropped.
pub(super) const MAX_QUEUED_BYTES: usize = 4 << 20;

/// How many reads a buffer keeps capacity that none of them needed.
const SHRINK_AFTER_READS: u32 = 256;
const KEPT_BYTES: usize = 8 << 10;
const LENGTH_BYTES: usize = 2;

/// No code panics while it holds one of these locks, so a poisoned one is still consistent.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Debug, Default)]
struct Queue {
    /// Packets end to end, each after its length.
    bytes: Vec<u8>,
    closed: bool,
}

/// One direction of a connection.
#[derive(Debug, Default)]
struct PacketQueue {
    queue: Mutex<Queue>,
    /// Lets the reader skip an idle lane without taking its lock.
    has_news: AtomicBool,
}

/// One end of a connection. Dropping it closes the connection.
#[derive(Debug)]
pub(super) struct PipeEnd {
    outbound: Arc<PacketQueue>,
    inbound: Arc<PacketQueue>,
    /// Swapped with the inbound queue, so that the writer never waits for the reader's callback.
    batch: Vec<u8>,
    peak_bytes: usize,
    reads: u32,
}

impl PipeEnd {
    pub(super) fn pair() -> (Self, Self) {
        let end = |outbound, inbound| Self {
            outbound,
            inbound,
            batch: Vec::new(),
            peak_bytes: 0,
            reads: 0,
        };
        let (there, back) = (Arc::<PacketQueue>::default(), Arc::<PacketQueue>::default());
        (end(there.clone(), back.clone()), end(back, there))
    }

    /// `false` when the queue is full.
    pub(super) fn write(&self, packet: &[u8]) -> bool {
        let mut queue = lock(&self.outbound.queue);
        if queue.bytes.len() + LENGTH_BYTES + packet.len() > MAX_QUEUED_BYTES {
            return false;
        }
        queue.bytes.extend_from_slice(&(packet.len() as u16).to_le_bytes());
        queue.bytes.extend_from_slice(packet);
        self.outbound.has_news.store(true, Ordering::Relaxed);
        true
    }

    /// Hands over every waiting packet. `false` once the other end has closed.
    pub(super) fn read(&mut self, mut on_packet: impl FnMut(&[u8])) -> bool {
        if !self.inbound.has_news.load(Ordering::Relaxed) {
            return true;
        }
        self.batch.clear();
        let closed = {
            let mut queue = lock(&self.inbound.queue);
            self.inbound.has_news.store(false, Ordering::Relaxed);
            std::mem::swap(&mut queue.bytes, &mut self.batch);
            queue.closed
        };
        let mut rest = &self.batch[..];
        while let Some((length, tail)) = rest.split_first_chunk::<LENGTH_BYTES>() {
            let (packet, tail) = tail.split_at(u16::from_le_bytes(*length).into());
            on_packet(packet);
            rest = tail;
        }
        self.release_spare_capacity();
        !closed
    }

    fn release_spare_capacity(&mut self) {
        self.peak_bytes = self.peak_bytes.max(self.batch.len());
        self.reads += 1;
        if self.reads < SHRINK_AFTER_READS {
            return;
        }
        let kept_bytes = KEPT_BYTES.max(4 * self.peak_bytes);
        self.batch.clear();
        self.batch.shrink_to(kept_bytes);
        lock(&self.inbound.queue).bytes.shrink_to(kept_bytes);
        (self.peak_bytes, self.reads) = (0, 0);
    }
}

impl Drop for PipeEnd {
    fn drop(&mut self) {
        let mut queue = lock(&self.outbound.queue);
        queue.closed = true;
        self.outbound.has_news.store(true, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buffers_that_grew_for_a_burst_shrink_again() {
        let (writer, mut reader) = PipeEnd::pair();
        while writer.write(&[0; 1000]) {}
        for _ in 0..2 * SHRINK_AFTER_READS {
            reader.read(|_| {});
            writer.write(&[0; 100]);
        }
        let capacity = reader.batch.capacity() + lock(&reader.inbound.queue).bytes.capacity();
        assert!(capacity <= 2 * KEPT_BYTES, "{capacity} bytes kept");
    }
}
