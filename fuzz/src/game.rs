//! A game that sends one of everything, and reads all that it is sent.

use std::collections::BTreeMap;
use std::f32::consts::TAU;
use std::iter::from_fn;
use std::time::Duration;

use tickwire_core::prediction::{Input, Step};
use tickwire_core::schema::Access;
use tickwire_core::{Channel, Client, Entity, Recipients, Replicate, Schema, Server, ServerEvent};

const CHANNELS: [Channel; 4] =
    [Channel::Unreliable, Channel::Sequenced, Channel::ReliableUnordered, Channel::ReliableOrdered];

const CALL_TIMEOUT: Duration = Duration::from_millis(300);

#[derive(Replicate, Clone, Copy, Default, PartialEq)]
pub struct Body {
    #[replicate(step = 0.01)]
    position: [f32; 2],
    #[replicate(wrap = TAU, bits = 10)]
    yaw: f32,
    #[replicate(quaternion, bits = 10)]
    rotation: Option<[f32; 4]>,
    target: Option<Entity>,
    wide: i64,
}

/// With every kind of guide, within a component and across two.
#[derive(Replicate, Clone, Copy, Default)]
struct Motion {
    #[replicate(step = 0.1, rate_of = Body.position, scale = 0.5)]
    velocity: [f32; 2],
    #[replicate(rate_of = Body.yaw, scale = 0.1)]
    turning: i64,
    #[replicate(quaternion, bits = 10)]
    rotation: [f32; 4],
    #[replicate(rate_of = rotation, scale = 0.01)]
    spin: [i64; 3],
    #[replicate(step = 0.002, unit_quaternion)]
    turret: [f32; 4],
}

#[derive(Replicate, Clone, Default)]
enum Note {
    #[default]
    Blank,
    Text(String, Option<Entity>),
    Stock(BTreeMap<u8, Vec<i16>>),
}

#[derive(Replicate, Clone, Default)]
struct Aim {
    angle: f32,
    label: String,
}

#[derive(Replicate, Clone, Default)]
struct Drift(#[replicate(step = 0.01, tolerance = 0.05)] [f32; 2]);

#[derive(Replicate, Clone, Default)]
struct Stick {
    walk: i8,
    throws: bool,
    gestures: Vec<u8>,
}

impl Input for Stick {
    fn merge(&mut self, unplayed: &Self) {
        self.gestures.extend(&unplayed.gestures);
    }
}

pub fn schema() -> Schema {
    let components = Schema::builder().component::<Body>().component::<Note>().component::<Drift>();
    let all = components.component_with::<Aim>(Access::OwnerWritable);
    let all = all.component::<Motion>().rate_of(["Motion.turret"], ["Motion.spin"], 0.01);
    all.message::<Note>().message::<Stick>().build().unwrap()
}

fn note(turn: usize, entity: Option<Entity>) -> Note {
    match turn % 3 {
        _ if turn == 14 => Note::Text("longer than a packet ".repeat(80), None),
        0 => Note::Blank,
        1 => Note::Text("é".repeat(turn % 5), entity),
        _ => Note::Stock([(1, vec![turn as i16, -2]), (turn as u8, Vec::new())].into()),
    }
}

fn step(world: &mut Step<Stick>) {
    world.each(|world, entity, mut body: Body| {
        let Some(stick) = world.input(entity) else { return };
        body.position[0] += f32::from(stick.walk) * 0.1;
        world.set(entity, &body);
        world.owner(entity).map(|player| world.seen_by::<Body>(player, entity));
        if let Some(player) = world.owner(entity).filter(|_| stick.throws) {
            let thrown = world.spawn(player);
            world.set(thrown, &Note::Blank);
        }
    });
}

pub fn play_server(server: &mut Server, crowd: &mut Vec<Entity>, turn: usize) {
    while let Some(event) = server.poll_event() {
        if let ServerEvent::Joined(player) = event {
            let pawn = server.spawn();
            server.set(pawn, &Body::default()).unwrap();
            server.set(pawn, &Aim::default()).unwrap();
            server.set_owner(pawn, Some(player)).ok();
        }
    }
    while let Some(got) = server.poll_message::<Note>() {
        got.reply_to.map(|to| server.reply(to, &got.message));
    }
    server.apply_owner_writes::<Aim>(|_, _| true);
    server.simulate(step).unwrap();
    move_crowd(server, crowd, turn);

    let (note, channel) = (note(turn, crowd.last().copied()), CHANNELS[turn % 4]);
    server.send_message(Recipients::All, channel, &note).ok();
    server.send_on(crowd[0], Recipients::All, channel, &Note::Blank).ok();
    for player in server.players().collect::<Vec<_>>() {
        server.seen_by::<Body>(player, crowd[0]);
        server.link_stats(player);
        server.input_stats(player);
        if turn.is_multiple_of(8) {
            server.call(player, &note, CALL_TIMEOUT).ok();
        }
    }
}

/// Steady motion, so that the server learns code tables and sends them.
fn move_crowd(server: &mut Server, crowd: &mut Vec<Entity>, turn: usize) {
    if turn % 6 == 5 {
        server.despawn(crowd.remove(1));
    }
    crowd.resize_with(12, || server.spawn());
    for (index, &entity) in crowd.iter().enumerate() {
        let along = (turn * index) as f32;
        let body = Body {
            position: [along * 0.3, (turn % 2 * 50) as f32],
            yaw: along * 0.1,
            rotation: (index == 2).then(|| [along.sin(), 0.0, 0.0, along.cos()]),
            target: Some(crowd[0]).filter(|_| index == 3),
            wide: turn as i64 * 1000,
        };
        server.set(entity, &body).unwrap();
        if index % 3 > 0 {
            let rotation = [(along * 0.05).sin(), 0.0, 0.0, (along * 0.05).cos()];
            let (velocity, turning) = ([index as f32 * 0.5, 0.0], index as i64);
            let spin = [10 * turning, 0, 0];
            server
                .set(entity, &Motion { velocity, turning, rotation, spin, turret: rotation })
                .unwrap();
        }
    }
    server.set(crowd[5], &Drift([turn as f32 * 0.2, (turn as f32).sin()])).unwrap();
    server.set(crowd[2], &note(turn, Some(crowd[1]))).unwrap();
    server.set_singleton(&note(turn / 5, None)).unwrap();
    if turn % 9 == 8 {
        server.remove::<Body>(crowd[4]);
    }
}

pub fn steer(client: &mut Client, turn: usize) {
    let (walk, throws) = ((turn % 7) as i8, turn.is_multiple_of(10));
    client.predict(&Stick { walk, throws, gestures: vec![1; turn % 3] }, step).ok();
}

pub fn play_client(client: &mut Client, turn: usize) {
    from_fn(|| client.poll_event()).count();
    from_fn(|| client.poll_change()).count();
    from_fn(|| client.poll_spawn_outcome()).count();
    while let Some(got) = client.poll_message::<Note>() {
        got.reply_to.map(|to| client.reply(to, &got.message));
    }
    steer(client, turn);
    look(client);

    let pawn = client.owned().next();
    let (note, channel) = (note(turn, pawn), CHANNELS[turn % 4]);
    client.send_message(channel, &note).ok();
    if let Some(pawn) = pawn {
        client.write(pawn, &Aim { angle: turn as f32, label: "a".into() }).ok();
        client.call_on(pawn, &Note::Blank, CALL_TIMEOUT).ok();
    }
}

fn look(client: &Client) {
    client.iter_drawn::<Body>().count();
    client.iter_drawn::<Note>().count();
    client.iter_drawn::<Drift>().count();
    client.iter::<Aim>().count();
    client.singleton::<Note>();
    client.link_stats();
    for entity in client.entities().take(3) {
        client.confirmed_tick(entity);
        client.components(entity).for_each(|component| drop(client.values(entity, component)));
    }
}
