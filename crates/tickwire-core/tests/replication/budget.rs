use tickwire_core::link::Budget;
use tickwire_core::replication::View;
use tickwire_core::{Client, Entity};

use crate::game::*;

fn crowded(bytes_per_second: u64) -> (tickwire_core::harness::Harness, Vec<Entity>) {
    let mut harness = start(builder(), "rtt=100ms", 1);
    let entities: Vec<_> =
        (0..400).map(|at| spawn_at(&mut harness.server, at as f32, 0.0)).collect();
    settle(&mut harness);
    harness
        .server
        .set_budget(harness.clients[0].player().unwrap(), Budget::BytesPerSecond(bytes_per_second));
    (harness, entities)
}

/// For each entity, in how many of 300 ticks of motion the client had a newer state.
fn updates(harness: &mut tickwire_core::harness::Harness, entities: &[Entity]) -> Vec<u32> {
    let confirmed =
        |client: &Client| entities.iter().map(|&it| client.confirmed_tick(it)).collect::<Vec<_>>();
    let mut counts = vec![0; entities.len()];
    for _ in 0..300 {
        let before = confirmed(&harness.clients[0]);
        circle(&mut harness.server, entities);
        harness.step();
        let after = confirmed(&harness.clients[0]);
        (0..counts.len()).for_each(|at| counts[at] += u32::from(after[at] > before[at]));
    }
    counts
}

#[test]
fn a_budget_is_kept_and_nothing_starves() {
    let (mut harness, entities) = crowded(6000);
    let before = harness.server.ledger().unwrap().total_bits();
    let counts = updates(&mut harness, &entities);
    let bytes_per_second = (harness.server.ledger().unwrap().total_bits() - before) / 8 / 10;
    assert!((4500..=6300).contains(&bytes_per_second), "{bytes_per_second}");
    assert!(counts.iter().all(|&count| count >= 15), "{counts:?}");

    let player = harness.clients[0].player().unwrap();
    let stats = harness.server.replication_stats(player).unwrap();
    assert!(stats.held_back > 100 && (2..30).contains(&stats.longest_wait_ticks), "{stats:?}");
    assert_eq!(harness.server.held_back(player).count() as u64, stats.held_back);
    settle(&mut harness);
}

#[test]
fn the_owned_the_weighty_and_the_near_go_first() {
    let (mut harness, entities) = crowded(6000);
    let player = harness.clients[0].player().unwrap();
    harness.server.set_view(player, View::new([0.0, 0.0], 400.0));
    harness.server.set_owner(entities[399], Some(player)).unwrap();
    harness.server.set_priority(entities[398], 4.0).unwrap();
    let counts = updates(&mut harness, &entities);
    assert!(counts[399] >= 295, "{}", counts[399]);
    assert!(counts[398] > 2 * counts[397] && counts[0] > 2 * counts[397], "{counts:?}");
}

#[test]
fn distant_entities_update_less_often_and_end_right() {
    let (mut harness, entities) = crowded(1_000_000);
    harness.server.set_view(
        harness.clients[0].player().unwrap(),
        View::new([0.0, 0.0], 400.0).full_rate_within(100.0),
    );
    let counts = updates(&mut harness, &entities);
    for (at, expected) in [(50, 300), (150, 150), (250, 100), (350, 75)] {
        assert!(counts[at].abs_diff(expected) <= 3, "{} at {at}", counts[at]);
    }
    settle(&mut harness);
}

#[test]
fn a_late_joiner_gets_a_large_world_over_several_ticks() {
    let mut harness = start(builder(), "rtt=100ms", 0);
    (0..20_000).for_each(|at| _ = spawn_at(&mut harness.server, at as f32, -at as f32));
    harness.join();
    harness.run(4);
    assert!((1..20_000).contains(&harness.clients[0].entities().count()));
    settle(&mut harness);
    let whole = harness.server.ledger().unwrap().whole_records();
    assert!(whole < 30_000, "{whole} records");
}
