//! Who sees what.

use tickwire_engine::{View, Visibility};

use crate::arguments::{self, choice, some_entity, some_player};
use crate::*;

/// A `visibility`: every player, which is the default.
pub const TW_EVERYONE: u32 = 1;
/// Players whose view holds the entity's position.
pub const TW_NEARBY: u32 = 2;
/// Its owner alone.
pub const TW_OWNER: u32 = 3;

/// Says who is sent an entity. Unless they are 0, `team` sees it too, and only those in `room` do.
#[unsafe(no_mangle)]
pub extern "C" fn tw_set_visibility(
    world: *mut tw_world,
    entity: tw_entity,
    visibility: u32,
    team: u32,
    room: u32,
) -> tw_status {
    on_world(world, |world| {
        let all = [
            (TW_EVERYONE, Visibility::EVERYONE),
            (TW_NEARBY, Visibility::NEARBY),
            (TW_OWNER, Visibility::OWNER),
        ];
        let seen = choice("visibility", visibility, &all)?;
        let seen = if team == 0 { seen } else { seen.or_team(team) };
        Ok(world.set_visibility(
            some_entity(entity)?,
            if room == 0 { seen } else { seen.in_room(room) },
        )?)
    })
}

/// Gives a player a view that follows an entity, or with 0 none.
#[unsafe(no_mangle)]
pub extern "C" fn tw_set_view(
    world: *mut tw_world,
    player: tw_player,
    around: tw_entity,
    radius: f32,
) -> tw_status {
    let view = arguments::entity(around).map(|entity| View::around(entity, radius));
    on_world(world, |world| Ok(world.set_view(some_player(player)?, view)?))
}

/// Puts a player and what they own in a team, or with 0 in none.
#[unsafe(no_mangle)]
pub extern "C" fn tw_set_team(world: *mut tw_world, player: tw_player, team: u32) -> tw_status {
    on_world(world, |world| {
        Ok(world.set_team(some_player(player)?, Some(team).filter(|&it| it != 0))?)
    })
}

/// Puts a player in a room, or takes them out. A player can be in several.
#[unsafe(no_mangle)]
pub extern "C" fn tw_set_room(
    world: *mut tw_world,
    player: tw_player,
    room: u32,
    is_in: u8,
) -> tw_status {
    on_world(world, |world| Ok(world.set_room(some_player(player)?, room, is_in != 0)?))
}

/// Shows one entity to one player whatever its visibility, or stops.
#[unsafe(no_mangle)]
pub extern "C" fn tw_reveal(
    world: *mut tw_world,
    player: tw_player,
    entity: tw_entity,
    is_shown: u8,
) -> tw_status {
    on_world(world, |world| {
        Ok(world.reveal(some_player(player)?, some_entity(entity)?, is_shown != 0)?)
    })
}
