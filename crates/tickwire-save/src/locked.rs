//! One file that this process has locked, and whether its path still leads to it.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::ops::Bound::Unbounded;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use redb::backends::FileBackend;
use redb::{BackendError, Database, StorageBackend};
use same_file::Handle;

use crate::tables;

/// redb's header lies within this, and differs after every commit.
const HEADER_BYTES: u64 = 512;

/// What is at a save's path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Found {
    Ours,
    Nothing,
    /// Another file, or other bytes in this one.
    Foreign,
}

#[derive(Debug)]
pub(crate) struct LockedFile {
    disk: Disk,
    identity: Handle,
    /// The file's length and header as this process last left them.
    stamp: (u64, Vec<u8>),
    /// Opened by the first write, since redb changes a file as it opens it. Closed after a failed
    /// one, since redb then refuses all others.
    database: Option<Database>,
}

impl LockedFile {
    pub(crate) fn open(path: &Path) -> Result<Self, redb::Error> {
        Self::lock(File::options().read(true).write(true).open(path)?)
    }

    pub(crate) fn lock(file: File) -> Result<Self, redb::Error> {
        let identity = Handle::from_file(file.try_clone()?)?;
        let file = FileBackend::new(file);
        if !file.try_lock_range(Unbounded, Unbounded)? {
            return Err(redb::Error::DatabaseAlreadyOpen);
        }
        let disk = Disk { file: Arc::new(file), is_abandoned: Arc::default() };
        Ok(Self { stamp: disk.stamp()?, disk, identity, database: None })
    }

    pub(crate) fn size_bytes(&self) -> u64 {
        self.stamp.0
    }

    pub(crate) fn read(&self) -> io::Result<Vec<u8>> {
        self.disk.first(self.size_bytes())
    }

    pub(crate) fn write(
        &mut self,
        change: impl FnOnce(&Database) -> Result<(), redb::Error>,
    ) -> Result<(), redb::Error> {
        let open = || Ok(tables::builder().create_with_backend(self.disk.clone())?);
        let database = self.database.take().map_or_else(open, Ok);
        let written = database.and_then(|database| change(&database).map(|()| database));
        self.stamp = self.disk.stamp()?;
        self.database = Some(written?);
        Ok(())
    }

    pub(crate) fn look_at(&self, path: &Path) -> io::Result<Found> {
        match fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Found::Nothing),
            found => {
                // Opening a pipe that was put there would hang.
                let is_ours = found?.is_file() && Handle::from_path(path)? == self.identity;
                Ok(if is_ours && self.is_as_left() { Found::Ours } else { Found::Foreign })
            }
        }
    }

    fn is_as_left(&self) -> bool {
        self.disk.stamp().is_ok_and(|stamp| stamp == self.stamp)
    }
}

impl Drop for LockedFile {
    fn drop(&mut self) {
        // redb writes as it closes, which would ruin a backup that was copied over the file.
        self.disk.is_abandoned.store(!self.is_as_left(), Ordering::Relaxed);
        self.database = None;
        // A child process that is being started shares the file, and would keep its lock.
        self.disk.file.close().ok();
    }
}

/// The file as redb sees it. It offers no locks, so the one lock outlasts every database.
#[derive(Clone, Debug)]
struct Disk {
    file: Arc<FileBackend>,
    is_abandoned: Arc<AtomicBool>,
}

impl Disk {
    fn first(&self, count: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; count as usize];
        self.file.read(0, &mut bytes)?;
        Ok(bytes)
    }

    fn stamp(&self) -> io::Result<(u64, Vec<u8>)> {
        let size_bytes = self.file.len()?;
        Ok((size_bytes, self.first(size_bytes.min(HEADER_BYTES))?))
    }

    fn in_use(&self) -> Result<&FileBackend, BackendError> {
        match self.is_abandoned.load(Ordering::Relaxed) {
            true => Err(BackendError::Io(io::Error::other("the file was replaced"))),
            false => Ok(&self.file),
        }
    }
}

impl StorageBackend for Disk {
    fn len(&self) -> Result<u64, BackendError> {
        self.in_use()?.len()
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        self.in_use()?.read(offset, out)
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        self.in_use()?.set_len(len)
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        self.in_use()?.sync_data()
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        self.in_use()?.write(offset, data)
    }
}
