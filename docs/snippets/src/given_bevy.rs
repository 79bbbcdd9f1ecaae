//! The same for Bevy's page, from the crates that `bevy` gathers.

#![allow(dead_code)]

pub use bevy_app::prelude::*;
pub use bevy_ecs::prelude::*;
pub use bevy_math::prelude::*;
pub use bevy_time::prelude::*;
pub use bevy_transform::prelude::*;
#[cfg(feature = "heavy")]
pub use heavy::*;
pub use tickwire_bevy::prelude::*;

pub use crate::given::any;

pub mod bevy {
    pub mod prelude {}
}

#[derive(Replicate, Clone, Copy, Default)]
pub struct Controls {
    pub direction: Vec3,
    pub jump: bool,
}

impl Input for Controls {}

#[derive(Component, Replicate, PartialEq)]
pub struct Velocity(Vec3);

pub fn read_keys() {}
pub fn score() {}
pub fn footsteps() {}

#[cfg(feature = "heavy")]
mod heavy {
    pub use avian3d::prelude::{LinearVelocity, PhysicsPlugins};
    pub use bevy_input::prelude::*;
    pub use leafwing_input_manager::prelude::*;
    pub use tickwire_bevy::avian3d::TickwireAvianPlugin;

    #[derive(bevy_reflect::Reflect, Clone, Debug, PartialEq, Eq, Hash)]
    pub enum Action {
        Jump,
    }

    impl Actionlike for Action {
        fn input_control_kind(&self) -> InputControlKind {
            InputControlKind::Button
        }
    }
}
