//! Infers a schema that loses nothing: each step divides every value of its column.

use tickwire_table::parse_bool;

use super::number::Number;
use super::reader::Cell;
use super::spec::{ComponentSpec, FieldSpec, Kind, MAX_STEPS, Spec};
use super::survey::{Column, Survey};

const MAX_FIELDS_PER_COMPONENT: usize = 16;

/// What a column has held. The reader sees to it that numbers and text do not mix.
#[derive(Default)]
pub(super) struct Contents {
    numbers: Option<Precision>,
    has_text: bool,
    /// Text other than such as `1,200.5`, `(3)` and `12 m`, which are more likely meant as numbers.
    has_words: bool,
    has_other_than_bools: bool,
}

impl Contents {
    pub(super) fn add(&mut self, cell: &Cell) {
        match cell {
            Cell::Number(number) => self.numbers.get_or_insert_default().add(*number),
            Cell::Text(text) => {
                self.has_text |= !text.is_empty();
                self.has_words |=
                    text.chars().find(|c| c.is_alphanumeric()).is_some_and(char::is_alphabetic);
                self.has_other_than_bools |= parse_bool(text).is_none();
            }
            Cell::Bool(_) => {}
        }
    }

    /// Why no kind can be inferred, to follow the column's name.
    pub(super) fn objection(&self) -> Option<&'static str> {
        match (self.numbers.is_some() || self.has_words, self.has_text) {
            (true, _) => None,
            (false, false) => Some("is empty"),
            (false, true) => Some(
                "holds neither words nor plain numbers (save numbers without units or thousands \
                 separators, or give it `{ type = \"text\" }` in a schema)",
            ),
        }
    }
}

/// The coarsest grid that all of a column's values lie on: `divisor` × 10^-`decimals`.
#[derive(Default)]
struct Precision {
    decimals: u32,
    divisor: u64,
    is_too_fine: bool,
}

impl Precision {
    fn add(&mut self, number: Number) {
        let is_settled = self.divisor == 1 && number.decimals() <= self.decimals;
        self.is_too_fine |= number.decimals() == 0 && number.to_integer::<i64>().is_none();
        if !is_settled && !self.is_too_fine {
            self.is_too_fine = self.refine(number).is_none();
        }
    }

    fn refine(&mut self, number: Number) -> Option<()> {
        if let Some(more @ 1..) = number.decimals().checked_sub(self.decimals) {
            self.divisor = self.divisor.checked_mul(10u64.checked_pow(more)?)?;
            self.decimals += more;
        }
        let mut other = i64::try_from(number.scaled(self.decimals)?).ok()?.unsigned_abs();
        while self.divisor != 0 {
            (self.divisor, other) = (other % self.divisor, self.divisor);
        }
        self.divisor = other;
        Some(())
    }

    /// A divisor of one, so that the step is a round figure that also suits other recordings.
    fn step(&self) -> Option<f64> {
        let mut unit = 1u64;
        for factor in [2, 5] {
            for _ in 0..self.decimals {
                if unit.checked_mul(factor).is_some_and(|next| self.divisor.is_multiple_of(next)) {
                    unit *= factor;
                }
            }
        }
        format!("{unit}e-{}", self.decimals).parse().ok()
    }
}

fn kind(column: &Column) -> Kind {
    let Some(precision) = &column.contents.numbers else {
        return if column.contents.has_other_than_bools { Kind::Text } else { Kind::Bool };
    };
    let largest = column.min.abs().max(column.max.abs());
    match precision.step() {
        _ if precision.is_too_fine => Kind::Exact,
        _ if precision.decimals == 0 => Kind::Integer { wrap: None },
        Some(step) if largest <= step * MAX_STEPS => Kind::Stepped { step, wrap: None },
        _ => Kind::Exact,
    }
}

/// Columns that tend to change together share a component.
fn group(field: &FieldSpec) -> &'static str {
    match field.kind {
        Kind::Bool => "Flags",
        Kind::Text => "Text",
        _ if ["x", "y", "z"].contains(&field.name.to_lowercase().as_str()) => "Position",
        Kind::Integer { .. } => "State",
        _ => "Motion",
    }
}

pub(super) fn schema(survey: &Survey) -> Spec {
    let field = |column: &Column| FieldSpec {
        name: column.name.clone(),
        kind: kind(column),
        tolerance: None,
        line: 0,
    };
    let mut components = Vec::new();
    for name in ["Position", "Motion", "State", "Flags", "Text"] {
        let fields = survey.columns.iter().map(field).filter(|field| group(field) == name);
        let fields: Vec<_> = fields.collect();
        for (index, fields) in fields.chunks(MAX_FIELDS_PER_COMPONENT).enumerate() {
            let name = if index == 0 { name.to_owned() } else { format!("{name}{}", index + 1) };
            components.push(ComponentSpec { name, fields: fields.to_vec() });
        }
    }
    Spec { origin: "the inferred schema".to_owned(), components, relations: Vec::new() }
}
