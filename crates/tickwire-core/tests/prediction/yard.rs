//! A game on a line for several players, who push each other, ride and throw.

use tickwire_core::harness::Harness;
use tickwire_core::prediction::{Input, PredictionOptions, Step};
use tickwire_core::{
    Client, ClientBuilder, Entity, PlayerId, Replicate, Schema, Server, ServerBuilder,
};

use crate::game;

/// What a tick of walking covers, and of a stone's flight: 3 and 15 m/s.
pub const STRIDE: f32 = 0.05;
const FLIGHT: f32 = 0.25;

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
pub struct Place(#[replicate(step = 0.001)] pub f32);

/// It is a metre wide. A stone passes over it while it ducks.
#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq)]
pub struct Walker {
    pub hits: u8,
}

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
pub struct Riding(pub Option<Entity>);

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
pub struct Stone;

#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq)]
pub struct Stick {
    pub walk: i8,
    pub duck: bool,
    pub throw: bool,
    pub secret: u8,
}

impl Stick {
    pub fn walking(walk: i8) -> Self {
        Self { walk, ..Self::default() }
    }
}

impl Input for Stick {
    fn repeat(&self) -> Self {
        Self { throw: false, ..*self }
    }

    fn merge(&mut self, unplayed: &Self) {
        self.throw |= unplayed.throw;
    }

    fn public(&self) -> Self {
        Self { secret: 0, ..*self }
    }
}

pub fn schema() -> Schema {
    let schema = Schema::builder().component::<Place>().component::<Walker>();
    schema.component::<Riding>().component::<Stone>().message::<Stick>().build().unwrap()
}

pub fn relaying() -> ServerBuilder {
    Server::builder(schema()).relay_inputs(true)
}

pub fn client() -> ClientBuilder {
    Client::builder(schema()).predict_near(["Place"], 30.0)
}

fn place(world: &Step<Stick>, entity: Entity) -> f32 {
    world.get::<Place>(entity).map_or(0.0, |place| place.0)
}

pub fn step(world: &mut Step<Stick>) {
    world.each(|world, stone, Stone| world.set(stone, &Place(place(world, stone) + FLIGHT)));
    world.each(|world, walker, _: Walker| {
        let stick = world.input(walker).unwrap_or_default();
        let x = place(world, walker) + f32::from(stick.walk) * STRIDE;
        world.set(walker, &Place(x));
        if stick.throw {
            let stone = world.spawn(world.owner(walker));
            world.set(stone, &Place(x + 1.0));
            world.set(stone, &Stone);
        }
    });
    world.each(|world, walker, Walker { mut hits }| {
        let x = place(world, walker);
        let strikes = |stone| (0.0..FLIGHT).contains(&(place(world, stone) - x));
        if !world.input(walker).is_some_and(|stick| stick.duck) {
            hits += world.iter::<Stone>().filter(|it| strikes(it.0)).count() as u8;
        }
        world.set(walker, &Walker { hits });
        world.each(|world, other, _: Walker| {
            let (x, other_x) = (place(world, walker), place(world, other));
            if other != walker && (0.0..1.0).contains(&(other_x - x)) {
                world.set(walker, &Place((x + other_x) / 2.0 - 0.5));
                world.set(other, &Place((x + other_x) / 2.0 + 0.5));
            }
        });
    });
    world.each(|world, rider, Riding(car)| {
        world.set(rider, &Place(car.map_or(0.0, |car| place(world, car))));
    });
}

pub struct Yard {
    pub harness: Harness,
    pub players: Vec<PlayerId>,
    pub walkers: Vec<Entity>,
    /// By client and player: the input that the client's step was last given.
    pub given: Vec<Vec<Option<Stick>>>,
}

impl Yard {
    /// A player at each place, after two seconds of standing still.
    pub fn new(server: ServerBuilder, client: ClientBuilder, link: &str, places: &[f32]) -> Self {
        let mut harness = Harness::new(server.build().unwrap(), 4);
        harness.set_link(link.parse().unwrap()).unwrap();
        let players: Vec<_> =
            places.iter().map(|_| game::join(&mut harness, client.clone())).collect();
        let walkers = players.iter().zip(places).map(|(&player, &x)| {
            let walker = harness.server.spawn();
            harness.server.set(walker, &Place(x)).unwrap();
            harness.server.set(walker, &Walker::default()).unwrap();
            harness.server.set_owner(walker, Some(player)).unwrap();
            walker
        });
        let (walkers, given) = (walkers.collect(), vec![vec![None; places.len()]; places.len()]);
        let mut yard = Self { harness, players, walkers, given };
        yard.rest(120);
        yard
    }

    /// `stick` gives each client's input, by its index.
    pub fn play(&mut self, ticks: u32, mut stick: impl FnMut(usize) -> Stick) {
        for _ in 0..ticks {
            self.harness.step();
            self.harness.server.simulate(step).unwrap();
            for (index, given) in self.given.iter_mut().enumerate() {
                let step = |world: &mut Step<Stick>| {
                    given
                        .iter_mut()
                        .zip(&self.players)
                        .for_each(|it| *it.0 = world.input_of(*it.1));
                    step(world);
                };
                if !self.harness.is_paused(index) {
                    self.harness.clients[index].predict(&stick(index), step).unwrap();
                }
            }
        }
    }

    pub fn rest(&mut self, ticks: u32) {
        self.play(ticks, |_| Stick::default());
    }

    /// The most rollbacks that any client has while it plays so.
    pub fn rollbacks_in(&mut self, ticks: u32, stick: impl FnMut(usize) -> Stick) -> u64 {
        let before: Vec<_> = self.harness.clients.iter().map(|it| it.rollbacks().count()).collect();
        self.play(ticks, stick);
        let clients = self.harness.clients.iter().zip(before);
        clients.map(|(client, before)| client.rollbacks().count() - before).max().unwrap()
    }

    pub fn set_prediction(&mut self, options: PredictionOptions) {
        self.harness.clients.iter_mut().for_each(|client| client.set_prediction(options));
    }

    pub fn actual(&self, entity: Entity) -> f32 {
        self.harness.server.get::<Place>(entity).unwrap().0
    }

    pub fn drawn(&self, client: usize, entity: Entity) -> Option<f32> {
        self.harness.clients[client].drawn::<Place>(entity).map(|place| place.0)
    }
}
