//! Entities and their components.

use std::ffi::c_void;

use tickwire_engine::{Entity, Timeline};

use crate::arguments::{
    self, array, array_mut, bytes, bytes_mut, choice, out, some_entity, some_player,
};
use crate::*;

/// An entity, which is named the same on every end. An id is never used twice, and 0 is none.
pub type tw_entity = u64;

/// A player of one server. 0 is none.
pub type tw_player = u64;

/// In place of an entity: the match itself, for a component such as the score.
pub const TW_MATCH: tw_entity = 0xFFFF_FFFF;

/// A `timeline`: the server's present. On a client, the prediction, or else the newest that has come.
pub const TW_NOW: u32 = 1;
/// The same, of only the entities that this end's step moves: all on a server, and on a client the
/// predicted ones.
pub const TW_SIMULATED: u32 = 2;
/// What this frame should show: the player's own entities predicted, and the others interpolated.
pub const TW_DRAWN: u32 = 3;

fn read_timeline(timeline: u32) -> Result<Timeline, Failure> {
    let all =
        [(TW_NOW, Timeline::Now), (TW_SIMULATED, Timeline::Simulated), (TW_DRAWN, Timeline::Drawn)];
    choice("timeline", timeline, &all)
}

/// Makes an entity for `owner`, or for nobody. With a `source` it is seen by whoever sees that, as a
/// bullet should be.
///
/// A client can spawn only in its step. The entity shows at once under a provisional id, and later
/// takes the server's id or goes away.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_spawn(
    world: *mut tw_world,
    owner: tw_player,
    source: tw_entity,
    entity: *mut tw_entity,
) -> tw_status {
    on_world(world, |world| {
        let entity = unsafe { out("entity", entity) }?;
        *entity = world.spawn(arguments::player(owner), arguments::entity(source))?.to_bits();
        Ok(())
    })
}

/// Removes an entity with its descendants.
#[unsafe(no_mangle)]
pub extern "C" fn tw_despawn(world: *mut tw_world, entity: tw_entity) -> tw_status {
    on_world(world, |world| Ok(world.despawn(some_entity(entity)?)?))
}

/// Inserts or changes a component. Setting what is already there costs no bandwidth.
///
/// A client can set only in its step, and only what it predicts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_set(
    world: *mut tw_world,
    component: u32,
    entity: tw_entity,
    value: *const c_void,
    size: usize,
) -> tw_status {
    unsafe { tw_set_many(world, component, &entity, value, size, 1) }
}

/// As `tw_set`, for `count` entities and as many structs of `size` bytes. One that fails does not stop
/// the others.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_set_many(
    world: *mut tw_world,
    component: u32,
    entities: *const tw_entity,
    values: *const c_void,
    size: usize,
    count: usize,
) -> tw_status {
    on_world(world, |world| unsafe {
        let entities = array("entities", entities, count)?;
        let values = bytes("values", values, size.saturating_mul(count))?;
        let named = entities.iter().map(|&id| some_entity(id));
        named.clone().try_for_each(|entity| entity.map(drop))?;
        Ok(world.set(component as usize, named.flatten(), values, size)?)
    })
}

/// Takes a component away.
#[unsafe(no_mangle)]
pub extern "C" fn tw_remove(world: *mut tw_world, component: u32, entity: tw_entity) -> tw_status {
    on_world(world, |world| Ok(world.remove(component as usize, some_entity(entity)?)?))
}

/// Reads a component. `TW_NONE` if the entity lacks it, or does not exist.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_get(
    world: *mut tw_world,
    timeline: u32,
    component: u32,
    entity: tw_entity,
    value: *mut c_void,
    size: usize,
) -> tw_status {
    on_world(world, |world| {
        let value = unsafe { bytes_mut("value", value, size) }?;
        Ok(world.get(read_timeline(timeline)?, component as usize, some_entity(entity)?, value)?)
    })
}

/// Reads every entity that has a component into two arrays, with room for `capacity` each. Either may
/// be null. `count` is how many there are, and if they did not all fit, the status is `TW_WRONG_SIZE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_list(
    world: *mut tw_world,
    timeline: u32,
    component: u32,
    entities: *mut tw_entity,
    values: *mut c_void,
    size: usize,
    capacity: usize,
    count: *mut usize,
) -> tw_status {
    on_world(world, |world| unsafe {
        let count = out("count", count)?;
        *count = 0;
        let entities =
            array_mut("entities", entities, if entities.is_null() { 0 } else { capacity })?;
        let room = if values.is_null() { 0 } else { size.saturating_mul(capacity) };
        let mut values = bytes_mut("values", values, room)?.chunks_exact_mut(size.max(1));
        world.list(read_timeline(timeline)?, component as usize, size, |entity, copy| {
            entities.get_mut(*count).into_iter().for_each(|id| *id = entity.to_bits());
            values.next().into_iter().for_each(copy);
            *count += 1;
        })?;
        if *count > capacity && (!entities.is_empty() || room > 0) {
            return Err(Failure(
                TW_WRONG_SIZE,
                format!("there are {count} entities, and room for {capacity}"),
            ));
        }
        Ok(())
    })
}

/// As `tw_get`, rewound to what a player saw when they made this tick's input. Judge their shots by it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_seen_by(
    world: *mut tw_world,
    player: tw_player,
    component: u32,
    entity: tw_entity,
    value: *mut c_void,
    size: usize,
) -> tw_status {
    on_world(world, |world| {
        let value = unsafe { bytes_mut("value", value, size) }?;
        Ok(world.seen_by(some_player(player)?, component as usize, some_entity(entity)?, value)?)
    })
}

/// In a step, reads this tick's input from the entity's owner. `TW_NONE` if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_input(
    step: *mut tw_world,
    entity: tw_entity,
    input: *mut c_void,
    size: usize,
) -> tw_status {
    on_world(step, |step| {
        Ok(step.input(some_entity(entity)?, unsafe { bytes_mut("input", input, size) }?)?)
    })
}

/// In a step, whether a one-off effect such as a sound should happen. It is `TW_NONE` when a rollback
/// meets the same `effect` of the same entity again.
#[unsafe(no_mangle)]
pub extern "C" fn tw_once(step: *mut tw_world, effect: u32, entity: tw_entity) -> tw_status {
    on_world(step, |step| Ok(step.once((effect, entity))?))
}

/// Says whose an entity is, or 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_owner(
    world: *mut tw_world,
    entity: tw_entity,
    owner: *mut tw_player,
) -> tw_status {
    on_world(world, |world| {
        *unsafe { out("owner", owner) }? = world.owner(some_entity(entity)?).map_or(0, |it| it.0);
        Ok(())
    })
}

/// Gives an entity to a player, or with 0 to nobody. Its owner drives it, predicts it and always sees it.
#[unsafe(no_mangle)]
pub extern "C" fn tw_set_owner(
    world: *mut tw_world,
    entity: tw_entity,
    owner: tw_player,
) -> tw_status {
    on_world(world, |world| Ok(world.set_owner(some_entity(entity)?, arguments::player(owner))?))
}

/// Says which entity this one is a child of, or 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_parent(
    world: *mut tw_world,
    entity: tw_entity,
    parent: *mut tw_entity,
) -> tw_status {
    on_world(world, |world| {
        *unsafe { out("parent", parent) }? =
            world.parent(some_entity(entity)?).map_or(0, Entity::to_bits);
        Ok(())
    })
}

/// Makes an entity the child of another, or with 0 of none. A child is seen, drawn and despawned with
/// its parent. Nothing is moved.
#[unsafe(no_mangle)]
pub extern "C" fn tw_set_parent(
    world: *mut tw_world,
    entity: tw_entity,
    parent: tw_entity,
) -> tw_status {
    on_world(world, |world| Ok(world.set_parent(some_entity(entity)?, arguments::entity(parent))?))
}

/// Has a client predict an entity that its player does not own, such as a ball, or with 0 stop.
#[unsafe(no_mangle)]
pub extern "C" fn tw_set_predicted(
    world: *mut tw_world,
    entity: tw_entity,
    is_predicted: u8,
) -> tw_status {
    on_session(world, |it| Ok(it.world().set_predicted(some_entity(entity)?, is_predicted != 0)?))
}
