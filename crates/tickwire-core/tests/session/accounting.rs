use tickwire_core::ledger::{Ledger, Row};
use tickwire_core::{Channel, LedgerDetail, Recipients};

use crate::game::*;
use crate::tap::join_through_tap;

fn bits<'a>(rows: impl Iterator<Item = Row<'a>>) -> u64 {
    rows.map(|row| row.bits).sum()
}

fn overhead_bits(ledger: &Ledger, name: &str) -> u64 {
    bits(ledger.overhead().filter(|row| row.name == name))
}

#[test]
fn there_is_no_ledger_unless_asked_for() {
    assert!(joined("off").0.server.ledger().is_none());
}

#[test]
fn the_ledger_equals_what_the_socket_sent_on_every_tick() {
    let mut harness = start(server().ledger(LedgerDetail::Standard), "off");
    let (remote, players) = join_through_tap(&mut harness, 3);
    harness.set_link("rtt=80ms,loss=20%".parse().unwrap()).unwrap();
    for tick in 0..400 {
        harness
            .server
            .send_message(Recipients::All, Channel::ReliableOrdered, &blob(tick * 3))
            .unwrap();
        harness.server.send_message(Recipients::All, Channel::Unreliable, &Count(1)).unwrap();
        let mut controls = remote.controls();
        controls.jammed = (tick % 50 < 10).then_some(controls.peers[0]);
        drop(controls);
        if tick == 200 {
            harness.server.kick(players[1], "");
        }
        harness.step();

        let ledger = harness.server.ledger().unwrap();
        assert_eq!(
            ledger.total_bits(),
            remote.controls().sent_bytes.values().sum::<u64>() * 8,
            "tick {tick}"
        );
        assert_eq!(bits(ledger.connections()), ledger.total_bits());
    }
    let ledger = harness.server.ledger().unwrap();
    assert!(
        ["acks", "resends", "messages", "transport overhead"]
            .iter()
            .all(|name| overhead_bits(ledger, name) > 0)
    );
    assert_eq!(ledger.connections().count(), 3, "handshakes are filed under their players");
    assert_eq!(ledger.elapsed(), harness.now().since_origin());
}

#[test]
fn a_call_is_charged_once_for_each_recipient_and_its_resends_apart() {
    let mut harness = start(server().ledger(LedgerDetail::Standard), "off");
    for _ in 0..3 {
        harness.join();
    }
    harness.set_link("rtt=60ms,loss=30%".parse().unwrap()).unwrap();
    harness.server.send_message(Recipients::All, Channel::ReliableOrdered, &blob(20_000)).unwrap();
    harness.run(200);

    let ledger = harness.server.ledger().unwrap();
    let row = ledger.calls().next().unwrap();
    assert_eq!((&*row.name, row.count, ledger.call_count()), ("Blob", 3, 3));
    assert!((3 * 20_000 * 8..3 * 20_020 * 8).contains(&row.bits), "{}", row.bits);
    assert!(overhead_bits(ledger, "resends") > row.bits / 5);
}

#[test]
fn packets_that_the_servers_simulation_drops_count_as_sent() {
    let mut harness = start(server().ledger(LedgerDetail::Standard), "off");
    let player = harness.join();
    harness.server.set_link_simulation("loss=100%".parse().unwrap()).unwrap();
    harness.server.send_message(player, Channel::Unreliable, &blob(500)).unwrap();
    harness.run(10);

    assert!(harness.clients[0].poll_message::<Blob>().is_none());
    let sent_bytes = harness.server.link_stats(player).unwrap().sent_bytes;
    assert_eq!(harness.server.ledger().unwrap().total_bits(), sent_bytes * 8);
    assert_eq!(harness.server.ledger().unwrap().call_count(), 1);
}

#[test]
fn transport_overhead_is_counted_by_packet_also_behind_a_simulation() {
    let mut harness = start(
        server().ledger(LedgerDetail::Standard).link_simulation("rtt=80ms".parse().unwrap()),
        "off",
    );
    let (_, players) = join_through_tap(&mut harness, 1);
    harness.run(200);
    let row = harness.server.ledger().unwrap().overhead().last().unwrap();
    let sent_packets = harness.server.link_stats(players[0]).unwrap().sent_packets;
    assert_eq!((&*row.name, row.count), ("transport overhead", sent_packets));
}
