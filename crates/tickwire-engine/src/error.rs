//! Why a call was refused.

use tickwire::Entity;
use tickwire::replication::WorldError;

/// Why a call was refused.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An argument makes no sense.
    #[error("{0}")]
    Argument(String),
    /// A value is not as large as its type.
    #[error("`{name}` was described as {expected} bytes, and this call gave {given}")]
    Size {
        /// The type's.
        name: String,
        /// As it was described.
        expected: usize,
        /// By the caller.
        given: usize,
    },
    /// This end is not the one that can do it.
    #[error("this call needs {0}")]
    Needs(&'static str),
    /// The entity has gone, or never was.
    #[error("entity {0} does not exist")]
    NoSuchEntity(Entity),
    /// The call was sound, and could not be carried out.
    #[error("{0}")]
    Failed(String),
}

impl Error {
    pub(crate) fn failed(cause: impl ToString) -> Self {
        Self::Failed(cause.to_string())
    }

    pub(crate) fn argument(cause: impl ToString) -> Self {
        Self::Argument(cause.to_string())
    }
}

impl From<WorldError> for Error {
    fn from(error: WorldError) -> Self {
        match error {
            WorldError::NoSuchEntity(entity) => Self::NoSuchEntity(entity),
            WorldError::Full => Self::failed(error),
            _ => Self::argument(error),
        }
    }
}
