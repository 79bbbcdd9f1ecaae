//! The components and set-up that these tests share.

use std::time::Duration;

use tickwire_core::harness::Harness;
use tickwire_core::schema::Access;
use tickwire_core::{
    Change, Client, Entity, LedgerDetail, Replicate, Schema, Server, ServerBuilder,
};

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
#[replicate(step = 0.01)]
pub struct Position {
    pub x: f32,
    pub y: f32,
}

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
pub struct Facing(#[replicate(step = 0.5, wrap = 360.0)] pub f32);

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
pub struct Stats {
    pub health: i64,
    pub team: u8,
}

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
pub struct Stunned;

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
pub struct Holding(pub Option<Entity>);

#[derive(Replicate, Clone, Debug, PartialEq)]
pub struct Inventory(#[replicate(max_len = 400_000)] pub Vec<u32>);

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
pub struct Ammo(pub u32);

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
pub struct Plan(pub u32);

pub fn builder() -> ServerBuilder {
    let schema = Schema::builder()
        .component_with::<Plan>(Access::ServerOnly)
        .component_with::<Ammo>(Access::OwnerOnly)
        .component::<Position>()
        .component::<Facing>()
        .component::<Stats>()
        .component::<Stunned>()
        .component::<Holding>()
        .component::<Inventory>();
    Server::builder(schema.build().unwrap()).tick_rate(30).ledger(LedgerDetail::WithEntities)
}

pub fn start(server: ServerBuilder, link: &str, clients: usize) -> Harness {
    let mut harness = Harness::new(server.build().unwrap(), 1);
    (0..clients).for_each(|_| _ = harness.join());
    harness.set_link(link.parse().unwrap()).unwrap();
    harness
}

pub fn spawn_at(server: &mut Server, x: f32, y: f32) -> Entity {
    let entity = server.spawn();
    server.set(entity, &Position { x, y }).unwrap();
    server.set_position(entity, [x, y]).unwrap();
    entity
}

/// Moves each entity one tick round a circle of its own.
pub fn circle(server: &mut Server, entities: &[Entity]) {
    for (number, &entity) in entities.iter().enumerate() {
        let angle = server.tick().0 as f32 * (0.01 + 0.004 * (number % 7) as f32) + number as f32;
        server.set(entity, &Position { x: 9.0 * angle.cos(), y: 9.0 * angle.sin() }).unwrap();
    }
}

pub fn changes(client: &mut Client) -> Vec<Change> {
    std::iter::from_fn(|| client.poll_change()).collect()
}

/// Steps until every client has all that it may see, and checks that it has just that.
pub fn settle(harness: &mut Harness) {
    harness.step();
    let is_settled = harness.run_until(Duration::from_secs(120), |harness| {
        harness.server.players().all(|player| harness.server.is_current(player))
    });
    assert!(is_settled, "a client never caught up");
    let server = &harness.server;
    for client in &harness.clients {
        let player = client.player().unwrap();
        let mut seen: Vec<_> = client.entities().collect();
        seen.sort();
        assert_eq!(
            seen,
            server.entities().filter(|&it| server.is_visible(player, it)).collect::<Vec<_>>()
        );
        for entity in seen {
            assert_eq!(client.owner(entity), server.owner(entity));
            assert_eq!(client.parent(entity), server.parent(entity));
            assert_eq!(client.get::<Position>(entity), server.get(entity));
            assert_eq!(client.get::<Facing>(entity), server.get(entity));
            assert_eq!(client.get::<Stats>(entity), server.get(entity));
            assert_eq!(client.get::<Stunned>(entity), server.get(entity));
            assert_eq!(client.get::<Inventory>(entity), server.get(entity));
            let is_owner = server.owner(entity) == Some(player);
            assert_eq!(client.get::<Ammo>(entity), server.get(entity).filter(|_| is_owner));
            assert_eq!(client.get::<Plan>(entity), None);
        }
    }
}

/// The snapshot bits that `ticks` steps cost, with `play` called before each.
pub fn cost_bits(harness: &mut Harness, ticks: u64, mut play: impl FnMut(&mut Server)) -> u64 {
    let before = harness.server.ledger().unwrap().snapshot_bits();
    for _ in 0..ticks {
        play(&mut harness.server);
        harness.step();
    }
    harness.server.ledger().unwrap().snapshot_bits() - before
}
