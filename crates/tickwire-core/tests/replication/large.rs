use tickwire_core::{Client, DisconnectReason};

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
