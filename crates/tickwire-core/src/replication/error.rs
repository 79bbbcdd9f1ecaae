//! Why a write to the world was refused.

use crate::Entity;
use crate::schema::ValueError;

/// Why a write to the world was refused. Nothing has changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WorldError {
    /// The entity was despawned, or was never spawned here.
    #[error("entity {0} does not exist")]
    NoSuchEntity(Entity),
    /// The schema has no such component.
    #[error("`{0}` is not a component of the schema (add it with `SchemaBuilder::component`)")]
    UnknownComponent(String),
    /// The value does not fit its schema.
    #[error(transparent)]
    Value(#[from] ValueError),
    /// Every entity index is taken.
    #[error("the world has 4,194,303 entities, which is the limit")]
    Full,
    /// An entity would be its own ancestor.
    #[error("entity {0} cannot be a child of itself or of one of its descendants")]
    Cycle(Entity),
    /// A hierarchy would be too deep.
    #[error("entity {0} or a descendant would have more than 32 ancestors, which is the limit")]
    TooDeep(Entity),
    /// A component that is sent to everyone, or to nobody, was to be revealed.
    #[error("`{0}` cannot be revealed to a player (give it `Access::OwnerOnly` or `Access::Team`)")]
    NotPrivate(String),
    /// Too many types of component have been revealed.
    #[error("`{0}` cannot be revealed: 14 other types of component have been, which is the limit")]
    TooManyRevealed(String),
}
