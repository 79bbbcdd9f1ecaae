use tickwire_core::Time;
use tickwire_core::transport::{InProcess, PeerId, Transport, TransportEvent};

#[derive(Debug, PartialEq)]
enum Seen {
    Connected(PeerId),
    Packet(PeerId, Vec<u8>),
    Closed(PeerId),
}

fn poll(end: &mut InProcess) -> Vec<Seen> {
    let mut seen = Vec::new();
    end.poll(Time::ZERO, &mut |event| match event {
        TransportEvent::Connected(peer) => seen.push(Seen::Connected(peer)),
        TransportEvent::Packet(peer, bytes) => seen.push(Seen::Packet(peer, bytes.to_vec())),
        TransportEvent::Closed(peer, _) => seen.push(Seen::Closed(peer)),
        _ => {}
    });
    seen
}

fn connected(end: &mut InProcess) -> PeerId {
    match poll(end)[..] {
        [.., Seen::Connected(peer)] => peer,
        ref other => panic!("{other:?}"),
    }
}

fn send(end: &mut InProcess, peer: PeerId, bytes: &[u8]) -> bool {
    end.buffer(peer).unwrap()[..bytes.len()].copy_from_slice(bytes);
    end.send(peer, bytes.len(), Time::ZERO)
}

#[test]
fn packets_arrive_in_order_and_before_the_close_from_another_thread() {
    let mut server = InProcess::new();
    let connector = server.connector();
    let client = std::thread::spawn(move || {
        let mut client = connector.connect();
        let peer = connected(&mut client);
        send(&mut client, peer, b"one") && send(&mut client, peer, b"")
    });
    assert!(client.join().unwrap());
    let seen = poll(&mut server);
    let Seen::Connected(peer) = seen[0] else { panic!("{seen:?}") };
    assert_eq!(
        seen[1..],
        [Seen::Packet(peer, b"one".into()), Seen::Packet(peer, vec![]), Seen::Closed(peer)]
    );
    assert!(poll(&mut server).is_empty() && server.buffer(peer).is_none());
}

#[test]
fn a_reconnect_has_new_ids_and_none_of_the_old_packets() {
    let mut server = InProcess::new();
    let mut client = server.connector().connect();
    let (old_server, old_client) = (connected(&mut client), connected(&mut server));
    send(&mut server, old_client, b"stale");
    server.close(old_client, Time::ZERO);

    assert!(client.reconnect(Time::ZERO) && !server.reconnect(Time::ZERO));
    assert!(matches!(poll(&mut client)[..], [Seen::Connected(peer)] if peer != old_server));
    assert!(matches!(poll(&mut server)[..], [Seen::Connected(peer)] if peer != old_client));
    assert!(!server.send(old_client, 1, Time::ZERO));
}

#[test]
fn a_client_that_never_polls_fills_only_its_own_queue() {
    let mut server = InProcess::new();
    let _asleep = server.connector().connect();
    let asleep = connected(&mut server);
    let _awake = server.connector().connect();
    let awake = connected(&mut server);
    assert_eq!((0..10_000).take_while(|_| send(&mut server, asleep, &[0; 1022])).count(), 4096);
    assert!(send(&mut server, awake, b"hello"));
}

#[test]
fn clients_hear_that_the_server_is_gone() {
    let server = InProcess::new();
    let mut early = server.connector().connect();
    drop(server);
    assert!(matches!(poll(&mut early)[..], [Seen::Connected(_), Seen::Closed(_)]));
    assert!(matches!(poll(&mut early.connector().connect())[..], [Seen::Closed(_)]));
}
