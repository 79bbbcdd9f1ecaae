//! The rows under a header.

use std::io::{self, Read};

use csv::{ByteRecord, StringRecord};

use crate::header::{self, letters};
use crate::lines::Lines;
use crate::{Cause, Error, decode};

/// More than a spreadsheet has, since one may save all of its rows.
const MAX_EMPTY_ROWS: u32 = 2_000_000;

/// A table that is read one row at a time, in bounded memory.
pub struct Table<R> {
    parser: csv::Reader<Lines<R>>,
    separator: u8,
    names: Vec<String>,
    required: Vec<usize>,
    undecoded: ByteRecord,
    row: StringRecord,
}

pub(crate) fn parser<R: Read>(separator: u8, text: R) -> csv::Reader<R> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).from_reader(text)
}

pub(crate) fn cause(error: csv::Error) -> Cause {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => Cause::Read(error),
        _ => Cause::NotText,
    }
}

/// A cell without the spaces around it, or the marks that start and end a file.
pub(crate) fn tidy(cell: &str) -> &str {
    let is_padding = |c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{1a}');
    let text = cell.trim_matches(is_padding);
    // Padding after the separator hides the quotes from the parser.
    match text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) if cell.starts_with(is_padding) => inner.trim(),
        _ => text,
    }
}

impl<R: Read> Table<R> {
    /// Skips whatever stands above the first row that names every `required` column. Commas,
    /// semicolons, tabs or `|` may separate the cells.
    pub fn open(bytes: R, required: &[&str]) -> Result<Self, Error> {
        let bytes =
            decode::narrow(bytes).map_err(|error| Error { line: 1, cause: Cause::Read(error) })?;
        let mut lines = Lines::new(bytes);
        let (separator, names) = header::find(&mut lines, required)?;
        let required = required.iter().filter_map(|name| header::position(&names, name)).collect();
        let (parser, row) = (parser(separator, lines), StringRecord::new());
        Ok(Self { parser, separator, names, required, undecoded: ByteRecord::new(), row })
    }

    /// The header's cells.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Where a column is, whatever its letter case, spaces and punctuation.
    pub fn column(&self, name: &str) -> Option<usize> {
        header::position(&self.names, name)
    }

    /// What stands between the cells.
    pub fn separator(&self) -> u8 {
        self.separator
    }

    /// The line on which the row starts, from 1. At first it is the header's.
    pub fn line(&self) -> u64 {
        self.parser.get_ref().number
    }

    /// A cell of the row, without the spaces around it. `None` if the row ends before it.
    pub fn cell(&self, column: usize) -> Option<&str> {
        self.row.get(column).map(tidy)
    }

    /// Moves to the next row that is neither empty nor the header again. `false` at the end.
    pub fn next_row(&mut self) -> Result<bool, Error> {
        self.advance().map_err(|cause| Error { line: self.line(), cause })
    }

    fn advance(&mut self) -> Result<bool, Cause> {
        for _ in 0..=MAX_EMPTY_ROWS {
            let lines = self.parser.get_mut();
            lines.skip_row();
            match lines.first().map_err(Cause::Read)? {
                [] => return Ok(false),
                [b'\n'] => lines.skip_line(),
                // The fence of a block that was copied from a document.
                [b'`', b'`', b'`', rest @ ..] if !rest.contains(&self.separator) => {
                    lines.skip_line()
                }
                _ => {
                    self.parser.read_byte_record(&mut self.undecoded).map_err(cause)?;
                    self.row.clear();
                    self.row.extend(self.undecoded.iter().map(decode::text));
                    if self.has_text_from(0) && !self.is_header_again() {
                        return self.check_width().map(|()| true);
                    }
                }
            }
        }
        Err(Cause::Read(io::Error::other("a run of empty rows is past the limit of 2,000,000")))
    }

    fn has_text_from(&self, column: usize) -> bool {
        (column..self.row.len()).any(|column| self.cell(column) != Some(""))
    }

    /// As in files that were joined end to end.
    fn is_header_again(&self) -> bool {
        let is_name = |&at: &usize| letters(&self.names[at]).eq(letters(&self.row[at]));
        self.required.iter().all(|at| *at < self.row.len() && is_name(at))
    }

    fn check_width(&self) -> Result<(), Cause> {
        let (cells, columns) = (self.row.len(), self.names.len());
        let last_named = self.names.iter().rposition(|name| !name.is_empty()).unwrap_or(0);
        if cells > columns && self.has_text_from(last_named + 1) {
            return Err(Cause::ExtraCells { cells, columns });
        }
        Ok(())
    }
}
