//! One file of a feed, as agencies and spreadsheets really save them.
//!
//! Only the columns that the railway uses are passed on, so a flaw in another refuses nothing.

use std::io::{self, BufReader, Cursor, Read};

use anyhow::{Context, Result, anyhow, bail, ensure};
use csv::StringRecord;
use encoding_rs_io::DecodeReaderBytes;
use serde::de::DeserializeOwned;

/// The header must be within this much of the start of a file.
const HEAD_BYTES: u64 = 64 * 1024;
const MAX_LINE_BYTES: usize = 1 << 20;
const MAX_FILE_BYTES: u64 = 8 << 30;
const SEPARATORS: [u8; 4] = *b",;\t|";

/// By how their names end.
const WHOLE_NUMBER_COLUMNS: [&str; 5] = ["day", "date", "_type", "_sequence", "_secs"];

pub(super) struct Row<'a> {
    columns: &'a StringRecord,
    cells: &'a StringRecord,
}

impl Row<'_> {
    /// Empty for a column that the file lacks.
    pub(super) fn cell(&self, column: &str) -> &str {
        self.pairs().find(|pair| pair.0 == column).map_or("", |pair| pair.1)
    }

    pub(super) fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        self.cells.deserialize(Some(self.columns)).map_err(|error| self.explain::<T>(&error))
    }

    pub(super) fn parse_without<T: DeserializeOwned>(&self, column: &str) -> Result<T> {
        let (columns, cells): (Vec<_>, Vec<_>) =
            self.pairs().filter(|pair| pair.0 != column).unzip();
        Row { columns: &columns.into(), cells: &cells.into() }.parse()
    }

    fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.columns.iter().zip(self.cells)
    }

    /// Most errors do not say which cell they are about. Cells are read in order, so it is the
    /// last of the shortest run of cells that gives the same error.
    fn explain<T: DeserializeOwned>(&self, error: &csv::Error) -> anyhow::Error {
        let cause = |error: &csv::Error| match error.kind() {
            csv::ErrorKind::Deserialize { err, .. } => err.kind().to_string(),
            _ => error.to_string(),
        };
        let fails_alike = |count: usize| {
            let first = |record: &StringRecord| record.iter().take(count).collect::<StringRecord>();
            let attempt = first(self.cells).deserialize::<T>(Some(&first(self.columns)));
            attempt.is_err_and(|other| cause(&other) == cause(error))
        };
        match self.pairs().enumerate().find(|(index, _)| fails_alike(index + 1)) {
            Some((_, (column, cell))) => {
                anyhow!("column `{column}` holds {cell:?}: {}", cause(error))
            }
            None => anyhow!(cause(error)),
        }
    }
}

/// An empty file has no rows.
pub(super) fn read(
    name: &str,
    file: impl Read,
    required: &[&str],
    optional: &[&str],
    mut each: impl FnMut(&Row<'_>) -> Result<()>,
) -> Result<()> {
    let decoded = DecodeReaderBytes::new(file);
    let mut input = BufReader::new(Bounded { inner: decoded, line_bytes: 0, total_bytes: 0 });
    let mut head = Vec::new();
    input.by_ref().take(HEAD_BYTES).read_to_end(&mut head).with_context(|| name.to_owned())?;
    if head.trim_ascii().is_empty() {
        return Ok(());
    }
    let header = Header::find(&head, required).with_context(|| name.to_owned())?;
    let places =
        required.iter().chain(optional).filter_map(|&column| Some((column, header.place(column)?)));
    let (columns, places): (Vec<&str>, Vec<usize>) = places.unzip();
    let columns = StringRecord::from(columns);
    let mut rows = reader(header.separator, Cursor::new(&head[header.start..]).chain(input));
    let (mut record, mut cells) = (csv::ByteRecord::new(), StringRecord::new());
    while rows.read_byte_record(&mut record).with_context(|| name.to_owned())? {
        let is_blank = record.iter().all(|cell| cell.trim_ascii().is_empty());
        if is_blank || header.is_repeated_by(&record) {
            continue;
        }
        let line = header.lines_above + record.position().map_or(0, csv::Position::line);
        header
            .pick(&record, &columns, &places, &mut cells)
            .and_then(|()| each(&Row { columns: &columns, cells: &cells }))
            .with_context(|| format!("{name}, line {line}"))?;
    }
    Ok(())
}

fn reader<R: Read>(separator: u8, input: R) -> csv::Reader<R> {
    csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(input)
}

struct Header {
    separator: u8,
    names: Vec<String>,
    start: usize,
    lines_above: u64,
}

fn column_name(cell: &[u8]) -> String {
    let name = String::from_utf8_lossy(cell);
    name.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}' || c == '"')
        .to_lowercase()
        .replace([' ', '-'], "_")
}

impl Header {
    /// The line, and the separator, that give the most of the required columns.
    fn find(head: &[u8], required: &[&str]) -> Result<Self> {
        let mut best: Option<(usize, Self)> = None;
        let mut start = 0;
        for line in head.split_inclusive(|byte| b"\r\n".contains(byte)).take(100) {
            let lines_above = head[..start].split(|&byte| byte == b'\n').count() as u64 - 1;
            for separator in SEPARATORS {
                let cells = reader(separator, line).into_byte_records().next().and_then(Result::ok);
                let names = cells.iter().flatten().map(column_name).collect();
                let header = Self { separator, names, start, lines_above };
                let score = required.iter().filter(|column| header.place(column).is_some()).count();
                if best.as_ref().is_none_or(|best| score > best.0) {
                    best = Some((score, header));
                }
            }
            start += line.len();
        }
        let (_, header) = best.context("it has no header")?;
        match required.iter().find(|column| header.place(column).is_none()) {
            Some(column) => bail!("its header has no column `{column}`"),
            None => Ok(header),
        }
    }

    fn place(&self, column: &str) -> Option<usize> {
        self.names.iter().position(|name| name == column)
    }

    fn is_repeated_by(&self, record: &csv::ByteRecord) -> bool {
        // Column names start with a letter, which spares most rows the full comparison.
        record.len() == self.names.len()
            && record.iter().all(|cell| !cell.first().is_some_and(u8::is_ascii_digit))
            && record.iter().zip(&self.names).all(|(cell, name)| column_name(cell) == *name)
    }

    fn pick(
        &self,
        record: &csv::ByteRecord,
        columns: &StringRecord,
        places: &[usize],
        cells: &mut StringRecord,
    ) -> Result<()> {
        let has_extra =
            record.iter().skip(self.names.len()).any(|cell| !cell.trim_ascii().is_empty());
        ensure!(
            !has_extra,
            "it has {} cells and the header {}; put quotes around text that holds the separator",
            record.len(),
            self.names.len()
        );
        cells.clear();
        for (column, &place) in columns.iter().zip(places) {
            let bytes = record.get(place).unwrap_or_default();
            // GTFS is UTF-8, but old feeds are often in Windows' Western encoding.
            let text = match std::str::from_utf8(bytes) {
                Ok(text) => text.into(),
                Err(_) => encoding_rs::WINDOWS_1252.decode_without_bom_handling(bytes).0,
            };
            match respell(column, text.trim())? {
                Some(text) => cells.push_field(&text),
                None => cells.push_field(text.trim()),
            }
        }
        Ok(())
    }
}

/// The standard spelling of a value that a spreadsheet has spelled another way, where there is
/// no doubt about it.
fn respell(column: &str, text: &str) -> Result<Option<String>> {
    // A spreadsheet may write 600 as 600.0 or 6.00E+02.
    let is_whole = |number: &f64| number.fract() == 0.0 && number.abs() < 1e10;
    if WHOLE_NUMBER_COLUMNS.iter().any(|ending| column.ends_with(ending))
        && text.contains(['.', 'E'])
        && let Some(number) = text.parse().ok().filter(is_whole)
    {
        return respell(column, &number.to_string()).map(|text| text.or(Some(number.to_string())));
    }
    Ok(match column {
        "stop_lat" | "stop_lon" => Some(text.replace(',', ".").replace('−', "-")),
        "date" | "start_date" | "end_date" => {
            let is_year_first =
                text.len() == 10 && text.as_bytes()[..4].iter().all(u8::is_ascii_digit);
            let date = if is_year_first { text.replace(['-', '/', '.'], "") } else { text.into() };
            let is_date = date.len() == 8 && date.bytes().all(|byte| byte.is_ascii_digit());
            ensure!(is_date, "column `{column}` holds {text:?}, which is not a date as YYYYMMDD");
            Some(date)
        }
        "arrival_time" | "departure_time" | "start_time" | "end_time" if !text.is_empty() => {
            let mut parts = text.split(':');
            let is_part = |part: Option<&str>, limit| {
                part.is_some_and(|p| p.parse().is_ok_and(|n: u32| n < limit))
            };
            let (hours, minutes, seconds) = (parts.next(), parts.next(), parts.next());
            let is_time =
                is_part(hours, 1000) && is_part(minutes, 60) && is_part(seconds.or(Some("0")), 61);
            ensure!(is_time, "column `{column}` holds {text:?}, which is not a time as HH:MM:SS");
            seconds.is_none().then(|| format!("{text}:00"))
        }
        _ => None,
    })
}

/// Keeps a zip bomb, or a file with no line ends, from taking all memory.
struct Bounded<R> {
    inner: R,
    line_bytes: usize,
    total_bytes: u64,
}

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        let after_end = buffer[..count].iter().rev().position(|byte| b"\r\n".contains(byte));
        self.line_bytes = after_end.unwrap_or(self.line_bytes + count);
        self.total_bytes += count as u64;
        if self.line_bytes > MAX_LINE_BYTES || self.total_bytes > MAX_FILE_BYTES {
            return Err(io::Error::other("it has a line of over 1 MiB, or is over 8 GiB"));
        }
        Ok(count)
    }
}
