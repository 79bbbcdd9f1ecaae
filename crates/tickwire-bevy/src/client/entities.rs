//! Spawns and despawns a client's entities as the server's come and go.

use bevy_app::App;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use tickwire::{Change, Client, ClientEvent, Tick};

use super::copies::{FromLevel, News, release};
use super::level::{Level, settle};
use crate::ends::{NetClient, NetClientEvent};
use crate::ids::{NetId, NetIds};
use crate::markers::{Controlled, Owner, Placed, Razed, Simulated};
use crate::stage::{Part, Stage};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<News>().init_resource::<Hidden>().add_observer(forget);
    app.add_systems(Stage::ClientApply, take_changes.in_set(Part::Entities));
    let finish = (set_owners, mark_controlled, finish, hide_old_level).chain();
    app.add_systems(Stage::ClientApply, finish.in_set(Part::Finish));
    app.add_systems(Stage::ClientApply, settle.after(take_changes).in_set(Part::Entities));
    app.add_systems(Stage::ClientDeliver, mark_controlled.in_set(Part::Entities));
}

pub(super) fn take_changes(
    mut client: ResMut<NetClient>,
    (mut news, mut level): (ResMut<News>, ResMut<Level>),
    ids: Res<NetIds>,
    simulated: Query<(), With<Simulated>>,
    mut commands: Commands,
) {
    let is_replay = client.playback().is_some();
    let mut restated =
        if news.is_afresh { restate(&mut client, &ids) } else { Vec::new() }.into_iter();
    while let Some(change) = restated.next().or_else(|| client.poll_change()) {
        match change {
            Change::Spawned(id) => match client.get::<Razed>(id) {
                Some(Razed(number)) => level.raze(number, id),
                None => {
                    let placed = client.get::<Placed>(id);
                    let known = ids.entity(id).or_else(|| level.entity(placed?));
                    let entity = known.unwrap_or_else(|| commands.spawn_empty().id());
                    level.note(placed, id);
                    news.adopt(entity, id, &ids, &mut commands);
                }
            },
            Change::Changed(id, component) | Change::Removed(id, component) => {
                news.changed.push((component, id));
            }
            Change::OwnerChanged(id) => news.owners.push(id),
            Change::ParentChanged(id) => news.parents.push(id),
            Change::Despawned(id) | Change::Hidden(id) => {
                level.forget(id);
                news.has_turnover = true;
                // What is predicted is ahead of the drawn tick, and has no past to finish.
                // Nor has what a replay has left behind with a seek.
                let has_past = !news.is_afresh && (!is_replay || is_drawn(&client, id));
                let last = |entity| {
                    client.newest_tick().filter(|_| has_past && !simulated.contains(entity))
                };
                news.leaving.extend(ids.entity(id).map(|it| (it, last(it).unwrap_or_default())));
            }
            Change::SingletonChanged(component) | Change::SingletonRemoved(component) => {
                news.singletons.push(component);
            }
            _ => {}
        }
    }
}

/// The changes that lead from whatever the ECS has to what the client has.
fn restate(client: &mut Client, ids: &NetIds) -> Vec<Change> {
    while client.poll_change().is_some() {}
    let gone =
        ids.entities().into_iter().filter_map(|it| ids.id(it)).filter(|&id| !client.contains(id));
    let components = client.schema().into_iter().flat_map(|schema| {
        schema.components().iter().filter_map(|it| schema.component_named(it.name()))
    });
    let present =
        client.entities().map(Change::Spawned).chain(components.map(Change::SingletonChanged));
    gone.map(Change::Hidden).chain(present).collect()
}

fn is_drawn(client: &Client, id: tickwire::Entity) -> bool {
    client.clock().is_some_and(|clock| {
        let (tick, interval) = (clock.drawn_tick() as u64, u64::from(clock.ticks_per_snapshot()));
        client.is_confirmed_at(id, Tick(tick - tick % interval))
    })
}

fn set_owners(client: Res<NetClient>, news: Res<News>, ids: Res<NetIds>, mut commands: Commands) {
    for &id in news.owners.iter().filter(|&&id| client.contains(id)) {
        let Some(Ok(mut entity)) = ids.entity(id).map(|it| commands.get_entity(it)) else {
            continue;
        };
        match client.owner(id) {
            Some(owner) => entity.try_insert(Owner(owner)),
            None => entity.try_remove::<Owner>(),
        };
    }
}

type MaybeControlled = Or<(With<Owner>, With<Controlled>)>;

fn mark_controlled(
    client: Res<NetClient>,
    entities: Query<(Entity, Option<&Owner>, Has<Controlled>), MaybeControlled>,
    mut commands: Commands,
) {
    for (entity, owner, is_marked) in &entities {
        match (owner.is_some_and(|owner| Some(owner.0) == client.player()), is_marked) {
            (true, false) => _ = commands.entity(entity).try_insert(Controlled),
            (false, true) => _ = commands.entity(entity).try_remove::<Controlled>(),
            _ => {}
        }
    }
}

fn finish(client: Res<NetClient>, mut news: ResMut<News>, mut commands: Commands) {
    let News { fresh, mut leaving, .. } = std::mem::take(&mut *news);
    for (entity, id) in fresh {
        commands.get_entity(entity).map(|mut it| _ = it.try_insert(NetId(id))).ok();
    }
    // With the connection gone or the world started again, that tick will not be drawn.
    let is_awaited = |last| client.drawn_tick() < Some(last) && Some(last) <= client.newest_tick();
    for (entity, _) in leaving.extract_if(.., |&mut (_, last)| !is_awaited(last)) {
        commands.queue(move |world: &mut World| release(world, entity));
    }
    news.leaving = leaving;
}

/// What is disabled until a new level's world is there.
#[derive(Resource, Default)]
struct Hidden(Vec<Entity>);

pub(super) fn show_hidden(world: &mut World) {
    for entity in std::mem::take(&mut world.resource_mut::<Hidden>().0) {
        world.get_entity_mut(entity).map(|mut it| _ = it.remove::<Disabled>()).ok();
    }
}

/// Until a new level's world is drawn, nobody knows which of the copies belong to it.
fn hide_old_level(
    client: Res<NetClient>,
    mut events: MessageReader<NetClientEvent>,
    copies: Query<Entity, (With<NetId>, Without<FromLevel>)>,
    children: Query<&Children>,
    enabled: Query<()>,
    mut hidden: ResMut<Hidden>,
    mut commands: Commands,
) {
    let is_new_level = events.read().any(|it| matches!(it.0, ClientEvent::LevelChanged(_)));
    if client.has_world() {
        commands.queue(show_hidden);
    } else if is_new_level {
        let families = copies.iter().flat_map(|it| children.iter_descendants(it).chain([it]));
        for entity in families.filter(|&it| enabled.contains(it)) {
            commands.entity(entity).try_insert(Disabled);
            hidden.0.push(entity);
        }
    }
}

/// The game may despawn a copy itself. It stays gone until the server next spawns or shows it.
fn forget(despawn: On<Despawn, NetId>, mut commands: Commands) {
    let entity = despawn.entity;
    commands.queue(move |world: &mut World| _ = world.resource::<NetIds>().unbind(entity));
}
