//! A save at a path, which stays whole whatever happens to that path.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};
use std::{fmt, mem};

use redb::Database;
use tempfile::TempPath;
use tickwire_core::mirror::{Store, Stored};

use crate::locked::{Found, LockedFile};
use crate::tables;

/// A file is checked in memory, so one larger than this is refused.
const MAX_FILE_BYTES: u64 = 2 << 30;

/// A world's checkpoint and edits in one [redb](https://www.redb.org) file.
///
/// The file is locked from before it is read until this is dropped. If it is removed, the next
/// write makes it again. If another file takes its place, that one is left alone and writes fail.
///
/// Each write waits for the disk. [`Background`](crate::Background) moves that wait to a thread.
pub struct SaveFile {
    path: PathBuf,
    file: Option<LockedFile>,
    /// What the file holds, to make it again from. `None` until the path has been read.
    content: Option<Stored>,
    /// Whether the file holds writes of this server's, which nobody else has.
    has_written: bool,
    /// Where the content was put when another file took its path.
    rescue: Option<PathBuf>,
}

impl SaveFile {
    /// The save at `path`. Nothing is read or made until a mirror opens it.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), file: None, content: None, has_written: false, rescue: None }
    }

    fn content(&mut self) -> io::Result<&mut Stored> {
        if self.content.is_none() {
            self.load()?;
        }
        Ok(self.content.get_or_insert_default())
    }

    /// Brings the file up to `content`, by `change` if it is still there. `undo` takes `content`
    /// back if that fails.
    fn write(
        &mut self,
        change: impl FnOnce(&Database, &Stored) -> Result<(), redb::Error>,
        undo: impl FnOnce(&mut Stored),
    ) -> io::Result<()> {
        let mut content = mem::take(self.content()?);
        let verb = if self.file.is_some() { "written" } else { "made" };
        let written = self.commit(&content, change);
        if !matches!(written, Ok(Found::Ours)) {
            undo(&mut content);
        }
        let result = match written {
            Ok(Found::Ours) => {
                (self.has_written, self.rescue) = (true, None);
                Ok(())
            }
            Ok(_) => Err(self.displaced(&content)),
            Err(error) => Err(self.explain(verb, error)),
        };
        self.content = Some(content);
        result
    }

    /// Returns what is at the path afterwards.
    fn commit(
        &mut self,
        content: &Stored,
        change: impl FnOnce(&Database, &Stored) -> Result<(), redb::Error>,
    ) -> Result<Found, redb::Error> {
        if let Some(file) = &mut self.file {
            if file.look_at(&self.path)? == Found::Ours {
                file.write(|database| change(database, content))?;
            }
            // Asked again, since it may have gone during the write.
            let found = file.look_at(&self.path)?;
            if found != Found::Nothing {
                return Ok(found);
            }
        }
        // The file appears whole and locked or not at all, and never in the place of another.
        let target = self.target();
        let (file, draft) = write_beside(&target, ".new", content)?;
        match draft.persist_noclobber(&target) {
            Err(refusal) if refusal.error.kind() == ErrorKind::AlreadyExists => {
                return Ok(Found::Foreign);
            }
            other => other.map_err(io::Error::from)?,
        }
        self.file = Some(file);
        sync_folder_of(&target)?;
        Ok(Found::Ours)
    }

    /// The path, or where it leads if it is a link.
    fn target(&self) -> PathBuf {
        let link = fs::read_link(&self.path);
        link.map_or_else(|_| self.path.clone(), |link| folder_of(&self.path).join(link))
    }

    fn displaced(&mut self, content: &Stored) -> io::Error {
        if !self.has_written {
            return self.explain("made", redb::Error::DatabaseAlreadyOpen);
        }
        if self.rescue.is_none() {
            let rescue = write_beside(&self.path, ".rescued", content).ok();
            self.rescue = rescue.and_then(|(_, path)| path.keep().ok());
            sync_folder_of(&self.path).ok();
        }
        let mut cause = "another file has taken its place; move that one away".to_owned();
        if let Some(rescue) = &self.rescue {
            cause += &format!(". What was saved until then is in {}", rescue.display());
        }
        self.explain("written", io::Error::new(ErrorKind::AlreadyExists, cause).into())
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

    fn damaged(&self, cause: impl fmt::Display) -> io::Error {
        let path = self.path.display();
        let message = format!(
            "{path} is damaged or is not a save ({cause}). It was left as it is: \
             restore a backup, or name another file to start a new world"
        );
        io::Error::new(ErrorKind::InvalidData, message)
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A new save next to `path`, which is removed again unless it is given a lasting name.
fn write_beside(
    path: &Path,
    suffix: &str,
    content: &Stored,
) -> Result<(LockedFile, TempPath), redb::Error> {
    let mut prefix = path.file_name().unwrap_or_default().to_owned();
    prefix.push(".");
    let mut names = tempfile::Builder::new();
    names.prefix(&prefix).suffix(suffix);
    let (file, draft) = names.make_in(folder_of(path), |it| File::create_new(it))?.into_parts();
    let mut file = LockedFile::lock(file)?;
    file.write(|database| tables::replace(database, content))?;
    Ok((file, draft))
}

/// Without this a power cut could undo a rename. Only Unix can open a folder as a file.
fn sync_folder_of(path: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder_of(path))?.sync_all() } else { Ok(()) }
}

impl Store for SaveFile {
    fn load(&mut self) -> io::Result<Option<Stored>> {
        *self = Self::new(mem::take(&mut self.path));
        let file = match LockedFile::open(&self.path) {
            Err(redb::Error::Io(error)) if error.kind() == ErrorKind::NotFound => {
                self.content = Some(Stored::default());
                return Ok(None);
            }
            other => other.map_err(|error| self.explain("opened", error))?,
        };
        let size_bytes = file.size_bytes();
        if size_bytes == 0 || size_bytes > MAX_FILE_BYTES {
            return Err(self.damaged(format!("it has {size_bytes} bytes")));
        }
        let bytes = file.read().map_err(|error| self.explain("read", error.into()))?;
        // redb asserts some things about a file that damage can break.
        let stored = catch_unwind(|| tables::read(&bytes).map_err(|error| error.to_string()));
        let stored = stored.unwrap_or_else(|_| Err("its structure is broken".into()));
        self.content = Some(stored.map_err(|cause| self.damaged(cause))?);
        self.file = Some(file);
        Ok(self.content.clone())
    }

    fn append(&mut self, edit: &[u8]) -> io::Result<()> {
        self.content()?.edits.push(edit.to_vec());
        self.write(tables::append, |content| drop(content.edits.pop()))
    }

    fn replace(&mut self, checkpoint: &[u8]) -> io::Result<()> {
        let before = mem::replace(self.content()?, Stored::new(checkpoint.to_vec(), Vec::new()));
        self.write(tables::replace, |content| *content = before)
    }
}

impl fmt::Debug for SaveFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SaveFile").field("path", &self.path).finish_non_exhaustive()
    }
}
