//! Why a tick could not be simulated.

use crate::replication::WorldError;
use crate::schema::ValueError;
use crate::session::SendError;

/// A mistake in how the game uses prediction. Nothing that a peer sends causes one, except a server
/// that lacks the input type.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PredictionError {
    /// The input type is not among the schema's messages.
    #[error("input `{0}` is not in the schema (add it with `.message::<T>()`)")]
    InputNotInSchema(&'static str),
    /// The server's schema has no message of the input's name.
    #[error("the server does not know input `{0}` (it runs another version of the game)")]
    InputUnknownToServer(&'static str),
    /// The step wrote a type that is not among the schema's components.
    #[error("component `{0}` is not in the schema (add it with `.component::<T>()`)")]
    ComponentNotInSchema(&'static str),
    /// [`Client::simulate`](crate::Client::simulate) was called before any tick was predicted.
    #[error(
        "there is no tick to simulate yet (call `advance` first, and only go on if it gives one)"
    )]
    NoTick,
    /// The server has no room for another entity.
    #[error("the step spawned more entities than the server can hold")]
    TooManyEntities,
    /// An input or a component is longer than its limit.
    #[error(transparent)]
    Value(#[from] ValueError),
    /// One tick's input does not fit in a packet.
    #[error(transparent)]
    Send(#[from] SendError),
    /// The server refused a change of parent that the step made.
    #[error(transparent)]
    Hierarchy(WorldError),
}
