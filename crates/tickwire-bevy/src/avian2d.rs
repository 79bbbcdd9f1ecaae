//! Physics with Avian in 2D: predicted bodies, and queries at the time that a player saw.

#[path = "avian/mod.rs"]
mod avian;

use avian2d as engine;
use bevy_math::{Vec2, Vec3};

pub use self::avian::{SeenQuery, TickwireAvianPlugin};

type Spin = f32;
type Orientation = f32;

fn to_vector(translation: Vec3) -> Vec2 {
    translation.truncate()
}
