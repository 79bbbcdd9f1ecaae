//! A small real game under an inspector, with every clock in the test's hands.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use tickwire_core::harness::Harness;
use tickwire_core::prediction::{Input, Step};
use tickwire_core::replication::{ReplicationOptions, Visibility};
use tickwire_core::schema::{Field, Value};
use tickwire_core::tick::{Clock, OverloadPolicy, SkipReason, SystemId, TelemetryOptions};
use tickwire_core::{Channel, Entity, LedgerDetail, Recipients, Replicate, Schema, Server, Time};
use tickwire_inspect::{CaptureError, Inspector};

/// A component's name that would do harm if it were ever taken for anything but text.
pub const HOSTILE_NAME: &str = "=1+1 <img src=x> \"\\";
/// At 40 Hz, a reading is exactly ten ticks.
const TICKS_PER_READING: u64 = 10;

#[derive(Replicate)]
pub struct Position {
    #[replicate(step = 0.01)]
    pub x: f32,
    #[replicate(step = 0.01)]
    pub y: f32,
}

#[derive(Replicate)]
struct Chat {
    line: u32,
}

#[derive(Replicate, Clone, Copy)]
struct Item {
    kind: u8,
    count: u16,
}

#[derive(Replicate)]
struct Inventory(Vec<Item>);

#[derive(Replicate)]
enum Pose {
    Idle,
    Run { speed: u8 },
    Cast(u16),
}

#[derive(Replicate)]
struct Trade {
    offer: Vec<Item>,
}

#[derive(Replicate, Clone, Default)]
struct Walk(i8);

impl Input for Walk {}

fn drift(world: &mut Step<Walk>) {
    world.each(|world, entity, Position { x, y }| {
        world.set(entity, &Position { x: x + 1.0, y });
    });
}

/// A clock that moves only when told.
#[derive(Clone, Default)]
pub struct Dial(Arc<AtomicU64>);

impl Dial {
    pub fn turn(&self, millis: u64) {
        self.0.fetch_add(millis, Relaxed);
    }

    pub fn clock(&self) -> Clock {
        let millis = self.0.clone();
        Clock::new(move || Time::from(Duration::from_millis(millis.load(Relaxed))))
    }
}

pub struct Game {
    pub harness: Harness,
    pub entities: Vec<Entity>,
    /// How long the physics system takes.
    pub physics_ms: u64,
    /// How long a tick spends in no system.
    pub untimed_ms: u64,
    /// Whether nothing moves and nobody speaks.
    pub idle: bool,
    /// Whether the last entity has an inventory and a pose, and the first client offers trades.
    pub trading: bool,
    stopwatch: Dial,
    systems: [SystemId; 2],
}

impl Game {
    pub fn new(ledger: LedgerDetail) -> Self {
        Self::with(ledger, ReplicationOptions::default())
    }

    pub fn with(ledger: LedgerDetail, replication: ReplicationOptions) -> Self {
        let schema = Schema::builder()
            .component::<Position>()
            .dynamic_component(HOSTILE_NAME, [Field::integer("n")])
            .message::<Chat>()
            .message::<Walk>()
            .component::<Inventory>()
            .component::<Pose>()
            .message::<Trade>();
        let stopwatch = Dial::default();
        let telemetry = TelemetryOptions::default()
            .clock(stopwatch.clock())
            .overload(OverloadPolicy::default());
        let builder = Server::builder(schema.build().unwrap()).tick_rate(40).ledger(ledger);
        let mut server = builder.replication(replication).telemetry(telemetry).build().unwrap();
        let systems =
            ["physics", "ai"].map(|name| server.telemetry_mut().add_system(name).unwrap());
        let entities: Vec<_> = (0..12).map(|_| server.spawn()).collect();
        let hostile = server.schema().component_named(HOSTILE_NAME).unwrap();
        server.set_values(entities[0], hostile, &[Value::Integer(7)]).unwrap();
        let harness = Harness::new(server, 1);
        Self {
            harness,
            entities,
            physics_ms: 2,
            untimed_ms: 0,
            idle: false,
            trading: false,
            stopwatch,
            systems,
        }
    }

    /// Plays until the inspector has taken, and published, this many more readings.
    pub fn play(&mut self, inspector: &Inspector, readings: u64) {
        (0..readings).try_for_each(|_| self.play_one(inspector)).unwrap();
    }

    /// The error is the capture's.
    pub fn play_one(&mut self, inspector: &Inspector) -> Result<(), CaptureError> {
        let ticks = TICKS_PER_READING / u64::from(self.harness.server.tick_multiplier());
        (0..ticks).for_each(|_| self.tick());
        inspector.flush()
    }

    /// Spawns entities that stand still in a row.
    pub fn spawn(&mut self, count: u16) {
        for x in 0..count {
            let entity = self.harness.server.spawn();
            self.harness.server.set(entity, &Position { x: x.into(), y: 0.0 }).unwrap();
        }
    }

    /// Spawns entities that are seen by nearness, and have no position.
    pub fn spawn_unplaced(&mut self, count: usize) {
        for _ in 0..count {
            let entity = self.harness.server.spawn();
            self.harness.server.set_visibility(entity, Visibility::NEARBY).unwrap();
        }
    }

    /// Has the first client despawn an entity that it does not predict.
    pub fn despawn_unpredicted(&mut self) {
        let entity = self.entities[0];
        for _ in 0..4 {
            self.harness.clients[0].predict(&Walk(0), |world| world.despawn(entity)).unwrap();
            self.harness.step();
        }
    }

    fn trade(&mut self) {
        let (server, trader) = (&mut self.harness.server, self.entities[11]);
        let tick = server.tick().0 as u16;
        let items = [Item { kind: 1, count: 1 }, Item { kind: 2, count: tick.wrapping_mul(7919) }];
        server.set(trader, &Inventory(items.into())).unwrap();
        let pose = match tick / 4 % 3 {
            0 => Pose::Idle,
            1 => Pose::Run { speed: tick as u8 },
            _ => Pose::Cast(tick),
        };
        server.set(trader, &pose).unwrap();
        while server.poll_message::<Trade>().is_some() {}
        if tick.is_multiple_of(5) {
            let (client, trade) = (&mut self.harness.clients[0], Trade { offer: items.into() });
            server.send_message(Recipients::All, Channel::Unreliable, &trade).unwrap();
            client.send_message(Channel::ReliableOrdered, &trade).unwrap();
        }
    }

    pub fn tick(&mut self) {
        if self.trading {
            self.trade();
        }
        let server = &mut self.harness.server;
        let [physics, ai] = self.systems;
        let timer = server.telemetry_mut().start(physics);
        let tick = server.tick().0 as u32;
        for (&entity, n) in self.entities.iter().zip(1u8..).filter(|_| !self.idle) {
            let (y, x) = (tick as f32 * f32::from(n) / 100.0).sin_cos();
            server.set(entity, &Position { x: x * f32::from(n), y: y * f32::from(n) }).unwrap();
        }
        self.stopwatch.turn(self.physics_ms);
        timer.add_entities(self.entities.len());
        server.telemetry_mut().finish(timer);
        self.stopwatch.turn(self.untimed_ms);
        server.telemetry_mut().skip(ai, SkipReason::Condition);
        if !self.idle {
            let chat = Chat { line: tick };
            server.send_message(Recipients::All, Channel::ReliableOrdered, &chat).unwrap();
        }
        server.simulate::<Walk, _>(|_| {}).unwrap();
        // A client that owns something predicts that it drifts, while in fact it circles.
        for client in self.harness.clients.iter_mut().filter(|it| it.owned().next().is_some()) {
            client.predict(&Walk(1), drift).unwrap();
        }
        self.harness.step();
        while self.harness.server.poll_event().is_some() {}
    }
}
