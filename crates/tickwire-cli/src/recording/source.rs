//! A recording's bytes, which are read once to be checked and again to be played.

use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read, Seek, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use flate2::read::MultiGzDecoder;

const MAX_PIPE_BYTES: u64 = 4 << 30;

pub struct Source {
    pub name: String,
    /// Until it is read for the first time.
    pipe: Option<Box<dyn Read>>,
    /// The file itself, or as much of a pipe as has been read. That copy has no name, so it goes
    /// with the process however that ends.
    file: File,
}

impl Source {
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let pipe: Box<dyn Read> = if path == Path::new("-") {
            Box::new(io::stdin())
        } else if path.is_dir() {
            bail!("{name} is a folder, not a file");
        } else {
            let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
            if path.is_file() {
                return Ok(Self { name, pipe: None, file });
            }
            Box::new(file)
        };
        let file = tempfile::tempfile().with_context(|| format!("cannot keep a copy of {name}"))?;
        Ok(Self { name, pipe: Some(pipe), file })
    }

    /// From the start, and unpacked. It ends the use of the bytes that were given before.
    pub fn bytes(&mut self) -> Result<Box<dyn Read>> {
        self.restart().with_context(|| format!("cannot read {}", self.name))
    }

    fn restart(&mut self) -> io::Result<Box<dyn Read>> {
        self.file.rewind()?;
        let file = self.file.try_clone()?;
        let mut bytes: Box<dyn Read> = match self.pipe.take() {
            Some(pipe) => Box::new(Tee { pipe, copy: file, room_bytes: MAX_PIPE_BYTES }),
            None => Box::new(file),
        };
        // Gzip is known by its content, since names lie and a pipe has none.
        let mut start = Vec::new();
        bytes.by_ref().take(2).read_to_end(&mut start)?;
        let is_gzip = start == [0x1f, 0x8b];
        let bytes = Cursor::new(start).chain(bytes);
        Ok(if is_gzip { Box::new(Gzip(MultiGzDecoder::new(bytes))) } else { Box::new(bytes) })
    }
}

/// Copies a pipe only as far as it is read.
struct Tee {
    pipe: Box<dyn Read>,
    copy: File,
    room_bytes: u64,
}

impl Read for Tee {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.pipe.read(out)?;
        let too_long = "a pipe may give 4 GiB at most (use a file, gzip or --ticks)";
        let room_bytes = self.room_bytes.checked_sub(count as u64);
        self.room_bytes = room_bytes.ok_or_else(|| io::Error::other(too_long))?;
        self.copy.write_all(&out[..count]).map_err(|error| {
            let folder = std::env::temp_dir();
            io::Error::other(format!("cannot keep a copy in {}: {error}", folder.display()))
        })?;
        Ok(count)
    }
}

/// Says that a fault is the packing's.
struct Gzip<R>(MultiGzDecoder<R>);

impl<R: Read> Read for Gzip<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.0.read(out).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => io::Error::other("the gzip data is cut short"),
            ErrorKind::InvalidInput => {
                io::Error::other(format!("the gzip data is damaged ({error})"))
            }
            _ => error,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_copy_of_a_pipe_never_grows_past_its_limit() {
        let (pipe, copy) = (Box::new(io::repeat(b'1')), tempfile::tempfile().unwrap());
        let mut tee = Tee { pipe, copy, room_bytes: 100_000 };
        let error = io::copy(&mut tee, &mut io::sink()).unwrap_err();
        assert!(error.to_string().contains("at most"), "{error}");
        assert!((1..=100_000).contains(&tee.copy.metadata().unwrap().len()));
    }
}
