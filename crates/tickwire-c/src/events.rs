//! What a world tells the game.

use std::ffi::{c_char, c_void};

use tickwire_engine::{Entity, Event};

use crate::arguments::own_size;
use crate::*;

/// An event's `kind`: on a server, `player` has joined. A host's own player does too.
pub const TW_PLAYER_JOINED: u32 = 1;
/// On a server, `player` has gone for good, for the reason in `text`. Their entities stay.
pub const TW_PLAYER_LEFT: u32 = 2;
/// On a server that authenticates, `request` waits for `tw_admit`. `text` has the credentials.
pub const TW_JOIN_REQUESTED: u32 = 3;
/// This client has joined as `player`, or is back after an interruption.
pub const TW_CONNECTED: u32 = 4;
/// This client's connection broke, for the reason in `text`, and it is reconnecting.
pub const TW_INTERRUPTED: u32 = 5;
/// This client is out for good, for the reason in `text`.
pub const TW_DISCONNECTED: u32 = 6;
/// A `message` has come from `player`, or from the server if that is 0. It may be on an `entity`. If
/// `request` is not 0, the sender waits for `tw_reply`.
pub const TW_RECEIVED: u32 = 7;
/// The call whose number is `request` has been answered with a `message`.
pub const TW_REPLY: u32 = 8;
/// The call whose number is `request` has ended without a reply, for the reason in `text`.
pub const TW_CALL_FAILED: u32 = 9;
/// What this client's step spawned as `provisional` is now `entity`.
pub const TW_SPAWN_MATCHED: u32 = 10;
/// The first of a kind of mistake that no call could report. `text` says what it is.
pub const TW_WARNING: u32 = 11;

/// Something that has happened. Its pointers last until the world's next `tw_poll`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tw_event {
    /// `sizeof(tw_event)`, which the caller sets.
    pub size: usize,
    /// `TW_PLAYER_JOINED` to `TW_WARNING`, each of which says what the other members mean. Ignore any
    /// other, which a later library has added.
    pub kind: u32,
    /// A message's type.
    pub message: u32,
    /// A player, or 0.
    pub player: tw_player,
    /// An entity, or 0.
    pub entity: tw_entity,
    /// A provisional id, or 0.
    pub provisional: tw_entity,
    /// The number of a request or a call, or 0.
    pub request: u64,
    /// Never null.
    pub text: *const c_char,
    /// A message's struct, which is aligned for any member of up to 8 bytes.
    pub value: *const c_void,
}

/// Takes the next event, or gives `TW_NONE`. Call it until then after each `tw_update`.
///
/// A message from the server comes when the world of its tick is drawn.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_poll(world: *mut tw_world, event: *mut tw_event) -> tw_status {
    let poll = |open: &mut Open| {
        let (size, out) = unsafe { (own_size("event", event)?, &mut *event) };
        *out = tw_event { size, text: c"".as_ptr(), ..unsafe { std::mem::zeroed() } };
        let Some(event) = open.session.poll() else { return Ok(false) };
        let mut text = String::new();
        match event {
            Event::PlayerJoined(player) => (out.kind, out.player) = (TW_PLAYER_JOINED, player.0),
            Event::PlayerLeft(player, why) => {
                (out.kind, out.player, text) = (TW_PLAYER_LEFT, player.0, why)
            }
            Event::JoinRequested(request, credentials) => {
                (out.kind, out.request, text) = (TW_JOIN_REQUESTED, request, credentials);
            }
            Event::Connected(player) => (out.kind, out.player) = (TW_CONNECTED, player.0),
            Event::Interrupted(why) => (out.kind, text) = (TW_INTERRUPTED, why),
            Event::Disconnected(why) => (out.kind, text) = (TW_DISCONNECTED, why),
            Event::Message { message, from, on, request } => {
                (out.kind, out.message, out.request) =
                    (TW_RECEIVED, message as u32, request.unwrap_or(0));
                (out.player, out.entity) =
                    (from.map_or(0, |it| it.0), on.map_or(0, Entity::to_bits));
            }
            Event::Reply(call, Ok(reply)) => {
                (out.kind, out.request, out.message) = (TW_REPLY, call, reply as u32)
            }
            Event::Reply(call, Err(why)) => {
                (out.kind, out.request, text) = (TW_CALL_FAILED, call, why)
            }
            Event::SpawnMatched { provisional, entity } => {
                (out.kind, out.provisional, out.entity) =
                    (TW_SPAWN_MATCHED, provisional.to_bits(), entity.to_bits());
            }
            Event::Warning(warning) => (out.kind, text) = (TW_WARNING, warning),
        }
        if let TW_RECEIVED | TW_REPLY = out.kind {
            let bytes = open.session.message_bytes();
            open.event_value.resize(bytes.len().div_ceil(8), 0);
            let aligned = open.event_value.as_mut_ptr().cast::<u8>();
            unsafe { aligned.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
            out.value = aligned.cast_const().cast();
        }
        out.text = open.event_text.set(&text);
        Ok(true)
    };
    guard(|| lock(world, poll))
}
