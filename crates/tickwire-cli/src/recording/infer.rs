//! Infers a schema that loses nothing: each step divides every value of its column.

use super::number::Number;
use super::spec::{ComponentSpec, FieldSpec, Kind, MAX_STEPS, Spec};
use super::survey::{Column, Survey};

const MAX_FIELDS_PER_COMPONENT: usize = 16;

/// The coarsest grid that all of a column's values lie on: `divisor` × 10^-`decimals`.
#[derive(Default)]
pub(super) struct Precision {
    decimals: u32,
    divisor: u64,
    is_too_fine: bool,
}

impl Precision {
    pub(super) fn add(&mut self, number: Number) {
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
    let (precision, largest) = (&column.precision, column.min.abs().max(column.max.abs()));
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
    for name in ["Position", "Motion", "State"] {
        let fields = survey.columns.iter().map(field).filter(|field| group(field) == name);
        let fields: Vec<_> = fields.collect();
        for (index, fields) in fields.chunks(MAX_FIELDS_PER_COMPONENT).enumerate() {
            let name = if index == 0 { name.to_owned() } else { format!("{name}{}", index + 1) };
            components.push(ComponentSpec { name, fields: fields.to_vec() });
        }
    }
    Spec { origin: "the inferred schema".to_owned(), components }
}
