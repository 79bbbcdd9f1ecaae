use tickwire_core::harness::Harness;
use tickwire_core::replication::{View, Visibility};
use tickwire_core::{Entity, LedgerDetail, Server};

use crate::game::*;

/// The allocations of the server and every client in 600 ticks, after as many to warm up.
fn steady_allocations(mut harness: Harness, entities: &[Entity]) -> u64 {
    let mut play = || {
        for _ in 0..600 {
            circle(&mut harness.server, entities);
            harness.step();
            for client in &mut harness.clients {
                while client.poll_change().is_some() {}
                assert!(client.iter::<Position>().all(|(_, position)| position.x.abs() <= 9.0));
            }
        }
    };
    play();
    allocation_counter::measure(play).count_total
}

#[test]
fn a_steady_tick_allocates_nothing() {
    let mut harness = start(builder().ledger(LedgerDetail::Standard), "off", 3);
    let entities: Vec<_> = (0..200).map(|_| spawn_at(&mut harness.server, 0.0, 0.0)).collect();
    assert_eq!(steady_allocations(harness, &entities[..100]), 0);
}

#[test]
fn a_steady_tick_with_interest_and_delay_allocates_nothing() {
    let mut harness = start(builder().ledger(LedgerDetail::Off), "rtt=100ms", 2);
    let server = &mut harness.server;
    let entities: Vec<_> = (0..100).map(|at| spawn_at(server, at as f32 / 12.0, 0.0)).collect();
    entities.iter().for_each(|&it| server.set_visibility(it, Visibility::NEARBY).unwrap());
    for player in server.players().collect::<Vec<_>>() {
        server.set_view(player, View::new([0.0, 0.0], 6.0).full_rate_within(3.0));
    }
    assert_eq!(steady_allocations(harness, &entities), 0);
}

fn assert_memory_comes_back(visibility: Visibility) {
    let spawn = |server: &mut Server| {
        let entity = spawn_at(server, 0.0, 0.0);
        server.set_visibility(entity, visibility).unwrap();
        entity
    };
    let (mut harness, mut entities) = (None, Vec::new());
    let play = |harness: &mut Harness, entities: &[Entity], ticks: u64| {
        for _ in 0..ticks {
            circle(&mut harness.server, &entities[entities.len() * 4 / 5..]);
            harness.step();
            while harness.clients[0].poll_change().is_some() {}
        }
    };
    let steady = allocation_counter::measure(|| {
        let harness = harness.insert(start(builder().ledger(LedgerDetail::Off), "off", 1));
        entities.extend((0..1000).map(|_| spawn(&mut harness.server)));
        let player = harness.clients[0].player().unwrap();
        harness.server.set_view(player, View::new([0.0, 0.0], 10.0));
        play(harness, &entities, 300);
    });
    let burst = allocation_counter::measure(|| {
        let harness = harness.as_mut().unwrap();
        let extra: Vec<_> = (0..9000).map(|_| spawn(&mut harness.server)).collect();
        play(harness, &extra, 80);
        extra.into_iter().for_each(|entity| _ = harness.server.despawn(entity));
        play(harness, &entities, 1100);
    });
    assert!(burst.bytes_max > 3 * steady.bytes_current as u64);
    assert!(burst.bytes_current * 5 < steady.bytes_current, "{burst:?} after {steady:?}");
    settle(harness.as_mut().unwrap());
}

#[test]
fn memory_comes_back_after_a_burst_to_ten_times_the_entities() {
    assert_memory_comes_back(Visibility::EVERYONE);
}

#[test]
fn memory_comes_back_after_such_a_burst_in_a_view() {
    assert_memory_comes_back(Visibility::NEARBY);
}
