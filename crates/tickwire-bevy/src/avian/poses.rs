//! Keeps Avian's `Position` and `Rotation` to the `Transform` that both ends have.
//!
//! Avian wakes a body that was changed since its last step, and ignores the game's change to the
//! `Transform` of such a body. So these writes are dated back to that step.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryFilter;
use bevy_ecs::system::{SystemChangeTick, SystemParam};
use bevy_transform::components::Transform;
use bevy_transform::helper::TransformHelper;

use super::engine::collider_tree::update_moved_collider_aabbs;
use super::engine::prelude::{Collider, PhysicsLengthUnit, Position, RigidBody, Rotation};
use super::engine::schedule::LastPhysicsTick;
use super::to_vector;
use crate::ids::NetId;
use crate::markers::{Predictable, Simulated};
use crate::stage::{Part, Stage};

/// In metres: the margin of Avian's bounds. A longer move is the game's, and not rounding.
const MAX_ROUNDING: f32 = 0.05;

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Stage::ServerSend, round::<(Predictable, With<NetId>)>.in_set(Part::Finish));
    app.add_systems(Stage::ClientAfterTick, round::<With<Simulated>>.in_set(Part::Finish));
    // The game's own queries come before the step that would update the bounds.
    let restore = (restore, update_moved_collider_aabbs::<Collider>, date_back).chain();
    app.add_systems(Stage::ClientRestore, restore.in_set(Part::Finish));
}

#[derive(SystemParam)]
struct Poses<'w, 's> {
    roots: Query<'w, 's, &'static Transform, Without<ChildOf>>,
    hierarchy: TransformHelper<'w, 's>,
}

impl Poses<'_, '_> {
    fn of(&self, entity: Entity) -> Option<(Position, Rotation)> {
        let transform = match self.roots.get(entity) {
            Ok(&transform) => transform,
            Err(_) => self.hierarchy.compute_global_transform(entity).ok()?.compute_transform(),
        };
        Some((Position(to_vector(transform.translation)), transform.into()))
    }
}

type Pose<'a> = (Entity, &'a mut Position, &'a mut Rotation, &'a RigidBody);

/// The next step goes on from the rounded `Transform`.
fn round<F: QueryFilter>(
    mut bodies: Query<Pose, (F, Changed<Transform>)>,
    poses: Poses,
    (step, now, unit): (Res<LastPhysicsTick>, SystemChangeTick, Res<PhysicsLengthUnit>),
) {
    for (entity, mut position, mut rotation, body) in &mut bodies {
        let changes = [position.last_changed(), rotation.last_changed()];
        let is_moved_by_game = changes.iter().any(|it| it.is_newer_than(step.0, now.this_run()));
        if let Some(pose) = poses.of(entity).filter(|_| !is_moved_by_game && !body.is_static())
            && pose.0.distance(position.0) <= MAX_ROUNDING * unit.0
        {
            (*position.bypass_change_detection(), *rotation.bypass_change_detection()) = pose;
        }
    }
}

fn restore(mut bodies: Query<Pose, With<NetId>>, poses: Poses) {
    for (entity, mut position, mut rotation, _) in &mut bodies {
        if let Some(pose) = poses.of(entity) {
            position.set_if_neq(pose.0);
            rotation.set_if_neq(pose.1);
        }
    }
}

fn date_back(mut bodies: Query<Pose, With<NetId>>, step: Res<LastPhysicsTick>) {
    for (_, mut position, mut rotation, _) in &mut bodies {
        position.set_last_changed(step.0);
        rotation.set_last_changed(step.0);
    }
}
