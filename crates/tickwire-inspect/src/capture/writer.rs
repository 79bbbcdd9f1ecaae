//! Appending readings.

use std::fs::{File, Metadata};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use super::{CaptureError, Cause, MAGIC, MAX_READING_BYTES, MAX_READINGS, VERSION};

/// The quickest level: this shares a core with a game.
const COMPRESSION: u8 = 1;

#[derive(Debug)]
pub(crate) struct CaptureWriter {
    path: PathBuf,
    file: File,
    readings: usize,
    written_bytes: u64,
}

impl CaptureWriter {
    /// Replaces an earlier capture, but not one that is being written, and no other file: a slip
    /// of the shell's completion should not cost the recording that was to be served.
    pub fn create(path: &Path) -> Result<Self, CaptureError> {
        let create = || {
            if holds_something_else(path) {
                return Err(Cause::WouldOverwrite);
            }
            let file = open_alone(path)?;
            if file.metadata().is_ok_and(|about| about.is_file()) {
                file.set_len(0).map_err(Cause::Write)?;
            }
            let mut writer = Self { path: path.into(), file, readings: 0, written_bytes: 0 };
            writer.write(format!("{MAGIC}{VERSION}\n").as_bytes()).map(|()| writer)
        };
        create().map_err(|cause| CaptureError { path: path.into(), cause })
    }

    /// Unbuffered, so that the reading survives a kill.
    pub fn append(&mut self, json: &str) -> Result<(), CaptureError> {
        let written = if json.len() > MAX_READING_BYTES || self.readings == MAX_READINGS {
            Err(Cause::TooLarge)
        } else {
            self.readings += 1;
            let packed = miniz_oxide::deflate::compress_to_vec_zlib(json.as_bytes(), COMPRESSION);
            self.write(&[&(packed.len() as u32).to_le_bytes()[..], &packed].concat())
        };
        written.map_err(|cause| CaptureError { path: self.path.clone(), cause })
    }

    fn write(&mut self, bytes: &[u8]) -> Result<(), Cause> {
        let about = self.file.metadata().map_err(Cause::Write)?;
        if about.is_file() && (about.len() != self.written_bytes || is_removed(&about)) {
            return Err(Cause::Disturbed);
        }
        self.written_bytes += bytes.len() as u64;
        self.file.write_all(bytes).map_err(Cause::Write)
    }
}

/// Opens the file as it is, for as long as no other writer has it.
#[cfg(not(windows))]
fn open_alone(path: &Path) -> Result<File, Cause> {
    let file = File::options().append(true).create(true).open(path).map_err(Cause::Write)?;
    match file.try_lock() {
        Err(std::fs::TryLockError::WouldBlock) => Err(Cause::InUse),
        // A file system that has no locks can still hold a capture.
        _ => Ok(file),
    }
}

/// On Windows a lock would shut out readers too.
#[cfg(windows)]
fn open_alone(path: &Path) -> Result<File, Cause> {
    use std::os::windows::fs::OpenOptionsExt;
    const FILE_SHARE_READ: u32 = 1;
    const ERROR_SHARING_VIOLATION: i32 = 32;
    let mut options = File::options();
    options.write(true).create(true).truncate(false).share_mode(FILE_SHARE_READ);
    options.open(path).map_err(|cause| match cause.raw_os_error() {
        Some(ERROR_SHARING_VIOLATION) => Cause::InUse,
        _ => Cause::Write(cause),
    })
}

#[cfg(unix)]
fn is_removed(about: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(about) == 0
}

#[cfg(not(unix))]
fn is_removed(_: &Metadata) -> bool {
    false
}

fn holds_something_else(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    let has_content = path.metadata().is_ok_and(|about| about.is_file() && about.len() > 0);
    has_content
        && !File::open(path)
            .and_then(|mut file| file.read_exact(&mut start))
            .is_ok_and(|()| start == MAGIC.as_bytes())
}
