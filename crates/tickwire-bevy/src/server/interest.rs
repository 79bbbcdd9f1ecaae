//! Who is sent which entity, as components.

use bevy_app::App;
use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use bevy_transform::components::Transform;
use tickwire::replication::{View, Visibility};
use tickwire::{PlayerId, Replicate, Server};

use super::entities::Newcomers;
use crate::ends::NetServer;
use crate::ids::{NetId, NetIds};
use crate::markers::{LooseParent, MAX_DEPTH, SeenWith};
use crate::report::report;
use crate::stage::{Part, Stage};

/// Who is sent an entity. Without one, a child is sent with its parent, and all else to everyone.
///
/// Players are put in rooms and teams through the [`NetServer`].
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Interest(pub Visibility);

impl Interest {
    /// The players whose [`Viewer`] is near its `Transform`.
    pub const NEARBY: Self = Self(Visibility::NEARBY);

    /// Only its [`Owner`](crate::Owner).
    pub const OWNER: Self = Self(Visibility::OWNER);

    /// The players in a room.
    pub const fn room(room: u32) -> Self {
        Self(Visibility::room(room))
    }

    /// The players in a team.
    pub const fn team(team: u32) -> Self {
        Self(Visibility::team(team))
    }
}

/// How much an entity matters when not everything fits a player's budget. Without one, 1.
#[derive(Component, Replicate, Clone, Copy, Debug, PartialEq)]
#[replicate(rename = "bevy.Priority")]
pub struct Priority(pub f32);

/// On the server, has a player look from this entity's `Transform`. A player has one at a time.
#[derive(Component, Replicate, Clone, Copy, Debug, PartialEq)]
#[replicate(rename = "bevy.Viewer")]
#[require(Transform)]
pub struct Viewer {
    player: PlayerId,
    radius: f32,
    full_rate_radius: Option<f32>,
}

impl Viewer {
    /// A sphere, within which the player is sent what is [`Interest::NEARBY`].
    pub fn new(player: PlayerId, radius: f32) -> Self {
        Self { player, radius, full_rate_radius: None }
    }

    /// See [`View::full_rate_within`].
    #[must_use]
    pub fn full_rate_within(self, radius: f32) -> Self {
        Self { full_rate_radius: Some(radius), ..self }
    }
}

/// Entities whose place, interest or priority is to be worked out again, with their descendants'.
#[derive(Resource, Default)]
struct Stale(Vec<Entity>);

pub(super) fn plugin(app: &mut App) {
    let systems = (move_roots, find_stale, refresh, look).chain();
    app.init_resource::<Stale>().add_systems(Stage::ServerSend, systems.in_set(Part::Components));
    // These leave no mark that change detection could find.
    app.add_observer(
        mark_stale::<Remove, (Interest, Priority, Transform, ChildOf, Disabled, NetId)>,
    );
    app.add_observer(mark_stale::<Insert, (ChildOf, Disabled)>).add_observer(stop_looking);
}

fn mark_stale<E: EntityEvent, B: Bundle>(
    event: On<E, B>,
    _only_on_a_server: If<Res<NetServer>>,
    mut stale: ResMut<Stale>,
) {
    stale.0.push(event.event_target());
}

type SeenOnlyWithAnother = (With<SeenWith>, Without<Interest>, Allow<Disabled>);

#[derive(SystemParam)]
struct Tree<'w, 's> {
    parents: Query<'w, 's, &'static ChildOf, Allow<Disabled>>,
    transforms: Query<'w, 's, &'static Transform>,
    interests: Query<'w, 's, &'static Interest, Allow<Disabled>>,
    seen_with: Query<'w, 's, (), SeenOnlyWithAnother>,
    ids: Res<'w, NetIds>,
}

impl Tree<'_, '_> {
    fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        self.parents.iter_ancestors::<ChildOf>(entity).take(MAX_DEPTH)
    }

    /// `GlobalTransform` is a frame old, and at the origin for an entity that has just come.
    fn position(&self, entity: Entity, local: &Transform) -> [f32; 3] {
        let parents = self.ancestors(entity).map_while(|it| self.transforms.get(it).ok());
        parents.fold(local.translation, |point, parent| parent.transform_point(point)).to_array()
    }

    fn visibility(&self, entity: Entity) -> Visibility {
        let mut line = std::iter::once(entity).chain(self.ancestors(entity));
        line.find_map(|it| self.interests.get(it).ok()).map_or(Visibility::EVERYONE, |it| it.0)
    }

    fn parent(&self, entity: Entity) -> Option<tickwire::Entity> {
        self.ids.id(self.parents.get(entity).ok()?.parent())
    }

    /// Tells the server an entity's parent, and who sees it.
    fn place(&self, server: &mut Server, entity: Entity, id: tickwire::Entity) {
        let parent = self.parent(entity);
        if parent.or(server.parent(id)).is_none() && self.seen_with.contains(entity) {
            return;
        }
        let leader = parent.filter(|_| !self.interests.contains(entity));
        // One that the server refuses as too deep is left to the interest that it inherits.
        let is_tied = server.set_parent(id, leader).is_ok() && leader.is_some();
        let visibility = if is_tied { Visibility::EVERYONE } else { self.visibility(entity) };
        report(server.set_visibility(id, visibility));
        match parent.filter(|_| !is_tied) {
            Some(_) => _ = report(server.set(id, &LooseParent(parent))),
            None => _ = server.remove::<LooseParent>(id),
        }
    }
}

type MovedRoot = (Changed<Transform>, Without<ChildOf>);

/// Most of what moves has no parent, and so needs no look at any other entity.
fn move_roots(server: ResMut<NetServer>, moved: Query<(&NetId, &Transform), MovedRoot>) {
    let server = server.into_inner();
    moved.iter().for_each(|(id, transform)| {
        report(server.set_position(id.0, transform.translation.to_array()));
    });
}

/// An ancestor need not be replicated itself.
type MovedInTree = (Changed<Transform>, Or<(With<Children>, (With<ChildOf>, With<NetId>))>);

fn find_stale(
    mut stale: ResMut<Stale>,
    newcomers: Res<Newcomers>,
    moved: Query<Entity, MovedInTree>,
    interests: Query<Entity, Changed<Interest>>,
    priorities: Query<Entity, Changed<Priority>>,
) {
    stale.0.extend(&newcomers.0);
    moved.iter().chain(&interests).chain(&priorities).for_each(|entity| stale.0.push(entity));
}

type Placement = (&'static NetId, Option<&'static Transform>, Option<&'static Priority>);

fn refresh(
    mut server: ResMut<NetServer>,
    mut stale: ResMut<Stale>,
    entities: Query<Placement, Allow<Disabled>>,
    children: Query<&Children, Allow<Disabled>>,
    tree: Tree,
) {
    let mut stale = std::mem::take(&mut stale.0);
    let mut done = EntityHashSet::with_capacity(stale.len());
    let mut due = Vec::with_capacity(stale.len());
    while let Some(entity) = stale.pop() {
        if done.insert(entity) {
            stale.extend(children.get(entity).into_iter().flatten());
            due.extend(entities.get(entity).ok().map(|parts| (entity, parts)));
        }
    }
    // Every old tie goes first, or a parent and child that change places would make a cycle.
    for &(entity, (id, ..)) in &due {
        if server.parent(id.0).is_some_and(|old| Some(old) != tree.parent(entity)) {
            report(server.set_parent(id.0, None));
        }
    }
    for (entity, (id, transform, priority)) in due {
        tree.place(&mut server, entity, id.0);
        report(server.set_priority(id.0, priority.map_or(1.0, |it| it.0)));
        if let Some(transform) = transform {
            report(server.set_position(id.0, tree.position(entity, transform)));
        }
    }
}

fn look(mut server: ResMut<NetServer>, viewers: Query<(Entity, &Viewer, &Transform)>, tree: Tree) {
    for (entity, viewer, transform) in &viewers {
        let view = View::new(tree.position(entity, transform), viewer.radius);
        server.set_view(
            viewer.player,
            view.full_rate_within(viewer.full_rate_radius.unwrap_or(f32::INFINITY)),
        );
    }
}

fn stop_looking(
    removal: On<Remove, Viewer>,
    viewers: Query<&Viewer>,
    mut server: If<ResMut<NetServer>>,
) {
    if let Ok(viewer) = viewers.get(removal.entity) {
        server.set_view(viewer.player, None);
    }
}
