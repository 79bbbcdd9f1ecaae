//! Crash-safe save files for mirrored worlds. Games use this as `tickwire::save`, with the
//! feature `save`.

mod tables;

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};

use redb::backends::InMemoryBackend;
use redb::{Database, StorageBackend};
use tickwire_core::mirror::{Store, Stored};

/// A save is written once and read once, so caching more only takes memory.
const CACHE_BYTES: usize = 4 << 20;

/// A file is checked in memory, so one larger than this is refused.
const MAX_FILE_BYTES: u64 = 2 << 30;

/// A world's checkpoint and edits in one [redb](https://www.redb.org) file.
///
/// ```
/// # use tickwire_core::mirror::*;
/// # use tickwire_save::SaveFile;
/// # fn serve<S: Simulation>(game: S) -> Result<(), MirrorError> {
/// let save = SaveFile::new("city.save");
/// let mirror = MirrorServer::open(game, save, MirrorOptions::default(), |_| World::new::<S>(7))?;
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct SaveFile {
    path: PathBuf,
    /// Closed after a failed write, since redb then refuses all others until it is opened again.
    database: Option<Database>,
}

impl SaveFile {
    /// The save at `path`. Nothing is read or made until a mirror opens it.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), database: None }
    }

    fn write(&mut self, change: impl Fn(&Database) -> Result<(), redb::Error>) -> io::Result<()> {
        let database = self.database.take().map_or_else(|| open(&self.path), Ok);
        let written = database.and_then(|database| change(&database).map(|()| database));
        self.database = Some(written.map_err(|error| self.explain("written", error))?);
        Ok(())
    }

    /// The file appears whole or not at all, so one that exists and is empty is damaged.
    fn create(&self, checkpoint: &[u8]) -> Result<(), redb::Error> {
        let mut draft = self.path.clone().into_os_string();
        draft.push(format!(".{}.new", std::process::id()));
        File::create(&draft)?;
        let written = Database::create(&draft)
            .map_err(redb::Error::from)
            .and_then(|database| tables::replace(&database, checkpoint))
            .and_then(|()| Ok(fs::rename(&draft, &self.path)?));
        if written.is_err() {
            fs::remove_file(&draft).ok();
        }
        written?;
        Ok(sync_folder_of(&self.path)?)
    }

    fn explain(&self, verb: &str, error: redb::Error) -> io::Error {
        let path = self.path.display();
        let (kind, cause) = match error {
            redb::Error::Io(error) => (error.kind(), error.to_string()),
            redb::Error::DatabaseAlreadyOpen => {
                (ErrorKind::ResourceBusy, "another server has it open; stop that one first".into())
            }
            other => (ErrorKind::Other, other.to_string()),
        };
        io::Error::new(kind, format!("{path}: the save cannot be {verb}: {cause}"))
    }

    fn damaged(&self, cause: impl std::fmt::Display) -> io::Error {
        let path = self.path.display();
        let message = format!(
            "{path} is damaged or is not a save ({cause}). It was left as it is: \
             restore a backup, or name another file to start a new world"
        );
        io::Error::new(ErrorKind::InvalidData, message)
    }
}

fn open(path: &Path) -> Result<Database, redb::Error> {
    Ok(Database::builder().set_cache_size(CACHE_BYTES).open(path)?)
}

/// Without this a power cut could undo the rename. Only Unix can open a folder as a file.
fn sync_folder_of(path: &Path) -> io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    if cfg!(unix) { File::open(folder.unwrap_or(Path::new(".")))?.sync_all() } else { Ok(()) }
}

/// redb repairs a file as it opens it, so it is given a copy.
fn read_copy(bytes: &[u8]) -> Result<Stored, redb::Error> {
    let copy = InMemoryBackend::new();
    copy.set_len(bytes.len() as u64)?;
    copy.write(0, bytes)?;
    let mut builder = Database::builder();
    builder.set_cache_size(CACHE_BYTES).set_check_integrity_on_open(true);
    tables::read(&builder.create_with_backend(copy)?)
}

impl Store for SaveFile {
    fn load(&mut self) -> io::Result<Option<Stored>> {
        self.database = None;
        let size_bytes = match fs::metadata(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            other => other.map_err(|error| self.explain("read", error.into()))?.len(),
        };
        if size_bytes == 0 || size_bytes > MAX_FILE_BYTES {
            return Err(self.damaged(format!("it has {size_bytes} bytes")));
        }
        let bytes = fs::read(&self.path).map_err(|error| self.explain("read", error.into()))?;
        // redb asserts some things about a file that damage can break.
        let stored = catch_unwind(|| read_copy(&bytes).map_err(|error| error.to_string()));
        let stored = stored.unwrap_or_else(|_| Err("its structure is broken".into()));
        stored.map(Some).map_err(|cause| self.damaged(cause))
    }

    fn append(&mut self, edit: &[u8]) -> io::Result<()> {
        self.write(|database| tables::append(database, edit))
    }

    fn replace(&mut self, checkpoint: &[u8]) -> io::Result<()> {
        if self.database.is_none() && matches!(self.path.try_exists(), Ok(false)) {
            self.create(checkpoint).map_err(|error| self.explain("made", error))?;
            // Opening it takes the lock that keeps a second server out.
            return self.write(|_| Ok(()));
        }
        self.write(|database| tables::replace(database, checkpoint))
    }
}
