//! The library's schema for a recording.

use anyhow::{Context, Result};
use tickwire::Schema;
use tickwire::schema::Field;

use super::clock::Clock;
use super::columns::Layout;
use super::{CLOCK_COMPONENT, ID_COMPONENT};
use crate::recording::{Column, FieldSpec, Kind, Recording, RelationSpec};

pub fn build(recording: &Recording) -> Result<Schema> {
    let mut columns = recording.survey.columns.iter();
    let mut builder = Schema::builder().annotation(serde_json::to_string(&Layout::of(recording))?);
    for component in &recording.spec.components {
        let fields = component.fields.iter().zip(&mut columns);
        builder = builder.dynamic_component(&component.name, fields.map(field));
    }
    let paths = |names: &[String]| -> Vec<String> {
        let components = &recording.spec.components;
        let holder =
            |name: &str| components.iter().find(|it| it.fields.iter().any(|it| it.name == name));
        names.iter().filter_map(|name| Some(format!("{}.{name}", holder(name)?.name))).collect()
    };
    for RelationSpec { columns, rates, scale } in &recording.spec.relations {
        builder = match rates.is_empty() {
            true => builder.unit_quaternion(paths(columns)),
            false => builder.rate_of(paths(columns), paths(rates), *scale),
        };
    }
    let builder = builder
        .dynamic_component(ID_COMPONENT, [Field::integer("entity")])
        .dynamic_component(CLOCK_COMPONENT, Clock::fields());
    builder.build().with_context(|| recording.spec.origin.clone())
}

fn field((spec, column): (&FieldSpec, &Column)) -> Field {
    let angle = |field: Field, period: f64, step: f64| {
        let start = angle_start(column, period, step);
        field.wrap_between(start, start + period)
    };
    let field = match spec.kind {
        Kind::Integer { wrap: None } => Field::integer(&spec.name),
        Kind::Integer { wrap: Some(period) } => {
            angle(Field::integer(&spec.name), period as f64, 1.0)
        }
        Kind::Stepped { step, wrap: None } => Field::float(&spec.name).step(step),
        Kind::Stepped { step, wrap: Some(period) } => {
            angle(Field::float(&spec.name).step(step), period, step)
        }
        Kind::Exact => Field::float(&spec.name),
        Kind::Bool => Field::bool(&spec.name),
        Kind::Text => Field::text(&spec.name),
    };
    spec.tolerance.into_iter().fold(field, Field::tolerance)
}

/// Where the turn starts that an angle is read back in. It is one that holds the whole column if
/// there is one, so that -90 does not come back as 270.
fn angle_start(column: &Column, period: f64, step: f64) -> f64 {
    let on_grid = |value: f64| (value / step).round() * step;
    let (min, max) = (on_grid(column.min), on_grid(column.max));
    let centred = -on_grid(period / 2.0);
    let holds_all = |start: &f64| *start <= min && max < start + period - step / 2.0;
    let usual = if min < 0.0 { centred } else { 0.0 };
    [usual, min]
        .into_iter()
        .find(holds_all)
        .filter(|start| start.abs() <= 4.0 * period)
        .unwrap_or(usual)
}
