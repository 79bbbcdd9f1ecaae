//! A snapshot in words, read and not applied.

use crate::schema::Value;
use crate::{Entity, Tick};

/// What a [`KeptSnapshot`](super::KeptSnapshot) holds.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct DecodedSnapshot {
    /// `None` when not even the header could be read.
    pub tick: Option<Tick>,
    /// The size of the packets, without the link's and the transport's headers.
    pub size_bytes: usize,
    /// The entities that the client is told to drop.
    pub removals: Vec<DecodedRemoval>,
    /// One per component that was sent.
    pub records: Vec<DecodedRecord>,
    /// How many entities are marked as changed but left for a later snapshot.
    pub held_back: usize,
    /// Why reading stopped early, if it did.
    pub error: Option<String>,
}

/// An entity that a client is told to drop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DecodedRemoval {
    /// Its [index](Entity::index). A removal does not carry the generation.
    pub index: u32,
    /// Whether it only left the player's sight.
    pub is_hidden: bool,
}

/// One component of one entity.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DecodedRecord {
    /// The entity. Singletons are on the one with index 0.
    pub entity: Entity,
    /// The component's name.
    pub component: String,
    /// The tick that it is a difference from. `None` when it was sent whole.
    pub baseline: Option<Tick>,
    /// The sum of its fields' bits.
    pub bits: usize,
    /// Every field, changed or not.
    pub fields: Vec<DecodedField>,
}

/// One field of a record.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DecodedField {
    /// Its name within the component.
    pub name: String,
    /// Its value once the record is applied.
    pub value: Value,
    /// Its bits, with its share of the marks that say what changed.
    pub bits: usize,
}
