//! A game's components, messages and input.

use std::sync::Arc;

use tickwire::Schema;
use tickwire::schema::__private::{
    Storage, Struct, StructField, StructInput, StructLayout, StructType,
};
use tickwire::schema::{Access, MessageId};

use crate::Error;

/// A struct is copied whole for each value, however little of it is described.
const MAX_STRUCT_BYTES: usize = 1 << 20;

/// What a type is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// State of an entity.
    Component(Access),
    /// A message, which a client may send on its own entities.
    Message,
    /// A message that a client may send on any entity that it sees.
    OpenMessage,
    /// What a player does in a tick.
    Input,
}

/// The description of one struct.
#[derive(Clone, Debug, PartialEq)]
pub struct TypeSpec {
    /// What both ends match it by.
    pub name: String,
    /// What it is for.
    pub role: Role,
    /// Of the whole struct.
    pub size_bytes: usize,
    /// The members that are sent.
    pub fields: Vec<StructField>,
    /// Which of the fields say where the entity is, for interest.
    pub position: Vec<usize>,
}

pub(crate) struct Type {
    pub(crate) role: Role,
    pub(crate) of: Arc<StructType>,
    /// The offset of each coordinate, and whether it is an `f64`.
    coordinates: Vec<(usize, bool)>,
}

/// A schema, in which a type is named by its place in the list that it was made from.
pub struct Types {
    pub(crate) schema: Schema,
    pub(crate) list: Vec<Type>,
    /// The game's own, or an empty one, since a server's step needs one.
    pub(crate) input: Arc<StructType>,
    pub(crate) has_input: bool,
    /// The paths of the first position's fields.
    pub(crate) position_fields: Vec<String>,
}

impl Types {
    /// Names the first type or field that cannot be sent as it is described.
    pub fn new(mut specs: Vec<TypeSpec>) -> Result<Self, Error> {
        let (count, mut inputs) = (specs.len(), specs.iter().filter(|it| it.role == Role::Input));
        let has_input = inputs.next().is_some();
        if let Some(TypeSpec { name, .. }) = inputs.next() {
            return Err(Error::Argument(format!("`{name}` is a second input; a game has one")));
        }
        if !has_input {
            let (name, fields, position) = ("NoInput".into(), Vec::new(), Vec::new());
            specs.push(TypeSpec { name, role: Role::Input, size_bytes: 0, fields, position });
        }
        let (mut builder, mut layouts) = (Schema::builder(), Vec::new());
        for spec in &specs {
            let layout = spec.layout()?;
            builder = builder.foreign_struct(&layout, spec.access());
            layouts.push(layout);
        }
        let schema = builder.build().map_err(Error::argument)?;
        let mut list = Vec::new();
        for (spec, layout) in specs.iter().zip(layouts) {
            let of = match spec.role {
                Role::Component(_) => StructType::component(layout, &schema),
                _ => StructType::message(layout, &schema),
            };
            list.push(Type { role: spec.role, of: Arc::new(of), coordinates: spec.coordinates()? });
        }
        let input = list.iter().find(|it| it.role == Role::Input).map(|it| it.of.clone());
        list.truncate(count);
        let position_fields = specs.iter().find(|it| !it.position.is_empty()).map(|spec| {
            spec.position.iter().map(|&at| format!("{}.{}", spec.name, spec.fields[at].name))
        });
        let position_fields = position_fields.into_iter().flatten().collect();
        Ok(Self { schema, list, input: input.expect("one was added"), has_input, position_fields })
    }

    /// What a server of these types is built with.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    fn get(&self, index: usize) -> Result<&Type, Error> {
        self.list.get(index).ok_or_else(|| {
            Error::Argument(format!("there is no type {index}: the game has {}", self.list.len()))
        })
    }

    /// Selects a component.
    pub(crate) fn component(&self, index: usize) -> Result<&Type, Error> {
        let found = self.get(index)?;
        found.select_if(matches!(found.role, Role::Component(_)), "component")
    }

    /// Selects a message.
    pub(crate) fn message(&self, index: usize) -> Result<&Type, Error> {
        let found = self.get(index)?;
        found.select_if(matches!(found.role, Role::Message | Role::OpenMessage), "message")
    }

    /// Selects a message by its id, and gives its place. `None` for the input, which is selected too.
    pub(crate) fn select_message(&self, id: MessageId) -> Option<usize> {
        let index = self.list.iter().position(|it| it.of.message == Some(id));
        Struct::select(index.map_or(&self.input, |index| &self.list[index].of));
        index.filter(|&index| self.list[index].role != Role::Input)
    }

    /// Selects the input, and gives a value of it. No bytes stand for the neutral one.
    pub(crate) fn input(&self, bytes: &[u8]) -> Result<StructInput, Error> {
        StructInput::select(&self.input);
        let mut input = StructInput::default();
        if !bytes.is_empty() {
            check_size(&self.input, bytes.len())?;
            input.bytes_mut().copy_from_slice(bytes);
        }
        Ok(input)
    }
}

impl TypeSpec {
    fn access(&self) -> Option<Access> {
        if let Role::Component(access) = self.role { Some(access) } else { None }
    }

    fn layout(&self) -> Result<StructLayout, Error> {
        let Self { name, size_bytes, .. } = self;
        if *size_bytes > MAX_STRUCT_BYTES {
            return Err(Error::Argument(format!(
                "`{name}` is {size_bytes} bytes; the limit is 1 MiB"
            )));
        }
        let stray = self.fields.iter().find(|it| it.is_press || it.is_private);
        if let Some(field) = stray.filter(|_| self.role != Role::Input) {
            let cause = "is marked as a press or as private, which only an input's field can be";
            return Err(Error::Argument(format!("`{name}.{}` {cause}", field.name)));
        }
        StructLayout::new(name, *size_bytes, self.fields.clone()).map_err(Error::argument)
    }

    fn coordinates(&self) -> Result<Vec<(usize, bool)>, Error> {
        let mut coordinates = Vec::new();
        for field in self.position.iter().map(|&at| &self.fields[at]) {
            let is_double = field.storage == Storage::F64;
            let offsets = field.span().step_by(if is_double { 8 } else { 4 });
            coordinates.extend(offsets.map(|offset| (offset, is_double)));
            let is_float = is_double || field.storage == Storage::F32;
            if !is_float || coordinates.len() > 3 || self.access().is_none() {
                let cause =
                    "cannot be part of a position, which is up to three floats of a component";
                return Err(Error::Argument(format!("`{}.{}` {cause}", self.name, field.name)));
            }
        }
        Ok(coordinates)
    }
}

impl Type {
    pub(crate) fn name(&self) -> &str {
        self.of.layout.name()
    }

    fn select_if(&self, fits: bool, role: &str) -> Result<&Self, Error> {
        if !fits {
            return Err(Error::Argument(format!("`{}` is not a {role}", self.name())));
        }
        Struct::select(&self.of);
        Ok(self)
    }

    /// The type must be selected.
    pub(crate) fn value(&self, bytes: &[u8]) -> Result<Struct, Error> {
        check_size(&self.of, bytes.len())?;
        let mut value = Struct::default();
        value.bytes_mut().copy_from_slice(bytes);
        Ok(value)
    }

    #[inline]
    pub(crate) fn position(&self, bytes: &[u8]) -> Option<[f32; 3]> {
        let mut position = [0.0; 3];
        for (&(offset, is_double), to) in self.coordinates.iter().zip(&mut position) {
            *to = match is_double {
                true => f64::from_ne_bytes(*bytes[offset..].first_chunk()?) as f32,
                false => f32::from_ne_bytes(*bytes[offset..].first_chunk()?),
            };
        }
        (!self.coordinates.is_empty()).then_some(position)
    }
}

pub(crate) fn check_size(of: &StructType, given: usize) -> Result<(), Error> {
    match of.layout.size_bytes() {
        expected if expected == given => Ok(()),
        expected => Err(Error::Size { name: of.layout.name().into(), expected, given }),
    }
}

/// Copies the members that are described, and leaves the game's others alone.
pub(crate) fn copy_fields(of: &StructType, from: &[u8], to: &mut [u8]) {
    of.layout.fields().iter().for_each(|it| to[it.span()].copy_from_slice(&from[it.span()]));
}
