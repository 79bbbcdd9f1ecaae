//! Compiled once for each dimension, whose module gives the crate and the types that differ.
//!
//! A body's `Transform`, velocities and sleep come from the server. All else that Avian keeps
//! between steps is worked out from those, or rolled back from the client's own history.

mod bodies;
mod contacts;
mod order;
mod poses;
mod queries;
mod sleep;

use bevy_app::{App, Plugin};

pub use self::queries::SeenQuery;
use super::{Orientation, Spin, engine, to_vector};

/// Replicates and predicts Avian's bodies. Add it after the [`TickwirePlugin`](crate::TickwirePlugin),
/// in an app whose physics runs in the fixed schedule.
///
/// Each end gives an entity its `RigidBody` and `Collider` itself. On a client, a dynamic body that
/// is not predicted is made kinematic until it is.
#[derive(Clone, Copy, Debug, Default)]
pub struct TickwireAvianPlugin;

impl Plugin for TickwireAvianPlugin {
    fn build(&self, app: &mut App) {
        app.add_plugins((bodies::plugin, contacts::plugin, order::plugin));
        app.add_plugins((poses::plugin, sleep::plugin));
    }
}
