//! The values of components that the server sends apart from their entities' snapshots.

use std::collections::BTreeMap;

use super::references::References;
use crate::Entity;
use crate::replication::indexes::Index;
use crate::replication::layout::RowLayout;
use crate::wire::{BitReader, WireError};

/// About what an item of the map takes besides its words.
const ITEM_WORDS: usize = 8;

#[derive(Debug, Default)]
struct Value {
    generation: u32,
    /// `None` once it is removed, until the game has heard so.
    words: Option<Vec<i64>>,
    /// Whether the game takes the entity to have the component, and whether it has news since.
    is_told: bool,
    is_changed: bool,
}

/// A value may come before its entity does, and stays until the server removes it.
#[derive(Debug, Default)]
pub(super) struct ApartStore {
    /// By entity index and component.
    values: BTreeMap<(Index, u16), Value>,
    pub(super) size_words: usize,
}

impl ApartStore {
    #[inline]
    pub(super) fn is_in_use(&self) -> bool {
        !self.values.is_empty()
    }

    pub(super) fn get(&self, entity: Entity, component: u16) -> Option<&[i64]> {
        let value = self.values.get(&(Index::of(entity), component))?;
        value.words.as_deref().filter(|_| value.generation == entity.generation())
    }

    pub(super) fn components(&self, entity: Entity) -> impl Iterator<Item = u16> {
        let components =
            self.values.range(Index::of(entity).component_keys()).map(|(key, _)| key.1);
        components.filter(move |&component| self.get(entity, component).is_some())
    }

    /// Applies a message, and gives the index that has news.
    pub(super) fn read(
        &mut self,
        bytes: &[u8],
        layout: &RowLayout,
        references: Option<&mut References>,
    ) -> Result<Index, WireError> {
        let mut reader = BitReader::new(bytes);
        let mut number = |most: u32| reader.read_at_most(most.into(), "a value of nothing known");
        let entity = Entity::new(number(u32::MAX)? as u32, number(u32::MAX)? as u32);
        let component = number(u16::MAX.into())? as u16;
        if usize::from(component) >= layout.components.len() {
            return Err(WireError::Invalid("a component that is not in the schema"));
        }
        let (info, mut words) = (layout.info(component), None);
        if reader.read_bit()? {
            let old = self.get(entity, component);
            info.decode(old, &mut reader, words.insert(Vec::new()), &mut |_, _| {})?;
        }
        let key = (Index::of(entity), component);
        let old = self.values.remove(&key).unwrap_or_default();
        let size = |words: &Option<Vec<i64>>| words.as_ref().map_or(0, |it| it.len() + ITEM_WORDS);
        self.size_words = self.size_words + size(&words) - size(&old.words);
        if let Some(references) = references {
            references.replace_value(info, key, [old.words.as_deref(), words.as_deref()]);
        }
        let is_told = old.is_told && old.generation == entity.generation();
        if words.is_some() || is_told {
            let value = Value { generation: entity.generation(), words, is_told, is_changed: true };
            self.values.insert(key, value);
        }
        Ok(Index::of(entity))
    }

    /// Whether there is such a value.
    pub(super) fn mark_changed(&mut self, index: Index, component: u16) -> bool {
        self.values.get_mut(&(index, component)).map(|value| value.is_changed = true).is_some()
    }

    /// Calls `tell` with each component that has news, and whether it is still there. The index
    /// holds this generation or none, and with `is_known` the game had heard of that already.
    pub(super) fn take_news(
        &mut self,
        index: Index,
        (generation, is_known): (Option<u32>, bool),
        mut tell: impl FnMut(u16, bool),
    ) {
        let removed = self.values.extract_if(index.component_keys(), |&(_, component), value| {
            let is_its = Some(value.generation) == generation;
            let was_told = value.is_told && is_its && is_known;
            value.is_told = is_its && value.words.is_some();
            if value.is_told != was_told || was_told && value.is_changed {
                tell(component, value.is_told);
            }
            value.is_changed = false;
            value.words.is_none()
        });
        removed.for_each(drop);
    }
}
