//! A game on a line: carts that roll by themselves, and pawns that walk and shoot.

pub use std::time::Duration;

pub use tickwire_core::harness::Harness;
pub use tickwire_core::prediction::{Input, Step};
pub use tickwire_core::replication::{View, Visibility};
pub use tickwire_core::*;

pub const ORDERED: Channel = Channel::ReliableOrdered;

/// How far a cart or a walking pawn goes in a tick.
pub const SPEED: f32 = 0.1;

#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq)]
pub struct Place(#[replicate(step = 0.01, snap = 5.0)] pub f32);

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
pub struct Health(pub u32);

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
pub struct Cart;

#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq)]
pub struct Pawn {
    pub presses: u32,
}

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
pub struct Bullet {
    pub ticks_left: u8,
}

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
pub struct Target(pub Option<Entity>);

#[derive(Replicate, Clone, Debug, PartialEq)]
pub struct Squad(pub String, pub Vec<Option<Entity>>);

#[derive(Replicate, Clone, Debug, PartialEq)]
pub struct Cargo(pub Vec<u8>);

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
pub struct Note(pub u32);

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
pub struct About(pub Option<Entity>);

#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq)]
pub struct Keys {
    pub walk: bool,
    pub fire: bool,
    pub aim: u16,
}

pub const IDLE: Keys = Keys { walk: false, fire: false, aim: 0 };
pub const WALK: Keys = Keys { walk: true, ..IDLE };
pub const FIRE: Keys = Keys { fire: true, ..IDLE };

impl Input for Keys {
    fn repeat(&self) -> Self {
        Self { fire: false, ..*self }
    }

    fn merge(&mut self, unplayed: &Self) {
        self.fire |= unplayed.fire;
    }
}

pub fn schema() -> Schema {
    let schema = Schema::builder().component::<Place>().component::<Health>().component::<Cart>();
    let schema = schema.component::<Pawn>().component::<Bullet>().component::<Cargo>();
    let schema = schema.component::<Target>().component::<Squad>();
    schema.message::<Keys>().message::<Note>().message::<About>().build().unwrap()
}

pub fn server() -> ServerBuilder {
    Server::builder(schema())
}

/// A match with one player, whose clock has settled.
pub fn start(server: ServerBuilder, link: &str, seed: u64) -> (Harness, PlayerId) {
    let mut game = Harness::new(server.build().unwrap(), seed);
    set_link(&mut game, link);
    let player = game.join();
    game.run(180);
    (game, player)
}

pub fn set_link(game: &mut Harness, link: &str) {
    game.set_link(link.parse().unwrap()).unwrap();
}

pub fn spawn<T: Replicate>(server: &mut Server, value: T) -> Entity {
    let entity = server.spawn();
    server.set(entity, &value).unwrap();
    entity
}

/// The same match, with a pawn that the player has been predicting for a while.
pub fn start_with_pawn(server: ServerBuilder, link: &str) -> (Harness, Entity) {
    let (mut game, player) = start(server, link, 1);
    let pawn = spawn(&mut game.server, Pawn::default());
    game.server.set(pawn, &Place(0.0)).unwrap();
    game.server.set_owner(pawn, Some(player)).unwrap();
    play(&mut game, IDLE, 240);
    (game, pawn)
}

fn shift(world: &mut Step<Keys>, entity: Entity, distance: f32) {
    let Place(x) = world.get(entity).unwrap_or_default();
    world.set(entity, &Place(x + distance));
}

/// Gives how many shots were heard for the first time.
pub fn step(world: &mut Step<Keys>) -> u32 {
    world.each(|world, cart, Cart| shift(world, cart, SPEED));
    world.each(|world, bullet, Bullet { ticks_left }| match ticks_left {
        0 => world.despawn(bullet),
        _ => world.set(bullet, &Bullet { ticks_left: ticks_left - 1 }),
    });
    let mut shots = 0;
    world.each(|world, pawn, Pawn { presses }| {
        let keys = world.input(pawn).unwrap_or_default();
        shift(world, pawn, SPEED * f32::from(keys.walk));
        world.set(pawn, &Pawn { presses: presses + u32::from(keys.fire) });
        if keys.fire {
            let bullet = world.spawn(world.owner(pawn));
            world.set(bullet, &Bullet { ticks_left: 90 });
            shots += u32::from(world.once("shot"));
        }
    });
    shots
}

/// Leaves the last frame to be looked at, and gives the shots that the client heard.
pub fn play(game: &mut Harness, keys: Keys, ticks: u32) -> u32 {
    let mut shots = 0;
    for _ in 0..ticks {
        game.step();
        game.server.simulate(step).unwrap();
        if !game.is_paused(0) {
            game.clients[0].predict(&keys, |world| shots += step(world)).unwrap();
        }
    }
    shots
}

pub fn noise(len: usize) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..len).map(|_| rng.u8(..)).collect()
}

pub fn messages<T: Replicate>(client: &mut Client) -> Vec<T> {
    std::iter::from_fn(|| client.poll_message()).map(|it| it.message).collect()
}
