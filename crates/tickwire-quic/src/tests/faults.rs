use tickwire_core::transport::Transport;

use super::network::{Net, SERVER};
use super::rig::{End, Rig};
use crate::{QuicClient, QuicServer};

/// How many packets the server and the first client get in `ticks`.
fn delivered(rig: &mut Rig, ticks: usize) -> (usize, usize) {
    let before = (rig.server.packets(), rig.clients[0].packets());
    rig.run(ticks, Some(1000));
    (rig.server.packets() - before.0, rig.clients[0].packets() - before.1)
}

#[test]
fn fresh_packets_flow_from_the_first_tick_after_an_outage() {
    for outage_ticks in [300, 1800] {
        let mut rig = Rig::playing(1, "rtt=100ms");
        rig.net.set_link(0, "loss=100%");
        rig.run(outage_ticks, Some(1000));
        rig.net.set_link(0, "rtt=100ms");
        // Two ticks' packets are still on their way, and none from the outage was kept.
        assert_eq!(delivered(&mut rig, 30), (28, 28));
    }
}

#[test]
fn a_client_whose_address_changes_stays_connected() {
    for address in ["198.51.100.1:9", "203.0.113.7:4000"] {
        let mut rig = Rig::playing(1, "rtt=100ms");
        let peer = rig.server.peer();
        rig.net.state().lines[0].address = address.parse().unwrap();
        rig.run(15, Some(1000));
        assert_eq!(delivered(&mut rig, 300), (300, 300));
        assert_eq!(rig.server.transport.address(peer).as_deref(), Some(address));
    }
}

#[test]
fn a_packet_that_was_reported_as_dropped_never_arrives() {
    let (mut rig, mut rng) = (Rig::playing(1, "off"), fastrand::Rng::with_seed(1));
    let (server, client) = (rig.server.peer(), rig.clients[0].peer());
    let mut dropped = Vec::new();
    // A packet is known by its length.
    for len in 101..1100 {
        if rng.u8(..25) == 0 {
            rig.net.state().lines[0].address.set_port(len as u16);
        }
        rig.net.state().lines[0].is_unsendable = rng.u8(..3) == 0;
        let now = rig.now();
        dropped.extend((!rig.server.send(server, len, now)).then_some(len));
        rig.clients[0].send(client, 50, now);
        rig.run(1, None);
    }
    assert!(dropped.len() > 300 && rig.clients[0].lengths.len() > 200);
    assert_eq!(dropped.iter().find(|len| rig.clients[0].lengths.contains(len)), None);

    rig.net.state().lines[0].is_unsendable = false;
    rig.run(30, Some(50));
    assert_eq!(delivered(&mut rig, 30), (30, 30));
}

#[test]
fn a_client_may_come_out_of_an_outage_with_a_new_address() {
    let mut rig = Rig::playing(1, "rtt=100ms");
    rig.net.set_link(0, "loss=100%");
    rig.run(300, Some(1000));
    rig.net.state().lines[0].address = "203.0.113.7:4000".parse().unwrap();
    rig.net.set_link(0, "rtt=100ms");
    rig.run(15, Some(1000));
    assert_eq!(delivered(&mut rig, 300), (300, 300));
}

#[test]
fn a_socket_error_for_one_client_disturbs_no_other_and_is_reported() {
    let mut rig = Rig::playing(2, "off");
    rig.net.state().lines[1].is_unsendable = true;
    let (stuck, now) = (*rig.server.received.keys().last().unwrap(), rig.now());
    assert!(!rig.server.send(stuck, 10, now));
    assert_eq!(delivered(&mut rig, 90), (180, 90));

    rig.net.state().lines[1].is_unsendable = false;
    let before = rig.clients[1].packets();
    rig.run(10, Some(10));
    assert_eq!(rig.clients[1].packets(), before + 10);
}

#[test]
fn a_peer_that_acknowledges_nothing_is_not_sent_to_without_end() {
    let mut rig = Rig::playing(1, "off");
    rig.net.set_link(0, "loss=100%");
    let (peer, now) = (rig.server.peer(), rig.now());
    let sent = (0..20_000).take_while(|_| rig.server.send(peer, 1, now)).count();
    assert!((16_300..16_390).contains(&sent), "{sent}");

    rig.net.set_link(0, "off");
    rig.run(120, Some(10));
    assert_eq!(delivered(&mut rig, 30), (30, 30));
}

#[test]
fn handshakes_finish_on_a_bad_link() {
    let mut rig = Rig::empty(QuicServer::builder(), "rtt=150ms,jitter=50ms,loss=15%,duplicate=10%");
    rig.add_clients(20);
    rig.run(290, Some(10));
    assert_eq!(rig.server.received.len(), 20);
    assert!(rig.clients.iter().all(|client| client.packets() > 0));
}

#[test]
fn a_silent_server_is_named_after_ten_seconds() {
    let mut rig = Rig::empty(QuicServer::builder(), "loss=100%");
    rig.add_clients(1);
    rig.run(295, None);
    assert_eq!(rig.clients[0].causes, [""; 0]);
    rig.run(300, None);
    let [cause] = &rig.clients[0].causes[..] else { panic!("{:?}", rig.clients[0].causes) };
    assert!(cause.starts_with("no answer from 192.0.2.1:7777"), "{cause}");
    assert!(cause.contains("MTU is under 1228"), "{cause}");
}

#[test]
fn each_address_of_a_name_is_tried_until_one_answers_or_time_is_up() {
    let mut rig = Rig::empty(QuicServer::builder(), "rtt=100ms");
    let join = Net::join_address(&rig.identity);
    for addresses in [["192.0.2.9:7777", SERVER], ["192.0.2.9:7777", "[2001:db8::1]:7777"]] {
        rig.clients.push(End::new(rig.net.client_trying(QuicClient::builder(), &join, &addresses)));
    }
    rig.run(45, Some(10));
    assert!(rig.clients[0].packets() > 0 && rig.clients[1].causes.is_empty());
    rig.run(600, Some(10));
    assert!(rig.clients[0].causes.is_empty());
    assert!(matches!(&rig.clients[1].causes[..], [cause] if cause.starts_with("no answer from")));
}

#[test]
fn the_last_packets_arrive_before_the_close_and_no_event_follows_it() {
    let mut rig = Rig::playing(1, "off");
    let (peer, now) = (rig.server.peer(), rig.now());
    rig.server.send(peer, 7, now);
    rig.server.transport.close(peer, now);
    assert!(rig.server.transport.buffer(peer).is_none());

    let mut events = Vec::new();
    rig.clients[0].transport.poll(now, &mut |event| events.push(format!("{event:?}")));
    assert!(
        events.len() == 2 && events[0].contains("[7, 7,") && events[1].contains("closed"),
        "{events:?}"
    );
    rig.server.transport.poll(now, &mut |event| panic!("{event:?}"));
}

#[test]
fn a_reconnect_is_a_new_connection_at_both_ends() {
    let mut rig = Rig::playing(1, "rtt=50ms");
    let before = (rig.server.peer(), rig.clients[0].peer());
    let now = rig.now();
    assert!(rig.clients[0].transport.reconnect(now));
    rig.clients[0].received.clear();
    rig.run(30, Some(10));
    assert_eq!((rig.server.received.len(), rig.server.causes.len()), (1, 1));
    assert!(rig.server.peer() != before.0 && rig.clients[0].peer() != before.1);
    assert_eq!(delivered(&mut rig, 30), (30, 30));
}
