//! The components that say how an entity takes part.

use bevy_ecs::prelude::*;
use tickwire::{PlayerId, Replicate};

/// Ends the walk up a hierarchy that the game has tied in a loop.
pub(crate) const MAX_DEPTH: usize = 256;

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

/// Which of its [`Owner`]'s [local players](crate::TickwirePlugin::local_players) drives an entity,
/// counting from zero. Without one, the first. Clients are sent it.
#[derive(Component, Replicate, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[replicate(rename = "bevy.LocalPlayer")]
pub struct LocalPlayer(pub u8);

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

/// On the server, has these players predict an entity, as its owner does. All who see the entity
/// are sent the list.
#[derive(Component, Replicate, Clone, Debug, Default, PartialEq, Eq)]
#[replicate(rename = "bevy.PredictedBy")]
pub struct PredictedBy(pub Vec<PlayerId>);

/// On the server, has a client predict an entity from when it is within this distance of something
/// that the player owns, until it is a tenth further away.
#[derive(Component, Replicate, Clone, Copy, Debug, PartialEq)]
#[replicate(rename = "bevy.PredictedNearby")]
pub struct PredictedNearby(pub f32);

/// The entities that some client may be predicting.
pub(crate) type Predictable =
    Or<(With<Owner>, With<PredictedByAll>, With<PredictedBy>, With<PredictedNearby>)>;

/// On the server, has an entity sent to whoever sees another, so that a hidden player's bullet does
/// not give them away. Spawn it with this, in a tick that the other entity outlives.
///
/// It lasts until the entity gets an [`Interest`](crate::Interest) or a parent.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable)]
pub struct SeenWith(pub Entity);

/// Despawns an entity when the server next [changes level](tickwire::Server::change_level). It need
/// not be replicated: a client's own scenery goes before `Update` hears of the change.
#[derive(Component, Replicate, Clone, Copy, Debug, Default)]
#[replicate(rename = "bevy.LevelScoped")]
pub struct LevelScoped;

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
