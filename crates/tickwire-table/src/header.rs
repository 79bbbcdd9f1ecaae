//! Finds the row of column names, and with it the separator.

use std::io::Read;

use csv::ByteRecord;

use crate::lines::Lines;
use crate::table::{parser, tidy};
use crate::{Cause, Error, decode, quoted};

const SEPARATORS: [u8; 4] = *b",;\t|";
const MAX_LINES_ABOVE: u64 = 1000;
/// Each line is tried as the start of a row, and open quotes can make every one of them long.
const MAX_BYTES_TRIED: usize = 32 << 20;

/// What is left of a name without its letter case, spaces and punctuation.
pub(crate) fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
}

pub(crate) fn position(names: &[String], wanted: &str) -> Option<usize> {
    let exact = names.iter().position(|name| name.eq_ignore_ascii_case(wanted));
    exact.or_else(|| names.iter().position(|name| letters(name).eq(letters(wanted))))
}

/// Leaves `lines` on the first row that names every required column.
pub(crate) fn find(
    lines: &mut Lines<impl Read>,
    required: &[&str],
) -> Result<(u8, Vec<String>), Error> {
    // The row that has come nearest, with how many of the columns it names.
    let mut nearest = (None, Error { line: 1, cause: Cause::Empty });
    let mut bytes_tried = 0;
    while lines.number <= MAX_LINES_ABOVE + 1 && bytes_tried < MAX_BYTES_TRIED {
        let line = lines.number;
        let fail = |cause| Error { line, cause };
        let text = lines.first().map_err(|error| fail(Cause::Read(error)))?;
        let text = decode::text(text).into_owned();
        if text.is_empty() {
            return Err(nearest.1);
        } else if text.contains(|c| c < '\t') {
            return Err(fail(Cause::NotText));
        } else if nearest.0.is_none() && !tidy(&text).is_empty() {
            nearest = (Some(0), fail(Cause::NoHeader(quoted(text.trim_end()))));
        }
        for separator in SEPARATORS.into_iter().filter(|_| could_start_header(&text, required)) {
            let mut row = ByteRecord::new();
            match parser(separator, &mut *lines).read_byte_record(&mut row) {
                Err(error) if lines.is_broken => return Err(fail(crate::table::cause(error))),
                Err(_) => row.clear(),
                Ok(_) => {}
            }
            // A line break in a name only wraps it.
            let names: Vec<_> =
                row.iter().map(|name| tidy(&decode::text(name)).replace('\n', " ")).collect();
            let missing: Vec<_> =
                required.iter().filter(|name| position(&names, name).is_none()).collect();
            let Some(first_missing) = missing.first() else { return Ok((separator, names)) };
            let found = Some(required.len() - missing.len());
            if found > nearest.0 {
                nearest = (found, fail(Cause::NoColumn(first_missing.to_string())));
            }
            bytes_tried += lines.rewind();
        }
        lines.skip_line();
    }
    let (_, Error { line, cause }) = nearest;
    let limit = "the limit is 1,000 lines above the header";
    let cause = match cause {
        Cause::Empty => Cause::NoHeader(format!("only empty lines ({limit})")),
        Cause::NoHeader(found) => Cause::NoHeader(format!("{found} ({limit})")),
        cause => cause,
    };
    Err(Error { line, cause })
}

/// Spares most lines four parsers, which are dear to build.
fn could_start_header(line: &str, required: &[&str]) -> bool {
    let all: String = letters(line).collect();
    line.contains('"')
        || required.iter().any(|name| all.contains(&String::from_iter(letters(name))))
}
