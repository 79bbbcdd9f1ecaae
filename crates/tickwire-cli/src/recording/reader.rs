//! Reads a recording one tick at a time.

use std::collections::HashMap;

use anyhow::{Error, Result, anyhow, bail};

use super::header::Header;
use super::number::{Mark, Number};
use super::quoted;
use super::records::Record;
use super::spec::{Kind, Spec};
use super::text::{Lines, Source, to_text};

const MAX_ENTITIES_PER_TICK: usize = 1_000_000;

/// The rows of one tick.
#[derive(Default)]
pub struct Frame {
    pub tick: i64,
    /// Wide enough for signed and for unsigned 64-bit ids.
    pub ids: Vec<i128>,
    values: Vec<Number>,
}

impl Frame {
    pub fn rows(&self) -> impl Iterator<Item = (i128, &[Number])> {
        let width = self.values.len() / self.ids.len().max(1);
        let row = move |(index, &id): (usize, &i128)| (id, &self.values[index * width..][..width]);
        self.ids.iter().enumerate().map(row)
    }
}

pub struct Reader {
    lines: Lines,
    pub(super) header: Header,
    /// For each value of a row, its column, and its kind if there is a schema.
    pub(super) fields: Vec<(usize, Option<Kind>)>,
    record: Record,
    record_line: u64,
    line: Vec<u8>,
    /// The tick of `record`, while that has been read but belongs to no frame yet.
    waiting_tick: Option<i64>,
    lines_by_id: HashMap<i128, u64>,
    /// The file's first decimal mark, with its line.
    mark: Option<(Mark, u64)>,
    /// Without a schema, the columns that have held no number yet, such as names. Each has the
    /// error that its first cell is if it turns out to be a column of numbers after all.
    text_columns: Vec<(usize, Error)>,
    rows: u64,
}

impl Reader {
    pub(super) fn new(source: &Source, spec: Option<&Spec>) -> Result<Self> {
        let mut lines = source.lines()?;
        let header = Header::find(&mut lines)?;
        let fields = match spec {
            Some(spec) => match_columns(spec, &header, &lines.name)?,
            None => header.values().map(|(column, _)| (column, None)).collect(),
        };
        let mut reader = Self {
            record: Record::new(header.separator),
            lines,
            header,
            fields,
            record_line: 0,
            line: Vec::new(),
            waiting_tick: None,
            lines_by_id: HashMap::new(),
            mark: None,
            text_columns: Vec::new(),
            rows: 0,
        };
        if spec.is_none() && reader.peek_tick()?.is_some() {
            reader.set_text_columns_aside();
        }
        Ok(reader)
    }

    fn set_text_columns_aside(&mut self) {
        for (column, kind) in std::mem::take(&mut self.fields) {
            match self.number(column) {
                Ok(_) => self.fields.push((column, kind)),
                Err(error) => self.text_columns.push((column, error)),
            }
        }
    }

    pub(super) fn name(&self) -> &str {
        &self.lines.name
    }

    /// The next tick that has rows. `None` at the end of the file.
    pub fn peek_tick(&mut self) -> Result<Option<i64>> {
        if self.waiting_tick.is_none() && self.next_record()? {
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
        frame.values.clear();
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
        if let Some(earlier) = self.lines_by_id.insert(id, self.record_line) {
            let tick = frame.tick;
            let cause = format!("entity {id} already has a row for tick {tick}, on line {earlier}");
            return Err(self.error(format!("repeated row: {cause}")));
        }
        if frame.ids.len() == MAX_ENTITIES_PER_TICK {
            return Err(self.error("the tick has more than the limit of 1,000,000 entities"));
        }
        let record = &self.record;
        let is_number =
            |column| column < record.len() && Number::parse(record.cell(column)).is_some();
        if let Some(index) = self.text_columns.iter().position(|(column, _)| is_number(*column)) {
            return Err(self.text_columns.swap_remove(index).1);
        }
        self.rows += 1;
        frame.ids.push(id);
        for index in 0..self.fields.len() {
            let (column, kind) = self.fields[index];
            let number = self.number(column)?;
            if let Some(objection) = kind.and_then(|kind| kind.objection(number)) {
                return Err(self.cell_error(column, &objection));
            }
            frame.values.push(number);
        }
        Ok(())
    }

    /// Moves to the next row that is not empty.
    fn next_record(&mut self) -> Result<bool> {
        while self.lines.next(&mut self.line)? {
            if self.record.is_complete() {
                self.record_line = self.lines.number;
                // The fence of a block copied from a document.
                if self.line.starts_with(b"```") {
                    continue;
                }
            }
            self.record.push_line(&self.line);
            if self.record.is_complete() && self.record.cells().any(|cell| !cell.is_empty()) {
                return self.check_width().map(|()| true);
            }
            if !self.record.is_complete() && self.record.is_too_long() {
                break;
            }
        }
        if !self.record.is_complete() {
            return Err(self.error("a quote opens a cell and is never closed"));
        }
        Ok(false)
    }

    fn check_width(&self) -> Result<()> {
        let (cells, columns) = (self.record.len(), self.header.names.len());
        if (columns..cells).all(|extra| self.record.cell(extra).is_empty()) {
            return Ok(());
        }
        let hint = match self.header.separator {
            b',' => " (with decimal commas, separate the cells with semicolons)",
            _ => "",
        };
        Err(self.error(format!("the row has {cells} cells, but the header has {columns}{hint}")))
    }

    fn number(&mut self, column: usize) -> Result<Number> {
        let name = &self.header.names[column];
        if column >= self.record.len() {
            return Err(self.error(format!("the row ends before column `{name}`")));
        }
        let cell = self.record.cell(column);
        let Some((number, mark)) = Number::parse(cell) else {
            return Err(match cell {
                [] => self.error(format!("column `{name}` is empty, and needs a number")),
                _ if has_grouping(cell) => self.cell_error(
                    column,
                    "is not a number (save the file without thousands separators)",
                ),
                _ => self.cell_error(column, "is not a number"),
            });
        };
        match (mark, &mut self.mark) {
            (None, _) => {}
            (Some(mark), None) => self.mark = Some((mark, self.record_line)),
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
    pub(super) fn finish(&mut self) -> Result<()> {
        if !self.text_columns.is_empty() && (self.rows < 2 || self.fields.is_empty()) {
            return Err(self.text_columns.swap_remove(0).1);
        }
        // Semicolons between the cells are there because the comma is the decimal mark.
        match self.mark {
            Some((Mark { symbol: b',', could_group: true }, line))
                if self.header.separator != b';' =>
            {
                let cause = "a comma before three digits could be a decimal mark or a thousands \
                             separator (save the file with decimal points and no grouping)";
                Err(self.lines.error(line, cause))
            }
            _ => Ok(()),
        }
    }

    fn cell_error(&self, column: usize, cause: &str) -> Error {
        let (name, text) = (&self.header.names[column], to_text(self.record.cell(column)));
        self.error(format!("column `{name}` holds {}, which {cause}", quoted(&text)))
    }

    fn error(&self, cause: impl std::fmt::Display) -> Error {
        self.lines.error(self.record_line, cause)
    }
}

fn has_grouping(cell: &[u8]) -> bool {
    let is_separator = |symbol: char| symbol.is_whitespace() || ".,'".contains(symbol);
    let digits = to_text(cell).replace(is_separator, "");
    digits.len() > 3 && Number::parse(digits.as_bytes()).is_some()
}

fn match_columns(spec: &Spec, header: &Header, file: &str) -> Result<Vec<(usize, Option<Kind>)>> {
    let mut fields: Vec<(usize, Option<Kind>)> = Vec::new();
    for field in spec.fields() {
        let (name, place) = (&field.name, format!("{}, line {}", spec.origin, field.line));
        if name.eq_ignore_ascii_case("tick") || name.eq_ignore_ascii_case("entity") {
            bail!("{place}: `{name}` says which row this is and is not a field; remove it");
        }
        let column = header.column(name).ok_or_else(|| {
            let names: Vec<_> = header.values().map(|(_, name)| name.as_str()).take(30).collect();
            anyhow!("{place}: unknown column `{name}`; {file} has `{}`", names.join("`, `"))
        })?;
        if fields.iter().any(|(taken, _)| *taken == column) {
            bail!("{place}: column `{name}` is listed twice; a column belongs to one component");
        }
        fields.push((column, Some(field.kind)));
    }
    Ok(fields)
}
