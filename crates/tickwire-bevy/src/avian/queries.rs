//! Ray and shape queries in the world as a player saw it.
//!
//! No collider is moved. For each one that was seen elsewhere, the query is moved the other way, and
//! Avian answers it for that collider alone.

use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use tickwire::PlayerId;

use super::engine::math::{Dir, Vector};
use super::engine::prelude::{
    Collider, Position, RayHitData, Rotation, ShapeCastConfig, ShapeHitData, SpatialQuery,
    SpatialQueryFilter,
};
use super::{Orientation, to_vector};
use crate::ids::NetId;
use crate::rewind::Rewind;

/// A rigid move, from where a collider was seen to where it is.
#[derive(Clone, Copy, Default)]
struct Shift {
    from: Vector,
    turn: Rotation,
    to: Vector,
}

impl Shift {
    fn point(self, point: Vector) -> Vector {
        self.to + self.turn * (point - self.from)
    }

    fn direction(self, direction: Dir) -> Dir {
        Dir::new(self.turn * *direction).unwrap_or(direction)
    }

    fn orientation(self, orientation: Orientation) -> Orientation {
        (self.turn * Rotation::from(orientation)).into()
    }

    fn inverse(self) -> Self {
        Self { from: self.to, turn: self.turn.inverse(), to: self.from }
    }
}

type MaybeReplicated = (With<Collider>, Or<(With<NetId>, With<ChildOf>)>);

/// Avian's `SpatialQuery` with lag compensation: each collider is where [`Rewind`] says that a
/// player saw it. It has its present shape, and one that is gone is not found.
#[derive(SystemParam)]
pub struct SeenQuery<'w, 's> {
    present: SpatialQuery<'w, 's>,
    rewind: Rewind<'w, 's>,
    colliders: Query<'w, 's, (Entity, &'static Position, &'static Rotation), MaybeReplicated>,
}

impl SeenQuery<'_, '_> {
    /// The first collider along a ray, as `SpatialQuery::cast_ray`.
    pub fn cast_ray(
        &self,
        player: PlayerId,
        origin: Vector,
        direction: Dir,
        max_distance: f32,
        solid: bool,
        filter: &SpatialQueryFilter,
    ) -> Option<RayHitData> {
        let hits = self.ask(player, |shift, is_asked| {
            let (origin, direction) = (shift.point(origin), shift.direction(direction));
            let hit = self.present.cast_ray_predicate(
                origin,
                direction,
                max_distance,
                solid,
                filter,
                is_asked,
            );
            hit.map(|hit| RayHitData { normal: shift.inverse().turn * hit.normal, ..hit })
        });
        hits.into_iter().min_by(|a, b| a.distance.total_cmp(&b.distance))
    }

    /// The first collider that a moving shape meets, as `SpatialQuery::cast_shape`.
    #[expect(clippy::too_many_arguments, reason = "Avian's, after the player")]
    pub fn cast_shape(
        &self,
        player: PlayerId,
        shape: &Collider,
        origin: Vector,
        rotation: Orientation,
        direction: Dir,
        config: &ShapeCastConfig,
        filter: &SpatialQueryFilter,
    ) -> Option<ShapeHitData> {
        let hits = self.ask(player, |shift, is_asked| {
            let (origin, rotation) = (shift.point(origin), shift.orientation(rotation));
            let (direction, back) = (shift.direction(direction), shift.inverse());
            let hit = self
                .present
                .cast_shape_predicate(shape, origin, rotation, direction, config, filter, is_asked);
            hit.map(|hit| ShapeHitData {
                point1: back.point(hit.point1),
                point2: back.point(hit.point2),
                normal1: back.turn * hit.normal1,
                normal2: back.turn * hit.normal2,
                ..hit
            })
        });
        hits.into_iter().min_by(|a, b| a.distance.total_cmp(&b.distance))
    }

    /// The colliders that overlap a shape, as `SpatialQuery::shape_intersections`.
    pub fn shape_intersections(
        &self,
        player: PlayerId,
        shape: &Collider,
        position: Vector,
        rotation: Orientation,
        filter: &SpatialQueryFilter,
    ) -> Vec<Entity> {
        self.ask(player, |shift, is_asked| {
            let (position, rotation) = (shift.point(position), shift.orientation(rotation));
            let mut found = self.present.shape_intersections(shape, position, rotation, filter);
            found.retain(|&collider| is_asked(collider));
            found
        })
    }

    /// Asks once for each collider that has moved since it was seen, and once for all the rest.
    fn ask<R: IntoIterator>(
        &self,
        player: PlayerId,
        query: impl Fn(Shift, &dyn Fn(Entity) -> bool) -> R,
    ) -> Vec<R::Item> {
        let (mut found, mut elsewhere) = (Vec::new(), EntityHashSet::new());
        for (entity, position, &rotation) in &self.colliders {
            let seen = self.rewind.transform(player, entity).map(|it| it.compute_transform());
            let shift = seen.map(|seen| Shift {
                from: to_vector(seen.translation),
                turn: rotation * Rotation::from(seen).inverse(),
                to: position.0,
            });
            let is_still = |shift: Shift| {
                let points = [Vector::X, Vector::Y, Vector::ZERO].map(|it| shift.from + it);
                points.into_iter().all(|it| shift.point(it).abs_diff_eq(it, STILL))
            };
            if !shift.is_some_and(is_still) {
                elsewhere.insert(entity);
                found.extend(shift.into_iter().flat_map(|it| query(it, &|other| other == entity)));
            }
        }
        found.extend(query(Shift::default(), &|it| !elsewhere.contains(&it)));
        found
    }
}

/// A collider that is this close to where it was seen differs by no more than rounding.
const STILL: f32 = 1.0 / 1024.0;
