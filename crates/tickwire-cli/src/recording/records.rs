//! Lines split into cells.

use csv_core::{ReadRecordResult, ReaderBuilder};

use super::text::MAX_LINE_BYTES;

/// The cells of one row, which a quoted line break can spread over several lines.
pub struct Record {
    parser: csv_core::Reader,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    byte_count: usize,
    cell_count: usize,
    is_complete: bool,
}

impl Record {
    pub fn new(separator: u8) -> Self {
        Self {
            parser: ReaderBuilder::new().delimiter(separator).build(),
            bytes: vec![0; 256],
            ends: vec![0; 32],
            byte_count: 0,
            cell_count: 0,
            is_complete: true,
        }
    }

    /// Adds a line to an open row, or else starts a new row with it.
    pub fn push_line(&mut self, line: &[u8]) {
        if self.is_complete {
            (self.byte_count, self.cell_count) = (0, 0);
            if line.is_empty() {
                return;
            }
        }
        self.push(line);
        self.push(b"\n");
    }

    fn push(&mut self, mut input: &[u8]) {
        while !input.is_empty() {
            let (bytes, ends) =
                (&mut self.bytes[self.byte_count..], &mut self.ends[self.cell_count..]);
            let (result, read, written, cells) = self.parser.read_record(input, bytes, ends);
            input = &input[read..];
            self.byte_count += written;
            self.cell_count += cells;
            self.is_complete = result == ReadRecordResult::Record;
            match result {
                ReadRecordResult::OutputFull => self.bytes.resize(self.bytes.len() * 2, 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(self.ends.len() * 2, 0),
                _ => {}
            }
        }
    }

    /// `false` inside a quoted cell.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    pub fn is_too_long(&self) -> bool {
        self.byte_count + self.cell_count > 2 * MAX_LINE_BYTES
    }

    pub fn len(&self) -> usize {
        self.cell_count
    }

    /// A cell without the spaces around it.
    pub fn cell(&self, index: usize) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        // A space after the separator hides the quotes from the parser.
        match self.bytes[start..self.ends[index]].trim_ascii() {
            [b'"', inner @ .., b'"'] => inner.trim_ascii(),
            cell => cell,
        }
    }

    pub fn cells(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len()).map(|index| self.cell(index))
    }
}
