//! A session on disk.
//!
//! A capture is the line `tickwire capture 1`, then one block for each reading: its length in
//! four little-endian bytes, and its JSON as a zlib stream, which has a checksum. Blocks stand
//! alone, so a file that ends anywhere opens up to its last whole block, and damage costs only
//! the blocks that it touches.

mod blocks;
mod reader;
mod timeline;
mod tsv;
mod writer;

use std::io;
use std::path::PathBuf;

pub use self::reader::Capture;
pub(crate) use self::timeline::Timeline;
pub(crate) use self::writer::CaptureWriter;

const MAGIC: &str = "tickwire capture ";
const VERSION: u32 = 1;
/// The most that one reading takes, packed or not.
const MAX_READING_BYTES: usize = 64 << 20;
/// Twelve days.
const MAX_READINGS: usize = 1 << 22;

/// Why a capture could not be written or read.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct CaptureError {
    path: PathBuf,
    cause: Cause,
}

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error("cannot read the capture: {0}")]
    Read(#[from] io::Error),
    #[error("cannot write the capture: {0}")]
    Write(io::Error),
    #[error("this file is not a capture, so it was left as it is: choose another name")]
    WouldOverwrite,
    #[error("another inspector is writing this capture: stop it, or choose another name")]
    InUse,
    #[error("cannot write the capture: another program removed, replaced or changed the file")]
    Disturbed,
    #[error("this is not a Tickwire capture: make one with `--capture FILE`")]
    NotCapture,
    #[error("this capture has version {0}, and this build reads {VERSION}: use a newer Tickwire")]
    Version(u32),
    #[error("the capture's line ends were changed, as by a copy in text mode: copy it as binary")]
    TextMode,
    #[error("the capture has no whole reading: its game stopped before a tick ended")]
    Empty,
    #[error("reading {0} of the capture is damaged: {1}")]
    Damaged(usize, String),
    #[error("a capture holds at most {MAX_READINGS} readings of {MAX_READING_BYTES} bytes each")]
    TooLarge,
}
