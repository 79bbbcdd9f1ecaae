//! The schema itself: every component and message of a game, by id, name and Rust type.

use std::any::TypeId;
use std::collections::HashSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::limits::{MAX_SCHEMA_WORDS, MAX_TYPES};
use super::options::Options;
use super::relation::{self, Relation};
use super::scope::Problem;
use super::words::{WordReader, WordWriter};
use super::{
    Access, ComponentId, ComponentInfo, Layout, MessageId, MessageInfo, Replicate, SchemaBuilder,
    SchemaError, stand_in,
};
use crate::Entity;

/// Every component and message of a game. Clones share one copy.
///
/// ```
/// # use tickwire_core::{Replicate, Schema, schema::Access};
/// #[derive(Replicate)]
/// #[replicate(step = 0.01)]
/// struct Position {
///     x: f32,
///     y: f32,
/// }
///
/// #[derive(Replicate)]
/// struct Ammo(u8);
///
/// #[derive(Replicate)]
/// struct Chat(#[replicate(max_len = 200)] String);
///
/// let schema = Schema::builder()
///     .component::<Position>()
///     .component_with::<Ammo>(Access::OwnerOnly)
///     .message::<Chat>()
///     .build()?;
/// assert_eq!(schema.components()[0].fields()[1].name(), "y");
/// # Ok::<(), tickwire_core::schema::SchemaError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Schema(Arc<Registry>);

#[derive(Debug, Default)]
struct Registry {
    components: Vec<ComponentInfo>,
    messages: Vec<MessageInfo>,
    component_ids: FxHashMap<TypeId, ComponentId>,
    message_ids: FxHashMap<TypeId, MessageId>,
    annotation: String,
    relations: Vec<Relation>,
}

/// A component or message before it has an id.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Declaration {
    pub layout: Layout,
    pub access: Access,
    pub rust_type: Option<TypeId>,
}

/// Gives a schema's relations, once its components have their ids.
type Relate<'a> = dyn FnMut(&[ComponentInfo]) -> Result<Vec<Relation>, SchemaError> + 'a;

impl Schema {
    /// Starts an empty schema.
    pub fn builder() -> SchemaBuilder {
        SchemaBuilder::default()
    }

    pub(super) fn new(
        mut components: Vec<Declaration>,
        messages: Vec<Declaration>,
        annotation: String,
        relate: &mut Relate<'_>,
    ) -> Result<Self, SchemaError> {
        check_entries(&components)?;
        check_entries(&messages)?;
        check_words(
            components.iter().chain(&messages).map(|entry| entry.layout.shape.words).sum(),
        )?;
        components.sort_by_key(|entry| entry.access == Access::ServerOnly);
        let mut tables = Registry { annotation, ..Registry::default() };
        for (id, Declaration { layout, access, rust_type }) in
            (0..).map(ComponentId).zip(components)
        {
            tables.components.push(ComponentInfo { id, access, layout });
            tables.component_ids.extend(rust_type.map(|rust_type| (rust_type, id)));
        }
        for (id, Declaration { layout, rust_type, .. }) in (0..).map(MessageId).zip(messages) {
            tables.messages.push(MessageInfo { id, layout });
            tables.message_ids.extend(rust_type.map(|rust_type| (rust_type, id)));
        }
        tables.relations = relate(&tables.components)?;
        relation::check(&tables.relations, &tables.components)?;
        let is_sent = |id: relation::FieldId| !tables.components[id.component].is_server_only();
        tables.relations.retain(|relation| relation.members().all(is_sent));
        Ok(Self(Arc::new(tables)))
    }

    /// The components, in the order of their ids.
    #[inline]
    pub fn components(&self) -> &[ComponentInfo] {
        &self.0.components
    }

    /// The messages, in the order of their ids.
    #[inline]
    pub fn messages(&self) -> &[MessageInfo] {
        &self.0.messages
    }

    /// The text given to [`SchemaBuilder::annotation`], or none.
    pub fn annotation(&self) -> &str {
        &self.0.annotation
    }

    /// The rates and quaternions among the components that are sent.
    pub(crate) fn relations(&self) -> &[Relation] {
        &self.0.relations
    }

    /// The component that was added as `T`.
    #[inline]
    pub fn component_id<T: 'static>(&self) -> Option<ComponentId> {
        stand_in::selected::<T, _>(|it| it.component)
            .unwrap_or_else(|| self.0.component_ids.get(&TypeId::of::<T>()).copied())
    }

    /// The message that was added as `T`.
    #[inline]
    pub fn message_id<T: 'static>(&self) -> Option<MessageId> {
        stand_in::selected::<T, _>(|it| it.message)
            .unwrap_or_else(|| self.0.message_ids.get(&TypeId::of::<T>()).copied())
    }

    /// The component of this name.
    pub fn component_named(&self, name: &str) -> Option<ComponentId> {
        self.components().iter().find(|info| info.name() == name).map(ComponentInfo::id)
    }

    /// The message of this name.
    pub fn message_named(&self, name: &str) -> Option<MessageId> {
        self.messages().iter().find(|info| info.name() == name).map(MessageInfo::id)
    }

    /// Appends the words of a value, and counts what was NaN or out of range. What is too long is
    /// cut and counted, so for a type that is not flat use [`Layout::write`], which refuses it.
    #[inline(always)]
    pub(crate) fn write_words<T: Replicate>(&self, value: &T, out: &mut Vec<i64>) -> u32 {
        let mut writer = WordWriter::new(out);
        value.write_words(&Options::NONE, &mut writer);
        writer.adjusted
    }

    /// Any words give some `T`. A reference for which `exists` is false reads as absent.
    #[inline]
    pub(crate) fn read_words<T: Replicate>(
        &self,
        words: &[i64],
        exists: &dyn Fn(Entity) -> bool,
    ) -> T {
        T::read_words(&Options::NONE, &mut WordReader { exists, ..WordReader::new(words) })
    }
}

pub(super) fn check_words(words: usize) -> Result<(), SchemaError> {
    if words > MAX_SCHEMA_WORDS {
        return Err(SchemaError::TooLarge("has types that hold more than 131,072 numbers in all"));
    }
    Ok(())
}

fn check_entries(entries: &[Declaration]) -> Result<(), SchemaError> {
    if entries.len() > MAX_TYPES {
        return Err(SchemaError::TooLarge("has more than 4,096 components or messages"));
    }
    let mut names = HashSet::new();
    match entries.iter().find(|entry| !names.insert(entry.layout.name())) {
        Some(entry) => Err(Problem::from(
            "is in the schema twice (add it once, or give one `#[replicate(rename = \"…\")]`)",
        )
        .in_type(entry.layout.name())),
        None => Ok(()),
    }
}
