//! The text of a trace, as people and spreadsheets save it.

use std::borrow::Cow;

use csv_core::{ReadFieldResult, ReaderBuilder};

/// Decodes UTF-8 or, after its byte order mark, UTF-16, and ends every line with `\n`.
pub(super) fn decode(bytes: &[u8]) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.as_chunks().0.iter().map(|pair| unit(*pair)).collect();
        Cow::Owned(String::from_utf16_lossy(&units))
    };
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest),
    };
    text.trim_end_matches('\u{1a}').replace("\r\n", "\n").replace('\r', "\n")
}

/// Splits lines into cells.
pub(super) struct Splitter {
    reader: csv_core::Reader,
    separator: u8,
}

impl Splitter {
    /// One for each separator that a file might use.
    pub(super) fn candidates() -> [Self; 4] {
        b",;\t|".map(|separator| Self {
            reader: ReaderBuilder::new().delimiter(separator).build(),
            separator,
        })
    }

    pub(super) fn cells(&mut self, line: &str) -> Vec<String> {
        self.reader.reset();
        let mut cells = Vec::new();
        let (mut input, mut cell, mut len) = (line.as_bytes(), vec![0; line.len() + 1], 0);
        loop {
            let (result, read, written) = self.reader.read_field(input, &mut cell[len..]);
            (input, len) = (&input[read..], len + written);
            match result {
                ReadFieldResult::InputEmpty => {}
                ReadFieldResult::Field { .. } => {
                    cells.push(String::from_utf8_lossy(&cell[..len]).trim().to_owned());
                    len = 0;
                }
                ReadFieldResult::OutputFull | ReadFieldResult::End => return cells,
            }
        }
    }

    /// Whether a comma in a cell is a decimal comma. Between commas it could group thousands.
    pub(super) fn has_decimal_commas(&self) -> bool {
        self.separator != b','
    }
}
