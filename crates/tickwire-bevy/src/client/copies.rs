//! A client's copies of the server's entities: how one begins and ends.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use tickwire::Tick;
use tickwire::schema::ComponentId;

use crate::ids::{NetId, NetIds};
use crate::markers::{Controlled, Owner, Simulated};

/// What this frame has to write to the ECS.
#[derive(Resource, Default)]
pub(super) struct News {
    /// Entities that need all of their components.
    pub fresh: Vec<(Entity, tickwire::Entity)>,
    pub changed: Vec<(ComponentId, tickwire::Entity)>,
    pub singletons: Vec<ComponentId>,
    pub owners: Vec<tickwire::Entity>,
    pub parents: Vec<tickwire::Entity>,
    /// Entities that the server no longer sends, each with the tick on which it is last drawn.
    pub leaving: Vec<(Entity, Tick)>,
    /// Whether a reference may read differently than on the last frame.
    pub has_turnover: bool,
    pub has_rollback: bool,
    /// The app has been a server, so the client's changes say nothing of what the ECS has.
    pub is_afresh: bool,
}

impl News {
    /// Makes `entity` the copy of `id`, in place of any other.
    pub(super) fn adopt(
        &mut self,
        entity: Entity,
        id: tickwire::Entity,
        ids: &NetIds,
        commands: &mut Commands,
    ) {
        if let Some(other) = ids.entity(id).filter(|&other| other != entity) {
            ids.unbind(other);
            commands.queue(move |world: &mut World| release(world, other));
        }
        ids.unbind(entity);
        ids.bind(id, entity);
        self.leaving.retain(|&(leaving, _)| leaving != entity);
        self.fresh.push((entity, id));
        self.owners.push(id);
        self.has_turnover = true;
    }
}

/// Marks a copy that came from the client's own level, and so outlives the server's word of it.
#[derive(Component)]
pub(super) struct FromLevel;

/// Marks what is `Disabled` because this tick predicted its despawn.
#[derive(Component)]
pub(super) struct Despawned(pub Tick);

/// Undoes a predicted despawn, also of the descendants that are not the server's to judge.
pub(super) fn revive(world: &mut World, entity: Entity) {
    let Ok(mut member) = world.get_entity_mut(entity) else { return };
    let children = member.get::<Children>().map(|it| it.to_vec()).unwrap_or_default();
    if member.contains::<Despawned>() {
        member.remove::<(Despawned, Disabled)>();
    }
    for child in children {
        if world.resource::<NetIds>().id(child).is_none() {
            revive(world, child);
        }
    }
}

/// Ends an entity's life as a copy. Its replicated children are the server's to despawn.
pub(super) fn release(world: &mut World, entity: Entity) {
    world.resource::<NetIds>().unbind(entity);
    let Ok(mut copy) = world.get_entity_mut(entity) else { return };
    if copy.contains::<FromLevel>() {
        copy.remove::<(NetId, Simulated, Owner, Controlled)>();
        return revive(world, entity);
    }
    let children = copy.get::<Children>().map(|it| it.to_vec()).unwrap_or_default();
    for child in children {
        if world.resource::<NetIds>().id(child).is_some() {
            world.entity_mut(child).remove::<ChildOf>();
        }
    }
    world.try_despawn(entity).ok();
}
