use tickwire_core::Channel;
use tickwire_core::link::LossCounters;

use crate::game::*;

#[test]
fn the_in_process_transport_counts_nothing_unless_it_simulates() {
    let (mut harness, player) = joined("off");
    harness.run(200);
    let (server, client) =
        (harness.server.link_stats(player).unwrap(), harness.clients[0].link_stats().unwrap());
    assert_eq!(
        (server.counters, server.peer_report, client.counters, client.peer_report),
        (None, None, None, None)
    );
}

#[test]
fn each_direction_is_measured_within_a_point_by_both_ends() {
    let mut harness = start(server(), "off");
    let player = harness.join();
    harness
        .server
        .set_link_simulation("rtt=100ms,jitter=20ms,down.loss=5%,up.loss=15%".parse().unwrap())
        .unwrap();
    harness.set_link("rtt=1ms".parse().unwrap()).unwrap();
    assert_eq!(harness.server.link_stats(player).unwrap().peer_report, None);
    for _ in 0..8000 {
        harness.server.send_message(player, Channel::ReliableUnordered, &Count(0)).unwrap();
        harness.step();
    }
    let (server, client) =
        (harness.server.link_stats(player).unwrap(), harness.clients[0].link_stats().unwrap());
    let readings = [
        (client.counters.unwrap().loss_since(&LossCounters::default()), 0.05),
        (server.peer_report.unwrap().loss_since(&Default::default()), 0.05),
        (server.counters.unwrap().resent_since(&LossCounters::default()), 0.055),
        (server.counters.unwrap().loss_since(&LossCounters::default()), 0.15),
        (client.peer_report.unwrap().loss_since(&Default::default()), 0.15),
    ];
    assert!(
        readings.iter().all(|(measured, truth)| (measured.unwrap() - truth).abs() < 0.01),
        "{readings:?}"
    );
}

#[test]
fn loss_falls_to_zero_when_the_link_clears_and_is_none_without_traffic() {
    let (mut harness, _) = joined("rtt=50ms,loss=30%");
    harness.run(500);
    harness.set_link("rtt=50ms".parse().unwrap()).unwrap();
    harness.run(100);
    let before = harness.clients[0].link_stats().unwrap().counters.unwrap();
    harness.run(100);
    let after = harness.clients[0].link_stats().unwrap().counters.unwrap();
    assert!(before.inbound_missing > 0);
    assert_eq!((after.loss_since(&before), after.loss_since(&after)), (Some(0.0), None));
}
