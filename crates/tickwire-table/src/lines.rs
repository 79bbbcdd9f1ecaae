//! Text handed to the CSV parser a line at a time. The parser then never reads past its row, so
//! a row's line is known, its size is bounded, and a slow pipe is not waited for.

use std::io::{self, BufRead, BufReader, Read};

use crate::decode::Narrowed;

const MAX_LINE_BYTES: usize = 1 << 20;
/// Quoted line breaks can make a row longer than a line.
const MAX_ROW_BYTES: usize = 2 * MAX_LINE_BYTES;

pub(crate) struct Lines<R> {
    text: BufReader<Narrowed<R>>,
    after_return: bool,
    /// The lines that have been read from the start of the row on, each ended by `\n`.
    held: Vec<u8>,
    /// How much of `held` the parser has been given.
    given: usize,
    /// The number of the first line in `held`.
    pub(crate) number: u64,
    /// Whether the file itself has failed, so that nothing more can be read.
    pub(crate) is_broken: bool,
}

impl<R: Read> Lines<R> {
    pub(crate) fn new(bytes: Narrowed<R>) -> Self {
        let text = BufReader::with_capacity(1 << 16, bytes);
        Self { text, after_return: false, held: Vec::new(), given: 0, number: 1, is_broken: false }
    }

    /// The first line of the row, with its end. It is empty at the end of the file.
    pub(crate) fn first(&mut self) -> io::Result<&[u8]> {
        if self.held.is_empty() {
            self.hold_line()?;
        }
        Ok(first_line(&self.held))
    }

    pub(crate) fn skip_line(&mut self) {
        self.held.drain(..first_line(&self.held).len());
        self.number += 1;
    }

    /// Moves past what the parser has been given.
    pub(crate) fn skip_row(&mut self) {
        let row = self.held.drain(..std::mem::take(&mut self.given));
        self.number += row.as_slice().iter().filter(|&&byte| byte == b'\n').count() as u64;
    }

    /// Goes back to the start of the row, and says how many bytes that is.
    pub(crate) fn rewind(&mut self) -> usize {
        std::mem::take(&mut self.given)
    }

    fn hold_line(&mut self) -> io::Result<()> {
        let start = self.held.len();
        self.is_broken = true;
        loop {
            let bytes = self.text.fill_buf()?;
            if std::mem::take(&mut self.after_return) && bytes.starts_with(b"\n") {
                self.text.consume(1);
                continue;
            }
            let end = bytes.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            self.held.extend_from_slice(&bytes[..end.unwrap_or(bytes.len())]);
            if self.held.len() - start > MAX_LINE_BYTES {
                return Err(io::Error::other("the line is longer than the limit of 1 MiB"));
            }
            self.after_return = end.is_some_and(|end| bytes[end] == b'\r');
            let used = end.map_or(bytes.len(), |end| end + 1);
            self.text.consume(used);
            if end.is_some() || used == 0 {
                self.held.extend((end.is_some() || self.held.len() > start).then_some(b'\n'));
                self.is_broken = false;
                return Ok(());
            }
        }
    }
}

fn first_line(text: &[u8]) -> &[u8] {
    text.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default()
}

impl<R: Read> Read for Lines<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.given == self.held.len() && self.given < MAX_ROW_BYTES {
            self.hold_line()?;
        }
        // Every line has its end, so only an open quote makes the parser ask for more than there is.
        if self.given == self.held.len() {
            return Err(io::Error::other("a quote opens a cell and is never closed"));
        }
        let rest = &self.held[self.given..];
        let count = first_line(&rest[..rest.len().min(out.len())]).read(out)?;
        self.given += count;
        Ok(count)
    }
}
