//! The ledger's count of what clients send.

use tickwire_core::harness::Harness;
use tickwire_core::ledger::Row;
use tickwire_core::transport::{InProcess, Transport, TransportEvent};
use tickwire_core::{Channel, LedgerDetail};

use crate::game::*;
use crate::tap::{Remote, join_through_tap};

fn bits<'a>(rows: impl Iterator<Item = Row<'a>>, name: Option<&str>) -> u64 {
    rows.filter(|row| name.is_none_or(|name| row.name == name)).map(|row| row.bits).sum()
}

/// Ends the tick, and gives what came from each peer that is not in its player's row.
fn excess_bits(harness: &mut Harness, remote: &Remote) -> Vec<u64> {
    harness.server.send(harness.now());
    let rows = harness.server.ledger().unwrap().received().connections();
    let controls = remote.controls();
    let pairs = rows.zip(controls.received_bytes.values());
    pairs.map(|((_, kinds), socket_bytes)| socket_bytes * 8 - bits(kinds, None)).collect()
}

#[test]
fn what_clients_send_equals_what_the_socket_received_on_every_tick() {
    let mut harness = start(server().ledger(LedgerDetail::Standard), "off");
    let (remote, players) = join_through_tap(&mut harness, 3);
    let before = excess_bits(&mut harness, &remote);
    harness.set_link("rtt=80ms,loss=20%".parse().unwrap()).unwrap();
    for tick in 0..400 {
        harness.clients[0].send_message(Channel::ReliableOrdered, &blob(tick * 2)).unwrap();
        harness.clients[2].send_message(Channel::Unreliable, &Count(1)).unwrap();
        if tick == 200 {
            harness.server.kick(players[1], "");
            harness.server.set_link_simulation("rtt=40ms,loss=5%".parse().unwrap()).unwrap();
        }
        harness.step();

        let received = harness.server.ledger().unwrap().received();
        let socket_bits = remote.controls().received_bytes.values().sum::<u64>() * 8;
        assert_eq!(received.total_bits(), socket_bits, "tick {tick}");
        assert_eq!(bits(received.kinds(), None), socket_bits);
        assert_eq!(bits(received.connections().map(|(row, _)| row), None), socket_bits);
        assert_eq!(bits(received.calls(), None), bits(received.kinds(), Some("messages")));
    }
    let after = excess_bits(&mut harness, &remote);
    assert_eq!(after, before, "each player's row has grown as their socket's count has");
    let received = harness.server.ledger().unwrap().received();
    assert!(bits(received.calls(), Some(Row::REST)) > 0, "some chunks came twice");
}

#[test]
fn each_players_inputs_messages_and_acks_are_told_apart() {
    let mut harness = start(server_with_input(), "off");
    let players = [harness.join(), harness.join()];
    let entity = harness.server.spawn();
    harness.server.set(entity, &Cursor(0)).unwrap();
    harness.server.set_owner(entity, Some(players[0])).unwrap();
    harness.run(20);
    harness.clients[0].write(entity, &Cursor(1)).unwrap();
    harness.clients[1].send_message(Channel::ReliableOrdered, &blob(5000)).unwrap();
    for _ in 0..50 {
        steer(&mut harness);
        harness.step();
    }

    let received = harness.server.ledger().unwrap().received();
    let kinds = |(_, kinds)| Iterator::map(kinds, |row: Row<'static>| row.name).collect::<Vec<_>>();
    assert_eq!(
        received.connections().map(kinds).collect::<Vec<_>>(),
        [
            vec!["inputs", "acks", "owner writes", "session", "framing"],
            vec!["messages", "acks", "session", "framing"]
        ]
    );
    let calls: Vec<_> = received.calls().collect();
    assert_eq!((calls.len(), &*calls[0].name, calls[0].count), (1, "Blob", 1));
    assert!((5000 * 8..5020 * 8).contains(&calls[0].bits), "{calls:?}");
    for ((row, _), client) in received.connections().zip(&harness.clients) {
        let link = client.link_stats().unwrap();
        assert_eq!((row.bits, row.count), (link.sent_bytes * 8, link.sent_packets));
    }
}

#[test]
fn bytes_that_are_no_packet_are_counted_as_unreadable() {
    let mut harness = start(server().ledger(LedgerDetail::Standard), "off");
    let listener = InProcess::new();
    let (mut stranger, mut server) = (listener.connector().connect(), None);
    harness.server.listen(listener);
    stranger.poll(harness.now(), &mut |event| {
        if let TransportEvent::Connected(peer) = event {
            server = Some(peer);
        }
    });
    stranger.buffer(server.unwrap()).unwrap().fill(0xff);
    assert!(stranger.send(server.unwrap(), 40, harness.now()));
    harness.step();

    let received = harness.server.ledger().unwrap().received();
    let (row, kinds) = received.connections().next().unwrap();
    assert_eq!((&*row.name, row.bits, bits(kinds, Some("unreadable"))), ("(others)", 320, 320));
}
