//! Why a schema, a pair of schemas or a value was refused.

/// Why a schema could not be built or read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SchemaError {
    /// A type or one of its fields cannot be sent as it is declared.
    #[error("`{path}` {cause}")]
    #[non_exhaustive]
    Invalid {
        /// The type and field, as in `Body.position.x`.
        path: String,
        /// What is wrong and the way out.
        cause: String,
    },
    /// The schema as a whole is past a limit.
    #[error("the schema {0}")]
    TooLarge(&'static str),
    /// The bytes are in a format that this release does not know.
    #[error("the schema is in format {0}, which this release cannot read (update Tickwire)")]
    UnknownFormat(u8),
    /// The bytes are not a schema.
    #[error("the schema is damaged: {0}")]
    Damaged(String),
}

/// Two versions of a schema give one name to things that cannot be converted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{field}` {cause}")]
pub struct SchemaConflict {
    pub(super) field: String,
    pub(super) cause: String,
}

impl SchemaConflict {
    /// The type and field, as in `Body.position.x`.
    pub fn field(&self) -> &str {
        &self.field
    }
}

/// Why a value cannot be sent as its schema stands.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ValueError {
    /// A string, list or map is longer than its `max_len`.
    #[error("`{field}` has a length of {len}; the limit is {limit} (raise its `max_len`)")]
    #[non_exhaustive]
    TooLong {
        /// The type and field.
        field: String,
        /// Bytes of a string, or elements of a list or map.
        len: usize,
        /// The most that the field takes.
        limit: usize,
    },
    /// The whole value is past the limit on any one value.
    #[error("`{name}` takes {size_bytes} bytes unpacked; the limit is 16 MiB (split it up)")]
    #[non_exhaustive]
    TooLarge {
        /// The type.
        name: String,
        /// Its size at eight bytes a number.
        size_bytes: u64,
    },
    /// The value is not of a kind that the field takes.
    #[error("`{field}` {cause}")]
    #[non_exhaustive]
    Mismatch {
        /// The type and field.
        field: String,
        /// What was given and what was expected.
        cause: String,
    },
}
