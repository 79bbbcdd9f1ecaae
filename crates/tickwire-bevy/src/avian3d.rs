//! Physics with Avian in 3D: predicted bodies, and queries at the time that a player saw.

#[path = "avian/mod.rs"]
#[allow(clippy::duplicate_mod, reason = "Avian is two crates with one API")]
mod avian;

use avian3d as engine;
use bevy_math::{Quat, Vec3};

pub use self::avian::{SeenQuery, TickwireAvianPlugin};

type Spin = Vec3;
type Orientation = Quat;

fn to_vector(translation: Vec3) -> Vec3 {
    translation
}
