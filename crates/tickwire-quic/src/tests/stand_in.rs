//! A stand-in for a browser, for what a real one cannot be made to do.

use std::sync::Arc;
use std::time::Instant;

use quinn_proto::{
    ClientConfig, Connection, DatagramEvent, Dir, Endpoint, EndpointConfig, Event, StreamId,
};

use super::network::SERVER;
use super::rig::Rig;
use crate::QuicServerBuilder;
use crate::engine::browser::ALPN;
use crate::socket::{Network, Path};
use crate::tls::{self, Trust};

pub(super) struct Browser {
    pub(super) rig: Rig,
    pub(super) socket: Arc<dyn Network>,
    endpoint: Endpoint,
    pub(super) connection: Connection,
    origin: Instant,
    pub(super) is_lost: bool,
}

impl Browser {
    pub(super) fn connect(builder: QuicServerBuilder) -> Self {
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

    pub(super) fn run(&mut self, ticks: usize) {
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

    /// Writes the request a few bytes at a time, for as long as the server listens.
    pub(super) fn request(&mut self, bytes: &[u8]) -> StreamId {
        let stream = self.connection.streams().open(Dir::Bi).unwrap();
        for part in bytes.chunks(7) {
            if self.connection.send_stream(stream).write(part).is_err() {
                break;
            }
            self.run(1);
        }
        stream
    }
}
