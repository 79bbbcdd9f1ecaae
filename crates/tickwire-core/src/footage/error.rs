//! Why a replay could not be written, read or played.

use std::io;

use super::header::VERSION;
use crate::predictor::PredictionError;
use crate::replication::WorldError;
use crate::schema::{SchemaConflict, SchemaError};
use crate::session::ConfigError;

/// Why a replay could not be written, read or played.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReplayError {
    /// Its bytes could not be read.
    #[error("cannot read the replay: {0}")]
    Read(io::Error),
    /// Its bytes could not be written.
    #[error("cannot write the replay: {0}")]
    Write(io::Error),
    /// The bytes are something else.
    #[error("this is not a Tickwire replay")]
    NotReplay,
    /// A later release wrote it.
    #[error("this replay has version {0}, and this build reads {VERSION}; use a newer Tickwire")]
    Version(u32),
    /// It was copied as text.
    #[error("the replay's line ends were changed, as by a copy in text mode; copy it as binary")]
    TextMode,
    /// Nothing was recorded, or all of it is damaged.
    #[error("the replay has no whole tick: it was stopped before the first, or is damaged")]
    Empty,
    /// The world is past the limit of the format.
    #[error("the world takes more than 512 MiB in a replay's memory, which is the limit")]
    TooLarge,
    /// The world is past what the client may keep.
    #[error("the world is past the client's limit (raise `max_world_bytes`)")]
    PastClientLimit,
    /// It has a value that no server could have had.
    #[error("the replay is damaged: it has a `{0}` that is out of range")]
    Impossible(String),
    /// An option of the client that should play it is out of range.
    #[error(transparent)]
    Config(ConfigError),
    /// Its schema cannot be read or written.
    #[error("the replay's schema: {0}")]
    Schema(SchemaError),
    /// The game has changed a type into one that the recorded one cannot be read as.
    #[error("the replay's schema conflicts with the game's: {0}")]
    Conflict(SchemaConflict),
    /// A server refused what was recorded.
    #[error("cannot play the replay into the server: {0}")]
    World(WorldError),
    /// The game's step made a mistake.
    #[error(transparent)]
    Step(PredictionError),
    /// There is no step to run again.
    #[error("the replay has no step with the input `{0}`; record a server that calls `simulate`")]
    NoSteps(&'static str),
}
