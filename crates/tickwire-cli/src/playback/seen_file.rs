//! The file that `--seen` names.

use std::fs::{File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use flate2::Compression;
use flate2::write::GzEncoder;

/// It is opened at once, so that a bad path fails early, but emptied only when there is something
/// to put in its place.
pub struct SeenFile {
    path: PathBuf,
    file: File,
    gzip: Option<GzEncoder<File>>,
    /// Whether it is an empty file that only this command made.
    is_placeholder: bool,
}

impl SeenFile {
    pub fn open<'a>(path: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<Self> {
        let existing = path.canonicalize().ok();
        if existing.is_some()
            && inputs.into_iter().any(|input| input.canonicalize().ok() == existing)
        {
            bail!("--seen would overwrite the input {}; name another file", path.display());
        }
        let is_placeholder = path.symlink_metadata().is_err();
        let file = OpenOptions::new().write(true).create(true).truncate(false).open(path);
        let file = file.with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self { path: path.to_owned(), file, gzip: None, is_placeholder })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn start(&mut self) -> io::Result<()> {
        self.is_placeholder = false;
        if self.file.metadata()?.is_file() {
            self.file.set_len(0)?;
        }
        if self.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz")) {
            self.gzip = Some(GzEncoder::new(self.file.try_clone()?, Compression::fast()));
        }
        Ok(())
    }

    pub(super) fn finish(writer: &mut BufWriter<Self>) -> io::Result<()> {
        writer.flush()?;
        writer.get_mut().gzip.as_mut().map_or(Ok(()), GzEncoder::try_finish)
    }
}

impl Write for SeenFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.gzip {
            Some(gzip) => gzip.write(bytes),
            None => self.file.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Drop for SeenFile {
    fn drop(&mut self) {
        if self.is_placeholder {
            let _ = std::fs::remove_file(&self.path);
        }
    }
}
