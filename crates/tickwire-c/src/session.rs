//! Opening, running and closing a world.

use std::ffi::{c_char, c_void};

use tickwire_engine::{ClientStatus, Mode, Options, Session, Tick, World};

use crate::arguments::{bytes, out, own_size, sized_array, some_text, text};
use crate::*;

/// A world's `mode`: a server with no player of its own.
pub const TW_SERVE: u32 = 1;
/// A server and one of its players.
pub const TW_HOST: u32 = 2;
/// A player, who joins by `address` or in `local_server`.
pub const TW_JOIN: u32 = 3;
/// The replay whose path is `address`.
pub const TW_PLAY: u32 = 4;

/// A world's `flags`: each `tw_update` is one tick of the server, for a game with a fixed loop.
pub const TW_TICK_ON_UPDATE: u32 = 1;
/// Each join comes as a `TW_JOIN_REQUESTED`, and waits for `tw_admit`.
pub const TW_AUTHENTICATE: u32 = 2;
/// The server sends players each other's inputs, so that they can predict each other.
pub const TW_RELAY_INPUTS: u32 = 4;

/// What a world is opened with. Zero or null is the default, and what a mode has no use for is ignored.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tw_options {
    /// `sizeof(tw_options)`
    pub size: usize,
    /// `TW_SERVE` to `TW_PLAY`.
    pub mode: u32,
    /// Any of `TW_TICK_ON_UPDATE` to `TW_RELAY_INPUTS`.
    pub flags: u32,
    /// The game's structs.
    pub types: *const tw_type,
    /// How many they are.
    pub type_count: usize,
    /// Where a server listens, such as `0.0.0.0:7777`; a client's join string; a replay's path.
    pub address: *const c_char,
    /// A server in this process to join, in place of an address, as for a test or a bot.
    pub local_server: *mut tw_world,
    /// A relay string, to host from behind a home router.
    pub relay: *const c_char,
    /// The file of the server's identity, which keeps its join string the same. It is made if need be.
    pub identity: *const c_char,
    /// If a server has one, its clients must have the same.
    pub build_id: *const c_char,
    /// What a client gives a server that authenticates.
    pub credentials: *const c_char,
    /// The file to record a replay into.
    pub record: *const c_char,
    /// Where to serve the inspector's panel, such as `127.0.0.1:7700`.
    pub inspect: *const c_char,
    /// Ticks a second; 60 by default.
    pub tick_rate: f64,
    /// A client also predicts what is this near to its own entities, by the first type with a position.
    pub predict_radius: f64,
    /// How seldom the world is sent; on every tick by default.
    pub ticks_per_snapshot: u32,
    /// The server's seats.
    pub max_players: u32,
}

/// A world's `state`: the client has yet to join, or is joining again after an interruption.
pub const TW_STATE_CONNECTING: u32 = 1;
/// It has joined, or is a server.
pub const TW_STATE_CONNECTED: u32 = 2;
/// It has left for good.
pub const TW_STATE_DISCONNECTED: u32 = 3;

/// How a world stands. A step's world has only the members up to `is_resimulating`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tw_info {
    /// `sizeof(tw_info)`, which the caller sets.
    pub size: usize,
    /// The tick that is being stepped, or that this end has reached.
    pub tick: u64,
    /// The game time that a tick covers.
    pub delta_seconds: f32,
    /// 1 if this end has the last word.
    pub is_server: u8,
    /// 1 while a client's step runs a tick again, after a rollback.
    pub is_resimulating: u8,
    /// `TW_STATE_CONNECTING` to `TW_STATE_DISCONNECTED`.
    pub state: u32,
    /// This end's own player, or 0.
    pub player: tw_player,
    /// To the server, or 0 while it is not known.
    pub round_trip_seconds: f64,
    /// How often the prediction has been corrected.
    pub rollbacks: u64,
    /// A replay's first tick.
    pub first_tick: u64,
    /// A replay's last tick.
    pub last_tick: u64,
    /// What players join this server with, or empty. It lasts as long as the world.
    pub join_string: *const c_char,
    /// Where the inspector's panel is, or empty. It lasts as long as the world.
    pub panel_url: *const c_char,
}

/// The game's rules for one tick, which the server and its clients all run. `step` is a world that
/// lasts until the function returns. The function must return, and neither throw nor `longjmp`.
pub type tw_step = Option<unsafe extern "C" fn(step: *mut tw_world, user: *mut c_void)>;

impl tw_options {
    unsafe fn read(&self) -> Result<Options, Failure> {
        if self.flags & !(TW_TICK_ON_UPDATE | TW_AUTHENTICATE | TW_RELAY_INPUTS) != 0 {
            return Err(Failure::argument("`options` has a flag that is not known"));
        }
        let text = |name, pointer| unsafe { text(name, pointer) }.map(|it| it.map(str::to_owned));
        Ok(Options {
            listen: text("address", self.address)?,
            relay: text("relay", self.relay)?,
            identity: text("identity", self.identity)?,
            build_id: text("build_id", self.build_id)?,
            credentials: text("credentials", self.credentials)?,
            record: text("record", self.record)?,
            inspect: text("inspect", self.inspect)?,
            tick_rate_hz: Some(self.tick_rate).filter(|&it| it != 0.0),
            predict_radius: Some(self.predict_radius).filter(|&it| it != 0.0),
            ticks_per_snapshot: Some(self.ticks_per_snapshot).filter(|&it| it != 0),
            max_players: Some(self.max_players as usize).filter(|&it| it != 0),
            ticks_on_update: self.flags & TW_TICK_ON_UPDATE != 0,
            authenticates: self.flags & TW_AUTHENTICATE != 0,
            relays_inputs: self.flags & TW_RELAY_INPUTS != 0,
        })
    }
}

/// Starts a server, a client, a host or a replay. It keeps no pointer from `options`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_open(
    options: *const tw_options,
    world: *mut *mut tw_world,
) -> tw_status {
    guard(|| unsafe {
        let world = out("world", world)?;
        *world = std::ptr::null_mut();
        check_outside_step()?;
        let given = sized_array("options", options, 1)?[0];
        let (types, options) = (read_types(given.types, given.type_count)?, given.read()?);
        let open = |mode: Mode<'_>| Ok(Session::open(types, mode, &options)?);
        *world = adopt(match given.mode {
            TW_SERVE => open(Mode::Serve),
            TW_HOST => open(Mode::Host),
            TW_JOIN if given.local_server.is_null() => {
                open(Mode::Join(some_text("address", given.address)?))
            }
            TW_JOIN => {
                lock(given.local_server, |server| open(Mode::JoinLocal(&mut server.session)))
            }
            TW_PLAY => open(Mode::Play(some_text("address", given.address)?)),
            mode => Err(Failure::argument(format!(
                "`mode` is {mode}, which is not one of its constants"
            ))),
        }?);
        Ok(())
    })
}

/// Leaves or ends the match, and frees the world. It waits up to half a second for the other ends to
/// hear. `TW_FAILED` means that the recording is not whole, and the world is freed all the same.
#[unsafe(no_mangle)]
pub extern "C" fn tw_close(world: *mut tw_world) -> tw_status {
    guard(|| Ok(take(world)?.close()?))
}

/// One frame: receives, calls `step` for each tick that is due, and sends. It never blocks.
///
/// `seconds` is any clock that does not go back. `input` is what the player is doing now, or null
/// with a size of 0. `step` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_update(
    world: *mut tw_world,
    seconds: f64,
    input: *const c_void,
    input_size: usize,
    step: tw_step,
    user: *mut c_void,
) -> tw_status {
    on_session(world, |session| unsafe {
        Ok(session.update(seconds, bytes("input", input, input_size)?, |world| {
            step.inspect(|step| run_step(world, |handle| step(handle, user)));
        })?)
    })
}

/// Says how a world stands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_get_info(world: *mut tw_world, info: *mut tw_info) -> tw_status {
    let fill = |world: &World<'_, '_>| unsafe {
        let (size, info) = (own_size("info", info)?, &mut *info);
        *info = tw_info {
            size,
            tick: world.tick().0,
            delta_seconds: world.delta_seconds(),
            is_server: world.is_server().into(),
            is_resimulating: world.is_resimulating().into(),
            join_string: c"".as_ptr(),
            panel_url: c"".as_ptr(),
            ..std::mem::zeroed()
        };
        Ok::<_, Failure>(info)
    };
    if is_step(world) {
        return on_world(world, |world| fill(world).map(drop));
    }
    guard(|| {
        lock(world, |open| {
            let (info, found) = (fill(&open.session.world())?, open.session.info());
            info.state = match found.status {
                ClientStatus::Connected => TW_STATE_CONNECTED,
                ClientStatus::Connecting | ClientStatus::Reconnecting => TW_STATE_CONNECTING,
                _ => TW_STATE_DISCONNECTED,
            };
            info.player = found.player.map_or(0, |player| player.0);
            info.round_trip_seconds = found.round_trip.unwrap_or_default().as_secs_f64();
            info.rollbacks = found.rollbacks;
            (Tick(info.first_tick), Tick(info.last_tick)) = found.replay_ticks.unwrap_or_default();
            (info.join_string, info.panel_url) =
                (open.join_string.as_ptr(), open.panel_url.as_ptr());
            Ok(())
        })
    })
}

/// Simulates a bad link, such as `rtt=150ms,loss=5%`, `4g` or `off`: a client's own, or all a server's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_simulate_link(world: *mut tw_world, spec: *const c_char) -> tw_status {
    on_session(world, |session| Ok(session.simulate_link(unsafe { some_text("spec", spec) }?)?))
}

/// Moves a replay to a tick.
#[unsafe(no_mangle)]
pub extern "C" fn tw_seek(world: *mut tw_world, tick: u64) -> tw_status {
    on_session(world, |session| Ok(session.seek(Tick(tick))?))
}

/// Sets a replay's speed: 1 is as it was played, 0 pauses, and less plays backwards.
#[unsafe(no_mangle)]
pub extern "C" fn tw_set_speed(world: *mut tw_world, speed: f64) -> tw_status {
    on_session(world, |session| Ok(session.set_speed(speed)?))
}
