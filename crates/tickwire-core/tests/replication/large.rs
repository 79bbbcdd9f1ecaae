use tickwire_core::harness::Harness;
use tickwire_core::replication::{ReplicationOptions, Visibility};
use tickwire_core::{Change, Client, DisconnectReason, Entity, ServerBuilder};

use crate::game::*;

fn items(count: usize) -> Inventory {
    let mut rng = fastrand::Rng::with_seed(5);
    Inventory((0..count).map(|_| rng.u32(..)).collect())
}

#[test]
fn an_entity_larger_than_a_packet_arrives_and_then_changes_cheaply() {
    let mut harness = start(builder(), "rtt=100ms,loss=10%", 1);
    let (chest, mut inventory) = (spawn_at(&mut harness.server, 0.0, 0.0), items(5000));
    harness.server.set(chest, &inventory).unwrap();
    settle(&mut harness);
    let ledger = harness.server.ledger().unwrap();
    assert!(ledger.components().any(|row| row.name == "Inventory" && row.bits > 5000 * 31));
    crate::ledger::assert_adds_up(ledger);

    inventory.0[2500] = 7;
    let bits = cost_bits(&mut harness, 30, |server| server.set(chest, &inventory).unwrap());
    assert!(bits < 30 * 100, "{bits}");
    settle(&mut harness);
}

#[test]
fn an_entity_larger_than_the_message_limit_arrives_while_others_keep_moving() {
    let mut harness = start(builder().max_message_bytes(1000), "rtt=100ms", 1);
    let [chest, runner] = [0; 2].map(|_| harness.server.spawn());
    harness.server.set(chest, &items(50_000)).unwrap();
    cost_bits(&mut harness, 20, |server| circle(server, &[runner]));
    assert!(!harness.clients[0].contains(chest));
    assert!(harness.clients[0].confirmed_tick(runner) >= Some(harness.server.tick() - 3));
    settle(&mut harness);
}

#[test]
fn a_client_leaves_a_world_past_its_memory_limit_and_says_so() {
    let mut harness = start(builder(), "off", 0);
    let client = Client::builder(harness.server.schema().clone()).max_world_bytes(20_000);
    harness.add_client(client).unwrap();
    (0..2000).for_each(|at| _ = spawn_at(&mut harness.server, at as f32, 0.0));
    harness.run(100);
    let Some(DisconnectReason::ProtocolViolation(cause)) = harness.clients[0].disconnect_reason()
    else {
        panic!()
    };
    assert!(cause.contains("max_world_bytes"), "{cause}");
}

/// Moves an entity for some ticks, and gives the most that the client's copy lagged its snapshots.
fn worst_lag_ticks(harness: &mut Harness, entity: Entity, ticks: u32) -> u64 {
    let mut worst = 0;
    for _ in 0..ticks {
        circle(&mut harness.server, &[entity]);
        harness.step();
        let client = &harness.clients[0];
        let confirmed = client.confirmed_tick(entity);
        worst = worst.max(confirmed.map_or(u64::MAX, |it| client.newest_tick().unwrap().0 - it.0));
    }
    worst
}

fn inventory_bits(harness: &Harness) -> u64 {
    let rows = harness.server.ledger().unwrap().components();
    rows.filter(|it| it.name == "Inventory").map(|it| it.bits).sum()
}

#[test]
fn a_large_value_that_does_not_change_is_sent_once_and_holds_nothing_up() {
    // Past 31 ticks of round trip the first baseline is lost, and past 62 there never is one.
    for (rate_hz, link) in [(60, "rtt=550ms"), (128, "rtt=260ms"), (60, "rtt=1200ms")] {
        let mut harness = start(builder().tick_rate(rate_hz), link, 1);
        let cart = spawn_at(&mut harness.server, 0.0, 0.0);
        harness.server.set(cart, &items(1000)).unwrap();
        worst_lag_ticks(&mut harness, cart, 300);
        assert_eq!(worst_lag_ticks(&mut harness, cart, 300), 0, "{link}");

        let player = harness.clients[0].player();
        harness.server.set_owner(cart, player).unwrap();
        assert_eq!(worst_lag_ticks(&mut harness, cart, 200), 0, "{link}, with a new owner");
        assert_eq!(harness.clients[0].get(cart), Some(items(1000)));
        assert!(inventory_bits(&harness) < 1000 * 45, "{link}: {}", inventory_bits(&harness));
    }
}

#[test]
fn a_large_change_to_a_moving_entitys_value_goes_as_a_difference() {
    let mut harness = start(builder(), "rtt=100ms", 1);
    let (cart, mut cargo) = (spawn_at(&mut harness.server, 0.0, 0.0), items(20_000));
    harness.server.set(cart, &cargo).unwrap();
    worst_lag_ticks(&mut harness, cart, 100);
    let before = inventory_bits(&harness);
    cargo.0[..1000].reverse();
    harness.server.set(cart, &cargo).unwrap();
    worst_lag_ticks(&mut harness, cart, 30);
    assert_eq!(harness.clients[0].get(cart), Some(cargo));
    assert!(inventory_bits(&harness) - before < before / 10);
}

fn with_inventory_apart() -> ServerBuilder {
    let inventory = builder().build().unwrap().schema().component_id::<Inventory>().unwrap();
    builder().replication(ReplicationOptions::default().send_apart(inventory))
}

#[test]
fn a_component_that_is_sent_apart_does_not_hold_up_its_entity() {
    let [together, apart] = [builder(), with_inventory_apart()].map(|server| {
        let mut harness = start(server.tick_rate(60), "rtt=200ms", 1);
        let (avatar, mut bag) = (spawn_at(&mut harness.server, 0.0, 0.0), items(300));
        harness.server.set(avatar, &bag).unwrap();
        worst_lag_ticks(&mut harness, avatar, 100);
        bag.0.reverse();
        harness.server.set(avatar, &bag).unwrap();
        let worst = worst_lag_ticks(&mut harness, avatar, 60);
        assert_eq!(harness.clients[0].get(avatar), Some(bag));
        crate::ledger::assert_adds_up(harness.server.ledger().unwrap());
        worst
    });
    assert!(together > 10 && apart == 0, "{together} and {apart}");
}

#[test]
fn a_component_that_is_sent_apart_comes_and_goes_with_its_entity() {
    let mut harness = start(with_inventory_apart(), "rtt=100ms,loss=10%", 1);
    let (chest, player) = (harness.server.spawn(), harness.clients[0].player().unwrap());
    let id = harness.clients[0].component_id::<Inventory>().unwrap();
    let news = |harness: &mut Harness| {
        harness.run(100);
        Vec::from_iter(std::iter::from_fn(|| harness.clients[0].poll_change()))
    };
    harness.server.set_visibility(chest, Visibility::OWNER).unwrap();
    harness.server.set(chest, &items(500)).unwrap();
    assert_eq!((news(&mut harness), inventory_bits(&harness)), (vec![], 0));

    harness.server.reveal(player, chest);
    assert_eq!(news(&mut harness), [Change::Spawned(chest), Change::Changed(chest, id)]);
    harness.server.set(chest, &items(2)).unwrap();
    assert_eq!(news(&mut harness), [Change::Changed(chest, id)]);
    assert_eq!(Vec::from_iter(harness.clients[0].components(chest)), [id]);
    harness.server.remove::<Inventory>(chest);
    assert_eq!(news(&mut harness), [Change::Removed(chest, id)]);

    harness.server.set(chest, &items(3)).unwrap();
    assert_eq!(news(&mut harness), [Change::Changed(chest, id)]);
    harness.server.unreveal(player, chest);
    assert_eq!(news(&mut harness), [Change::Hidden(chest)]);
}
