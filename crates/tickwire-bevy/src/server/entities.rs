//! Gives each replicated entity its id and owner on the server.

use std::collections::HashMap;

use bevy_app::App;
use bevy_ecs::prelude::*;

use crate::ends::{NetServer, Session};
use crate::ids::{NetId, NetIds};
use crate::markers::{Owner, Placed, Razed, Replicated, Simulated};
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
struct Ruins {
    session: u64,
    by_number: HashMap<u64, tickwire::Entity>,
}

impl Ruins {
    fn of(&mut self, server: &NetServer) -> &mut HashMap<u64, tickwire::Entity> {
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

/// A client matches its own spawns by their tick and their order within it.
fn spawn_as_clients_predicted(
    mut server: ResMut<NetServer>,
    spawned: Res<SpawnedInTick>,
    owners: Query<&Owner, (With<Replicated>, Without<NetId>)>,
    protocol: Res<Protocol>,
    (ids, mut newcomers): (Res<NetIds>, ResMut<Newcomers>),
    mut commands: Commands,
) {
    let Some(calls) = protocol.input else { return };
    for (entity, owner) in spawned.iter().filter_map(|it| Some((it, owners.get(it).ok()?))) {
        let id = (calls.spawn_on_server)(&mut server, owner.0).filter(|&id| server.contains(id));
        if let Some(id) = id {
            ids.enrol(id, entity, &mut commands);
            newcomers.0.push(entity);
        }
    }
}

fn spawn(
    mut server: ResMut<NetServer>,
    entities: Query<Entity, (With<Replicated>, Without<NetId>)>,
    (ids, mut newcomers): (Res<NetIds>, ResMut<Newcomers>),
    mut commands: Commands,
) {
    for entity in &entities {
        let Some(id) = report(server.try_spawn()) else { return };
        ids.enrol(id, entity, &mut commands);
        newcomers.0.push(entity);
    }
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
