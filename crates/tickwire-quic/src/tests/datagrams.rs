use tickwire_core::transport::Transport;

use super::rig::Rig;

/// The mean and the most that QUIC added to a packet, given that each was one datagram.
fn overhead(rig: &mut Rig, ticks: usize, packet_bytes: usize) -> (f64, usize) {
    rig.take_sizes(0);
    rig.run(ticks, Some(packet_bytes));
    let added: Vec<_> = rig.take_sizes(0).iter().map(|size| size - packet_bytes).collect();
    assert_eq!(added.len(), ticks, "a datagram that carried no packet");
    let figures = (added.iter().sum::<usize>() as f64 / ticks as f64, *added.iter().max().unwrap());
    println!("{packet_bytes}-byte packets: (mean, most) = {figures:.1?}");
    figures
}

#[test]
fn a_steady_packet_is_one_datagram_with_about_27_bytes_added() {
    for spec in ["off", "rtt=30ms", "rtt=100ms", "rtt=300ms"] {
        let mut rig = Rig::playing(1, spec);
        for packet_bytes in [10, 200, 1160] {
            let (mean, most) = overhead(&mut rig, 600, packet_bytes);
            // The most is an ack with a gap, where QUIC skipped a packet number on purpose.
            assert!(mean <= 27.1 && most <= 31, "{spec}: mean {mean}, most {most}");
        }
    }
}

#[test]
fn an_ack_takes_two_bytes_more_when_packet_numbers_have_grown_long() {
    let mut rig = Rig::playing(1, "off");
    let peer = rig.clients[0].peer();
    for _ in 0..200 {
        let now = rig.now();
        assert!((0..82).all(|_| rig.clients[0].send(peer, 1, now)));
        rig.run(1, Some(10));
    }
    rig.run(10, Some(10));
    let (mean, most) = overhead(&mut rig, 600, 200);
    assert!(mean <= 29.1 && most <= 31, "mean {mean}, most {most}");
}

#[test]
fn loss_and_reordering_add_no_datagrams() {
    let mut rig = Rig::playing(1, "rtt=100ms");
    rig.net.set_link(0, "rtt=100ms,jitter=80ms,loss=5%");
    let (mean, _) = overhead(&mut rig, 2000, 200);
    assert!(mean <= 26.0, "mean {mean}");
}

#[test]
fn a_slow_sender_pays_for_no_acks_or_probes() {
    let mut rig = Rig::playing(1, "rtt=30ms");
    rig.take_sizes(0);
    for _ in 0..20 {
        rig.run(29, None);
        rig.run(1, Some(10));
    }
    assert_eq!(rig.take_sizes(0).len(), 20);
}

#[test]
fn an_idle_connection_falls_silent_and_still_works() {
    let mut rig = Rig::playing(1, "rtt=30ms");
    rig.run(300, None);
    rig.take_sizes(0);
    rig.run(1800, None);
    assert_eq!(rig.take_sizes(0), []);

    let before = rig.clients[0].packets();
    rig.run(2, Some(50));
    assert_eq!(rig.clients[0].packets(), before + 1);
}

#[test]
fn a_burst_leaves_at_once_and_no_datagram_is_over_1200_bytes() {
    let mut rig = Rig::playing(1, "off");
    let (peer, now, before) = (rig.server.peer(), rig.now(), rig.clients[0].packets());
    let limit = rig.server.transport.buffer(peer).unwrap().len();
    assert!((0..500).all(|_| rig.server.send(peer, limit, now)));
    rig.run(1, None);
    assert_eq!(rig.clients[0].packets(), before + 500);
    assert!(rig.take_sizes(0).iter().all(|&size| size <= 1200));
    assert!(!rig.server.transport.send(peer, limit + 1, now));
}

#[test]
fn sent_bytes_are_what_the_socket_took() {
    let mut rig = Rig::playing(3, "rtt=50ms,loss=5%");
    rig.net.state().lines[1].is_unsendable = true;
    rig.run(30, Some(300));
    let (closed, now) = (rig.server.peer(), rig.now());
    let peers: Vec<_> = rig.server.received.keys().copied().collect();
    rig.server.transport.close(closed, now);

    let mut counted: Vec<_> =
        peers.iter().map(|&peer| rig.server.transport.sent_bytes(peer).unwrap()).collect();
    let mut seen: Vec<_> =
        (0..3).map(|line| rig.take_sizes(line).iter().sum::<usize>() as u64).collect();
    counted.sort();
    seen.sort();
    assert_eq!(counted, seen);

    rig.run(300, None);
    assert_eq!(rig.server.transport.sent_bytes(closed), None);
    assert_eq!(rig.server.transport.total_sent_bytes(), Some(rig.net.state().server_sent_bytes));
}
