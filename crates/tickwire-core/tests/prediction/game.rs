//! A small game on a line, and a match of it for one player.

use std::f32::consts::TAU;
use std::time::Duration;

use tickwire_core::harness::Harness;
use tickwire_core::prediction::{Input, Rollback, Step};
use tickwire_core::schema::Access;
use tickwire_core::{
    Client, ClientBuilder, Entity, PlayerId, Replicate, Schema, Server, ServerBuilder,
};

/// What a tick of walking covers. It is no whole number of steps, so every tick rounds.
pub const STRIDE: f32 = 0.1037;

#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq)]
pub struct Body {
    #[replicate(step = 0.01, snap = 5.0)]
    pub x: f32,
    pub jumps: u32,
}

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
pub struct Bolt {
    #[replicate(step = 0.01)]
    pub x: f32,
    pub ticks_left: u8,
}

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
pub struct Facing {
    #[replicate(wrap = TAU, bits = 12)]
    pub yaw: f32,
    #[replicate(quaternion, bits = 14)]
    pub rotation: [f32; 4],
}

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
pub struct Health(pub u8);

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
pub struct Hitbox(#[replicate(step = 0.01)] pub f32);

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
pub struct Bang;

#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq)]
pub struct Pad {
    pub walk: i8,
    pub jump: bool,
    pub fire: bool,
}

pub const IDLE: Pad = Pad { walk: 0, jump: false, fire: false };
pub const WALK: Pad = Pad { walk: 1, ..IDLE };
pub const JUMP: Pad = Pad { jump: true, ..IDLE };
pub const FIRE: Pad = Pad { fire: true, ..IDLE };

impl Input for Pad {
    fn repeat(&self) -> Self {
        Self { walk: self.walk, ..IDLE }
    }

    fn merge(&mut self, unplayed: &Self) {
        self.jump |= unplayed.jump;
        self.fire |= unplayed.fire;
    }
}

pub fn schema() -> Schema {
    let schema = Schema::builder().component::<Body>().component::<Bolt>().component::<Facing>();
    let schema = schema.component::<Health>().component_with::<Hitbox>(Access::ServerOnly);
    schema.message::<Pad>().message::<Bang>().build().unwrap()
}

/// Gives how many jumps were heard for the first time.
pub fn step(world: &mut Step<Pad>) -> u32 {
    world.each(|world, entity, bolt: Bolt| match bolt.ticks_left {
        0 => world.despawn(entity),
        ticks => world.set(entity, &Bolt { x: bolt.x + 0.5, ticks_left: ticks - 1 }),
    });
    let mut sounds = 0;
    world.each(|world, entity, body: Body| {
        let pad = world.input(entity).unwrap_or_default();
        let x = body.x + f32::from(pad.walk) * STRIDE;
        world.set(entity, &Body { x, jumps: body.jumps + u32::from(pad.jump) });
        sounds += u32::from(pad.jump && world.once(("jump", entity)));
        if pad.fire && world.get(entity) != Some(Health(0)) {
            let bolt = world.spawn(world.owner(entity));
            world.set(bolt, &Bolt { x, ticks_left: 40 });
        }
    });
    sounds
}

pub fn join(harness: &mut Harness, client: ClientBuilder) -> PlayerId {
    let index = harness.add_client(client).unwrap();
    assert!(harness.run_until(Duration::from_secs(120), |harness| {
        harness.clients[index].player().is_some_and(|player| harness.server.is_loaded(player))
    }));
    harness.clients[index].player().unwrap()
}

pub struct Match {
    pub harness: Harness,
    pub player: PlayerId,
    pub avatar: Entity,
    pub sounds: u32,
}

impl Match {
    pub fn on(link: &str) -> Self {
        Self::with(Server::builder(schema()), link)
    }

    pub fn with(server: ServerBuilder, link: &str) -> Self {
        Self::between(server, Client::builder(schema()), link)
    }

    /// A match that has run for two seconds.
    pub fn between(server: ServerBuilder, client: ClientBuilder, link: &str) -> Self {
        let mut harness = Harness::new(server.build().unwrap(), 4);
        harness.set_link(link.parse().unwrap()).unwrap();
        let player = join(&mut harness, client);
        let avatar = harness.server.spawn();
        harness.server.set(avatar, &Body::default()).unwrap();
        harness.server.set_owner(avatar, Some(player)).unwrap();
        let mut game = Self { harness, player, avatar, sounds: 0 };
        game.play(120, IDLE);
        game
    }

    pub fn server(&mut self) -> &mut Server {
        &mut self.harness.server
    }

    pub fn client(&mut self) -> &mut Client {
        &mut self.harness.clients[0]
    }

    pub fn play(&mut self, ticks: u32, pad: Pad) {
        for _ in 0..ticks {
            self.harness.step();
            self.server().simulate(step).unwrap();
            if !self.harness.is_paused(0) {
                self.harness.clients[0].predict(&pad, |world| self.sounds += step(world)).unwrap();
            }
        }
    }

    pub fn set_link(&mut self, link: &str) {
        self.harness.set_link(link.parse().unwrap()).unwrap();
    }

    /// Moves the avatar on the server, behind the client's back.
    pub fn shove(&mut self, distance: f32) {
        let (avatar, body) = (self.avatar, self.actual());
        self.server().set(avatar, &Body { x: body.x + distance, ..body }).unwrap();
    }

    /// Plays until the next rollback.
    pub fn next_rollback(&mut self, pad: Pad) -> Rollback {
        let before = self.rollbacks();
        for _ in 0..200 {
            self.play(1, pad);
            if self.rollbacks() > before {
                return self.client().rollbacks().recent().next_back().unwrap().clone();
            }
        }
        panic!("no rollback came");
    }

    pub fn rollbacks(&self) -> u64 {
        self.harness.clients[0].rollbacks().count()
    }

    pub fn actual(&self) -> Body {
        self.harness.server.get(self.avatar).unwrap()
    }

    pub fn predicted(&self) -> Body {
        self.harness.clients[0].predicted(self.avatar).unwrap()
    }

    pub fn drawn_x(&self, entity: Entity) -> f32 {
        self.harness.clients[0].drawn::<Body>(entity).unwrap().x
    }
}
