//! Who is sent which entity, as components.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use bevy_transform::components::Transform;
use tickwire::PlayerId;
use tickwire::replication::{View, Visibility};

use super::NetServer;
use crate::NetId;
use crate::plugin::{Part, Stage};
use crate::ticking::report;

/// Ends the walk up a hierarchy that the game has tied in a loop.
const MAX_DEPTH: usize = 256;

/// Who is sent an entity, and its descendants that have none of their own. Without one, everyone.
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
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Priority(pub f32);

/// On the server, has a player look from this entity's `Transform`. A player has one at a time.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[require(Transform)]
pub struct Viewer {
    player: PlayerId,
    radius: f32,
    full_rate_radius: f32,
}

impl Viewer {
    /// A sphere, within which the player is sent what is [`Interest::NEARBY`].
    pub fn new(player: PlayerId, radius: f32) -> Self {
        Self { player, radius, full_rate_radius: f32::INFINITY }
    }

    /// See [`View::full_rate_within`].
    #[must_use]
    pub fn full_rate_within(self, radius: f32) -> Self {
        Self { full_rate_radius: radius, ..self }
    }
}

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Stage::ServerSend, (place, look).in_set(Part::Components));
    app.add_observer(stop_looking);
}

#[derive(SystemParam)]
struct Tree<'w, 's> {
    parents: Query<'w, 's, &'static ChildOf>,
    transforms: Query<'w, 's, &'static Transform>,
    interests: Query<'w, 's, &'static Interest>,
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

    fn inherited(&self, entity: Entity) -> Option<&Interest> {
        self.ancestors(entity).find_map(|it| self.interests.get(it).ok())
    }
}

type Traits<'a> = (Option<&'a Transform>, Option<&'a Interest>, Option<&'a Priority>);

/// It goes over every entity, since a removal or an ancestor's change leaves no mark on one.
fn place(mut server: ResMut<NetServer>, entities: Query<(Entity, &NetId, Traits)>, tree: Tree) {
    for (entity, id, (transform, interest, priority)) in &entities {
        let interest = interest.or_else(|| tree.inherited(entity));
        report(server.set_visibility(id.0, interest.map_or(Visibility::EVERYONE, |it| it.0)));
        report(server.set_priority(id.0, priority.map_or(1.0, |it| it.0)));
        if let Some(transform) = transform {
            report(server.set_position(id.0, tree.position(entity, transform)));
        }
    }
}

fn look(mut server: ResMut<NetServer>, viewers: Query<(Entity, &Viewer, &Transform)>, tree: Tree) {
    for (entity, viewer, transform) in &viewers {
        let view = View::new(tree.position(entity, transform), viewer.radius);
        server.set_view(viewer.player, view.full_rate_within(viewer.full_rate_radius));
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
