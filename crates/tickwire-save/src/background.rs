//! Writes on a thread of their own.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::sync::mpsc::{RecvTimeoutError, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{fmt, mem};

use tickwire_core::mirror::{Store, Stored};

/// Past this many unwritten edits, more are refused.
const MAX_WAITING_WRITES: usize = 1024;

const RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// Makes another [`Store`]'s writes on a thread of its own, so that no tick waits for the disk.
///
/// An edit then takes effect at once, and is acknowledged on a later tick, when it is on disk.
/// A write that fails is tried again each second. Until it succeeds, the edits that have taken
/// effect stay pending and new ones are refused.
pub struct Background {
    shared: Arc<Shared>,
    /// The thread, and what wakes it. It ends when that is dropped.
    writer: Option<(JoinHandle<()>, SyncSender<()>)>,
}

struct Shared {
    /// Whoever holds this may write.
    store: Mutex<Box<dyn Store>>,
    queue: Mutex<Queue>,
}

#[derive(Default)]
struct Queue {
    writes: VecDeque<Write>,
    /// The numbers of the newest write that was asked for, and of the newest that is durable.
    started: u64,
    finished: u64,
    /// Why the oldest write last failed.
    failure: Option<io::Error>,
    is_failure_new: bool,
}

#[derive(Clone)]
struct Write {
    number: u64,
    is_checkpoint: bool,
    bytes: Arc<[u8]>,
}

impl Background {
    /// Starts the thread. Dropping this waits for the writes that are left.
    pub fn new(store: impl Store) -> io::Result<Self> {
        let shared =
            Arc::new(Shared { store: Mutex::new(Box::new(store)), queue: Mutex::default() });
        let ((wake, woken), theirs) = (sync_channel(1), Arc::clone(&shared));
        let thread = thread::Builder::new().name("tickwire save".into()).spawn(move || {
            while woken.recv_timeout(RETRY_INTERVAL) != Err(RecvTimeoutError::Disconnected) {
                // The queue keeps the error, for the game's thread to report.
                theirs.write_all().ok();
            }
        })?;
        Ok(Self { shared, writer: Some((thread, wake)) })
    }

    fn start(&self, is_checkpoint: bool, bytes: &[u8]) {
        let (bytes, mut queue) = (bytes.into(), self.shared.queue());
        if is_checkpoint {
            // It holds all that they do.
            queue.writes.clear();
        }
        queue.started += 1;
        let number = queue.started;
        queue.writes.push_back(Write { number, is_checkpoint, bytes });
        if let Some((_, wake)) = &self.writer {
            wake.try_send(()).ok();
        }
    }
}

impl Shared {
    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn store(&self) -> io::Result<MutexGuard<'_, Box<dyn Store>>> {
        self.store.lock().map_err(|_| panicked())
    }

    /// Writes in order, and stops at the first that fails.
    fn write_all(&self) -> io::Result<()> {
        let mut store = self.store()?;
        loop {
            let Some(write) = self.queue().writes.front().cloned() else { return Ok(()) };
            let started = match write.is_checkpoint {
                true => store.replace(&write.bytes),
                false => store.append(&write.bytes),
            };
            let written = started.and_then(|()| store.finish_writes());
            let mut queue = self.queue();
            written.inspect_err(|error| queue.fail(error))?;
            queue.writes.pop_front_if(|oldest| oldest.number == write.number);
            (queue.finished, queue.failure) = (write.number, None);
        }
    }
}

impl Queue {
    fn fail(&mut self, error: &io::Error) {
        self.is_failure_new |= self.failure.replace(copy(error)).is_none();
    }
}

fn panicked() -> io::Error {
    io::Error::other("the store has panicked")
}

fn copy(error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), error.to_string())
}

impl Store for Background {
    fn load(&mut self) -> io::Result<Option<Stored>> {
        self.finish_writes()?;
        self.shared.store()?.load()
    }

    fn append(&mut self, edit: &[u8]) -> io::Result<()> {
        let queue = self.shared.queue();
        if let Some(failure) = &queue.failure {
            return Err(copy(failure));
        }
        if queue.writes.len() >= MAX_WAITING_WRITES {
            let cause = format!("the disk is {MAX_WAITING_WRITES} edits behind the game");
            return Err(io::Error::new(ErrorKind::ResourceBusy, cause));
        }
        drop(queue);
        self.start(false, edit);
        Ok(())
    }

    fn replace(&mut self, checkpoint: &[u8]) -> io::Result<()> {
        self.start(true, checkpoint);
        Ok(())
    }

    fn unfinished_writes(&mut self) -> io::Result<usize> {
        let queue = &mut *self.shared.queue();
        if self.shared.store.is_poisoned() {
            queue.fail(&panicked());
        }
        match queue.failure.as_ref().filter(|_| mem::take(&mut queue.is_failure_new)) {
            Some(failure) => Err(copy(failure)),
            None => Ok((queue.started - queue.finished) as usize),
        }
    }

    fn finish_writes(&mut self) -> io::Result<()> {
        self.shared.write_all()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        if let Some((thread, wake)) = self.writer.take() {
            drop(wake);
            thread.join().ok();
        }
    }
}

impl fmt::Debug for Background {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Background").finish_non_exhaustive()
    }
}
