//! How a recording's columns are grouped, and how precisely each travels.

use std::fmt;

use toml_writer::{ToTomlKey, ToTomlValue};

use super::Number;

/// Starts the names of the components that carry a recording's ids and tick numbers.
pub const RESERVED_PREFIX: &str = "tickwire:";

/// Up to this many steps from zero, an `f64` still places a value well within its step.
pub const MAX_STEPS: f64 = (1u64 << 48) as f64;

pub struct Spec {
    /// The file that it came from.
    pub origin: String,
    pub components: Vec<ComponentSpec>,
    pub relations: Vec<RelationSpec>,
}

/// Columns and their rates; without any rates, the four columns of a unit quaternion.
pub struct RelationSpec {
    pub columns: Vec<String>,
    pub rates: Vec<String>,
    pub scale: f64,
}

impl RelationSpec {
    pub fn names(&self, column: &str) -> bool {
        self.columns.iter().chain(&self.rates).any(|name| name == column)
    }
}

pub struct ComponentSpec {
    pub name: String,
    pub fields: Vec<FieldSpec>,
}

#[derive(Clone)]
pub struct FieldSpec {
    pub name: String,
    pub kind: Kind,
    /// How far a client's extrapolation may stray before an update is sent.
    pub tolerance: Option<f64>,
    pub line: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Integer {
        wrap: Option<i64>,
    },
    Stepped {
        step: f64,
        wrap: Option<f64>,
    },
    /// All 64 bits of a float.
    Exact,
    Bool,
    Text,
}

impl Spec {
    pub fn fields(&self) -> impl Iterator<Item = &FieldSpec> {
        self.components.iter().flat_map(|component| &component.fields)
    }

    pub fn has_columns(&self) -> bool {
        self.fields().next().is_some()
    }

    /// A column's place among the fields, by its exact name or else in any case.
    pub fn position(&self, name: &str) -> Option<usize> {
        let lower = name.to_lowercase();
        let exact = self.fields().position(|field| field.name == name);
        exact.or_else(|| self.fields().position(|field| field.name.to_lowercase() == lower))
    }
}

impl Kind {
    pub fn is_number(self) -> bool {
        !matches!(self, Self::Bool | Self::Text)
    }

    /// Why `number` cannot travel as this kind, to follow "which".
    pub fn objection(self, number: Number) -> Option<String> {
        match self {
            Self::Integer { .. } if number.decimals() > 0 => {
                Some("is not a whole number (give the column a `step` in the schema)".into())
            }
            Self::Integer { .. } if number.to_integer::<i64>().is_none() => {
                Some("does not fit a signed 64-bit integer".into())
            }
            Self::Stepped { step, .. } if number.to_f64().abs() > step * MAX_STEPS => Some(
                format!("is more than 2^48 steps of {step} (use a larger step, or `exact = true`)"),
            ),
            _ => None,
        }
    }
}

/// As TOML that reads back as the same schema.
impl fmt::Display for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // It has the oldest version that can say it all, and the first need not be named.
        if !self.relations.is_empty() {
            writeln!(f, "version = 3\n")?;
        } else if !self.fields().all(|field| field.kind.is_number()) {
            writeln!(f, "version = 2\n")?;
        }
        for (index, component) in self.components.iter().enumerate() {
            let gap = if index == 0 { "" } else { "\n" };
            writeln!(f, "{gap}[{}]", component.name.to_toml_key())?;
            for field in &component.fields {
                writeln!(f, "{} = {field}", field.name.to_toml_key())?;
            }
        }
        for RelationSpec { columns, rates, scale } in &self.relations {
            let columns = columns.to_toml_value();
            match rates.is_empty() {
                true => writeln!(f, "\n[[quaternion]]\ncolumns = {columns}")?,
                false => {
                    let rates = rates.to_toml_value();
                    writeln!(f, "\n[[rate]]\ncolumns = {rates}\nof = {columns}\nscale = {scale:?}")?
                }
            }
        }
        Ok(())
    }
}

impl fmt::Display for FieldSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut keys = match self.kind {
            Kind::Integer { wrap } => Vec::from_iter(wrap.map(|wrap| format!("wrap = {wrap}"))),
            Kind::Stepped { step, wrap: None } => vec![format!("step = {step:?}")],
            Kind::Stepped { step, wrap: Some(wrap) } => {
                vec![format!("step = {step:?}, wrap = {wrap:?}")]
            }
            Kind::Exact => vec!["exact = true".into()],
            Kind::Bool => vec!["type = \"bool\"".into()],
            Kind::Text => vec!["type = \"text\"".into()],
        };
        keys.extend(self.tolerance.map(|tolerance| format!("tolerance = {tolerance:?}")));
        if keys.is_empty() { write!(f, "{{}}") } else { write!(f, "{{ {} }}", keys.join(", ")) }
    }
}
