//! A stand-in for a browser, for what a real one cannot be made to do.

use std::sync::Arc;
use std::time::Instant;

use quinn_proto::{
    ClientConfig, Connection, DatagramEvent, Dir, Endpoint, EndpointConfig, Event, StreamId,
};
use tickwire_core::transport::Transport;
use web_transport_proto::ConnectRequest;

use super::network::SERVER;
use super::rig::Rig;
use crate::engine::browser::ALPN;
use crate::socket::{Network, Path};
use crate::tls::{self, Trust};
use crate::{QuicServer, QuicServerBuilder};

struct Browser {
    rig: Rig,
    socket: Arc<dyn Network>,
    endpoint: Endpoint,
    connection: Connection,
    origin: Instant,
    is_lost: bool,
}

impl Browser {
    fn connect(builder: QuicServerBuilder) -> Self {
        let rig = Rig::empty(builder, "off");
        let mut endpoint = Endpoint::new(Arc::new(EndpointConfig::default()), None, false, None);
        let config = ClientConfig::new(Arc::new(tls::client(Trust::Anyone, ALPN).unwrap()));
        let origin = Instant::now();
        let (_, connection) =
            endpoint.connect(origin, config, SERVER.parse().unwrap(), "a").unwrap();
        let socket = rig.net.client_socket();
        let mut browser = Self { rig, socket, endpoint, connection, origin, is_lost: false };
        browser.run(5);
        browser
    }

    fn run(&mut self, ticks: usize) {
        for _ in 0..ticks {
            let (now, mut buffer) = (self.origin + self.rig.now().since_origin(), Vec::new());
            self.connection.handle_timeout(now);
            while let Some(transmit) = self.connection.poll_transmit(now, 1, &mut buffer) {
                self.socket.send(Path { remote: transmit.destination, local_ip: None }, &buffer);
                buffer.clear();
            }
            self.rig.run(1, Some(3));
            self.socket.receive(&mut |path, bytes| {
                let event =
                    self.endpoint.handle(now, path.remote, None, None, bytes.into(), &mut buffer);
                if let Some(DatagramEvent::ConnectionEvent(_, event)) = event {
                    self.connection.handle_event(event);
                }
            });
            while let Some(event) = self.connection.poll() {
                self.is_lost |= matches!(event, Event::ConnectionLost { .. });
            }
        }
    }

    /// Writes the request a few bytes at a time.
    fn request(&mut self, bytes: &[u8]) -> StreamId {
        let stream = self.connection.streams().open(Dir::Bi).unwrap();
        for part in bytes.chunks(7) {
            self.connection.send_stream(stream).write(part).unwrap();
            self.run(1);
        }
        stream
    }
}

fn session_request() -> Vec<u8> {
    let mut bytes = Vec::new();
    ConnectRequest::new(url::Url::parse("https://a/").unwrap()).encode(&mut bytes).unwrap();
    bytes
}

#[test]
fn a_session_carries_packets_behind_its_prefix_until_its_stream_ends() {
    let mut browser = Browser::connect(QuicServer::builder());
    assert!(browser.rig.server.received.is_empty());
    let stream = browser.request(&session_request());
    for datagram in [&[0, 2, 2][..], &[1, 2, 2], &[]] {
        browser.connection.datagrams().send(datagram.to_vec().into(), false).unwrap();
    }
    browser.run(1);
    assert_eq!(browser.rig.server.packets(), 1);
    assert_eq!(browser.connection.datagrams().recv().as_deref(), Some(&[0, 3, 3, 3][..]));

    browser.connection.send_stream(stream).finish().unwrap();
    browser.run(2);
    assert_eq!(browser.rig.server.causes, ["the browser closed the session"]);
}

#[test]
fn a_closed_session_lingers_so_that_its_last_packet_is_read() {
    let mut browser = Browser::connect(QuicServer::builder());
    browser.request(&session_request());
    let (peer, now) = (browser.rig.server.peer(), browser.rig.now());
    browser.rig.server.transport.close(peer, now);
    browser.rig.server.received.clear();
    browser.run(10);
    assert!(!browser.is_lost);
    browser.run(10);
    assert!(browser.is_lost && browser.rig.server.causes.is_empty());
}

#[test]
fn another_request_or_none_is_closed_and_never_announced() {
    let get = [0x01, 0x05, 0x00, 0x00, 0xd1, 0xd7, 0xc1];
    for (request, ticks) in [(&get[..], 2), (&session_request()[..9], 310), (&[], 310)] {
        let mut browser = Browser::connect(QuicServer::builder());
        browser.request(request);
        browser.run(ticks);
        assert!(browser.is_lost);
        assert!(browser.rig.server.received.is_empty() && browser.rig.server.causes.is_empty());
    }
}

#[test]
fn a_server_can_turn_browsers_away() {
    assert!(Browser::connect(QuicServer::builder().browsers(false)).is_lost);
}
