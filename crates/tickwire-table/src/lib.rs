//! Reads CSV as people and spreadsheets save it. Tickwire's recordings, link traces and timetables
//! all come through here; a game has no need to.
//!
//! ```
//! let file = "Round 1\r\n\r\nTick;Name\r\n7;Ann\r\n";
//! let mut table = tickwire_table::Table::open(file.as_bytes(), &["tick"])?;
//! let name = table.column("name").unwrap();
//! assert!(table.next_row()?);
//! assert_eq!((table.line(), table.cell(name)), (4, Some("Ann")));
//! # Ok::<(), tickwire_table::Error>(())
//! ```

mod decode;
mod error;
mod header;
mod lines;
mod table;

use std::io::{self, Read};

pub use error::{Cause, Error};
pub use table::Table;

/// A whole file that is no table, with `\n` for every kind of line end.
pub fn read_text(bytes: impl Read, max_mib: u64) -> io::Result<String> {
    let (mut bytes, mut all) = (bytes.take((max_mib << 20) + 1), Vec::new());
    decode::narrow(&mut bytes)?.read_to_end(&mut all)?;
    if bytes.limit() == 0 {
        return Err(io::Error::other(format!("it is larger than the limit of {max_mib} MiB")));
    }
    let lines = all.split_inclusive(|byte| matches!(byte, b'\n' | b'\r'));
    let text: String = lines.map(decode::text).collect();
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// A cell that says true or false, yes or no, or 1 or 0, in any letter case.
pub fn parse_bool(cell: &str) -> Option<bool> {
    let is_one_of = |words: [&str; 5]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
    let is_true = is_one_of(["true", "yes", "y", "1", "1.0"]);
    (is_true || is_one_of(["false", "no", "n", "0", "0.0"])).then_some(is_true)
}

/// Text from a file, fit to stand in a one-line message.
pub fn quoted(text: &str) -> String {
    const MAX_CHARS: usize = 40;
    let start: String = text.chars().take(MAX_CHARS).collect();
    let rest = if start.len() < text.len() { "..." } else { "" };
    format!("{start:?}{rest}")
}
