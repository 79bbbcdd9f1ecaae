//! What can go wrong with a mirror.

use std::io;

use super::Difference;
use crate::Tick;
use crate::schema::{SchemaError, ValueError};

/// Why a mirror could not do what was asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MirrorError {
    /// The simulation's classes or its edit type do not make a schema.
    #[error(transparent)]
    Schema(#[from] SchemaError),
    /// The world or the options name classes that are not this simulation's.
    #[error("{0} does not belong to this simulation: compare it with `Simulation::classes`")]
    WrongClass(String),
    /// Two classes' names give their globals the same id, which happens once in millions.
    #[error("the name of class `{0}` hashes like that of another: rename it")]
    NameClash(String),
    /// An edit holds a number that its field cannot.
    #[error("the edit holds a NaN or a number outside its field's range")]
    EditOutOfRange,
    /// An edit holds a string, list or map over its bound.
    #[error(transparent)]
    Value(#[from] ValueError),
    /// An edit is over the size limit.
    #[error("the edit is {size_bytes} bytes; the limit is {limit_bytes} (split it)")]
    #[non_exhaustive]
    EditTooLarge {
        /// Its encoded size.
        size_bytes: usize,
        /// The limit.
        limit_bytes: usize,
    },
    /// Too many edits await a verdict.
    #[error("too many edits are waiting for the server: submit this one again later")]
    TooManyEdits,
    /// The two ends do not run the same simulation.
    #[error("the server runs another simulation: {0}; use the same build on both ends")]
    Incompatible(String),
    /// The server sent what no server would, or more than this client takes.
    #[error("the server's mirror cannot be followed: {0}")]
    Protocol(String),
    /// The store could not be read or written.
    #[error(transparent)]
    Store(#[from] io::Error),
    /// A save was read, but cannot be made into a world. It is left as it was.
    #[error("the save cannot be opened: {0}")]
    BadSave(String),
    /// A saved edit no longer applies, since the rules have changed. The save is left as it was.
    #[error(
        "the save cannot be opened: its edit at tick {tick} is now refused ({reason}); \
         open and close it once with the build that wrote it"
    )]
    #[non_exhaustive]
    Replay {
        /// When the edit took effect.
        tick: Tick,
        /// Why it is refused now.
        reason: String,
    },
    /// Two runs from the same start differed.
    #[error("the simulation is not deterministic: in a second run, {0}")]
    DiffersOnRerun(Box<Difference>),
    /// A run that was saved and loaded differed from one that was not.
    #[error("the simulation keeps state outside its world: after a save and load, {0}")]
    DiffersAfterLoad(Box<Difference>),
}
