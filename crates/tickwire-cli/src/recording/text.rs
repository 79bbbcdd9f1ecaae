//! A file as lines of text, whatever its compression, encoding and line ends.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow, bail};
use flate2::read::MultiGzDecoder;
use tempfile::NamedTempFile;

pub const MAX_LINE_BYTES: usize = 1 << 20;

/// A file that can be read more than once.
pub struct Source {
    path: PathBuf,
    /// A pipe gives its bytes only once, so they are kept on disk.
    copy: Option<NamedTempFile>,
}

impl Source {
    pub fn new(path: &Path) -> Result<Self> {
        let cannot_read = || format!("cannot read {}", path.display());
        let copy = if path == Path::new("-") {
            Some(keep(io::stdin()).with_context(cannot_read)?)
        } else {
            let metadata = path.metadata().with_context(cannot_read)?;
            if metadata.is_dir() {
                bail!("{} is a folder, not a file", path.display());
            }
            let copy = (!metadata.is_file()).then(|| File::open(path).and_then(keep));
            copy.transpose().with_context(cannot_read)?
        };
        Ok(Self { path: path.to_owned(), copy })
    }

    pub fn lines(&self) -> Result<Lines> {
        let name = self.path.display().to_string();
        let path = self.copy.as_ref().map_or(&*self.path, NamedTempFile::path);
        let text = File::open(path).and_then(decode);
        let text = BufReader::with_capacity(1 << 16, text.context(format!("cannot read {name}"))?);
        Ok(Lines { name, text, number: 0, after_return: false })
    }
}

fn keep(mut pipe: impl Read) -> io::Result<NamedTempFile> {
    let mut copy = NamedTempFile::new()?;
    io::copy(&mut pipe, &mut copy)?;
    Ok(copy)
}

/// Goes by content, since names lie.
fn decode(file: File) -> io::Result<Box<dyn Read>> {
    let (start, mut bytes) = peek(Box::new(file))?;
    if start.starts_with(&[0x1f, 0x8b]) {
        bytes = Box::new(MultiGzDecoder::new(bytes));
    }
    let (start, bytes) = peek(bytes)?;
    let refuse = |cause: &str| Err(io::Error::other(cause));
    match start[..] {
        [b'P', b'K', 3, 4] | [0xd0, 0xcf, 0x11, 0xe0] => {
            refuse("it is a workbook or a zip archive; save the sheet as CSV, or unpack it")
        }
        [0x28, 0xb5, 0x2f, 0xfd] | [0xfd, b'7', b'z', b'X'] | [b'B', b'Z', b'h', b'1'..=b'9'] => {
            refuse("only gzip compression is read; unpack it first")
        }
        [0xff, 0xfe, 0, 0] | [0, 0, 0xfe, 0xff] => refuse("it is UTF-32; save it as UTF-8"),
        [0xff, 0xfe, ..] | [1..=255, 0, 1..=255, 0] => Ok(Utf16::boxed(bytes, u16::from_le_bytes)),
        [0xfe, 0xff, ..] | [0, 1..=255, 0, 1..=255] => Ok(Utf16::boxed(bytes, u16::from_be_bytes)),
        _ => Ok(bytes),
    }
}

fn peek(mut bytes: Box<dyn Read>) -> io::Result<(Vec<u8>, Box<dyn Read>)> {
    let mut start = Vec::new();
    bytes.by_ref().take(4).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(bytes))))
}

/// Reads UTF-16 as UTF-8.
struct Utf16 {
    bytes: io::Bytes<BufReader<Box<dyn Read>>>,
    unit: fn([u8; 2]) -> u16,
    decoded: Cursor<String>,
}

impl Utf16 {
    fn boxed(bytes: Box<dyn Read>, unit: fn([u8; 2]) -> u16) -> Box<dyn Read> {
        Box::new(Self { bytes: BufReader::new(bytes).bytes(), unit, decoded: Cursor::default() })
    }

    fn decode_more(&mut self) -> io::Result<()> {
        const BATCH_UNITS: usize = 4096;
        let mut units = Vec::with_capacity(BATCH_UNITS + 1);
        while let (Some(first), Some(second)) = (self.bytes.next(), self.bytes.next()) {
            let unit = (self.unit)([first?, second?]);
            units.push(unit);
            let starts_pair = (0xd800..0xdc00).contains(&unit);
            if units.len() >= BATCH_UNITS + usize::from(starts_pair) {
                break;
            }
        }
        self.decoded = Cursor::new(String::from_utf16_lossy(&units));
        Ok(())
    }
}

impl Read for Utf16 {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.decoded.fill_buf()?.is_empty() {
            self.decode_more()?;
        }
        self.decoded.read(out)
    }
}

pub struct Lines {
    pub name: String,
    text: BufReader<Box<dyn Read>>,
    /// Of the line last read, from 1.
    pub number: u64,
    after_return: bool,
}

impl Lines {
    /// Reads the next line without its end. `false` at the end of the file.
    pub fn next(&mut self, line: &mut Vec<u8>) -> Result<bool> {
        line.clear();
        self.number += 1;
        let found = self.read_line(line).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => self.error(self.number, "the gzip data is cut short"),
            ErrorKind::InvalidInput => {
                self.error(self.number, format!("the gzip data is damaged ({error})"))
            }
            _ => self.error(self.number, error),
        })?;
        if self.number == 1 && line.starts_with("\u{feff}".as_bytes()) {
            line.drain(..3);
        }
        Ok(found)
    }

    fn read_line(&mut self, line: &mut Vec<u8>) -> io::Result<bool> {
        loop {
            let bytes = self.text.fill_buf()?;
            if bytes.is_empty() {
                return Ok(!line.is_empty());
            }
            let start = usize::from(std::mem::take(&mut self.after_return) && bytes[0] == b'\n');
            let rest = &bytes[start..];
            let end = rest.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            line.extend_from_slice(&rest[..end.unwrap_or(rest.len())]);
            if line.len() > MAX_LINE_BYTES {
                return Err(io::Error::other("the line is longer than the limit of 1 MiB"));
            }
            self.after_return = end.is_some_and(|end| rest[end] == b'\r');
            let used = end.map_or(bytes.len(), |end| start + end + 1);
            self.text.consume(used);
            if end.is_some() {
                return Ok(true);
            }
        }
    }

    pub fn error(&self, line: u64, cause: impl Display) -> Error {
        anyhow!("{}, line {line}: {cause}", self.name)
    }
}

/// Bytes that are not UTF-8 are taken as Latin-1, which is what older spreadsheets mostly write.
pub fn to_text(bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        Ok(text) => text.to_owned(),
        Err(_) => bytes.iter().map(|&byte| char::from(byte)).collect(),
    }
}
