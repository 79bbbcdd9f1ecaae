//! Every kind of field, between a C struct and a Rust type of the same names.

use std::f32::consts::PI;
use std::mem::{offset_of, zeroed};
use std::ptr::{from_mut, null, null_mut};
use std::time::Duration;

use tickwire::{Client, Entity, Replicate, Schema};
use tickwire_c::*;

use crate::game::*;

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
struct InC {
    sprite: usize,
    small: [i16; 2],
    large: u64,
    x: f64,
    y: f32,
    yaw: f32,
    rotation: [f32; 4],
    target: tw_entity,
    name: [u8; 6],
    data: (u32, [u8; 4]),
    alive: bool,
}

#[derive(Replicate, Debug, PartialEq)]
#[replicate(step = 0.5)]
struct Point {
    y: f32,
    x: f32,
}

#[derive(Replicate, Debug, PartialEq)]
struct Thing {
    alive: bool,
    at: Point,
    small: [i32; 2],
    large: u64,
    yaw: f32,
    #[replicate(quaternion)]
    rotation: [f32; 4],
    target: Option<Entity>,
    name: String,
    data: Vec<u8>,
}

fn server() -> World {
    macro_rules! member {
        ($name:literal, $member:ident, $kind:ident) => {{
            let size = size_of_val(&unsafe { zeroed::<InC>() }.$member);
            field($name, $kind, offset_of!(InC, $member), size)
        }};
    }
    let fields = [
        tw_field { step: 0.25, ..member!(c"at.x", x, TW_F64) },
        member!(c"small", small, TW_I16),
        member!(c"at.y", y, TW_F32),
        member!(c"large", large, TW_U64),
        member!(c"yaw", yaw, TW_F32),
        tw_field { bits: 10, ..member!(c"rotation", rotation, TW_QUATERNION) },
        member!(c"target", target, TW_ENTITY),
        member!(c"name", name, TW_TEXT),
        member!(c"data", data, TW_BYTES),
        member!(c"alive", alive, TW_BOOL),
    ];
    let types = [described::<InC>(c"Thing", TW_COMPONENT, &fields)];
    World::open(&tw_options { address: c"127.0.0.1:0".as_ptr(), ..options_of(TW_SERVE, &types) })
}

fn sample(target: tw_entity) -> InC {
    InC {
        sprite: 1,
        small: [-300, 300],
        large: u64::MAX,
        x: 1.25,
        y: 0.1,
        yaw: -PI,
        rotation: [0.0, 1.0, 0.0, 0.0],
        target,
        name: *b"Zo\xc3\xab\0\0",
        data: (3, [1, 0, 2, 0]),
        alive: true,
    }
}

#[test]
fn a_struct_reads_back_and_its_other_members_are_left_alone() {
    let world = server();
    let (entity, mut read) = (world.spawn(0, 0), InC { sprite: 9, ..unsafe { zeroed() } });
    ok(world.try_set(0, entity, sample(entity)));
    ok(unsafe { tw_get(world.0, TW_NOW, 0, entity, from_mut(&mut read).cast(), size_of::<InC>()) });
    assert_eq!(read, InC { sprite: 9, ..sample(entity) });
}

#[test]
fn text_and_bytes_that_do_not_fit_their_field_are_refused() {
    let world = server();
    let entity = world.spawn(0, 0);
    for (value, words) in [
        (InC { name: *b"no end", ..sample(0) }, "Thing.name"),
        (InC { name: *b"\xff\0\0\0\0\0", ..sample(0) }, "UTF-8"),
        (InC { data: (5, [0; 4]), ..sample(0) }, "Thing.data"),
    ] {
        assert_eq!(world.try_set(0, entity, value), TW_BAD_ARGUMENT);
        assert!(error().contains(words), "{}", error());
    }
}

#[test]
fn a_rust_client_reads_it_by_name() {
    let world = server();
    let entity = world.spawn(0, 0);
    ok(world.try_set(0, entity, sample(entity)));
    let join = unsafe { std::ffi::CStr::from_ptr(world.info().join_string) }.to_str().unwrap();
    let builder = Client::builder(Schema::builder().component::<Thing>().build().unwrap());
    let mut client = builder.connect(tickwire::net::connect(join).unwrap()).unwrap();
    let thing = (0..600).map(|frame| Duration::from_millis(16 * frame)).find_map(|now| {
        ok(unsafe { tw_update(world.0, now.as_secs_f64(), null(), 0, None, null_mut()) });
        client.receive(now.into());
        client.send(now.into());
        client.get::<Thing>(Entity::from_bits(entity))
    });
    let expected = Thing {
        alive: true,
        at: Point { x: 1.25, y: 0.1 },
        small: [-300, 300],
        large: u64::MAX,
        yaw: -PI,
        rotation: [0.0, 1.0, 0.0, 0.0],
        target: Some(Entity::from_bits(entity)),
        name: "Zoë".into(),
        data: vec![1, 0, 2],
    };
    assert_eq!(thing, Some(expected));
}
