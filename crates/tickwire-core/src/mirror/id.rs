//! The names of mirrored objects.

use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Replicate, Tick};

/// The low bits of an id tell apart the objects born on one tick.
pub(super) const SERIAL_BITS: u32 = 24;

/// A mirrored object, named the same on the server and on every client.
///
/// An id is made from the tick of birth and the object's maker, and is never used again. No
/// counter is shared, so one wrong birth on a client does not rename all later objects. Ids sort
/// by tick of birth. The default id names nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Replicate)]
pub struct ObjectId {
    id: u64,
}

impl ObjectId {
    pub(super) const MIN: Self = Self { id: 0 };
    pub(super) const MAX: Self = Self { id: u64::MAX };

    /// The id as one number, for storing it in another system.
    pub const fn to_bits(self) -> u64 {
        self.id
    }

    /// The inverse of [`to_bits`](Self::to_bits).
    pub const fn from_bits(bits: u64) -> Self {
        Self { id: bits }
    }

    pub(super) fn born(tick: Tick, serial: u64) -> Self {
        Self { id: tick.0.wrapping_add(1) << SERIAL_BITS | serial & ((1 << SERIAL_BITS) - 1) }
    }

    pub(super) fn is_born_on(self, tick: Tick) -> bool {
        self.id >> SERIAL_BITS == Self::born(tick, 0).id >> SERIAL_BITS
    }

    /// Globals take the ids below those of the first tick. The id follows the class's name, so
    /// that it stays when a game adds a class.
    pub(super) fn global(class_name: &str) -> Self {
        let hash = xxhash_rust::xxh3::xxh3_64(class_name.as_bytes());
        Self { id: hash >> (64 - SERIAL_BITS) | 1 }
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:x}", self.id)
    }
}

/// What is hashed and repaired as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unit {
    Group,
    Object,
}

impl Unit {
    pub(super) fn of(self, id: ObjectId, group: ObjectId) -> ObjectId {
        match self {
            Self::Group => group,
            Self::Object => id,
        }
    }
}

pub(super) type IdMap<V> = FxHashMap<ObjectId, V>;
pub(super) type IdSet = FxHashSet<ObjectId>;
