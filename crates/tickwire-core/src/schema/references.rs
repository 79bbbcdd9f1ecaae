//! Finds the entities that a value names.

use super::Layout;
use super::shape::{Kind, Role, Shape};
use super::words::WordReader;
use crate::Entity;

impl Layout {
    /// Calls `visit` with each entity that a value names, and the position of its two words.
    pub(crate) fn for_each_reference(&self, words: &[i64], mut visit: impl FnMut(Entity, usize)) {
        if self.has_references() {
            walk(&self.shape, &mut WordReader::new(words), &mut |entity, words_left| {
                visit(entity, words.len() - words_left)
            });
        }
    }

    /// Makes the reference at `position` name `entity`.
    pub(crate) fn set_reference(words: &mut [i64], position: usize, entity: Entity) {
        words[position] = i64::from(entity.index()) + 1;
        words[position + 1] = entity.generation().into();
    }
}

/// `visit` is told how many of the value's words were left at each reference.
fn walk(shape: &Shape, reader: &mut WordReader, visit: &mut dyn FnMut(Entity, usize)) {
    match &*shape.kind {
        _ if !shape.has_references => _ = reader.take(shape),
        Kind::Record { role: Role::Entity, .. } => {
            let (words_left, entity) = (reader.words.len(), reader.entity());
            if entity != Entity::ABSENT {
                visit(entity, words_left);
            }
        }
        Kind::Record { members, .. } => members.iter().for_each(|m| walk(&m.shape, reader, visit)),
        Kind::Choice(choice) => {
            let tag = reader.tag(choice.variants.len());
            let (before, after) = choice.padding(tag);
            reader.skip(before);
            walk(&choice.variants[tag].shape, reader, visit);
            reader.skip(after);
        }
        Kind::Array { element, len } => (0..*len).for_each(|_| walk(element, reader, visit)),
        Kind::List { element, max_len, .. } => {
            (0..reader.length(*max_len, element.words)).for_each(|_| walk(element, reader, visit));
        }
        Kind::Scalar(_) | Kind::Bytes { .. } => _ = reader.take(shape),
    }
}
