//! Reads a recording one tick at a time.

use std::collections::HashMap;
use std::io::Read;

use anyhow::{Error, Result, anyhow};
use tickwire_table::{Cause, Table, parse_bool, quoted};

use super::header::Header;
use super::number::{Mark, Number};
use super::source::Source;
use super::spec::{Kind, Spec};

const MAX_ENTITIES_PER_TICK: usize = 1_000_000;
const MAX_TEXT_BYTES_PER_TICK: usize = 64 << 20;
const TEXT_ADVICE: &str = "if the column is text, give it `{ type = \"text\" }` in a schema";

pub enum Cell {
    Number(Number),
    Bool(bool),
    Text(String),
}

/// The rows of one tick.
#[derive(Default)]
pub struct Frame {
    pub tick: i64,
    /// Wide enough for signed and for unsigned 64-bit ids.
    pub ids: Vec<i128>,
    cells: Vec<Cell>,
    text_bytes: usize,
}

impl Frame {
    pub fn rows(&self) -> impl Iterator<Item = (i128, &[Cell])> {
        let width = self.cells.len() / self.ids.len().max(1);
        let row = move |(index, &id): (usize, &i128)| (id, &self.cells[index * width..][..width]);
        self.ids.iter().enumerate().map(row)
    }
}

/// What a column's cells must be.
enum Expected {
    Kind(Kind),
    /// There is no schema, and the first cell was a number.
    Number,
    /// There is no schema, and the first cell was not a number. This is its error if a later one
    /// is, since a slip in a column of numbers must not pass for text.
    NoNumber(String),
}

pub struct Reader {
    pub(super) name: String,
    table: Table<Box<dyn Read>>,
    pub(super) header: Header,
    /// The column of each cell of a frame's row.
    pub(super) columns: Vec<usize>,
    expected: Vec<Expected>,
    /// The tick of the table's row, while that belongs to no frame yet.
    waiting_tick: Option<i64>,
    lines_by_id: HashMap<i128, u64>,
    /// The file's first decimal mark, with its line.
    mark: Option<(Mark, u64)>,
}

impl Reader {
    pub(super) fn new(source: &mut Source, spec: Option<&Spec>) -> Result<Self> {
        let name = source.name.clone();
        let (header, table) = Header::find(&name, source.bytes()?)?;
        let columns = match spec {
            Some(spec) => header.columns_of(spec, &name)?,
            None => header.values().map(|(column, _)| column).collect(),
        };
        let fields = spec.into_iter().flat_map(Spec::fields);
        let mut reader = Self {
            name,
            table,
            header,
            columns,
            expected: fields.map(|field| Expected::Kind(field.kind)).collect(),
            waiting_tick: None,
            lines_by_id: HashMap::new(),
            mark: None,
        };
        if spec.is_none() && reader.peek_tick()?.is_some() {
            for column in reader.columns.clone() {
                let expected = match reader.number(column) {
                    Err(error) if !reader.is_number(column) => {
                        Expected::NoNumber(error.to_string())
                    }
                    _ => Expected::Number,
                };
                reader.expected.push(expected);
            }
        }
        Ok(reader)
    }

    /// The next tick that has rows. `None` at the end of the file.
    pub fn peek_tick(&mut self) -> Result<Option<i64>> {
        if self.waiting_tick.is_none() && self.next_row()? {
            let tick = self.number(self.header.tick)?.to_integer();
            let not_whole = || self.cell_error(self.header.tick, "is not a whole 64-bit number");
            self.waiting_tick = Some(tick.ok_or_else(not_whole)?);
        }
        Ok(self.waiting_tick)
    }

    /// Reads the next tick that has rows. `false` at the end of the file.
    pub fn read(&mut self, frame: &mut Frame) -> Result<bool> {
        let Some(tick) = self.peek_tick()? else { return Ok(false) };
        frame.tick = tick;
        frame.ids.clear();
        frame.cells.clear();
        frame.text_bytes = 0;
        self.lines_by_id.clear();
        while let Some(next) = self.peek_tick()?.filter(|&next| next <= tick) {
            if next < tick {
                let cause = "ticks are out of order (sort the rows by tick)";
                return Err(self.error(format!("tick {next} comes after tick {tick}: {cause}")));
            }
            self.read_row(frame)?;
            self.waiting_tick = None;
        }
        Ok(true)
    }

    fn read_row(&mut self, frame: &mut Frame) -> Result<()> {
        let id = self.number(self.header.entity)?.to_integer::<i128>();
        let Some(id) = id.filter(|id| (i64::MIN.into()..=u64::MAX.into()).contains(id)) else {
            return Err(self.cell_error(self.header.entity, "is not a whole 64-bit number"));
        };
        if let Some(earlier) = self.lines_by_id.insert(id, self.table.line()) {
            let tick = frame.tick;
            let cause = format!("entity {id} already has a row for tick {tick}, on line {earlier}");
            return Err(self.error(format!("repeated row: {cause}")));
        }
        if frame.ids.len() == MAX_ENTITIES_PER_TICK {
            return Err(self.error("the tick has more than the limit of 1,000,000 entities"));
        }
        frame.ids.push(id);
        for index in 0..self.columns.len() {
            let cell = self.cell(index)?;
            if let Cell::Text(text) = &cell {
                frame.text_bytes += text.len();
            }
            frame.cells.push(cell);
        }
        if frame.text_bytes > MAX_TEXT_BYTES_PER_TICK {
            return Err(self.error("the tick has more than the limit of 64 MiB of text"));
        }
        Ok(())
    }

    fn next_row(&mut self) -> Result<bool> {
        self.table.next_row().map_err(|error| {
            let hint = match (&error.cause, self.table.separator()) {
                (Cause::ExtraCells { .. }, b',') => "; with decimal commas, separate by semicolons",
                _ => "",
            };
            anyhow!("{}, {error}{hint}", self.name)
        })
    }

    fn cell(&mut self, index: usize) -> Result<Cell> {
        let column = self.columns[index];
        match self.expected[index] {
            Expected::NoNumber(ref first_error) if self.is_number(column) => {
                let line = self.table.line();
                Err(anyhow!("{first_error} (line {line} has a number); {TEXT_ADVICE}"))
            }
            Expected::NoNumber(_) | Expected::Kind(Kind::Text) => {
                Ok(Cell::Text(self.text(column).to_owned()))
            }
            Expected::Kind(Kind::Bool) => parse_bool(self.text(column))
                .map(Cell::Bool)
                .ok_or_else(|| self.cell_error(column, "is neither true nor false")),
            Expected::Kind(kind) => {
                let number = self.number(column)?;
                match kind.objection(number) {
                    Some(objection) => Err(self.cell_error(column, &objection)),
                    None => Ok(Cell::Number(number)),
                }
            }
            Expected::Number => self.number(column).map(Cell::Number).map_err(|error| {
                if self.is_number(column) { error } else { anyhow!("{error}; {TEXT_ADVICE}") }
            }),
        }
    }

    /// Some programs end a row at its last cell that holds something.
    fn text(&self, column: usize) -> &str {
        self.table.cell(column).unwrap_or_default()
    }

    fn is_number(&self, column: usize) -> bool {
        Number::parse(self.text(column).as_bytes()).is_some()
    }

    fn number(&mut self, column: usize) -> Result<Number> {
        let name = &self.header.names[column];
        let Some(cell) = self.table.cell(column) else {
            return Err(self.error(format!("the row ends before column `{name}`")));
        };
        let Some((number, mark)) = Number::parse(cell.as_bytes()) else {
            return Err(match cell {
                "" => self.error(format!("column `{name}` is empty, and needs a number")),
                _ if has_grouping(cell) => self.cell_error(
                    column,
                    "is not a number (save the file without thousands separators)",
                ),
                _ => self.cell_error(column, "is not a number"),
            });
        };
        match (mark, &mut self.mark) {
            (None, _) => {}
            (Some(mark), None) => self.mark = Some((mark, self.table.line())),
            (Some(mark), Some((first, _))) if mark.symbol == first.symbol => {
                first.could_group &= mark.could_group;
            }
            (Some(_), &mut Some((first, line))) => {
                let cause = format!(
                    "disagrees with line {line}, where the decimal mark is `{}` \
                     (use one mark, and no thousands separators)",
                    char::from(first.symbol)
                );
                return Err(self.cell_error(column, &cause));
            }
        }
        Ok(number)
    }

    /// Refuses what only the whole file could have settled, and did not.
    pub(super) fn finish(&self) -> Result<()> {
        // Semicolons between the cells are there because the comma is the decimal mark.
        match self.mark {
            Some((Mark { symbol: b',', could_group: true }, line))
                if self.table.separator() != b';' =>
            {
                let cause = "a comma before three digits could be a decimal mark or a thousands \
                             separator (save the file with decimal points and no grouping)";
                Err(anyhow!("{}, line {line}: {cause}", self.name))
            }
            _ => Ok(()),
        }
    }

    fn cell_error(&self, column: usize, cause: &str) -> Error {
        let (name, text) = (&self.header.names[column], self.text(column));
        self.error(format!("column `{name}` holds {}, which {cause}", quoted(text)))
    }

    fn error(&self, cause: impl std::fmt::Display) -> Error {
        anyhow!("{}, line {}: {cause}", self.name, self.table.line())
    }
}

fn has_grouping(cell: &str) -> bool {
    let is_separator = |symbol: char| symbol.is_whitespace() || ".,'".contains(symbol);
    let digits = cell.replace(is_separator, "");
    digits.len() > 3 && Number::parse(digits.as_bytes()).is_some()
}
