//! Why a server or client could not be built, or a message not sent.

use std::fmt;

use crate::link::{LinkSimulationError, QueueError};
use crate::schema::ValueError;
use crate::{Entity, PlayerId};

/// Why an option was not accepted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ConfigError {
    /// An option has a value that it cannot take.
    #[error("`{option}` is {value}; it must be {allowed}")]
    #[non_exhaustive]
    OutOfRange {
        /// The method that sets it.
        option: &'static str,
        /// What it was set to.
        value: String,
        /// What it can be.
        allowed: String,
    },
    /// This build cannot simulate a link.
    #[error(transparent)]
    LinkSimulation(#[from] LinkSimulationError),
}

impl ConfigError {
    pub(crate) fn out_of_range(
        option: &'static str,
        value: impl ToString,
        allowed: impl ToString,
    ) -> Self {
        Self::OutOfRange { option, value: value.to_string(), allowed: allowed.to_string() }
    }
}

/// Why a message was not sent. Nothing of it went to anyone.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SendError {
    /// The type is not one of the schema's messages.
    #[error("`{0}` is not a message of the schema (add it with `.message::<T>()`)")]
    NotInSchema(&'static str),
    /// The server runs a version that lacks this message.
    #[error("the server's schema has no message `{0}`")]
    UnknownToServer(&'static str),
    /// A string, list or map in it is longer than its field allows.
    #[error(transparent)]
    Value(#[from] ValueError),
    /// The message is over the server's `max_message_bytes`.
    #[error("message `{name}` is {}; the limit is {} (raise `max_message_bytes`)", Size(*size_bytes), Size(*limit_bytes))]
    #[non_exhaustive]
    TooLarge {
        /// The message's type.
        name: String,
        /// Its encoded size.
        size_bytes: usize,
        /// The limit.
        limit_bytes: usize,
    },
    /// An unreliable message must fit in one packet.
    #[error("message `{name}` is {}; an unreliable one must fit a packet, which takes {} (use a reliable channel)", Size(*size_bytes), Size(*limit_bytes))]
    #[non_exhaustive]
    TooLargeForPacket {
        /// The message's type.
        name: String,
        /// Its encoded size.
        size_bytes: usize,
        /// What a packet on this path takes.
        limit_bytes: usize,
    },
    /// The link has not yet carried what was sent before.
    #[error("the send queue is full (it takes {}, in up to 32,768 messages); try again on a later tick", Size(*limit_bytes))]
    #[non_exhaustive]
    QueueFull {
        /// What the queue holds.
        limit_bytes: usize,
    },
    /// Too many calls are waiting for their replies.
    #[error("{limit} calls are waiting for a reply, which is the limit; wait for some to end")]
    #[non_exhaustive]
    TooManyCalls {
        /// How many may wait.
        limit: usize,
    },
    /// The client has not joined yet, is reconnecting, or has left.
    #[error("not connected to the server; send after `Joined` or `Reconnected`")]
    NotConnected,
    /// The player is reconnecting, or has left.
    #[error("{0} is not connected")]
    PlayerNotConnected(PlayerId),
    /// The connection that a call came on has ended, so nobody waits for the reply.
    #[error("the caller's connection has ended")]
    CallerGone,
    /// Only an entity's owner may write it, and only components declared owner-writable.
    #[error(
        "`{component}` of entity {entity} is not this client's to write; it must own the entity, and the schema must declare the component owner-writable"
    )]
    #[non_exhaustive]
    NotWritable {
        /// The entity.
        entity: Entity,
        /// The component's type.
        component: &'static str,
    },
}

impl SendError {
    pub(crate) fn from_queue(error: QueueError, name: &str, bytes: usize, reliable: bool) -> Self {
        match error {
            QueueError::Full { limit_bytes } => Self::QueueFull { limit_bytes },
            QueueError::TooLarge { limit_bytes } if reliable => {
                Self::TooLarge { name: name.into(), size_bytes: bytes, limit_bytes }
            }
            QueueError::TooLarge { limit_bytes } => {
                Self::TooLargeForPacket { name: name.into(), size_bytes: bytes, limit_bytes }
            }
        }
    }
}

/// Exact unless it is a whole number of MiB, so that a size never reads the same as its limit.
struct Size(usize);

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MIB: usize = 1 << 20;
        match self.0 {
            bytes if bytes >= MIB && bytes % MIB == 0 => write!(f, "{} MiB", bytes / MIB),
            bytes if bytes >= MIB && bytes % MIB >= MIB / 10 => {
                write!(f, "{:.1} MiB", bytes as f64 / MIB as f64)
            }
            bytes => write!(f, "{bytes} bytes"),
        }
    }
}
