//! A recording's columns, and which of them a schema means.

use std::io::Read;

use anyhow::{Result, anyhow, bail};
use tickwire_table::{Cause, Table};

use super::spec::Spec;

const KEYS: [&str; 2] = ["tick", "entity"];
const MAX_COLUMNS: usize = 4096;

pub struct Header {
    pub line: u64,
    /// A column without a name is ignored.
    pub names: Vec<String>,
    pub tick: usize,
    pub entity: usize,
}

impl Header {
    /// With the table under it.
    pub fn find<R: Read>(file: &str, bytes: R) -> Result<(Self, Table<R>)> {
        let advice = "a recording starts with a header such as `tick,entity,x,y`";
        let table = Table::open(bytes, &KEYS).map_err(|error| match error.cause {
            Cause::Empty => anyhow!("{file} is empty; {advice}"),
            Cause::NoHeader(_) | Cause::NoColumn(_) => anyhow!("{file}, {error}; {advice}"),
            _ => anyhow!("{file}, {error}"),
        })?;
        let [tick, entity] = KEYS.map(|key| table.column(key).expect("the table requires it"));
        let (line, names) = (table.line(), table.names().to_vec());
        let header = Self { line, names, tick, entity };
        let count = header.values().count() + KEYS.len();
        if count > MAX_COLUMNS {
            bail!("{file}, line {line}: there are {count} columns; the limit is {MAX_COLUMNS}");
        }
        for (index, name) in header.values() {
            if is_key(name) || header.names[..index].contains(name) {
                bail!("{file}, line {line}: two columns are named `{name}`; rename or remove one");
            }
        }
        Ok((header, table))
    }

    /// The named columns other than `tick` and `entity`.
    pub fn values(&self) -> impl Iterator<Item = (usize, &String)> {
        let columns = self.names.iter().enumerate();
        columns.filter(|(at, name)| *at != self.tick && *at != self.entity && !name.is_empty())
    }

    /// The column of each of the schema's fields.
    pub fn columns_of(&self, spec: &Spec, file: &str) -> Result<Vec<usize>> {
        let mut columns = Vec::new();
        for field in spec.fields() {
            let (name, place) = (&field.name, format!("{}, line {}", spec.origin, field.line));
            if is_key(name) {
                bail!("{place}: `{name}` says which row this is and is not a field; remove it");
            }
            let column = self.column(name).ok_or_else(|| {
                let names: Vec<_> = self.values().map(|(_, name)| name.as_str()).take(30).collect();
                anyhow!("{place}: unknown column `{name}`; {file} has `{}`", names.join("`, `"))
            })?;
            if columns.contains(&column) {
                bail!(
                    "{place}: column `{name}` is listed twice; a column belongs to one component"
                );
            }
            columns.push(column);
        }
        Ok(columns)
    }

    /// Letter case counts only where it tells two columns apart.
    fn column(&self, wanted: &str) -> Option<usize> {
        let lower = wanted.to_lowercase();
        let exact = self.values().find(|(_, name)| *name == wanted);
        let found = exact.or_else(|| self.values().find(|(_, name)| name.to_lowercase() == lower));
        found.map(|(index, _)| index)
    }
}

fn is_key(name: &str) -> bool {
    KEYS.iter().any(|key| name.eq_ignore_ascii_case(key))
}
