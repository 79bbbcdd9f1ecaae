//! The file that `--seen` names.

use std::fs::{File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use flate2::Compression;
use flate2::write::GzEncoder;

/// It is tried at once, so that a bad path fails early, but made or emptied only when there is
/// something to put in it.
pub struct SeenFile {
    path: PathBuf,
    /// Until the start, only one that was there already. Closing a named pipe would end its reader.
    file: Option<File>,
    gzip: Option<GzEncoder<File>>,
}

impl SeenFile {
    pub fn open<'a>(path: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<Self> {
        let existing = path.canonicalize().ok();
        if existing.is_some()
            && inputs.into_iter().any(|input| input.canonicalize().ok() == existing)
        {
            bail!("--seen would overwrite the input {}; name another file", path.display());
        }
        let is_new = path.symlink_metadata().is_err();
        let file = OpenOptions::new().write(true).create(true).truncate(false).open(path);
        let cannot_write = || format!("cannot write {}", path.display());
        let file = Some(file.with_context(cannot_write)?).filter(|_| !is_new);
        if is_new {
            std::fs::remove_file(path).with_context(cannot_write)?;
        }
        Ok(Self { path: path.to_owned(), file, gzip: None })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn start(&mut self) -> io::Result<()> {
        let file = self.file.take().map_or_else(|| File::create(&self.path), Ok)?;
        let file = self.file.insert(file);
        if file.metadata()?.is_file() {
            file.set_len(0)?;
        }
        if self.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz")) {
            self.gzip = Some(GzEncoder::new(file.try_clone()?, Compression::fast()));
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
        match (&mut self.gzip, &mut self.file) {
            (Some(gzip), _) => gzip.write(bytes),
            (None, Some(file)) => file.write(bytes),
            (None, None) => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.as_mut().map_or(Ok(()), File::flush)
    }
}
