//! Finds the row of column names, and with it the separator.

use anyhow::{Result, bail};

use super::quoted;
use super::records::Record;
use super::text::{Lines, to_text};

const SEPARATORS: [u8; 4] = *b",;\t|";
const MAX_LINES_ABOVE: u64 = 1000;
const MAX_COLUMNS: usize = 4096;

pub struct Header {
    pub line: u64,
    pub separator: u8,
    /// Up to the last column that has a name. A column without one is ignored.
    pub names: Vec<String>,
    pub tick: usize,
    pub entity: usize,
}

impl Header {
    /// Skips whatever stands above the first line that names both `tick` and `entity`.
    pub fn find(lines: &mut Lines) -> Result<Self> {
        let mut line = Vec::new();
        let mut first_text = None;
        let mut near_miss = None;
        while lines.number < MAX_LINES_ABOVE && lines.next(&mut line)? {
            if line.trim_ascii().is_empty() {
                continue;
            }
            first_text.get_or_insert_with(|| (lines.number, quoted(&to_text(&line))));
            for separator in SEPARATORS {
                let names = split(&line, separator);
                match (position(&names, "tick"), position(&names, "entity")) {
                    (Some(tick), Some(entity)) => {
                        let header = Self { line: lines.number, separator, names, tick, entity };
                        return header.checked(lines);
                    }
                    (Some(_), None) => near_miss = near_miss.or(Some((lines.number, "entity"))),
                    (None, Some(_)) => near_miss = near_miss.or(Some((lines.number, "tick"))),
                    (None, None) => {}
                }
            }
        }
        let wanted = "a header such as `tick,entity,x,y`";
        Err(match (near_miss, first_text) {
            (Some((line, name)), _) => {
                lines.error(line, format!("there is no column `{name}`; a recording has {wanted}"))
            }
            (None, Some((line, text))) => {
                lines.error(line, format!("expected {wanted}, but found {text}"))
            }
            (None, None) => bail!("{} is empty; a recording starts with {wanted}", lines.name),
        })
    }

    fn checked(self, lines: &Lines) -> Result<Self> {
        if self.names.len() > MAX_COLUMNS {
            let cause =
                format!("there are {} columns; the limit is {MAX_COLUMNS}", self.names.len());
            return Err(lines.error(self.line, cause));
        }
        for (index, name) in self.values() {
            let is_key = position(std::slice::from_ref(name), "tick").is_some()
                || position(std::slice::from_ref(name), "entity").is_some();
            if is_key || self.names[..index].contains(name) {
                let cause = format!("two columns are named `{name}`; rename or remove one");
                return Err(lines.error(self.line, cause));
            }
        }
        Ok(self)
    }

    /// The named columns other than `tick` and `entity`.
    pub fn values(&self) -> impl Iterator<Item = (usize, &String)> {
        let columns = self.names.iter().enumerate();
        columns.filter(|(at, name)| *at != self.tick && *at != self.entity && !name.is_empty())
    }

    /// Letter case counts only where it tells two columns apart.
    pub fn column(&self, wanted: &str) -> Option<usize> {
        let lower = wanted.to_lowercase();
        let exact = self.values().find(|(_, name)| *name == wanted);
        let found = exact.or_else(|| self.values().find(|(_, name)| name.to_lowercase() == lower));
        found.map(|(index, _)| index)
    }
}

fn position(names: &[String], wanted: &str) -> Option<usize> {
    // Some tools write the header as a comment.
    names.iter().position(|name| name.trim_start_matches(['#', ' ']).eq_ignore_ascii_case(wanted))
}

fn split(line: &[u8], separator: u8) -> Vec<String> {
    let mut record = Record::new(separator);
    record.push_line(line);
    let mut names: Vec<_> = record.cells().map(|cell| to_text(cell).trim().to_owned()).collect();
    while names.pop_if(|name| name.is_empty()).is_some() {}
    names
}
