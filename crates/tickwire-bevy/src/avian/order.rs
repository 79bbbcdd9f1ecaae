//! Has both ends solve the contacts of predicted bodies in one order.
//!
//! Avian's own order follows when each collider was added and each contact began. That differs
//! between the ends and after a rollback, and a stack then settles differently on every tick.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;

use super::engine::dynamics::solver::constraint_graph::ConstraintGraph;
use super::engine::prelude::{
    ColliderTransform, ContactGraph, ContactPair, NarrowPhaseSystems, PhysicsSchedule, Position,
};
use crate::ids::NetId;
use crate::markers::{Predictable, Simulated};

pub(super) fn plugin(app: &mut App) {
    let systems = (orient.in_set(NarrowPhaseSystems::First), sort.in_set(NarrowPhaseSystems::Last));
    app.add_systems(PhysicsSchedule, systems.ambiguous_with_all());
}

/// A collider as both ends know it: by its body's id and its place on that, or by where it stands.
type Rank = (Option<tickwire::Entity>, [u32; 3]);

#[derive(SystemParam)]
struct Ranks<'w, 's> {
    predicted: Query<'w, 's, (), (With<Simulated>, Predictable)>,
    ids: Query<'w, 's, &'static NetId>,
    places: Query<'w, 's, (&'static Position, &'static ColliderTransform)>,
}

impl Ranks<'_, '_> {
    fn of(&self, pair: &ContactPair) -> Option<[Rank; 2]> {
        let (body1, body2) = pair.body1.zip(pair.body2)?;
        if !self.predicted.contains(body1) && !self.predicted.contains(body2) {
            return None;
        }
        Some([self.rank(pair.collider1, body1)?, self.rank(pair.collider2, body2)?])
    }

    fn rank(&self, collider: Entity, body: Entity) -> Option<Rank> {
        let (id, (position, on_body)) = (self.ids.get(body).ok(), self.places.get(collider).ok()?);
        let place = if id.is_some() { on_body.translation } else { position.0 }.to_array();
        Some((
            id.map(|it| it.0),
            [0, 1, 2].map(|axis| place.get(axis).map_or(0, |it| it.to_bits())),
        ))
    }
}

/// Which collider comes first decides the order of a contact's points.
fn orient(mut graph: ResMut<ContactGraph>, ranks: Ranks) {
    let is_reversed = |pair: &&ContactPair| ranks.of(pair).is_some_and(|[a, b]| a < b);
    let reversed: Vec<_> =
        graph.iter_active().filter(is_reversed).map(|it| it.contact_id).collect();
    for id in reversed {
        let Some((edge, pair)) = graph.get_mut_by_id(id) else { continue };
        (edge.collider1, edge.collider2) = (pair.collider2, pair.collider1);
        (edge.body1, edge.body2) = (pair.body2, pair.body1);
        (pair.collider1, pair.collider2) = (edge.collider1, edge.collider2);
        (pair.body1, pair.body2) = (edge.body1, edge.body2);
    }
}

/// A constraint takes the first of the solver's batches that has neither of its bodies.
fn sort(mut graph: ResMut<ContactGraph>, mut constraints: ResMut<ConstraintGraph>, ranks: Ranks) {
    let pairs = graph.iter_active_touching();
    let pairs = pairs.filter_map(|it| Some((ranks.of(it)?, it.contact_id, it.body1?, it.body2?)));
    let mut pairs: Vec<_> = pairs.map(|pair| (pair, 0)).collect();
    pairs.sort_by_key(|((ranks, ..), _)| *ranks);
    for ((_, id, body1, body2), manifolds) in &mut pairs {
        while constraints.pop_manifold(&mut graph.edges, *id, *body1, *body2).is_some() {
            *manifolds += 1;
        }
    }
    for ((_, id, ..), manifolds) in pairs {
        let Some((edge, pair)) = graph.get_mut_by_id(id) else { continue };
        (0..manifolds).for_each(|_| constraints.push_manifold(edge, pair));
    }
}
