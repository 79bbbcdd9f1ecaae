//! Gives each replicated entity its id and owner on the server.

use std::collections::HashMap;

use bevy_app::App;
use bevy_ecs::prelude::*;
use tickwire::Server;
use tickwire::prediction::Step;
use tickwire::replication::Visibility;

use crate::carrier::NoInput;
use crate::ends::{NetServer, Session};
use crate::ids::{NetId, NetIds};
use crate::markers::{Owner, Placed, Razed, Replicated, SeenWith, Simulated};
use crate::protocol::Protocol;
use crate::report::report;
use crate::stage::{Part, Stage};
use crate::ticking::SpawnedInTick;

/// The entities that have got their id since the last snapshot was sent, and so need all said of
/// them. `Added<NetId>` would find them by a pass over every entity, in each system that asks.
#[derive(Resource, Default)]
pub(super) struct Newcomers(pub Vec<Entity>);

/// The entity that stands for each placed one that is gone, within one server's life.
#[derive(Resource, Default)]
pub(super) struct Ruins {
    session: u64,
    by_number: HashMap<u64, tickwire::Entity>,
}

impl Ruins {
    pub(super) fn of(&mut self, server: &NetServer) -> &mut HashMap<u64, tickwire::Entity> {
        if std::mem::replace(&mut self.session, server.session) != server.session {
            self.by_number.clear();
        }
        &mut self.by_number
    }
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Ruins>().init_resource::<Newcomers>();
    app.add_observer(despawn).add_observer(disown);
    // Before the tick too, so that what `Update` spawned is simulated from its first tick.
    app.add_systems(Stage::ServerReceive, spawn.in_set(Part::Entities));
    let systems = (spawn_as_clients_predicted, spawn, set_owners, rebuild).chain();
    app.add_systems(Stage::ServerSend, systems.in_set(Part::Entities));
    let clear = |mut newcomers: ResMut<Newcomers>| newcomers.0 = Vec::new();
    app.add_systems(Stage::ServerSend, clear.in_set(Part::Finish));
}

type Unnamed = (With<Replicated>, Without<NetId>);

/// A client matches its own spawns by their tick and their order within it.
fn spawn_as_clients_predicted(
    mut server: ResMut<NetServer>,
    spawned: Res<SpawnedInTick>,
    owners: Query<(&Owner, Option<&SeenWith>), Unnamed>,
    protocol: Res<Protocol>,
    (ids, mut newcomers): (Res<NetIds>, ResMut<Newcomers>),
    mut commands: Commands,
) {
    let spawned = spawned.iter().filter(|_| protocol.input.is_some());
    for (entity, (owner, seen_with)) in spawned.filter_map(|it| Some((it, owners.get(it).ok()?))) {
        let id = spawn_seen_with(&mut server, &ids, seen_with, |server, source| {
            report(server.simulate(|step: &mut Step<NoInput>| match source {
                Some(source) => step.spawn_from(source, owner.0),
                None => step.spawn(owner.0),
            }))
        });
        if let Some(id) = id {
            ids.enrol(id, entity, &mut commands);
            newcomers.0.push(entity);
        }
    }
}

/// What is seen with another entity comes last, since that may be new too.
fn spawn(
    mut server: ResMut<NetServer>,
    entities: Query<(Entity, Option<&SeenWith>), Unnamed>,
    (ids, mut newcomers): (Res<NetIds>, ResMut<Newcomers>),
    mut commands: Commands,
) {
    let followers = entities.iter().filter(|it| it.1.is_some());
    for (entity, seen_with) in entities.iter().filter(|it| it.1.is_none()).chain(followers) {
        let id = spawn_seen_with(&mut server, &ids, seen_with, |server, source| match source {
            Some(source) => report(server.spawn_from(source)),
            None => report(server.try_spawn()),
        });
        let Some(id) = id else { return };
        ids.enrol(id, entity, &mut commands);
        newcomers.0.push(entity);
    }
}

/// An entity whose source is gone is kept from everyone else, which gives nothing away.
fn spawn_seen_with(
    server: &mut Server,
    ids: &NetIds,
    seen_with: Option<&SeenWith>,
    spawn: impl FnOnce(&mut Server, Option<tickwire::Entity>) -> Option<tickwire::Entity>,
) -> Option<tickwire::Entity> {
    let source = seen_with.and_then(|it| ids.id(it.0));
    let id = spawn(server, source).filter(|&id| server.contains(id))?;
    if let Some(SeenWith(gone)) = seen_with.filter(|_| source.is_none()) {
        tracing::warn!("`SeenWith({gone})` names no replicated entity, so only an owner sees it");
        report(server.set_visibility(id, Visibility::OWNER));
    }
    Some(id)
}

type OwnerIsNew = Or<(Changed<Owner>, Added<NetId>)>;

fn set_owners(mut server: ResMut<NetServer>, owners: Query<(&NetId, &Owner), OwnerIsNew>) {
    for (id, owner) in &owners {
        report(server.set_owner(id.0, Some(owner.0)));
    }
}

fn disown(
    removal: On<Remove, Owner>,
    mut server: If<ResMut<NetServer>>,
    ids: Res<NetIds>,
    session: Res<Session>,
) {
    if let Some(id) = ids.id(removal.entity).filter(|_| session.is(server.session)) {
        report(server.set_owner(id, None));
    }
}

fn despawn(
    removal: On<Remove, Replicated>,
    mut server: If<ResMut<NetServer>>,
    (ids, session): (Res<NetIds>, Res<Session>),
    placed: Query<&Placed>,
    mut ruins: ResMut<Ruins>,
    mut commands: Commands,
) {
    if session.is(server.session)
        && let Some(id) = ids.unbind(removal.entity)
    {
        // Bevy decides what becomes of the children: they may be handed on, or outlive this id.
        for child in server.children(id).collect::<Vec<_>>() {
            report(server.set_parent(child, None));
        }
        server.despawn(id);
        commands.entity(removal.entity).try_remove::<(NetId, Simulated)>();
    }
    if let Ok(&Placed(number)) = placed.get(removal.entity)
        && !ruins.of(&server).contains_key(&number)
        && let Some(ruin) = report(server.try_spawn())
    {
        report(server.set(ruin, &Razed(number)));
        ruins.of(&server).insert(number, ruin);
    }
}

/// A level that is loaded again has its entities back.
fn rebuild(
    mut server: ResMut<NetServer>,
    newcomers: Res<Newcomers>,
    placed: Query<&Placed, With<NetId>>,
    mut ruins: ResMut<Ruins>,
) {
    for placed in placed.iter_many(&newcomers.0) {
        ruins.of(&server).remove(&placed.0).map(|ruin| server.despawn(ruin));
    }
}
