//! Writes a replay to a file, on a thread of its own.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{fmt, io};

use tickwire_core::replay::{Recordable, Replay, ReplayError, ReplayWriter};

/// The thread is not woken for each tick, which would cost the game a system call.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// A game that slows down or hangs has its last ticks written too.
const LONGEST_WAIT: Duration = Duration::from_millis(750);

/// Why a [`Recorder`] could not start, or has stopped.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct RecorderError {
    path: PathBuf,
    cause: Arc<ReplayError>,
}

impl RecorderError {
    /// What went wrong with the file.
    pub fn cause(&self) -> &ReplayError {
        &self.cause
    }
}

type Listener = Box<dyn FnOnce(&RecorderError) + Send>;

struct Shared {
    path: PathBuf,
    /// `None` once the replay is finished.
    writer: Mutex<Option<ReplayWriter<File>>>,
    error: OnceLock<RecorderError>,
    listener: Mutex<Option<Listener>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    fn note(&self, result: Result<(), ReplayError>) {
        if let Err(cause) = result {
            self.error
                .get_or_init(|| RecorderError { path: self.path.clone(), cause: cause.into() });
            self.tell();
        }
    }

    fn tell(&self) {
        if let Some(error) = self.error.get()
            && let Some(listener) = lock(&self.listener).take()
        {
            listener(error);
        }
    }

    fn write_until_finished(&self) {
        let (mut written_at, mut written_bytes) = (Instant::now(), 0);
        loop {
            thread::park_timeout(POLL_INTERVAL);
            let Some(writer) = &mut *lock(&self.writer) else { return };
            let is_overdue = written_at.elapsed() >= LONGEST_WAIT;
            self.note(if is_overdue { writer.flush() } else { writer.write() });
            if std::mem::replace(&mut written_bytes, writer.written_bytes()) != written_bytes {
                written_at = Instant::now();
            }
        }
    }
}

/// Records a server's match, or what a client is sent, into a file, until it is dropped.
///
/// The game's thread only copies what changed. If the process is killed, the file opens with at
/// most a second lost.
#[must_use = "recording stops when it is dropped"]
pub struct Recorder {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

impl Recorder {
    /// Starts with the next snapshot. It replaces an earlier replay at `path`, but not one that is
    /// being written, and no other file.
    pub fn start(end: &mut impl Recordable, path: impl AsRef<Path>) -> Result<Self, RecorderError> {
        let path = path.as_ref();
        let failed =
            |cause| RecorderError { path: path.into(), cause: ReplayError::Write(cause).into() };
        let writer = Mutex::new(Some(end.record(create(path).map_err(failed)?)));
        let shared = Arc::new(Shared {
            path: path.into(),
            writer,
            error: OnceLock::new(),
            listener: Mutex::default(),
        });
        let (theirs, thread) = (Arc::clone(&shared), thread::Builder::new());
        let thread =
            thread.name("tickwire replay".into()).spawn(move || theirs.write_until_finished());
        Ok(Self { shared, thread: Some(thread.map_err(failed)?) })
    }

    /// Has `listener` called as soon as recording fails, on the recorder's thread as a rule.
    pub fn on_error(self, listener: impl FnOnce(&RecorderError) + Send + 'static) -> Self {
        *lock(&self.shared.listener) = Some(Box::new(listener));
        self.shared.tell();
        self
    }

    /// Why recording has stopped, as for a full disk. The match goes on, and what was written opens.
    pub fn error(&self) -> Option<&RecorderError> {
        self.shared.error.get()
    }

    /// Does the waiting work on this thread. A match on a virtual clock calls it each tick, or it
    /// would outrun the recorder.
    pub fn catch_up(&self) {
        lock(&self.shared.writer).iter_mut().for_each(|writer| self.shared.note(writer.write()));
    }

    /// Ends the replay as dropping does, and says if it could not all be written.
    pub fn finish(mut self) -> Result<(), RecorderError> {
        self.stop();
        self.error().cloned().map_or(Ok(()), Err)
    }

    fn stop(&mut self) {
        let writer = lock(&self.shared.writer).take();
        self.shared.note(writer.map_or(Ok(()), |writer| writer.finish().map(drop)));
        if let Some(thread) = self.thread.take() {
            thread.thread().unpark();
            thread.join().ok();
        }
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").field("path", &self.shared.path).finish_non_exhaustive()
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.stop();
    }
}

fn create(path: &Path) -> io::Result<File> {
    let has_content = path.metadata().is_ok_and(|about| about.is_file() && about.len() > 0);
    if has_content && let Err(ReplayError::NotReplay) = Replay::new(File::open(path)?) {
        let cause = "this file is not a replay, so it was left as it is; choose another name";
        return Err(io::Error::new(io::ErrorKind::AlreadyExists, cause));
    }
    let file = File::options().write(true).create(true).truncate(false).open(path)?;
    // On Windows a lock would shut out readers too.
    if file.metadata()?.is_file()
        && cfg!(unix)
        && let Err(TryLockError::WouldBlock) = file.try_lock()
    {
        let cause = "another recorder is writing it; stop that, or choose another name";
        return Err(io::Error::new(io::ErrorKind::ResourceBusy, cause));
    }
    if has_content {
        file.set_len(0)?;
    }
    Ok(file)
}
