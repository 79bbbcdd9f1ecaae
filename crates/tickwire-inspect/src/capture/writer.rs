//! Appending readings.

use std::fs::File;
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
}

impl CaptureWriter {
    /// Replaces an earlier capture, but no other file: a slip of the shell's completion should
    /// not cost the recording that was to be served.
    pub fn create(path: &Path) -> Result<Self, CaptureError> {
        let error = |cause| CaptureError { path: path.into(), cause };
        if holds_something_else(path) {
            return Err(error(Cause::WouldOverwrite));
        }
        let header = format!("{MAGIC}{VERSION}\n");
        let file = File::create(path)
            .and_then(|mut file| file.write_all(header.as_bytes()).map(|()| file))
            .map_err(|cause| error(Cause::Write(cause)))?;
        Ok(Self { path: path.into(), file, readings: 0 })
    }

    /// Unbuffered, so that the reading survives a kill.
    pub fn append(&mut self, json: &str) -> Result<(), CaptureError> {
        let error = |cause| CaptureError { path: self.path.clone(), cause };
        if json.len() > MAX_READING_BYTES || self.readings == MAX_READINGS {
            return Err(error(Cause::TooLarge));
        }
        let packed = miniz_oxide::deflate::compress_to_vec_zlib(json.as_bytes(), COMPRESSION);
        let frame = [&(packed.len() as u32).to_le_bytes()[..], &packed].concat();
        self.file.write_all(&frame).map_err(|cause| error(Cause::Write(cause)))?;
        self.readings += 1;
        Ok(())
    }
}

fn holds_something_else(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    let has_content = path.metadata().is_ok_and(|about| about.is_file() && about.len() > 0);
    has_content
        && !File::open(path)
            .and_then(|mut file| file.read_exact(&mut start))
            .is_ok_and(|()| start == MAGIC.as_bytes())
}
