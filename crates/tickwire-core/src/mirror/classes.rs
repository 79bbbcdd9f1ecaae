//! A simulation's classes and its edit type, as a schema.

use std::any::TypeId;
use std::fmt;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::column::{Column, Values};
use super::limits::MAX_EDIT_BYTES;
use super::{Difference, MirrorError, ObjectId, ObjectName};
use crate::schema::{Layout, Schema, SchemaBuilder};
use crate::wire::{BitReader, BitWriter, WireError};
use crate::{Replicate, Tick};

type NewColumn = fn() -> Box<dyn Column>;

/// The list of a world's types, which [`Simulation::classes`](super::Simulation::classes) adds to.
#[must_use]
pub struct Classes {
    schema: SchemaBuilder,
    types: Vec<(TypeId, NewColumn)>,
}

impl Classes {
    pub(super) fn empty() -> Self {
        Self { schema: Schema::builder(), types: Vec::new() }
    }

    /// Adds a type of object or of global.
    pub fn class<T: Replicate + Send + Sync>(mut self) -> Self {
        self.types.push((TypeId::of::<T>(), Values::<T>::boxed));
        Self { schema: self.schema.component::<T>(), ..self }
    }
}

impl fmt::Debug for Classes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Classes").field("count", &self.types.len()).finish_non_exhaustive()
    }
}

#[derive(Debug)]
pub(super) struct Class {
    pub(super) type_id: TypeId,
    pub(super) new_column: NewColumn,
    pub(super) global_id: ObjectId,
    pub(super) is_rounded: bool,
}

/// Some of a world's classes.
#[derive(Clone, Debug, Default)]
pub(super) struct ClassSet(Vec<u16>);

impl ClassSet {
    pub(super) fn contains(&self, class: u16) -> bool {
        self.0.contains(&class)
    }

    pub(super) fn insert(&mut self, class: u16) {
        if !self.contains(class) {
            self.0.push(class);
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = u16> {
        self.0.iter().copied()
    }
}

/// The classes of the objects that changed behind a simulation's back.
#[derive(Clone, Debug, Default)]
pub struct Changed {
    classes: Vec<TypeId>,
}

impl Changed {
    /// Whether an object of class `T` appeared, changed or went.
    pub fn includes<T: 'static>(&self) -> bool {
        self.classes.contains(&TypeId::of::<T>())
    }

    pub(super) fn add(&mut self, class: TypeId) {
        if !self.classes.contains(&class) {
            self.classes.push(class);
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.classes.is_empty()
    }
}

/// All that is hashed of an object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct ObjectState {
    pub(super) class: u16,
    pub(super) group: ObjectId,
    pub(super) words: Vec<i64>,
}

/// The schema's components are the classes, in order, and its one message is the edit.
#[derive(Debug)]
pub(super) struct Catalog {
    pub(super) schema: Schema,
    pub(super) classes: Vec<Class>,
    pub(super) version: u32,
    /// Equal on two ends that can mirror each other.
    pub(super) fingerprint: u64,
}

impl Catalog {
    pub(super) const CLOCK_CLASS: u16 = 0;

    pub(super) fn new<Edit: Replicate>(
        classes: Classes,
        version: u32,
    ) -> Result<Self, MirrorError> {
        let Classes { schema, types } = classes;
        let schema = schema.message::<Edit>().build()?;
        let mut classes: Vec<Class> = Vec::new();
        for ((type_id, new_column), info) in types.into_iter().zip(schema.components()) {
            let global_id = ObjectId::global(info.name());
            if classes.iter().any(|class| class.global_id == global_id) {
                return Err(MirrorError::NameClash(info.name().into()));
            }
            classes.push(Class { type_id, new_column, global_id, is_rounded: info.is_rounded() });
        }
        let fingerprint = xxh3_64_with_seed(&schema.to_bytes(), version.into());
        Ok(Self { schema, classes, version, fingerprint })
    }

    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        let types = |catalog: &Self| catalog.classes.iter().map(|c| c.type_id).collect::<Vec<_>>();
        self.fingerprint == other.fingerprint && types(self) == types(other)
    }

    pub(super) fn class_of<T: 'static>(&self) -> Option<u16> {
        self.schema.component_id::<T>().map(|id| id.index() as u16)
    }

    pub(super) fn class_named(&self, name: &str) -> Option<u16> {
        self.schema.component_named(name).map(|id| id.index() as u16)
    }

    pub(super) fn class_name(&self, class: u16) -> &str {
        self.schema.components()[usize::from(class)].name()
    }

    pub(super) fn everything(&self) -> Changed {
        let mut changed = Changed::default();
        self.classes.iter().for_each(|class| changed.add(class.type_id));
        changed
    }

    pub(super) fn edit_layout(&self) -> &Layout {
        &self.schema.messages()[0]
    }

    pub(super) fn encode_edit<E: Replicate>(&self, edit: &E) -> Result<Vec<u8>, MirrorError> {
        let (mut words, mut writer) = (Vec::new(), BitWriter::default());
        if self.edit_layout().write(edit, &mut words)? > 0 {
            return Err(MirrorError::EditOutOfRange);
        }
        self.edit_layout().encode(None, &words, &mut writer, &mut |_, _| {});
        match writer.as_bytes().len() {
            ..=MAX_EDIT_BYTES => Ok(writer.as_bytes().to_vec()),
            size_bytes => {
                Err(MirrorError::EditTooLarge { size_bytes, limit_bytes: MAX_EDIT_BYTES })
            }
        }
    }

    pub(super) fn decode_edit<E: Replicate>(&self, bytes: &[u8]) -> Result<E, WireError> {
        let mut words = Vec::new();
        self.edit_layout().decode(None, &mut BitReader::new(bytes), &mut words, &mut |_, _| {})?;
        Ok(self.edit_layout().read(&words, &|_| true))
    }

    /// Says how a server's simulation is unlike this one.
    pub(super) fn mismatch(&self, version: u32, schema_bytes: &[u8]) -> String {
        let Some(theirs) =
            Schema::from_bytes(schema_bytes).ok().filter(|_| version == self.version)
        else {
            return format!("its version is {version} and this one's is {}", self.version);
        };
        let layouts = |schema: &Schema| -> Vec<Layout> {
            let components = schema.components().iter().map(|info| Layout::clone(info));
            components.chain(schema.messages().iter().map(|info| Layout::clone(info))).collect()
        };
        let pairs = layouts(&theirs).into_iter().zip(layouts(&self.schema));
        let unlike = pairs.filter_map(|(theirs, ours)| unlikeness(&theirs, &ours)).next();
        unlike.unwrap_or_else(|| "its classes or its edit type differ".into())
    }

    /// The first field in which two states of an object differ.
    pub(super) fn difference(
        &self,
        tick: Tick,
        id: ObjectId,
        expected: Option<&ObjectState>,
        found: Option<&ObjectState>,
    ) -> Option<Difference> {
        let class = expected.or(found).filter(|_| expected != found)?.class;
        let layout = &self.schema.components()[usize::from(class)];
        let (field, expected, found) = match (expected, found) {
            (Some(a), Some(b)) if a.class != b.class => {
                ("(class)", layout.name().into(), self.class_name(b.class).into())
            }
            (Some(a), Some(b)) => match layout.first_difference(&a.words, &b.words) {
                Some(index) => {
                    let value = |state: &ObjectState| layout.value(&state.words, index).to_string();
                    (layout.fields()[index].name(), value(a), value(b))
                }
                None => ("(group)", a.group.to_string(), b.group.to_string()),
            },
            (a, b) => ("(exists)", a.is_some().to_string(), b.is_some().to_string()),
        };
        let object = ObjectName { class: layout.name().into(), id: id.to_bits() };
        Some(Difference { tick, object, field: field.into(), expected, found })
    }
}

fn unlikeness(theirs: &Layout, ours: &Layout) -> Option<String> {
    let name = ours.name();
    if theirs.name() != name {
        return Some(format!("it has `{}` where this one has `{name}`", theirs.name()));
    }
    let (theirs, ours) = (theirs.fields(), ours.fields());
    let index = (0..theirs.len().max(ours.len())).find(|&i| theirs.get(i) != ours.get(i))?;
    Some(format!("`{name}.{}` differs", ours.get(index).or(theirs.get(index))?.name()))
}
