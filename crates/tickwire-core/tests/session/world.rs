//! What links and sessions promise about the replicated world.

use std::time::Duration;

use tickwire_core::harness::Harness;
use tickwire_core::replication::{BaselineMode, ReplicationOptions};
use tickwire_core::{Channel, Client, Entity, LedgerDetail, Recipients, Tick};

use crate::game::*;
use crate::tap::join_through_tap;

pub fn populate(harness: &mut Harness, count: usize) -> Vec<Entity> {
    let entities: Vec<Entity> = (0..count).map(|_| harness.server.spawn()).collect();
    stir(harness, &entities);
    entities
}

/// Each value moves along a path of its own that cannot quite be predicted.
fn stir(harness: &mut Harness, entities: &[Entity]) {
    let tick = harness.server.tick().0 as f64;
    for &entity in entities {
        let phase = f64::from(entity.index());
        let value = 5000.0 + 3000.0 * (tick / (40.0 + phase % 50.0) + phase).sin();
        harness.server.set(entity, &Health(value as u32)).unwrap();
    }
}

pub fn play(harness: &mut Harness, entities: &[Entity], ticks: u64) {
    for _ in 0..ticks {
        stir(harness, entities);
        harness.step();
    }
}

/// How many ticks the client's stalest entity is behind the server.
pub fn staleness(harness: &Harness, entities: &[Entity]) -> u64 {
    let confirmed = entities
        .iter()
        .map(|&entity| harness.clients[0].confirmed_tick(entity).map_or(0, |tick| tick.0));
    harness.server.tick().0 - confirmed.min().unwrap()
}

#[test]
fn a_client_gets_the_world_only_once_it_has_loaded() {
    let mut harness = start(server(), "off");
    let entities = populate(&mut harness, 5);
    harness.add_client(Client::builder(schema()).manual_loading(true)).unwrap();
    play(&mut harness, &entities, 20);
    assert_eq!(harness.clients[0].entities().count(), 0);
    harness.clients[0].loaded();
    play(&mut harness, &entities, 3);
    assert_eq!(staleness(&harness, &entities), 1);

    harness.server.change_level("next").unwrap();
    play(&mut harness, &entities, 200);
    assert!(staleness(&harness, &entities) > 200);
    harness.clients[0].loaded();
    play(&mut harness, &entities, 5);
    assert_eq!(staleness(&harness, &entities), 1);
}

#[test]
fn a_reconnect_keeps_a_players_entities() {
    let (mut harness, player) = joined("rtt=100ms");
    let entities = populate(&mut harness, 3);
    harness.server.set_owner(entities[0], Some(player)).unwrap();
    harness.run(10);
    harness.set_link("loss=100%".parse().unwrap()).unwrap();
    harness.server.despawn(entities[1]);
    harness.run_for(seconds(20));
    harness.set_link("rtt=100ms".parse().unwrap()).unwrap();
    harness.run_for(seconds(2));
    assert_eq!(harness.clients[0].owned().collect::<Vec<_>>(), [entities[0]]);
    assert_eq!(harness.clients[0].entities().count(), 2);
}

#[test]
fn a_client_is_current_within_a_second_of_a_ten_second_outage_with_a_backlog() {
    let (mut harness, player) = joined("rtt=100ms");
    let entities = populate(&mut harness, 300);
    play(&mut harness, &entities, 50);
    harness.set_link("rtt=100ms,loss=100%".parse().unwrap()).unwrap();
    harness.server.send_message(player, Channel::ReliableOrdered, &blob(800_000)).unwrap();
    play(&mut harness, &entities, 500);
    harness.set_link("rtt=100ms".parse().unwrap()).unwrap();
    play(&mut harness, &entities, 30);
    assert!(staleness(&harness, &entities) <= 4, "{}", staleness(&harness, &entities));
    assert!(harness.clients[0].poll_message::<Blob>().is_none());
}

#[test]
fn closing_delivers_the_last_tick_on_a_lossy_link() {
    let mut harness = start(server(), "rtt=100ms,loss=40%");
    for _ in 0..6 {
        harness.join();
    }
    let entities = populate(&mut harness, 20);
    play(&mut harness, &entities, 30);
    stir(&mut harness, &entities);
    harness.server.close("");
    assert!(harness.run_until(seconds(15), |harness| harness.server.is_closed()));
    for (client, &entity) in harness
        .clients
        .iter()
        .flat_map(|client| entities.iter().map(move |entity| (client, entity)))
    {
        assert_eq!(client.get::<Health>(entity), harness.server.get(entity));
    }
}

#[test]
fn the_world_of_a_client_at_five_frames_a_second_stays_fresh() {
    let mut harness = start(server(), "off");
    harness.server.set_link_simulation("rtt=80ms".parse().unwrap()).unwrap();
    harness.join();
    let entities = populate(&mut harness, 100);
    for frame in 0..150 {
        harness.pause(0, Duration::from_millis(300));
        play(&mut harness, &entities, 10);
        let now = harness.now();
        harness.clients[0].receive(now);
        harness.clients[0].send(now);
        assert!(frame < 2 || staleness(&harness, &entities) <= 4, "frame {frame}");
    }
}

#[test]
fn an_idle_entity_changes_correctly_after_packet_and_tick_numbers_have_wrapped() {
    let mut harness = start(server().tick_rate(1000), "off");
    let player = harness.join();
    let [idle, busy] = populate(&mut harness, 2)[..] else { unreachable!() };
    for tick in 0..66_000 {
        harness.server.set(busy, &Health(tick)).unwrap();
        harness.step();
    }
    assert!(harness.server.link_stats(player).unwrap().sent_packets > 1 << 16);
    harness.server.set(idle, &Health(1)).unwrap();
    harness.step();
    assert_eq!(harness.clients[0].get(idle), Some(Health(1)));
}

#[test]
fn the_ledger_equals_the_socket_with_a_world_and_a_full_send_buffer() {
    let mut harness = start(server().ledger(LedgerDetail::WithEntities), "off");
    let (remote, _) = join_through_tap(&mut harness, 2);
    harness.set_link("rtt=80ms,loss=10%".parse().unwrap()).unwrap();
    let entities = populate(&mut harness, 600);
    for tick in 0..200 {
        let peer = remote.controls().peers[0];
        remote.controls().jammed = (tick % 20 < 3).then_some(peer);
        harness
            .server
            .send_message(Recipients::All, Channel::ReliableOrdered, &Count(tick))
            .unwrap();
        play(&mut harness, &entities, 1);
        let socket_bytes: u64 = remote.controls().sent_bytes.values().sum();
        assert_eq!(harness.server.ledger().unwrap().total_bits(), socket_bytes * 8, "tick {tick}");
    }
}

#[test]
fn five_percent_loss_costs_at_most_fifteen_percent_more_than_acknowledged_baselines_without_loss() {
    let chosen = ReplicationOptions::default();
    let acknowledged = chosen.clone().baselines(BaselineMode::Acknowledged);
    let cases = [("rtt=100ms", acknowledged), ("rtt=100ms,loss=5%", chosen)];
    let [clean, lossy] = cases.map(|(link, options)| {
        let server = server().tick_rate(30).replication(options);
        let mut harness = start(server.ledger(LedgerDetail::Standard), link);
        harness.join();
        let entities = populate(&mut harness, 50);
        play(&mut harness, &entities, 1500);
        harness.server.ledger().unwrap().snapshot_bits() as f64
    });
    assert!(lossy <= 1.15 * clean, "{lossy} against {clean}");
}

#[test]
fn closing_does_not_wait_for_a_world_that_never_stops_changing() {
    let (mut harness, _) = joined("rtt=100ms");
    let entities = populate(&mut harness, 20);
    harness.server.close("");
    play(&mut harness, &entities, 100);
    assert!(harness.server.is_closed());
}

#[test]
fn jitter_alone_is_never_taken_for_a_stall() {
    for seed in 0..20 {
        let mut harness = Harness::new(server().tick_rate(30).build().unwrap(), seed);
        harness.set_link("rtt=300ms,jitter=200ms".parse().unwrap()).unwrap();
        let player = harness.join();
        let entities = populate(&mut harness, 3);
        for tick in 0..90 {
            play(&mut harness, &entities, 1);
            assert!(
                !harness.server.link_stats(player).unwrap().stalled,
                "seed {seed}, tick {tick}"
            );
        }
    }
}

#[test]
fn no_header_of_a_clean_link_exceeds_seven_bytes() {
    let mut harness = start(
        server().tick_rate(30).first_tick(Tick(500_000)).ledger(LedgerDetail::Standard),
        "off",
    );
    join_through_tap(&mut harness, 1);
    harness.set_link("rtt=100ms".parse().unwrap()).unwrap();
    let entities = populate(&mut harness, 3);
    play(&mut harness, &entities, 100);
    let header_bits = |harness: &Harness| {
        harness.server.ledger().unwrap().overhead().find(|row| row.name == "acks").unwrap().bits
    };
    for tick in 0..600 {
        let before = header_bits(&harness);
        play(&mut harness, &entities, 1);
        assert!(header_bits(&harness) - before <= 7 * 8, "tick {tick}");
    }
}
