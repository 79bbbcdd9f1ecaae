//! Two teams in fog: pawns that steer and shoot, with private data, turrets and chat.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;

use tickwire_core::harness::Harness;
use tickwire_core::prediction::{Input, Step};
use tickwire_core::replay::{Recordable, Replay, ReplayWriter};
use tickwire_core::replication::{View, Visibility};
use tickwire_core::schema::Value;
use tickwire_core::{
    Change, Channel, Client, Entity, LedgerDetail, PlayerId, Recipients, Replicate, Schema, Server,
    ServerBuilder, Tick,
};

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
pub struct Place {
    #[replicate(step = 0.01)]
    pub x: f32,
    #[replicate(step = 0.5, wrap = 360)]
    pub heading: f32,
}

#[derive(Replicate, Debug, PartialEq)]
#[replicate(access = OwnerOnly)]
pub struct Ammo(pub u32);

#[derive(Replicate, Debug, PartialEq)]
#[replicate(access = Team)]
pub struct Orders(pub String);

#[derive(Replicate, Debug, PartialEq)]
#[replicate(access = ServerOnly)]
pub struct Hits(pub u32);

#[derive(Replicate)]
pub struct Shot(pub u8);

#[derive(Replicate)]
pub struct Turret;

#[derive(Replicate)]
pub struct Cloud(#[replicate(step = 0.01, tolerance = 0.5)] pub f32);

#[derive(Replicate, Debug, PartialEq)]
pub struct Score(pub Vec<u32>);

#[derive(Replicate, Debug, PartialEq)]
pub struct Chat(pub String);

#[derive(Replicate, Clone, Default)]
pub struct Steer {
    pub push: i8,
    pub fires: bool,
}

impl Input for Steer {}

pub fn schema() -> Schema {
    let pawns = Schema::builder().component::<Hits>().component::<Place>().component::<Ammo>();
    let rest = pawns.component::<Orders>().component::<Shot>().component::<Turret>();
    rest.component::<Cloud>()
        .component::<Score>()
        .message::<Chat>()
        .message::<Steer>()
        .build()
        .unwrap()
}

pub fn step(world: &mut Step<'_, Steer>) {
    world.each::<Ammo>(|world, pawn, Ammo(ammo)| {
        let (Some(steer), Some(place), owner) =
            (world.input(pawn), world.get::<Place>(pawn), world.owner(pawn))
        else {
            return;
        };
        let moved =
            Place { x: place.x + f32::from(steer.push) * 0.25, heading: place.heading + 7.0 };
        world.set(pawn, &moved);
        if let (true, Some(owner)) = (steer.fires && world.is_server(), owner) {
            let shot = world.spawn_from(pawn, owner);
            world.set(shot, &Shot(9));
            world.set(pawn, &Ammo(ammo - 1));
            let seen = world.iter::<Ammo>().filter_map(|(it, _)| world.seen_by::<Place>(owner, it));
            let hits = seen.map(|it| (it.x * 100.0).abs() as u32).sum();
            world.set(pawn, &Hits(hits));
        }
    });
    if world.is_server() {
        world.each::<Shot>(|world, shot, Shot(life)| match life {
            0 => world.despawn(shot),
            _ => world.set(shot, &Shot(life - 1)),
        });
    }
}

/// Each entity's owner, parent and values. The singletons are under `None`.
pub type World = BTreeMap<Option<Entity>, (Option<PlayerId>, Option<Entity>, Values)>;
pub type Values = BTreeMap<String, Vec<Value>>;

fn values(
    schema: &Schema,
    read: impl Fn(tickwire_core::schema::ComponentId) -> Option<Vec<Value>>,
) -> Values {
    schema.components().iter().filter_map(|it| Some((it.name().into(), read(it.id())?))).collect()
}

pub fn of_server(server: &Server) -> World {
    let of = |entity| values(server.schema(), |id| server.values(entity, id));
    let entities =
        server.entities().map(|it| (Some(it), (server.owner(it), server.parent(it), of(it))));
    entities.chain([(None, (None, None, of(Entity::from_bits(0))))]).collect()
}

pub fn of_client(client: &Client) -> World {
    let of = |entity| values(client.schema().unwrap(), |id| client.values(entity, id));
    let entities =
        client.entities().map(|it| (Some(it), (client.owner(it), client.parent(it), of(it))));
    entities.chain([(None, (None, None, of(Entity::from_bits(0))))]).collect()
}

pub fn without(mut world: World, components: &[&str]) -> World {
    world.values_mut().for_each(|it| it.2.retain(|name, _| !components.contains(&name.as_str())));
    world
}

pub const PRIVATE: &[&str] = &["Ammo", "Orders", "Hits"];

/// Follows `poll_change`, as an engine does, and requires that it tells the truth.
pub fn follow_changes(client: &mut Client, told: &mut BTreeMap<Entity, Option<Entity>>) {
    while let Some(change) = client.poll_change() {
        match change {
            Change::Spawned(it) => {
                assert!(told.insert(it, client.parent(it)).is_none(), "{change:?}")
            }
            Change::ParentChanged(it) => assert!(told.insert(it, client.parent(it)).is_some()),
            Change::Despawned(it) | Change::Hidden(it) => {
                assert!(told.remove(&it).is_some(), "{change:?}")
            }
            _ => {}
        }
    }
    assert_eq!(*told, client.entities().map(|it| (it, client.parent(it))).collect());
}

pub fn chat(client: &mut Client) -> Vec<String> {
    std::iter::from_fn(|| client.poll_message::<Chat>()).map(|it| it.message.0).collect()
}

pub fn open(bytes: Vec<u8>) -> Replay {
    Replay::new(Cursor::new(bytes)).unwrap()
}

pub fn play(bytes: Vec<u8>) -> Client {
    Client::builder(schema()).play(open(bytes)).unwrap()
}

/// Calls `visit` on each snapshot of a replay from where it is.
pub fn each_snapshot(client: &mut Client, mut visit: impl FnMut(&mut Client, Tick)) {
    loop {
        visit(client, client.newest_tick().unwrap());
        let mut playback = client.playback().unwrap();
        if playback.is_at_end() {
            return;
        }
        playback.step(1);
    }
}

pub struct Match {
    pub harness: Harness,
    pub players: Vec<PlayerId>,
    pub pawns: Vec<Entity>,
    turret: Entity,
    cloud: Entity,
    rng: fastrand::Rng,
    /// The server's world in each snapshot, and the entities that each player could see in it.
    pub truth: BTreeMap<Tick, (World, Vec<BTreeSet<Entity>>)>,
}

pub fn server() -> ServerBuilder {
    Server::builder(schema()).tick_rate(30).ledger(LedgerDetail::Standard)
}

impl Match {
    /// Players 0 and 1 are a team, against player 2.
    pub fn new(server: ServerBuilder, link: &str) -> Self {
        let mut harness = Harness::new(server.build().unwrap(), 5);
        harness.set_link(link.parse().unwrap()).unwrap();
        let players = vec![harness.join(), harness.join(), harness.join()];
        let server = &mut harness.server;
        server.follow_position(|it: &Place| [it.x, 0.0]).unwrap();
        let pawns = (0..).zip(&players).map(|(at, &player)| {
            let pawn = server.spawn();
            server.set(pawn, &Place { x: 9.0 * at as f32, heading: 0.0 }).unwrap();
            server.set(pawn, &Ammo(100_000)).unwrap();
            server.set_owner(pawn, Some(player)).unwrap();
            server.set_visibility(pawn, Visibility::NEARBY).unwrap();
            server.set_view(player, View::around(pawn, 10.0).margin(0.0));
            server.set_team(player, Some(at / 2));
            pawn
        });
        let (pawns, turret, cloud) = (pawns.collect(), server.spawn(), server.spawn());
        server.set(turret, &Turret).unwrap();
        server.set_singleton(&Score(Vec::new())).unwrap();
        let (rng, truth) = (fastrand::Rng::with_seed(8), BTreeMap::new());
        Self { harness, players, pawns, turret, cloud, rng, truth }
    }

    pub fn recorded(server: ServerBuilder, link: &str) -> (Self, ReplayWriter<Vec<u8>>) {
        let mut game = Self::new(server, link);
        let writer = game.harness.server.record(Vec::new());
        (game, writer)
    }

    pub fn run(&mut self, ticks: u64) {
        (0..ticks).for_each(|_| self.tick());
    }

    pub fn tick(&mut self) {
        for (at, client) in self.harness.clients.iter_mut().enumerate().take(3) {
            let x = self.harness.server.get::<Place>(self.pawns[at]).unwrap().x;
            let phase = (self.harness.server.tick().0 / (40 + 17 * at as u64)) % 2;
            let push = if x > 25.0 || x > -5.0 && phase == 0 { -1 } else { 1 };
            client.predict(&Steer { push, fires: self.rng.u8(..12) == 0 }, step).unwrap();
        }
        let (server, at) = (&mut self.harness.server, self.rng.usize(..3));
        let (tick, pawn, other) = (server.tick(), self.pawns[at], self.players[(at + 1) % 3]);
        server.set(self.cloud, &Cloud((tick.0 as f32 / 20.0).sin() * 30.0)).unwrap();
        server.simulate(step).unwrap();
        match self.rng.u8(..40) {
            0 => server.set(pawn, &Orders(format!("hold until {tick}"))).unwrap(),
            1 => _ = server.remove::<Orders>(pawn),
            2 => server.set_parent(self.turret, Some(pawn)).unwrap(),
            3 => server.set_parent(self.turret, None).unwrap(),
            4 => server.reveal_component::<Ammo>(other, pawn).unwrap(),
            5 | 6 => server.unreveal_component::<Ammo>(other, pawn),
            7 => server.set_singleton(&Score(vec![tick.0 as u32; at])).unwrap(),
            _ => {}
        }
        self.harness.step();
        let server = &self.harness.server;
        if tick.0.is_multiple_of(server.ticks_per_snapshot().into()) {
            let sees =
                |&player| server.entities().filter(|&it| server.is_visible(player, it)).collect();
            self.truth.insert(tick, (of_server(server), self.players.iter().map(sees).collect()));
        }
    }

    pub fn say(&mut self, to: impl Into<Recipients>, text: &str) {
        self.harness.server.send_message(to, Channel::ReliableOrdered, &Chat(text.into())).unwrap();
    }

    /// What a player could see on a tick, without private components.
    pub fn public_view(&self, player: usize, tick: Tick) -> World {
        let (world, seen) = &self.truth[&tick];
        let mut world = without(world.clone(), PRIVATE);
        world.retain(|entity, _| entity.is_none_or(|it| seen[player].contains(&it)));
        world
    }

    pub fn ledger_bytes(&self, row: &str) -> u64 {
        let mut rows = self.harness.server.ledger().unwrap().overhead();
        rows.find(|it| it.name == row).map_or(0, |it| it.bits / 8)
    }
}
