use std::time::Duration;

use tickwire_core::Time;
use tickwire_core::transport::{Threads, Transport, TransportEvent};
use tickwire_quic::{QuicClient, QuicServer};

/// Polls, greets whoever connects, and returns the other events in words.
fn step(transport: &mut impl Transport, now: Time) -> Vec<String> {
    let (mut connected, mut heard) = (Vec::new(), Vec::new());
    transport.poll(now, &mut |event| match event {
        TransportEvent::Connected(peer) => connected.push(peer),
        TransportEvent::Packet(_, bytes) => heard.push(String::from_utf8_lossy(bytes).into_owned()),
        TransportEvent::Closed(_, cause) => heard.push(cause.to_owned()),
        _ => {}
    });
    for peer in connected {
        transport.buffer(peer).unwrap()[..5].copy_from_slice(b"hello");
        assert!(transport.send(peer, 5, now));
    }
    heard
}

fn greet(server: &mut QuicServer, client: &mut QuicClient) {
    let mut heard = Vec::new();
    for turn in 0..500 {
        let now = Time::from_millis(10 * turn);
        heard.extend(step(client, now));
        server.waiter().wait(Duration::from_millis(10));
        heard.extend(step(server, now));
        if heard.len() >= 2 {
            break;
        }
    }
    assert_eq!(heard, ["hello", "hello"]);
}

fn has_ipv6() -> bool {
    std::net::UdpSocket::bind("[::1]:0")
        .inspect_err(|error| println!("no IPv6 here: {error}"))
        .is_ok()
}

#[test]
fn a_client_joins_by_the_join_string_over_ipv4_and_ipv6() {
    for address in ["127.0.0.1:0"].into_iter().chain(has_ipv6().then_some("[::1]:0")) {
        let mut server = QuicServer::bind(address).unwrap();
        let mut client = QuicClient::connect(server.join_address()).unwrap();
        greet(&mut server, &mut client);
    }
}

#[test]
fn a_server_on_every_ipv4_address_sends_from_two_threads() {
    let mut server = QuicServer::bind("0.0.0.0:0").unwrap();
    server.set_threads(Threads::new(2));
    let address = format!("127.0.0.1:{}", server.local_addr().port());
    let mut clients = [(); 2].map(|()| QuicClient::connect(&address).unwrap());
    clients.iter_mut().for_each(|client| greet(&mut server, client));
}

#[test]
fn loopback_needs_no_fingerprint() {
    for host in ["127.0.0.1", "localhost", "0.0.0.0"] {
        let mut server = QuicServer::bind("127.0.0.1:0").unwrap();
        let mut client =
            QuicClient::connect(format!("{host}:{}", server.local_addr().port())).unwrap();
        greet(&mut server, &mut client);
    }
}

#[test]
fn a_server_on_every_address_takes_both_families_and_names_a_real_address() {
    if !has_ipv6() {
        return;
    }
    for host in ["127.0.0.1", "[::1]"] {
        let mut server = QuicServer::bind("[::]:0").unwrap();
        assert!(
            !server.join_address().host().parse::<std::net::IpAddr>().unwrap().is_unspecified()
        );
        let mut client =
            QuicClient::connect(format!("{host}:{}", server.local_addr().port())).unwrap();
        greet(&mut server, &mut client);
    }
}

#[test]
fn a_waiter_wakes_for_a_packet_and_a_dropped_client_says_goodbye() {
    let mut server = QuicServer::bind("127.0.0.1:0").unwrap();
    let waiter = server.waiter();
    assert!(!waiter.wait(Duration::from_millis(1)));

    let mut client = QuicClient::connect(server.join_address()).unwrap();
    greet(&mut server, &mut client);
    drop(client);
    assert!(waiter.wait(Duration::MAX));
    assert_eq!(step(&mut server, Time::from_millis(5000)), ["the other end closed the connection"]);
}

#[test]
fn a_port_in_use_is_named_and_is_free_once_its_server_is_dropped() {
    let server = QuicServer::bind("127.0.0.1:0").unwrap();
    let (address, _waiter) = (server.local_addr(), server.waiter());
    let error = QuicServer::bind(address).unwrap_err().to_string();
    assert!(
        error.contains(&address.to_string()) && error.ends_with("pick another port"),
        "{error}"
    );
    drop(server);
    QuicServer::bind(address).unwrap();
}
