//! A small game and its worlds.

use std::ffi::{CStr, c_void};
use std::mem::{offset_of, zeroed};
use std::ptr::{from_mut, from_ref, null_mut};

use tickwire_c::*;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Keys {
    pub right: i8,
    pub throw: bool,
}

/// The types, of which the components are each one `f32` and the messages one `u32`.
pub const X: u32 = 0;
pub const BALL: u32 = 1;
pub const BOOST: u32 = 2;
pub const NOTE: u32 = 3;
pub const KEYS: u32 = 4;

pub fn field(name: &'static CStr, kind: u32, offset: usize, member_size: usize) -> tw_field {
    tw_field {
        size: size_of::<tw_field>(),
        name: name.as_ptr(),
        kind,
        offset,
        member_size,
        ..unsafe { zeroed() }
    }
}

pub fn described<T>(name: &'static CStr, role: u32, fields: &[tw_field]) -> tw_type {
    let (size, struct_size, field_count) = (size_of::<tw_type>(), size_of::<T>(), fields.len());
    let fields = fields.to_vec().leak().as_ptr();
    tw_type { size, name: name.as_ptr(), role, struct_size, fields, field_count }
}

pub fn options_of(mode: u32, types: &[tw_type]) -> tw_options {
    let (size, type_count, types) =
        (size_of::<tw_options>(), types.len(), types.to_vec().leak().as_ptr());
    tw_options { size, mode, types, type_count, flags: TW_TICK_ON_UPDATE, ..unsafe { zeroed() } }
}

pub fn options(mode: u32) -> tw_options {
    let float = tw_field { step: 0.01, ..field(c"value", TW_F32, 0, 4) };
    let throw =
        tw_field { flags: TW_PRESS, ..field(c"throw", TW_BOOL, offset_of!(Keys, throw), 1) };
    options_of(
        mode,
        &[
            described::<f32>(c"X", TW_COMPONENT, &[tw_field { flags: TW_POSITION, ..float }]),
            described::<f32>(c"Ball", TW_COMPONENT, &[float]),
            described::<f32>(c"Boost", TW_TEAM_COMPONENT, &[float]),
            described::<u32>(c"Note", TW_MESSAGE, &[field(c"value", TW_U32, 0, 4)]),
            described::<Keys>(c"Keys", TW_INPUT, &[field(c"right", TW_I8, 0, 1), throw]),
        ],
    )
}

pub fn error() -> String {
    unsafe { CStr::from_ptr(tw_error()) }.to_string_lossy().into()
}

#[track_caller]
pub fn ok(status: tw_status) -> bool {
    assert!(status >= 0, "{status}: {}", error());
    status == TW_OK
}

#[derive(Clone, Copy)]
pub struct World(pub *mut tw_world);

impl World {
    pub fn open(options: &tw_options) -> Self {
        let mut world = null_mut();
        ok(unsafe { tw_open(options, &mut world) });
        Self(world)
    }

    pub fn update(self, frame: u32, keys: Keys, mut step: &mut dyn FnMut(Self)) {
        unsafe extern "C" fn call(world: *mut tw_world, user: *mut c_void) {
            unsafe { (*user.cast::<&mut dyn FnMut(World)>())(World(world)) }
        }
        let (seconds, user) = (f64::from(frame) / 60.0, from_mut(&mut step).cast());
        ok(unsafe { tw_update(self.0, seconds, from_ref(&keys).cast(), 2, Some(call), user) });
    }

    pub fn spawn(self, owner: tw_player, source: tw_entity) -> tw_entity {
        let mut entity = 0;
        ok(unsafe { tw_spawn(self.0, owner, source, &mut entity) });
        entity
    }

    pub fn try_set<T>(self, component: u32, entity: tw_entity, value: T) -> tw_status {
        unsafe { tw_set(self.0, component, entity, from_ref(&value).cast(), size_of::<T>()) }
    }

    pub fn set(self, component: u32, entity: tw_entity, value: f32) {
        ok(self.try_set(component, entity, value));
    }

    pub fn get(self, timeline: u32, component: u32, entity: tw_entity) -> Option<f32> {
        let mut value = 0.0;
        ok(unsafe { tw_get(self.0, timeline, component, entity, from_mut(&mut value).cast(), 4) })
            .then_some(value)
    }

    pub fn list(self, timeline: u32, component: u32) -> impl Iterator<Item = (tw_entity, f32)> {
        let (mut entities, mut values, mut count) = ([0; 64], [0.0; 64], 0);
        let (ids, floats) = (entities.as_mut_ptr(), values.as_mut_ptr().cast());
        ok(unsafe { tw_list(self.0, timeline, component, ids, floats, 4, 64, &mut count) });
        entities.into_iter().zip(values).take(count)
    }

    pub fn info(self) -> tw_info {
        let mut info = tw_info { size: size_of::<tw_info>(), ..unsafe { zeroed() } };
        ok(unsafe { tw_get_info(self.0, &mut info) });
        info
    }

    pub fn poll(self) -> Option<tw_event> {
        let mut event = tw_event { size: size_of::<tw_event>(), ..unsafe { zeroed() } };
        ok(unsafe { tw_poll(self.0, &mut event) }).then_some(event)
    }

    /// Skips events until one of this kind.
    pub fn next(self, kind: u32) -> Option<tw_event> {
        std::iter::from_fn(|| self.poll()).find(|event| event.kind == kind)
    }

    pub fn send(self, to: u32, whom: u64, on: tw_entity, note: u32) -> tw_status {
        unsafe { tw_send(self.0, to, whom, on, TW_RELIABLE, NOTE, from_ref(&note).cast(), 4) }
    }
}

pub fn text(event: &tw_event) -> String {
    unsafe { CStr::from_ptr(event.text) }.to_string_lossy().into()
}

pub fn note(event: &tw_event) -> u32 {
    assert_eq!(event.message, NOTE);
    unsafe { *event.value.cast() }
}

/// Runners run, and throw balls. It gives the count of throws that are new.
pub fn rules(world: World) -> usize {
    let mut sounds = 0;
    for (runner, x) in world.list(TW_SIMULATED, X) {
        let (mut keys, mut owner) = (Keys::default(), 0);
        ok(unsafe { tw_input(world.0, runner, from_mut(&mut keys).cast(), 2) });
        world.set(X, runner, x + f32::from(keys.right) * 0.1);
        if keys.throw {
            ok(unsafe { tw_owner(world.0, runner, &mut owner) });
            world.set(BALL, world.spawn(owner, runner), x);
            sounds += usize::from(ok(tw_once(world.0, 0, runner)));
        }
    }
    sounds
}

/// A server and its clients, each of whom has a runner at 0.
pub struct Match {
    pub server: World,
    pub clients: Vec<World>,
    pub runners: Vec<tw_entity>,
    pub frame: u32,
    /// Those that the first client has played.
    pub sounds: usize,
}

impl Match {
    pub fn new(server: &tw_options, players: usize, link: &CStr) -> Self {
        let server = World::open(server);
        ok(unsafe { tw_simulate_link(server.0, link.as_ptr()) });
        let join = tw_options { local_server: server.0, ..options(TW_JOIN) };
        let clients = (0..players).map(|_| World::open(&join)).collect();
        let mut game = Self { server, clients, runners: Vec::new(), frame: 0, sounds: 0 };
        game.run(60, Keys::default());
        for client in &game.clients {
            game.runners.push(server.spawn(client.info().player, 0));
            server.set(X, game.runners[game.runners.len() - 1], 0.0);
        }
        game.run(120, Keys::default());
        game
    }

    /// The keys are the first client's.
    pub fn run(&mut self, frames: u32, keys: Keys) {
        for _ in 0..frames {
            self.frame += 1;
            self.server.update(self.frame, Keys::default(), &mut |world| _ = rules(world));
            for (index, client) in self.clients.iter().enumerate() {
                let keys = if index == 0 { keys } else { Keys::default() };
                client.update(self.frame, keys, &mut |it| {
                    self.sounds += rules(it) * usize::from(index == 0)
                });
            }
        }
    }
}
