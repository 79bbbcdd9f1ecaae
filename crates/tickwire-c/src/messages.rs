//! Messages, calls with a reply, and the server's word on who plays.

use std::ffi::{c_char, c_void};
use std::time::Duration;

use tickwire_engine::{Channel, Destination, Recipients};

use crate::arguments::{self, bytes, choice, out, some_player, text};
use crate::*;

/// Whom a message is `to`: the server, from a player.
pub const TW_TO_SERVER: u32 = 1;
/// The player `whom`.
pub const TW_TO_PLAYER: u32 = 2;
/// Every player but `whom`, who may be 0.
pub const TW_TO_ALL: u32 = 3;
/// The team `whom`.
pub const TW_TO_TEAM: u32 = 4;
/// The room `whom`.
pub const TW_TO_ROOM: u32 = 5;

/// A `channel`: every message arrives, in order.
pub const TW_RELIABLE: u32 = 1;
/// A message may be lost, and must fit in a packet.
pub const TW_UNRELIABLE: u32 = 2;

/// Sends a message. One that is `on` an entity reaches only those who see that; 0 is on none.
///
/// In a step, the server can send to players, and there the same call on a client does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_send(
    world: *mut tw_world,
    to: u32,
    whom: u64,
    on: tw_entity,
    channel: u32,
    message: u32,
    value: *const c_void,
    size: usize,
) -> tw_status {
    on_world(world, |world| {
        let number = || {
            u32::try_from(whom)
                .map_err(|_| Failure::argument(format!("there is no team or room {whom}")))
        };
        let to = match to {
            TW_TO_SERVER => Destination::Server,
            TW_TO_PLAYER => Destination::Players(some_player(whom)?.into()),
            TW_TO_ALL => Destination::Players(
                arguments::player(whom).map_or(Recipients::All, Recipients::AllExcept),
            ),
            TW_TO_TEAM => Destination::Players(Recipients::Team(number()?)),
            TW_TO_ROOM => Destination::Players(Recipients::Room(number()?)),
            _ => return choice("to", to, &[]),
        };
        let channels =
            [(TW_RELIABLE, Channel::ReliableOrdered), (TW_UNRELIABLE, Channel::Unreliable)];
        let address = (to, arguments::entity(on), choice("channel", channel, &channels)?);
        Ok(world.send(address, message as usize, unsafe { bytes("value", value, size) }?)?)
    })
}

/// An RPC: sends a message to a player, or with 0 to the server, and waits for one of the type `reply`.
/// One `TW_REPLY` or `TW_CALL_FAILED` will come with the number `call`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_call(
    world: *mut tw_world,
    player: tw_player,
    message: u32,
    value: *const c_void,
    size: usize,
    reply: u32,
    timeout_ms: u32,
    call: *mut u64,
) -> tw_status {
    on_session(world, |session| unsafe {
        let (call, value) = (out("call", call)?, bytes("value", value, size)?);
        let to = (arguments::player(player), Duration::from_millis(timeout_ms.into()));
        *call = session.call(to, (message as usize, reply as usize), value)?;
        Ok(())
    })
}

/// Answers a call, now or later, by the `request` of its event. The newest 4,096 can be answered.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_reply(
    world: *mut tw_world,
    request: u64,
    message: u32,
    value: *const c_void,
    size: usize,
) -> tw_status {
    on_session(world, |it| {
        Ok(it.reply(request, message as usize, unsafe { bytes("value", value, size) }?)?)
    })
}

/// Answers a `TW_JOIN_REQUESTED`. With a null `refusal` it lets them in, and says who they are in
/// `player`, which is 0 if they have given up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_admit(
    world: *mut tw_world,
    request: u64,
    refusal: *const c_char,
    player: *mut tw_player,
) -> tw_status {
    on_session(world, |session| unsafe {
        let (player, why) = (out("player", player)?, text("refusal", refusal)?.unwrap_or_default());
        *player =
            session.admit(request, Some(why).filter(|_| !refusal.is_null()))?.map_or(0, |it| it.0);
        Ok(())
    })
}

/// Ends a player's match, and tells them why.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_kick(
    world: *mut tw_world,
    player: tw_player,
    why: *const c_char,
) -> tw_status {
    on_world(world, |it| {
        Ok(it.kick(some_player(player)?, unsafe { text("why", why) }?.unwrap_or_default())?)
    })
}
