//! Keeps a client's entities while it goes from one connection, or one host, to the next.

use bevy_ecs::prelude::*;
use tickwire::{Client, ClientEvent};

/// While it is on, the ECS stays as it is. A new connection starts with an empty world, and what
/// that world has again must not be despawned meanwhile.
#[derive(Resource, Clone, Copy, Default, PartialEq)]
pub(super) enum Hold {
    #[default]
    Off,
    /// The client still has the last host's world.
    Leaving,
    Arriving,
}

impl Hold {
    pub(super) fn note(&mut self, event: &ClientEvent) {
        match event {
            ClientEvent::Reconnected(_) => *self = Self::Arriving,
            ClientEvent::LevelChanged(_) | ClientEvent::Disconnected(_) => *self = Self::Off,
            _ => {}
        }
    }

    pub(super) fn end_on_arrival(&mut self, client: &Client) {
        if *self == Self::Arriving && client.has_world() {
            *self = Self::Off;
        }
    }
}
