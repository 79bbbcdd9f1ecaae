//! `Transform`.

use bevy_app::App;
use bevy_math::{Quat, Vec3};
use bevy_transform::components::Transform;
use tickwire::Replicate;
use tickwire::schema::Adapter;

use crate::registration::TickwireAppExt;
use crate::rule::Rule;

/// How `Transform` is sent unless the game chooses otherwise: predicted and interpolated, with
/// lengths in steps of 1/1024 and 16 bits for each of a rotation's three smallest components.
///
/// It is also the type to ask the server for, as in `server.seen_by::<NetTransform>(..)`.
#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
#[replicate(rename = "Transform")]
pub struct NetTransform {
    #[replicate(step = 1.0 / 1024.0)]
    translation: Vec3,
    #[replicate(bits = 16)]
    rotation: Quat,
    #[replicate(step = 1.0 / 1024.0)]
    scale: Vec3,
}

impl Adapter<Transform> for NetTransform {
    type Wire = Self;

    fn to_wire(&Transform { translation, rotation, scale }: &Transform) -> Self {
        Self { translation, rotation, scale }
    }

    fn from_wire(wire: Self) -> Transform {
        wire.into()
    }
}

impl From<NetTransform> for Transform {
    fn from(NetTransform { translation, rotation, scale }: NetTransform) -> Self {
        Self { translation, rotation, scale }
    }
}

pub(crate) fn register(app: &mut App) {
    app.replicate_with(Rule::<Transform, NetTransform>::adapted().predicted().interpolated());
}
