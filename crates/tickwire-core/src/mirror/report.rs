//! What differed first, and what followed.

use std::fmt;

use crate::{PlayerId, Tick};

/// An object, for people to read.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ObjectName {
    /// The name of its class.
    pub class: String,
    /// Its id as a number.
    pub id: u64,
}

impl fmt::Display for ObjectName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} #{:x}", self.class, self.id)
    }
}

/// The first field in which two runs of a simulation differed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The first tick at whose end they differed.
    pub tick: Tick,
    /// The object that differed.
    pub object: ObjectName,
    /// The field's name; `(exists)` when only one side has the object, and `(group)` when only
    /// its group differs.
    pub field: String,
    /// The value on the server, or in the first run of a determinism check.
    pub expected: String,
    /// The value on the client, or in the other run.
    pub found: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { tick, object, field, expected, found } = self;
        write!(f, "at tick {tick}, `{field}` of {object} was {found} instead of {expected}")
    }
}

/// Why one client's world left the server's.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DesyncReport {
    /// Whose world differed.
    pub player: PlayerId,
    /// The last tick on which the digests were seen to agree.
    pub agreed_tick: Tick,
    /// The tick that the first repair was for.
    pub repair_tick: Tick,
    /// What differed first. `None` when it lies further back than the history reaches.
    pub cause: Option<Difference>,
    /// The first objects that differed after the cause, in order; at most 32.
    pub followers: Vec<ObjectName>,
    /// How many followed before the desync was noticed, listed or not.
    pub follower_count: u64,
}

impl fmt::Display for DesyncReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { player, agreed_tick, follower_count, .. } = self;
        match &self.cause {
            Some(cause) => write!(f, "{player} diverged: {cause}; {follower_count} more followed"),
            None => write!(f, "{player} diverged after tick {agreed_tick}, for a cause not found"),
        }
    }
}
