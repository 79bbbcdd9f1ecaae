//! Between words and [`Value`]s.

use super::scalar::{Form, Scalar};
use super::shape::{Choice, Kind, Member, Role, Shape};
use super::words::{WordReader, WordWriter};
use super::{Layout, Value, ValueError};
use crate::Entity;

impl Layout {
    /// The value of each field.
    pub(crate) fn values(&self, words: &[i64]) -> Vec<Value> {
        self.values_among(words, &|_| true)
    }

    /// The value of each field, where a reference for which `exists` is false is absent.
    pub(crate) fn values_among(
        &self,
        words: &[i64],
        exists: &dyn Fn(Entity) -> bool,
    ) -> Vec<Value> {
        let mut input = WordReader { exists, ..WordReader::new(words) };
        self.fields().iter().map(|field| read(&field.shape, &mut input)).collect()
    }

    /// The value of the field at `index`.
    pub(crate) fn value(&self, words: &[i64], index: usize) -> Value {
        let field = self.fields().iter().zip(self.field_words(words)).nth(index);
        field
            .map_or(Value::Absent, |(field, words)| read(&field.shape, &mut WordReader::new(words)))
    }

    /// As [`write`](Self::write), from a value for each field.
    pub(crate) fn write_values(
        &self,
        values: &[Value],
        out: &mut Vec<i64>,
    ) -> Result<u32, ValueError> {
        if values.len() != self.fields().len() {
            let cause = format!("has {} fields, not {}", self.fields().len(), values.len());
            return Err(ValueError::Mismatch { field: self.name().into(), cause });
        }
        let start = out.len();
        let mut writer = WordWriter::new(out);
        for (field, value) in self.fields().iter().zip(values) {
            if write(&field.shape, value, &mut writer).is_none() {
                out.truncate(start);
                let cause = format!("is {}, which cannot hold {value}", field.shape.noun());
                let field = format!("{}.{}", self.name(), field.name());
                return Err(ValueError::Mismatch { field, cause });
            }
        }
        self.finish(writer, start)
    }
}

fn read(shape: &Shape, input: &mut WordReader) -> Value {
    match &*shape.kind {
        Kind::Scalar(scalar) => match scalar.form {
            Form::Bool => Value::Bool(input.word() > 0),
            Form::Signed => Value::Integer(scalar.count(input.word())),
            Form::Unsigned => Value::from(input.word() as u64),
            _ => Value::Float(input.float(scalar)),
        },
        Kind::Record { role: Role::Entity, .. } => match input.entity() {
            Entity::ABSENT => Value::Absent,
            entity => Value::Entity(entity),
        },
        Kind::Record { role: Role::Rotation(precision), .. } => {
            Value::Rotation(input.rotation(*precision))
        }
        Kind::Record { members, .. } => {
            Value::Struct(members.iter().map(|m| (m.name.clone(), read(&m.shape, input))).collect())
        }
        Kind::Choice(choice) => read_variant(choice, input),
        Kind::Array { element, len } => {
            Value::List((0..*len).map(|_| read(element, input)).collect())
        }
        Kind::List { element, max_len, is_map } => {
            let indices = 0..input.length(*max_len, element.words);
            match element.members() {
                [key, value] if *is_map => Value::Map(
                    indices.map(|_| (read(&key.shape, input), read(&value.shape, input))).collect(),
                ),
                [key] if *is_map => Value::List(indices.map(|_| read(&key.shape, input)).collect()),
                _ => Value::List(indices.map(|_| read(element, input)).collect()),
            }
        }
        Kind::Bytes { max_len, is_text: true } => Value::Text(input.text(*max_len)),
        Kind::Bytes { max_len, .. } => Value::Bytes(input.bytes(*max_len)),
    }
}

fn read_variant(choice: &Choice, input: &mut WordReader) -> Value {
    let (tag, mut payload) = input.variant(choice);
    let Member { name, shape, .. } = &choice.variants[tag];
    match (choice.is_option, tag) {
        (true, 0) => Value::Absent,
        (true, _) => read(shape, &mut payload),
        _ => Value::Variant(name.clone(), Box::new(read(shape, &mut payload))),
    }
}

/// `None` if the value is of another kind.
fn write(shape: &Shape, value: &Value, out: &mut WordWriter) -> Option<()> {
    match (&*shape.kind, value) {
        (Kind::Scalar(scalar), _) => write_scalar(scalar, value, out)?,
        (Kind::Record { role: Role::Entity, .. }, Value::Absent) => out.entity(Entity::ABSENT),
        (Kind::Record { role: Role::Entity, .. }, Value::Entity(entity)) => out.entity(*entity),
        (Kind::Record { role: Role::Rotation(precision), .. }, Value::Rotation(q)) => {
            out.rotation(*precision, *q);
        }
        (Kind::Record { role: Role::Struct, members }, Value::Struct(values)) => {
            for member in members {
                write(
                    &member.shape,
                    &values.iter().find(|(name, _)| *name == member.name)?.1,
                    out,
                )?;
            }
        }
        (Kind::Choice(choice), _) => write_variant(choice, value, out)?,
        (Kind::Array { element, len }, Value::List(values)) if values.len() == *len => {
            values.iter().try_for_each(|value| write(element, value, out))?;
        }
        (Kind::List { element, max_len, is_map: false }, Value::List(values)) => {
            let len = out.length(values.len(), *max_len);
            values[..len].iter().try_for_each(|value| write(element, value, out))?;
        }
        (Kind::List { element, max_len, is_map: true }, _) => {
            write_map(element.members(), *max_len, value, out)?;
        }
        (Kind::Bytes { max_len, is_text: true }, Value::Text(text)) => out.text(text, *max_len),
        (Kind::Bytes { max_len, is_text: false }, Value::Bytes(bytes)) => {
            out.bytes(bytes, *max_len)
        }
        _ => return None,
    }
    Some(())
}

fn write_scalar(scalar: &Scalar, value: &Value, out: &mut WordWriter) -> Option<()> {
    match (scalar.form, value) {
        (Form::Bool, Value::Bool(value)) => out.word((*value).into()),
        (Form::Bool, _) => return None,
        (Form::Signed, Value::Unsigned(value)) => out.unsigned(scalar, *value),
        (Form::Unsigned, Value::Unsigned(value)) => out.word(*value as i64),
        (Form::Signed, _) => out.integer(scalar, value.as_i64()?),
        (Form::Unsigned, _) => out.integer(&Scalar { min: 0, ..Scalar::SIGNED }, value.as_i64()?),
        _ => out.float(scalar, value.as_f64()?, false),
    }
    Some(())
}

fn write_variant(choice: &Choice, value: &Value, out: &mut WordWriter) -> Option<()> {
    let nothing = Value::Struct(Vec::new());
    let (tag, payload) = match value {
        Value::Absent if choice.is_option => (0, &nothing),
        _ if choice.is_option => (1, value),
        Value::Variant(name, payload) => {
            (choice.variants.iter().position(|variant| variant.name == *name)?, &**payload)
        }
        _ => return None,
    };
    let mut written = None;
    choice.write(tag, out, |out| written = write(&choice.variants[tag].shape, payload, out));
    written
}

fn write_map(entry: &[Member], max_len: usize, value: &Value, out: &mut WordWriter) -> Option<()> {
    let mut written = Some(());
    match (entry, value) {
        ([key], Value::List(keys)) => out.map(keys.iter(), max_len, |out, item| {
            written = written.and(write(&key.shape, item, out));
        }),
        ([key, value], Value::Map(entries)) => out.map(entries.iter(), max_len, |out, item| {
            written = written.and(write(&key.shape, &item.0, out));
            written = written.and(write(&value.shape, &item.1, out));
        }),
        _ => return None,
    }
    written
}
