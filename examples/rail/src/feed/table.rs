//! One file of a feed, as agencies and spreadsheets really save them.
//!
//! Only the columns that the railway uses are passed on, so a flaw in another refuses nothing.

use std::io::Read;

use anyhow::{Context, Result, anyhow, bail, ensure};
use csv::StringRecord;
use serde::de::DeserializeOwned;
use tickwire_table::{Cause, Table};

/// Keeps a zip bomb from taking all day.
const MAX_FILE_BYTES: u64 = 8 << 30;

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
    let mut file = file.take(MAX_FILE_BYTES + 1);
    let mut table = match Table::open(&mut file, required) {
        Ok(table) => table,
        Err(error) => match error.cause {
            Cause::Empty => return Ok(()),
            Cause::NoColumn(column) => bail!("{name}: its header has no column `{column}`"),
            Cause::NoHeader(_) => bail!("{name}, {error}; it needs `{}`", required.join("`, `")),
            _ => bail!("{name}, {error}"),
        },
    };
    let places =
        required.iter().chain(optional).filter_map(|&column| Some((column, table.column(column)?)));
    let (columns, places): (Vec<&str>, Vec<usize>) = places.unzip();
    let (columns, mut cells) = (StringRecord::from(columns), StringRecord::new());
    let mut read_row = |table: &Table<_>| {
        cells.clear();
        for (column, &place) in columns.iter().zip(&places) {
            let text = table.cell(place).unwrap_or_default();
            cells.push_field(respell(column, text)?.as_deref().unwrap_or(text));
        }
        each(&Row { columns: &columns, cells: &cells })
    };
    while table.next_row().map_err(|error| anyhow!("{name}, {error}"))? {
        read_row(&table).with_context(|| format!("{name}, line {}", table.line()))?;
    }
    ensure!(file.limit() > 0, "{name} is larger than the limit of 8 GiB");
    Ok(())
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
