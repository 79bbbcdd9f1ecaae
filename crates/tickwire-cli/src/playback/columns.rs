//! The columns of a `--seen` file.

use std::fmt::Write;

use serde::{Deserialize, Serialize};
use tickwire::schema::{ComponentId, FieldInfo, Value};
use tickwire::{Client, Entity, Schema, Tick};

use super::ID_COMPONENT;
use crate::recording::{Number, Recording};

/// How a recording's header relates to its schema.
#[derive(Serialize, Deserialize)]
pub struct Layout {
    recording_version: u32,
    /// In the header's order: 0 is the tick, 1 the entity, and the schema's fields follow.
    order: Vec<usize>,
    has_unsigned_ids: bool,
}

impl Layout {
    const VERSION: u32 = 1;

    pub fn of(recording: &Recording) -> Self {
        let survey = &recording.survey;
        let mut places = vec![survey.tick_column, survey.entity_column];
        places.extend(survey.columns.iter().map(|column| column.index));
        let mut order: Vec<_> = (0..places.len()).collect();
        order.sort_by_key(|&index| places[index]);
        Self { recording_version: Self::VERSION, order, has_unsigned_ids: survey.min_id >= 0 }
    }
}

#[derive(Clone, Copy)]
enum Source {
    Tick,
    Entity,
    /// The indexes of a component and of its field.
    Field {
        component: usize,
        field: usize,
        decimals: Option<usize>,
    },
    /// Whether the entity has a component without fields.
    Marker {
        component: usize,
    },
}

/// An entity's cells, which lack only the tick's number.
pub struct Row {
    text: String,
    tick_at: usize,
}

impl Row {
    pub fn around_tick(&self) -> (&str, &str) {
        self.text.split_at(self.tick_at)
    }
}

pub struct Columns {
    pub header: String,
    sources: Vec<Source>,
    components: Vec<ComponentId>,
    /// `None` for a server that is not playing a recording.
    id_component: Option<ComponentId>,
    has_unsigned_ids: bool,
}

impl Columns {
    /// A recording's own columns, or for any other server, one per `Component.field`.
    pub fn new(schema: &Schema) -> Self {
        let layout = serde_json::from_str::<Layout>(schema.annotation()).ok();
        let layout = layout.filter(|layout| layout.recording_version == Layout::VERSION);
        let mut columns =
            vec![("tick".to_owned(), Source::Tick), ("entity".into(), Source::Entity)];
        for (component, info) in schema.components().iter().enumerate() {
            if info.fields().is_empty() {
                columns.push((info.name().to_owned(), Source::Marker { component }));
            }
            for (field, details) in info.fields().iter().enumerate() {
                let prefix =
                    if layout.is_some() { String::new() } else { format!("{}.", info.name()) };
                let source = Source::Field { component, field, decimals: decimals(details) };
                columns.push((prefix + details.name(), source));
            }
        }
        if let Some(layout) = &layout {
            columns =
                layout.order.iter().filter_map(|&index| columns.get(index).cloned()).collect();
        }
        let names: Vec<_> = columns.iter().map(|(name, _)| text_cell(name)).collect();
        Self {
            header: names.join(","),
            sources: columns.iter().map(|(_, source)| *source).collect(),
            components: schema.components().iter().map(|info| info.id()).collect(),
            id_component: layout.as_ref().and_then(|_| schema.component_named(ID_COMPONENT)),
            has_unsigned_ids: layout.is_some_and(|layout| layout.has_unsigned_ids),
        }
    }

    pub fn is_recording(&self) -> bool {
        self.id_component.is_some()
    }

    /// `None` for an entity that is no part of the recording.
    pub fn id(&self, client: &Client, entity: Entity, tick: Tick) -> Option<i128> {
        let Some(component) = self.id_component else { return Some(entity.to_bits().into()) };
        let id = client.values_at(entity, component, tick)?.first()?.as_i64()?;
        Some(if self.has_unsigned_ids { id.cast_unsigned().into() } else { id.into() })
    }

    pub fn row(&self, client: &Client, entity: Entity, tick: Tick, id: i128) -> Row {
        let read = |&component| client.values_at(entity, component, tick);
        let values: Vec<_> = self.components.iter().map(read).collect();
        let mut row = Row { text: String::with_capacity(self.sources.len() * 6), tick_at: 0 };
        for source in &self.sources {
            match *source {
                Source::Tick => row.tick_at = row.text.len(),
                Source::Entity => push(&mut row.text, id),
                Source::Marker { component } => {
                    push(&mut row.text, u8::from(values[component].is_some()))
                }
                Source::Field { component, field, decimals } => {
                    match values[component].as_ref().and_then(|all| all.get(field)) {
                        // As words, so that the file reads back as the same recording.
                        Some(Value::Bool(value)) if self.is_recording() => {
                            push(&mut row.text, value)
                        }
                        Some(value) => push_value(&mut row.text, value, decimals),
                        None => {}
                    }
                }
            }
            row.text.push(',');
        }
        row.text.pop();
        row
    }
}

/// As many as the step has. A step that was fitted to a period has no end of them.
fn decimals(field: &FieldInfo) -> Option<usize> {
    let step = field.step()?;
    let rounded = format!("{step:.11e}").parse().unwrap_or(step);
    let is_round = ((rounded - step) / step).abs() < 1e-15;
    is_round.then(|| Number::from_f64(rounded).decimals() as usize)
}

fn push(text: &mut String, value: impl std::fmt::Display) {
    // Writing to a string cannot fail.
    let _ = write!(text, "{value}");
}

fn push_value(text: &mut String, value: &Value, decimals: Option<usize>) {
    match (value, decimals) {
        (Value::Float(number), Some(decimals @ 1..)) if number.is_finite() => {
            push(text, format_args!("{number:.decimals$}"));
            let trimmed = text.trim_end_matches('0');
            text.truncate(trimmed.strip_suffix('.').unwrap_or(trimmed).len());
        }
        (Value::Float(number), _)
            if number.is_normal() && !(1e-9..1e19).contains(&number.abs()) =>
        {
            push(text, format_args!("{number:e}"));
        }
        (Value::Float(_) | Value::Integer(_) | Value::Unsigned(_), _) => push(text, value),
        (Value::Bool(value), _) => push(text, u8::from(*value)),
        (Value::Entity(entity), _) => push(text, entity.to_bits()),
        (Value::Absent, _) => {}
        (Value::Text(value), _) => text.push_str(&text_cell(value)),
        _ => text.push_str(&text_cell(&value.to_string())),
    }
}

/// A cell that a spreadsheet shows as text, and never runs as a formula.
fn text_cell(text: &str) -> String {
    let guard = if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
    if text.contains([',', ';', '"', '\t', '\r', '\n']) {
        return format!("\"{guard}{}\"", text.replace('"', "\"\""));
    }
    format!("{guard}{text}")
}
