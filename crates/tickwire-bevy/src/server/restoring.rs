//! Makes the ECS what a server that was restored from a checkpoint has.

use std::collections::HashMap;

use bevy_app::App;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use tickwire::Replicate;
use tickwire::replication::Visibility;
use tickwire::schema::Adapter;

use super::Interest;
use super::entities::Ruins;
use crate::ends::NetServer;
use crate::ids::{MapEntity, NetId, NetIds};
use crate::markers::{LooseParent, Owner, Placed, Razed, Replicated, SeenWith, Simulated};
use crate::stage::{Part, Stage};

/// Says that the app can restore.
#[derive(Resource)]
pub(crate) struct Restorer;

/// A [`SeenWith`] as checkpoints have it.
#[derive(Replicate)]
#[replicate(rename = "bevy.SeenWith", access = ServerOnly)]
pub(crate) struct Source(#[replicate(with = MapEntity)] Entity);

impl Adapter<SeenWith> for Source {
    type Wire = Self;

    fn to_wire(seen_with: &SeenWith) -> Self {
        Self(seen_with.0)
    }

    fn from_wire(source: Self) -> SeenWith {
        SeenWith(source.0)
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.insert_resource(Restorer);
    app.add_systems(
        Stage::ServerRestore,
        (bind.in_set(Part::Entities), relate.in_set(Part::Finish)),
    );
}

fn bind(
    server: Res<NetServer>,
    placed: Query<(&Placed, Entity), Allow<Disabled>>,
    (ids, mut ruins): (Res<NetIds>, ResMut<Ruins>),
    mut commands: Commands,
) {
    let level: HashMap<_, _> = placed.iter().collect();
    for id in server.entities() {
        if let Some(Razed(number)) = server.get(id) {
            ruins.of(&server).insert(number, id);
            level.get(&Placed(number)).inspect(|&&entity| commands.entity(entity).try_despawn());
        } else if ids.entity(id).is_none() {
            let known = server.get::<Placed>(id).and_then(|it| level.get(&it).copied());
            ids.bind(id, known.unwrap_or_else(|| commands.spawn_empty().id()));
        }
    }
}

fn relate(
    server: Res<NetServer>,
    ids: Res<NetIds>,
    parents: Query<&ChildOf>,
    mut commands: Commands,
) {
    for (id, entity) in server.entities().filter_map(|id| Some((id, ids.entity(id)?))) {
        let loose = server.get::<LooseParent>(id).and_then(|it| it.0);
        let parent = server.parent(id).or(loose).and_then(|it| ids.entity(it));
        let is_limited = |it: &Visibility| loose.is_some() || *it != Visibility::EVERYONE;
        let interest =
            server.visibility(id).filter(is_limited).filter(|_| server.get::<Source>(id).is_none());
        // A parent that is not replicated is the level's own affair.
        let old = parents.get(entity).ok().map(ChildOf::parent).filter(|&it| ids.id(it).is_some());
        let Ok(mut entity) = commands.get_entity(entity) else { continue };
        if parent != old {
            put(&mut entity, parent.map(ChildOf));
        }
        put(&mut entity, server.owner(id).map(Owner));
        put(&mut entity, interest.map(Interest));
        entity.try_insert((Replicated, Simulated)).try_insert_if_new(NetId(id));
    }
}

pub(super) fn put<C: Component>(entity: &mut EntityCommands, component: Option<C>) {
    match component {
        Some(component) => entity.try_insert(component),
        None => entity.try_remove::<C>(),
    };
}
