//! Rolls back what touches a predicted body, with the impulses that the solver starts from.
//!
//! Pairs are taken out and put in one at a time, as the narrow phase does. A copy of Avian's whole
//! graphs would name bodies that have come and gone since.

use std::sync::Arc;

use bevy_app::App;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;

use super::engine::collision::contact_types::{ContactEdgeFlags, ContactId};
use super::engine::dynamics::solver::constraint_graph::ConstraintGraph;
use super::engine::dynamics::solver::islands::{BodyIslandNode, PhysicsIslands};
use super::engine::dynamics::solver::joint_graph::JointGraph;
use super::engine::prelude::{
    Collider, ColliderDisabled, ColliderOf, CollidingEntities, ContactEdge, ContactGraph,
    ContactPair, ContactPairFlags, RigidBody, RigidBodyDisabled, Sensor, Sleeping,
};
use crate::markers::Simulated;
use crate::registration::TickwireAppExt;
use crate::stage::{Part, Stage};

/// The pairs that touched after the last tick, and whether each has events.
#[derive(Resource, Clone, Default)]
struct Touching(Arc<[(ContactPair, bool)]>);

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Touching>().add_rollback::<Touching>();
    app.add_systems(Stage::ClientAfterTick, remember);
    app.add_systems(Stage::ClientRollback, (wake, part).chain().in_set(Part::Entities));
    app.add_systems(Stage::ClientRollback, rejoin.in_set(Part::Finish));
}

type Predicted<'w, 's> = Query<'w, 's, (), With<Simulated>>;

fn is_predicted(pair: &ContactPair, predicted: &Predicted) -> bool {
    let ends = [pair.body1.unwrap_or(pair.collider1), pair.body2.unwrap_or(pair.collider2)];
    ends.into_iter().any(|it| predicted.contains(it))
}

fn remember(graph: Res<ContactGraph>, predicted: Predicted, mut touching: ResMut<Touching>) {
    let pairs = graph.iter_active_touching().chain(graph.iter_sleeping_touching());
    let pairs = pairs.filter(|pair| is_predicted(pair, &predicted)).map(|pair| {
        let edge = graph.get_edge_by_id(pair.contact_id);
        (pair.clone(), edge.is_some_and(ContactEdge::events_enabled))
    });
    touching.0 = pairs.collect();
}

/// A sleeping body's pairs are out of reach. Those that should sleep are put back to it later.
fn wake(bodies: Query<Entity, (With<Simulated>, With<Sleeping>)>, mut commands: Commands) {
    bodies.iter().for_each(|entity| _ = commands.entity(entity).try_remove::<Sleeping>());
}

fn part(mut graphs: Graphs, predicted: Predicted) {
    let pairs = graphs.contacts.iter_active_touching().filter(|it| is_predicted(it, &predicted));
    let ids: Vec<_> = pairs.map(|pair| pair.contact_id).collect();
    ids.into_iter().for_each(|id| graphs.part(id));
}

type Enabled = (With<Collider>, Without<ColliderDisabled>);
type Awake = (Without<RigidBodyDisabled>, Without<Sleeping>);

/// A pair is left to the narrow phase if a collider or body is no longer what it was.
fn rejoin(
    mut graphs: Graphs,
    touching: Res<Touching>,
    colliders: Query<(Option<&ColliderOf>, Has<Sensor>), Enabled>,
    bodies: Query<&RigidBody, Awake>,
) {
    for (pair, has_events) in touching.0.iter() {
        let is_unchanged = |collider, body: Option<Entity>, static_flag| {
            let Ok((of, is_sensor)) = colliders.get(collider) else { return false };
            let is_static = body.and_then(|it| bodies.get(it).ok()).map(RigidBody::is_static);
            let is_solid = !is_sensor && is_static == Some(pair.flags.contains(static_flag));
            of.map(|it| it.body) == body && (is_solid || !pair.generates_constraints())
        };
        if is_unchanged(pair.collider1, pair.body1, ContactPairFlags::STATIC1)
            && is_unchanged(pair.collider2, pair.body2, ContactPairFlags::STATIC2)
        {
            graphs.join(pair, *has_events);
        }
    }
}

type EvenDisabled = Or<(With<Disabled>, Without<Disabled>)>;

/// Every place in which Avian notes that a pair touches.
#[derive(SystemParam)]
struct Graphs<'w, 's> {
    contacts: ResMut<'w, ContactGraph>,
    constraints: ResMut<'w, ConstraintGraph>,
    joints: ResMut<'w, JointGraph>,
    islands: Option<ResMut<'w, PhysicsIslands>>,
    nodes: Query<'w, 's, &'static mut BodyIslandNode, EvenDisabled>,
    lists: Query<'w, 's, &'static mut CollidingEntities>,
}

impl Graphs<'_, '_> {
    /// The pair stays, as one whose bounds overlap.
    fn part(&mut self, id: ContactId) {
        let Some((edge, pair)) = self.contacts.get_mut_by_id(id) else { return };
        pair.manifolds.clear();
        pair.flags.remove(ContactPairFlags::TOUCHING);
        edge.flags.remove(ContactEdgeFlags::TOUCHING);
        let (colliders, has_island) = ([edge.collider1, edge.collider2], edge.island.is_some());
        if let Some((body1, body2)) = edge.body1.zip(edge.body2) {
            while self
                .constraints
                .pop_manifold(&mut self.contacts.edges, id, body1, body2)
                .is_some()
            {}
        }
        if let Some(islands) = self.islands.as_mut().filter(|_| has_island) {
            islands.remove_contact(id, &mut self.nodes, &mut self.contacts.edges, &self.joints);
        }
        self.list(colliders, false);
    }

    fn join(&mut self, saved: &ContactPair, has_events: bool) {
        let colliders @ [collider1, collider2] = [saved.collider1, saved.collider2];
        if self.contacts.get_edge(collider1, collider2).is_some_and(ContactEdge::is_touching) {
            return;
        }
        // The present pair may have the two the other way round.
        self.contacts.remove_edge(collider1, collider2);
        let mut edge = ContactEdge::new(collider1, collider2);
        (edge.body1, edge.body2, edge.flags) =
            (saved.body1, saved.body2, ContactEdgeFlags::TOUCHING);
        edge.flags.set(ContactEdgeFlags::CONTACT_EVENTS, has_events);
        let added = self.contacts.add_edge_with(edge, |pair| {
            let id = std::mem::replace(pair, saved.clone()).contact_id;
            pair.contact_id = id;
        });
        let Some(id) = added else { return };
        if let Some((edge, pair)) = self.contacts.get_mut_by_id(id)
            && pair.generates_constraints()
        {
            pair.manifolds.iter().for_each(|_| self.constraints.push_manifold(edge, pair));
            if let Some(islands) = &mut self.islands {
                islands.add_contact(id, &mut self.nodes, &mut self.contacts, &mut self.joints);
            }
        }
        self.list(colliders, true);
    }

    fn list(&mut self, [first, second]: [Entity; 2], is_touching: bool) {
        for (own, other) in [(first, second), (second, first)] {
            if let Ok(mut list) = self.lists.get_mut(own) {
                _ = if is_touching { list.insert(other) } else { list.remove(&other) };
            }
        }
    }
}
