//! Takes moments from the game's thread to wherever a replay is written.

use std::collections::VecDeque;
use std::fmt;
use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::packer::Packer;
use super::{Header, Mark, Moment, ReplayError};
use crate::session::{Warning, Warnings};

/// What a crash can lose, besides what had not been taken from the queue.
const BLOCK_SECONDS: f64 = 0.5;
const MAX_QUEUED_BYTES: usize = 64 << 20;
const MAX_QUEUED_MARKS: usize = 4096;

/// A [`Server`](crate::Server), which records its whole match, or a [`Client`](crate::Client),
/// which records what it is sent.
pub trait Recordable {
    /// Records from the next snapshot on, until the writer is dropped. Nothing reaches `out` but
    /// through the writer's methods, which another thread may call.
    ///
    /// `tickwire::replay::Recorder` does all that for a file.
    fn record<W: Write>(&mut self, out: W) -> ReplayWriter<W>;
}

#[derive(Debug, Default)]
struct Queue {
    /// A client has none until it has joined.
    header: Option<Header>,
    moments: VecDeque<Arc<Moment>>,
    size_bytes: usize,
    /// Those of moments that were left out, and those that the recording starts with.
    marks: Vec<Mark>,
    /// Moments that have been written, for their memory to be used again.
    spent: Vec<Arc<Moment>>,
    failure: Option<String>,
}

#[derive(Clone, Debug, Default)]
struct SharedQueue(Arc<Mutex<Queue>>);

impl SharedQueue {
    fn lock(&self) -> MutexGuard<'_, Queue> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The game's end of a recording.
#[derive(Debug)]
pub(super) struct Tap {
    queue: SharedQueue,
    awaits_whole: bool,
}

impl Tap {
    pub(super) fn open<W>(out: W, marks: Vec<Mark>) -> (Self, ReplayWriter<W>) {
        let queue = SharedQueue(Arc::new(Mutex::new(Queue { marks, ..Queue::default() })));
        (
            Self { queue: queue.clone(), awaits_whole: true },
            ReplayWriter { queue, packer: None, out, written_bytes: 0 },
        )
    }

    pub(super) fn is_ready_for_whole(&self) -> bool {
        self.awaits_whole && self.queue.lock().moments.is_empty()
    }

    /// `false` once the recording is over.
    pub(super) fn offer(
        &mut self,
        (moment, header): (&Arc<Moment>, &Header),
        recycle: impl FnMut(Arc<Moment>),
        warnings: &mut Warnings,
    ) -> bool {
        let mut queue = self.queue.lock();
        queue.spent.drain(..).for_each(recycle);
        if let Some(failure) = &queue.failure {
            warnings.add(Warning::RecordingFailed, failure);
            return false;
        }
        queue.header.get_or_insert_with(|| header.clone());
        let has_room = queue.size_bytes < MAX_QUEUED_BYTES;
        if has_room && (moment.is_whole || !self.awaits_whole) {
            queue.size_bytes += moment.size_bytes();
            queue.moments.push_back(Arc::clone(moment));
            self.awaits_whole = false;
        } else {
            let room = MAX_QUEUED_MARKS.saturating_sub(queue.marks.len());
            queue.marks.extend(moment.marks.iter().take(room).cloned());
            if !std::mem::replace(&mut self.awaits_whole, true) {
                warnings.add(Warning::RecordingBehind, format_args!("from tick {}", moment.tick));
            }
        }
        Arc::strong_count(&self.queue.0) > 1
    }
}

/// Packs what a server or client [records](Recordable::record), and writes it as a replay.
///
/// Up to 64 MiB wait for [`write`](Self::write). Past that, ticks are left out until it catches
/// up. After an error nothing more is recorded. The server or client counts either as a
/// [`Warning`].
#[must_use = "recording stops when it is dropped"]
pub struct ReplayWriter<W> {
    queue: SharedQueue,
    packer: Option<Packer>,
    out: W,
    written_bytes: u64,
}

impl<W: Write> ReplayWriter<W> {
    /// Packs the ticks that wait, and writes each half second of them that is complete.
    pub fn write(&mut self) -> Result<(), ReplayError> {
        self.write_and(|_| Ok(()))
    }

    /// Writes every tick so far. Each call costs about 30 bytes.
    pub fn flush(&mut self) -> Result<(), ReplayError> {
        self.write_and(Packer::end_block)
    }

    /// How large the replay is so far.
    pub fn written_bytes(&self) -> u64 {
        self.written_bytes
    }

    /// Writes every tick so far, and ends the replay.
    pub fn finish(mut self) -> Result<W, ReplayError> {
        self.write_and(Packer::finish).map(|()| self.out)
    }

    fn write_and(
        &mut self,
        last: fn(&mut Packer) -> Result<(), ReplayError>,
    ) -> Result<(), ReplayError> {
        let (waiting, failure) = {
            let queue = self.queue.lock();
            (queue.moments.len(), queue.failure.clone())
        };
        if let Some(failure) = failure {
            return Err(ReplayError::Write(std::io::Error::other(format!(
                "it has stopped ({failure})"
            ))));
        }
        let result = (0..waiting).try_for_each(|_| self.write_next());
        let result = result.and_then(|()| self.pack(last));
        let result = result.and_then(|()| self.out.flush().map_err(ReplayError::Write));
        result.inspect_err(|error| {
            *self.queue.lock() = Queue { failure: Some(error.to_string()), ..Queue::default() }
        })
    }

    fn write_next(&mut self) -> Result<(), ReplayError> {
        let mut queue = self.queue.lock();
        let (Some(moment), Some(header)) = (queue.moments.pop_front(), &queue.header) else {
            return Ok(());
        };
        if self.packer.is_none() {
            self.packer = Some(Packer::for_file(header.clone(), BLOCK_SECONDS)?);
        }
        let marks = if moment.is_whole { std::mem::take(&mut queue.marks) } else { Vec::new() };
        drop(queue);
        self.pack(|packer| {
            packer.push_marks(&marks);
            packer.push(&moment)
        })?;
        let mut queue = self.queue.lock();
        queue.size_bytes -= moment.size_bytes();
        queue.spent.push(moment);
        Ok(())
    }

    fn pack(
        &mut self,
        work: impl FnOnce(&mut Packer) -> Result<(), ReplayError>,
    ) -> Result<(), ReplayError> {
        let Some(packer) = &mut self.packer else { return Ok(()) };
        let packed = work(packer);
        self.written_bytes += packer.bytes.len() as u64;
        self.out
            .write_all(&std::mem::take(&mut packer.bytes))
            .map_err(ReplayError::Write)
            .and(packed)
    }
}

impl<W> fmt::Debug for ReplayWriter<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReplayWriter").finish_non_exhaustive()
    }
}
