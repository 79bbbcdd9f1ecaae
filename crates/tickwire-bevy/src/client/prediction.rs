//! Runs the game's fixed schedule ahead of the server, and again after a rollback.

use std::collections::BTreeSet;

use bevy_app::App;
use bevy_ecs::prelude::*;
use tickwire::Replicate;
use tickwire::prediction::{SpawnOutcome, Step};

use super::choice::choose;
use super::copies::{News, release};
use super::despawning::{follow_despawn, settle};
use super::entities::take_changes;
use super::history::Histories;
use crate::carrier::NoInput;
use crate::ends::{NetClient, run_on_client};
use crate::ids::{NetId, NetIds};
use crate::markers::{Owner, Placed, Replicated, Simulated};
use crate::protocol::Protocol;
use crate::report::report;
use crate::rule::{Rule, Writable};
use crate::stage::{Part, Stage};
use crate::ticking::{self, SimulationTick, SpawnedInTick};

pub(super) fn plugin(app: &mut App) {
    let has_input = |protocol: Res<Protocol>| protocol.input.is_some();
    let systems =
        (reconcile.before(take_changes), (settle, mark_simulated).chain().after(take_changes));
    app.add_systems(Stage::ClientApply, systems.run_if(has_input).in_set(Part::Entities));
    app.add_systems(Stage::ClientApply, choose.run_if(has_input).after(Part::Finish));
    app.add_systems(Stage::ClientAfterTick, spawn.in_set(Part::Entities));
    app.add_observer(follow_despawn);
}

pub(super) fn add_component<C, W>(app: &mut App, rule: Rule<C, W>)
where
    C: Component<Mutability: Writable<C>>,
    W: Replicate,
{
    app.add_systems(
        Stage::ClientRestore,
        (move || rule).pipe(restore::<C, W>).in_set(Part::Components),
    );
    let record = (move || rule).pipe(record::<C, W>);
    app.add_systems(Stage::ClientAfterTick, record.in_set(Part::Components));
}

/// A spawn is matched before the server's copy is taken in, which then finds its entity there.
fn reconcile(
    mut client: ResMut<NetClient>,
    mut news: ResMut<News>,
    ids: Res<NetIds>,
    mut commands: Commands,
) {
    news.has_rollback = client.reconcile().is_some();
    while let Some(outcome) = client.poll_spawn_outcome() {
        if let SpawnOutcome::Matched { provisional, entity: id } = outcome
            && let Some(entity) = ids.entity(provisional)
        {
            news.adopt(entity, id, &ids, &mut commands);
        }
    }
}

/// After a rollback, this undoes the spawns and despawns of the ticks that will be run again.
fn mark_simulated(
    client: Res<NetClient>,
    mut news: ResMut<News>,
    ids: Res<NetIds>,
    simulated: Query<Entity, With<Simulated>>,
    mut commands: Commands,
) {
    let mut unmarked: BTreeSet<_> = client.predicted_entities().collect();
    for entity in &simulated {
        match ids.id(entity) {
            Some(id) if unmarked.remove(&id) => {}
            Some(id) if client.contains(id) => {
                _ = commands.entity(entity).try_remove::<Simulated>()
            }
            _ => commands.queue(move |world: &mut World| release(world, entity)),
        }
    }
    for id in unmarked {
        let entity = ids.entity(id).unwrap_or_else(|| {
            let entity = commands.spawn_empty().id();
            news.adopt(entity, id, &ids, &mut commands);
            entity
        });
        commands.entity(entity).try_insert(Simulated);
    }
}

pub(super) fn run_due_ticks(world: &mut World) {
    let mut newest = world.get_resource::<SimulationTick>().map(|it| it.tick);
    let mut is_restored = false;
    while let Some(mut client) = world.get_resource_mut::<NetClient>()
        && let Some(rate_hz) = client.clock().map(|clock| clock.tick_rate_hz())
        && let Some(tick) = client.advance()
    {
        let reconciled = client.reconciled_tick().unwrap_or_default();
        if !std::mem::replace(&mut is_restored, true) {
            Histories::begin_frame(world, tick);
            run_on_client(world, Stage::ClientRestore);
        }
        run_on_client(world, Stage::ClientBeforeTick);
        ticking::run_tick(world, SimulationTick { tick, is_replay: Some(tick) <= newest }, rate_hz);
        run_on_client(world, Stage::ClientAfterTick);
        Histories::end_tick(world, tick, reconciled);
        newest = newest.max(Some(tick));
    }
    if let Some(tick) = newest {
        world.insert_resource(SimulationTick { tick, is_replay: false });
    }
    if let Some(share) = world.get_resource::<NetClient>().and_then(|it| it.tick_fraction()) {
        ticking::set_overstep(world, share);
    }
}

fn restore<C: Component<Mutability: Writable<C>>, W: Replicate>(
    In(rule): In<Rule<C, W>>,
    client: Res<NetClient>,
    components: Query<(Entity, &NetId, Option<&C>), With<Simulated>>,
    ids: Res<NetIds>,
    mut commands: Commands,
) {
    ids.mapping(|| {
        for (entity, id, component) in &components {
            rule.store(entity, component, client.predicted::<W>(id.0), &mut commands);
        }
    });
}

/// The next tick goes on from the rounded value, as it does on the server.
fn record<C: Component<Mutability: Writable<C>>, W: Replicate>(
    In(rule): In<Rule<C, W>>,
    mut client: ResMut<NetClient>,
    components: Query<(Entity, &NetId, Option<&C>), With<Simulated>>,
    ids: Res<NetIds>,
    mut commands: Commands,
) {
    let write = |step: &mut Step<NoInput>| {
        for (entity, id, component) in &components {
            let Some(component) = component else {
                step.remove::<W>(id.0);
                continue;
            };
            (rule.lend_wire)(component, &mut |wire| step.set(id.0, wire));
            if let Some(rounded) = step.get::<W>(id.0) {
                rule.store(entity, Some(component), Some(rounded), &mut commands);
            }
        }
    };
    report(ids.mapping(|| client.simulate(write)));
}

type Unnamed = (With<Replicated>, Without<NetId>, Without<Placed>);

/// What a tick spawned for anyone else is the server's to send, and would be there twice.
fn spawn(
    mut client: ResMut<NetClient>,
    spawned: Res<SpawnedInTick>,
    owners: Query<Option<&Owner>, Unnamed>,
    ids: Res<NetIds>,
    mut commands: Commands,
) {
    for (entity, owner) in spawned.iter().filter_map(|it| Some((it, owners.get(it).ok()?))) {
        let player = client.player().filter(|&player| owner == Some(&Owner(player)));
        let spawn = |player| report(client.simulate(|it: &mut Step<NoInput>| it.spawn(player)));
        match player.and_then(spawn) {
            Some(id) => ids.enrol(id, entity, &mut commands),
            None => commands.entity(entity).try_despawn(),
        }
    }
}
