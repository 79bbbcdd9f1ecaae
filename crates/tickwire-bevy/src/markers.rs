//! The components that say how an entity takes part.

use bevy_ecs::prelude::*;
use tickwire::{PlayerId, Replicate};

/// On the server, sends an entity with its registered components. Clients lose the entity when
/// this is removed.
///
/// On a client it does nothing, except that a predicted tick that spawns an entity with this and
/// the player as [`Owner`] predicts that spawn.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Replicated;

/// The player whose input drives an entity, and whose client predicts it. Clients are sent it.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Owner(pub PlayerId);

/// Kept by the plugin on the entities that this app's own player owns.
#[derive(Component, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Controlled;

/// Kept by the plugin on the entities that this app simulates: all replicated ones on the server,
/// and the predicted ones on a client. Filter the fixed schedule's queries by it.
#[derive(Component, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Simulated;

/// On the server, has every client predict an entity, such as a box that players push.
#[derive(Component, Replicate, Clone, Copy, Debug, Default)]
#[replicate(rename = "bevy.PredictedByAll")]
pub struct PredictedByAll;

/// Names an entity that both ends spawn from a level, so that the client's own copy takes the
/// server's state and no second one appears. Each in a level needs a number of its own.
///
/// A client's copy stays while it is hidden, and is despawned once the server's has been, also
/// for a player who joins later.
#[derive(Component, Replicate, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[component(immutable)]
#[replicate(rename = "bevy.Placed")]
#[require(Replicated)]
pub struct Placed(pub u64);

impl Placed {
    /// Numbers an entity by its name in the level, the same on every platform.
    pub fn named(name: &str) -> Self {
        Self(const_fnv1a_hash::fnv1a_hash_str_64(name))
    }
}

/// Stands, on an entity that is not in any ECS, for a placed one that is gone.
#[derive(Replicate)]
#[replicate(rename = "bevy.Razed")]
pub(crate) struct Razed(pub u64);

/// Names the parent of a child that is seen by an `Interest` of its own, and so may be sent alone.
#[derive(Replicate)]
#[replicate(rename = "bevy.LooseParent")]
pub(crate) struct LooseParent(pub Option<tickwire::Entity>);
