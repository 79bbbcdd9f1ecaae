//! Servers and clients on loopback, under a virtual clock.

use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use tickwire_core::Time;
use tickwire_core::transport::{PeerId, Transport, TransportEvent};
use tickwire_quic::{Identity, QuicClient, QuicServer};
use tickwire_websocket::{WebSocketClient, WebSocketError, WebSocketServer};
use tungstenite::client::IntoClientRequest;

struct End {
    transport: Box<dyn Transport>,
    peer: Option<PeerId>,
    packets: Vec<Vec<u8>>,
    cause: Option<String>,
}

impl End {
    fn new(transport: impl Transport) -> Self {
        Self { transport: Box::new(transport), peer: None, packets: Vec::new(), cause: None }
    }

    fn poll(&mut self, now_ms: u64) {
        self.transport.poll(Time::from_millis(now_ms), &mut |event| match event {
            TransportEvent::Connected(peer) => self.peer = Some(peer),
            TransportEvent::Packet(_, packet) => self.packets.push(packet.into()),
            TransportEvent::Closed(_, cause) => self.cause = Some(cause.into()),
            _ => {}
        });
    }

    fn send(&mut self, packet: &[u8], now_ms: u64) -> bool {
        let (peer, now) = (self.peer.unwrap(), Time::from_millis(now_ms));
        self.transport.buffer(peer).unwrap()[..packet.len()].copy_from_slice(packet);
        let is_sent = self.transport.send(peer, packet.len(), now);
        self.transport.flush(now);
        is_sent
    }
}

fn until(mut is_done: impl FnMut() -> bool) {
    let pause = |_: &_| std::thread::sleep(Duration::from_millis(1));
    assert!((0..30_000).inspect(pause).any(|_| is_done()), "it never happened");
}

fn join(server: &mut End, transport: impl Transport) -> Result<End, String> {
    let mut client = End::new(transport);
    server.peer = None;
    until(|| {
        server.poll(0);
        client.poll(0);
        client.cause.is_some() || client.peer.and(server.peer).is_some()
    });
    client.cause.clone().map_or(Ok(client), Err)
}

fn dial(join: &str) -> WebSocketClient {
    WebSocketClient::connect(join).unwrap()
}

fn secure() -> (End, String) {
    let server = WebSocketServer::builder()
        .identity(Identity::generate().unwrap())
        .bind("127.0.0.1:0")
        .unwrap();
    let join = server.join_string();
    (End::new(server), join)
}

#[test]
fn packets_go_both_ways_and_a_close_is_heard() {
    let (mut server, string) = secure();
    let plain = string.replace("wss", "ws");
    for string in [&string, plain.split('#').next().unwrap()] {
        let mut client = join(&mut server, dial(string)).unwrap();
        assert!(server.send(&[7; 1160], 0) && client.send(b"up", 0));
        until(|| {
            [&mut server, &mut client].map(|end| (end.poll(0), end.packets.len()).1) == [1, 1]
        });
        assert_eq!(
            (server.packets.pop().unwrap(), &client.packets[0][..]),
            (b"up".into(), &[7; 1160][..])
        );
        let sent_bytes = server.transport.sent_bytes(server.peer.unwrap());
        assert_eq!(sent_bytes, client.transport.total_received_bytes());
        drop(client);
        until(|| (server.poll(0), server.cause.take()).1.is_some());
    }
}

#[test]
fn a_stall_queues_a_moment_of_packets_and_then_fresh_ones_flow() {
    let (mut server, string) = secure();
    let mut client = join(&mut server, dial(&string)).unwrap();
    let queued = (0..10_000)
        .step_by(20)
        .filter(|&now| (server.poll(now), server.send(b"stale", now)).1)
        .count();
    assert!((10..=30).contains(&queued), "{queued}");
    until(|| {
        client.poll(10_000);
        server.poll(10_000);
        server.send(b"fresh", 10_000);
        client.packets.len() > queued
    });
    assert_eq!(client.packets[queued], b"fresh");
}

#[test]
fn nothing_goes_unencrypted_beyond_loopback_unless_a_proxy_is_declared() {
    let is_refused = |error| matches!(error, WebSocketError::Unencrypted);
    assert!(is_refused(WebSocketServer::builder().bind("0.0.0.0:0").unwrap_err()));
    assert!(is_refused(WebSocketClient::connect("ws://192.0.2.1:80").unwrap_err()));
    let plain = WebSocketServer::builder().bind("127.0.0.1:0").unwrap();
    let string = plain.join_string();
    assert!(is_refused(
        WebSocketClient::connect(&format!("{string}#{}", "0".repeat(64))).unwrap_err()
    ));
    assert!(join(&mut End::new(plain), dial(&string.replace("ws", "wss"))).is_err());
}

#[test]
fn a_new_certificate_serves_both_ports_and_shuts_out_no_native_client() {
    let quic = QuicServer::bind("127.0.0.1:0").unwrap();
    let (websocket, slot) = (WebSocketServer::beside(&quic).unwrap(), quic.identity_slot());
    let (address, old) = (quic.local_addr(), quic.fingerprint());
    slot.replace(Identity::generate().unwrap());
    let (new, mut servers) = (quic.fingerprint(), [End::new(quic), End::new(websocket)]);
    for (fingerprint, joins) in [(old, true), (new, true), ([0; 32].into(), false)] {
        let string = format!("{address}#{fingerprint}");
        let by_quic = join(&mut servers[0], QuicClient::connect(&string).unwrap());
        for result in [by_quic, join(&mut servers[1], dial(&format!("wss://{string}")))] {
            assert_eq!(
                result.err().map(|cause| cause.contains(&new.to_string())),
                (!joins).then_some(true)
            );
        }
    }
}

/// What a page with this origin is answered.
fn status(server: &mut End, url: String, origin: &str) -> u16 {
    let mut request = url.into_client_request().unwrap();
    request.headers_mut().insert("origin", origin.parse().unwrap());
    let page = std::thread::spawn(|| match tungstenite::connect(request) {
        Err(tungstenite::Error::Http(response)) => response.status(),
        result => result.unwrap().1.status(),
    });
    until(|| (server.poll(0), page.is_finished()).1);
    page.join().unwrap().into()
}

#[test]
fn a_page_needs_a_listed_origin_and_the_servers_own_fingerprint() {
    let quic = QuicServer::builder().origins(["https://play.example"]).bind("127.0.0.1:0").unwrap();
    let mut server = End::new(WebSocketServer::beside(&quic).unwrap());
    let url = |fingerprint| format!("ws://{}/?fingerprint={fingerprint}", quic.local_addr());
    assert_eq!(status(&mut server, url(quic.fingerprint()), "https://play.example"), 101);
    assert_eq!(status(&mut server, url(quic.fingerprint()), "https://other.example"), 403);
    assert_eq!(status(&mut server, url([0; 32].into()), "https://play.example"), 403);
    let error =
        WebSocketServer::builder().origins(["play.example"]).bind("127.0.0.1:0").unwrap_err();
    assert!(error.to_string().contains("a scheme and a host"), "{error}");
}

#[test]
fn the_port_that_quic_picks_is_free_for_websocket_too() {
    // On Linux, about ten of the picks would be among these by chance.
    let _taken: Vec<_> = (0..200).map(|_| TcpListener::bind("127.0.0.1:0").unwrap()).collect();
    let builder = QuicServer::builder().identity(Identity::generate().unwrap());
    for _ in 0..1500 {
        WebSocketServer::beside(&builder.clone().bind("127.0.0.1:0").unwrap()).unwrap();
    }
}

#[test]
fn silence_junk_and_a_huge_message_cost_only_their_own_connection() {
    let (mut server, string) = secure();
    let address = string["wss://".len()..].split('#').next().unwrap().to_owned();
    let mut strangers = [&b""[..], b"GET /", &[22; 600], &[0xff; 600]].map(|bytes| {
        let mut stream = TcpStream::connect(&address).unwrap();
        stream.write_all(bytes).map(|()| stream).unwrap()
    });
    let giant = std::thread::spawn(move || {
        let mut socket = tungstenite::connect(format!("ws://{address}")).unwrap().0;
        socket.send(vec![0; 5000].into()).ok();
        socket.read().ok();
    });
    until(|| (server.poll(0), giant.is_finished()).1);
    assert!(server.cause.take().unwrap().contains("too long") && server.packets.is_empty());

    let mut client = join(&mut server, dial(&string)).unwrap();
    server.poll(10_000);
    for stream in &mut strangers {
        std::io::copy(stream, &mut std::io::sink()).ok();
    }
    assert!(client.send(b"still here", 0));
    until(|| (server.poll(10_000), server.packets.len()).1 == 1);
}
