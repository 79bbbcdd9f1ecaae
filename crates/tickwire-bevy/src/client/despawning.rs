//! Predicted despawns that keep their Bevy entity until the server has had its say.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use tickwire::prediction::Step;

use super::copies::{Despawned, News, release, revive};
use crate::carrier::NoInput;
use crate::ends::{NetClient, NetServer};
use crate::ids::{NetId, NetIds};
use crate::markers::Simulated;
use crate::report::report;
use crate::ticking::{SimulationTick, SpawnedInTick};

/// Despawning in the fixed schedule.
pub trait TickwireCommandsExt: sealed::Sealed {
    /// Despawns an entity and its descendants, in a way that a rollback can undo.
    ///
    /// In a predicted tick they are only `Disabled` until the server agrees. If it does not, the
    /// same entities come back with all their components. A copy that the client does not predict
    /// is left to the server. Everywhere else, this is `try_despawn`.
    fn despawn_predicted(&mut self);
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for bevy_ecs::system::EntityCommands<'_> {}
}

impl TickwireCommandsExt for EntityCommands<'_> {
    fn despawn_predicted(&mut self) {
        let entity = self.id();
        self.commands().queue(move |world: &mut World| {
            if !is_predicting(world) || world.get::<NetId>(entity).is_none() {
                world.try_despawn(entity).ok();
            } else if world.get::<Simulated>(entity).is_some() {
                hide(world, entity);
            }
        });
    }
}

fn is_predicting(world: &World) -> bool {
    let is_guest =
        world.contains_resource::<NetClient>() && !world.contains_resource::<NetServer>();
    is_guest && world.resource::<SpawnedInTick>().is_ticking
}

fn hide(world: &mut World, entity: Entity) {
    predict_despawn(world, entity);
    let tick = world.resource::<SimulationTick>().tick;
    let Ok(mut member) = world.get_entity_mut(entity) else { return };
    let children = member.get::<Children>().map(|it| it.to_vec()).unwrap_or_default();
    if !member.contains::<Disabled>() {
        member.remove::<Simulated>().insert((Despawned(tick), Disabled));
    }
    children.into_iter().for_each(|child| hide(world, child));
}

fn predict_despawn(world: &mut World, entity: Entity) {
    let id = world.resource::<NetIds>().id(entity);
    if let Some(id) = id.filter(|_| world.get::<Simulated>(entity).is_some())
        && let Some(mut client) = world.get_resource_mut::<NetClient>()
    {
        report(client.simulate(|step: &mut Step<NoInput>| step.despawn(id)));
    }
}

/// Bevy's own despawn is predicted too, but its entity is lost.
pub(super) fn follow_despawn(
    despawn: On<Despawn, Simulated>,
    mut client: If<ResMut<NetClient>>,
    server: Option<Res<NetServer>>,
    (ids, spawned): (Res<NetIds>, Res<SpawnedInTick>),
) {
    if let Some(id) = ids.id(despawn.entity).filter(|_| server.is_none() && spawned.is_ticking) {
        report(client.simulate(|step: &mut Step<NoInput>| step.despawn(id)));
    }
}

/// Brings back what a rollback has brought back, and ends what neither end has any more.
pub(super) fn settle(
    mut client: ResMut<NetClient>,
    mut news: ResMut<News>,
    ids: Res<NetIds>,
    despawned: Query<(Entity, &Despawned), Allow<Disabled>>,
    mut commands: Commands,
) {
    for (entity, &Despawned(tick)) in &despawned {
        let Some(id) = ids.id(entity) else { continue };
        let is_sent = client.contains(id);
        // A replay makes a provisional entity afresh, under the same id.
        let is_decided = news.has_rollback || client.reconciled_tick() >= Some(tick);
        if client.simulate(|step: &mut Step<NoInput>| step.contains(id)).unwrap_or(is_sent) {
            commands.queue(move |world: &mut World| revive(world, entity));
            news.fresh.push((entity, id));
            news.owners.push(id);
        } else if is_decided && !is_sent {
            commands.queue(move |world: &mut World| release(world, entity));
        }
    }
}
