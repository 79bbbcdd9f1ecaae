//! One named type: its fields, and what can be done with its words.

use std::sync::Arc;

use super::limits::{MAX_FIELDS, MAX_NAME_BYTES, MAX_VALUE_WORDS};
use super::options::Options;
use super::rotation::{self, Precision};
use super::scope::{Problem, Scope};
use super::shape::{Kind, RelationAttribute, Role, Shape, check_name};
use super::words::{ValueRefusal, WordReader, WordWriter};
use super::{Access, Replicate, SchemaError, ValueError, rust};
use crate::Entity;

/// An array up to this long counts as a vector, whose elements are fields of their own.
const MAX_VECTOR_LEN: usize = 4;

/// The name and fields of a component or message.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    name: Arc<str>,
    pub(super) shape: Shape,
    fields: Arc<[FieldInfo]>,
    lanes: Option<Arc<[Lane]>>,
}

/// One field of a component or message. The parts of a nested struct or a vector are fields of
/// their own; an enum, option, rotation, list or map is one field.
#[derive(Clone, Debug, PartialEq)]
pub struct FieldInfo {
    name: String,
    pub(super) shape: Shape,
}

/// One word of a flat type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Lane {
    pub field: u16,
    /// Zero, or the word wraps in `0..modulus`.
    pub modulus: i64,
    /// Zero for none.
    pub tolerance_steps: i64,
}

impl FieldInfo {
    /// The path to the field, as in `position.x`. A type that is not a struct has one field,
    /// `value`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The precision of a quantized float: a value arrives within half of it.
    pub fn step(&self) -> Option<f64> {
        match &*self.shape.kind {
            Kind::Scalar(scalar) if scalar.form == super::scalar::Form::Stepped => {
                Some(scalar.step)
            }
            _ => None,
        }
    }

    /// What one step of a number, or of a rotation's components, stands for.
    pub(crate) fn unit(&self) -> f64 {
        match *self.shape.kind {
            Kind::Record { role: Role::Rotation(Precision::Bits(bits)), .. } => {
                rotation::step(bits)
            }
            _ => self.step().unwrap_or(1.0),
        }
    }

    /// The period of a number that wraps.
    pub fn wrap(&self) -> Option<f64> {
        match &*self.shape.kind {
            Kind::Scalar(scalar) if scalar.modulus != 0 => Some(scalar.period()),
            _ => None,
        }
    }
}

impl Layout {
    /// Describes a type that stands outside any schema, such as an input.
    pub(crate) fn of<T: Replicate>() -> Result<Self, SchemaError> {
        Self::named::<T>(&rust::name_of::<T>())
    }

    pub(crate) fn named<T: Replicate>(name: &str) -> Result<Self, SchemaError> {
        Self::described::<T>(name, Scope::default())
    }

    pub(super) fn of_component<T: Replicate>(access: Access) -> Result<Self, SchemaError> {
        Self::described::<T>(&rust::name_of::<T>(), Scope::of_component(access))
    }

    fn described<T: Replicate>(name: &str, mut scope: Scope) -> Result<Self, SchemaError> {
        let shape = T::shape(&Options::NONE, &mut scope);
        Self::new(name, shape.map_err(|problem| problem.in_type(name))?)
    }

    pub(super) fn new(name: &str, shape: Shape) -> Result<Self, SchemaError> {
        let mut fields = Vec::new();
        check_name(name)
            .and_then(|()| list_fields(&shape, &mut fields))
            .map_err(|problem| problem.in_type(name))?;
        let lanes = shape.flat.then(|| {
            let mut lanes = Vec::with_capacity(shape.words);
            (0..)
                .zip(&fields)
                .for_each(|(index, field)| list_lanes(index, &field.shape, &mut lanes));
            lanes.into()
        });
        Ok(Self { name: name.into(), shape, fields: fields.into(), lanes })
    }

    /// The name that both ends match it by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The fields in order. A marker has none.
    pub fn fields(&self) -> &[FieldInfo] {
        &self.fields
    }

    /// Whether any part of it names an entity. Such a value reads differently as those entities
    /// come and go, although it has not changed.
    pub fn has_references(&self) -> bool {
        self.shape.has_references
    }

    /// Each with the path of the part that it stands on.
    pub(super) fn relation_attributes(&self) -> Vec<(String, &RelationAttribute)> {
        let mut found = Vec::new();
        _ = walk("", &self.shape, &mut |path, shape, _| {
            found.extend(shape.relations.iter().map(|it| (path.into(), it)));
            Ok(())
        });
        found
    }

    /// One for each word, if the type is flat.
    #[inline]
    pub(crate) fn lanes(&self) -> Option<&[Lane]> {
        self.lanes.as_deref()
    }

    /// Appends the words of a `T`, which must be the type described, and counts the numbers that
    /// were NaN or out of range. A value that is too long is refused and nothing is appended.
    #[inline]
    pub(crate) fn write<T: Replicate>(
        &self,
        value: &T,
        out: &mut Vec<i64>,
    ) -> Result<u32, ValueError> {
        let start = out.len();
        let mut writer = WordWriter::new(out);
        value.write_words(&Options::NONE, &mut writer);
        self.finish(writer, start)
    }

    /// Reads a `T`, which must be the type described, from any words.
    #[inline]
    pub(crate) fn read<T: Replicate>(&self, words: &[i64], exists: &dyn Fn(Entity) -> bool) -> T {
        T::read_words(&Options::NONE, &mut WordReader { exists, ..WordReader::new(words) })
    }

    /// Keeps the value written from `start` on, or takes it back and says why.
    #[inline(always)]
    pub(super) fn finish(&self, writer: WordWriter, start: usize) -> Result<u32, ValueError> {
        if writer.refusal.is_none() && writer.words.len() - start <= MAX_VALUE_WORDS {
            return Ok(writer.adjusted);
        }
        Err(self.take_back(writer.words, start, writer.refusal))
    }

    #[cold]
    fn take_back(
        &self,
        out: &mut Vec<i64>,
        start: usize,
        refusal: Option<(usize, ValueRefusal)>,
    ) -> ValueError {
        let size_bytes = (out.len() - start) as u64 * 8;
        let error = refusal.map(|(at, refusal)| (self.path_at(&out[start..], at - start), refusal));
        out.truncate(start);
        match error {
            Some((field, ValueRefusal::TooLong { len, limit })) => {
                ValueError::TooLong { field, len, limit }
            }
            Some((field, ValueRefusal::Other(cause))) => {
                ValueError::Mismatch { field, cause: cause.into() }
            }
            None => ValueError::TooLarge { name: self.name().into(), size_bytes },
        }
    }

    /// The type and field that hold the word at index `at`.
    fn path_at(&self, words: &[i64], at: usize) -> String {
        let mut reader = WordReader::new(words);
        let field = self.fields.iter().find(|field| {
            reader.take(&field.shape);
            words.len() - reader.words.len() > at
        });
        field.map_or_else(|| self.name().into(), |field| format!("{}.{}", self.name, field.name))
    }

    /// The words of each field in turn.
    pub(crate) fn field_words<'a>(&'a self, words: &'a [i64]) -> impl Iterator<Item = &'a [i64]> {
        let mut reader = WordReader::new(words);
        self.fields.iter().map(move |field| reader.take(&field.shape))
    }

    /// The index of the first field in which two values differ.
    pub(crate) fn first_difference(&self, a: &[i64], b: &[i64]) -> Option<usize> {
        self.field_words(a).zip(self.field_words(b)).position(|(a, b)| a != b)
    }
}

/// Calls `visit` with the path and shape of the type itself, and of each part down to its fields.
/// The last argument is whether that part is a field.
fn walk<'a>(
    path: &str,
    shape: &'a Shape,
    visit: &mut impl FnMut(&str, &'a Shape, bool) -> Result<(), Problem>,
) -> Result<(), Problem> {
    let dot = if path.is_empty() { "" } else { "." };
    match &*shape.kind {
        Kind::Record { role: Role::Struct, members } => {
            visit(path, shape, false)?;
            members
                .iter()
                .try_for_each(|it| walk(&format!("{path}{dot}{}", it.name), &it.shape, visit))
        }
        Kind::Array { element, len: len @ ..=MAX_VECTOR_LEN } => {
            visit(path, shape, false)?;
            (0..*len).try_for_each(|index| walk(&format!("{path}{dot}{index}"), element, visit))
        }
        _ => visit(path, shape, true),
    }
}

fn list_fields(shape: &Shape, fields: &mut Vec<FieldInfo>) -> Result<(), Problem> {
    walk("", shape, &mut |path, shape, is_field| {
        if path.len() > MAX_NAME_BYTES || fields.len() >= MAX_FIELDS {
            return Err("has more than 4,096 fields, or one whose path is over 255 bytes".into());
        }
        let name = if path.is_empty() { "value" } else { path };
        fields.extend(is_field.then(|| FieldInfo { name: name.into(), shape: shape.clone() }));
        Ok(())
    })
}

fn list_lanes(field: u16, shape: &Shape, lanes: &mut Vec<Lane>) {
    match &*shape.kind {
        Kind::Scalar(scalar) => {
            let (modulus, tolerance_steps) = (scalar.modulus, scalar.tolerance_steps);
            lanes.push(Lane { field, modulus, tolerance_steps });
        }
        Kind::Record { members, .. } => {
            members.iter().for_each(|member| list_lanes(field, &member.shape, lanes));
        }
        Kind::Choice(choice) => {
            lanes.push(Lane { field, modulus: 0, tolerance_steps: 0 });
            choice.variants.iter().for_each(|variant| list_lanes(field, &variant.shape, lanes));
        }
        Kind::Array { element, len } => {
            let start = lanes.len();
            list_lanes(field, element, lanes);
            (1..*len).for_each(|_| lanes.extend_from_within(start..start + element.words));
        }
        Kind::List { .. } | Kind::Bytes { .. } => {}
    }
}
