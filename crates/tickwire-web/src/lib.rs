//! Tickwire's client transport for browsers, over WebTransport. It runs in WebAssembly built with
//! `wasm-bindgen`, and joins a server that has the cargo feature `webtransport`.

mod pipe;
mod target;

use std::time::Duration;

use tickwire_core::Time;
use tickwire_core::transport::{MAX_PACKET_BYTES, PeerId, Transport, TransportEvent};

use self::pipe::Pipe;
use self::target::Target;
pub use self::target::WebError;

/// As long as a native client waits. A browser's own limit differs from one to the next.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

/// Connects a page to one server. Dropping it closes the connection.
///
/// ```no_run
/// # let join_string = "play.example:443";
/// let transport = tickwire_web::WebClient::connect(join_string)?;
/// # Ok::<(), tickwire_web::WebError>(())
/// ```
#[derive(Debug)]
pub struct WebClient {
    target: Target,
    peer: PeerId,
    state: State,
    buffer: Box<[u8; MAX_PACKET_BYTES]>,
}

#[derive(Debug)]
enum State {
    /// The next poll dials.
    Ready,
    Dialed {
        pipe: Pipe,
        deadline: Time,
    },
    Open(Pipe),
    Closed,
}

impl WebClient {
    /// Takes the string that a server prints, `HOST:PORT#FINGERPRINT`, or `HOST:PORT` where the
    /// browser trusts the server's certificate. The handshake starts at the first poll.
    pub fn connect(join: &str) -> Result<Self, WebError> {
        let (target, buffer) = (Target::parse(join)?, Box::new([0; MAX_PACKET_BYTES]));
        Ok(Self { target, peer: PeerId(0), state: State::Ready, buffer })
    }

    fn hang_up(&mut self) {
        if let State::Dialed { pipe, .. } | State::Open(pipe) = &self.state {
            pipe.close();
        }
        self.state = State::Closed;
    }

    fn pipe(&self, peer: PeerId) -> Option<&Pipe> {
        match &self.state {
            State::Open(pipe) if peer == self.peer => Some(pipe),
            _ => None,
        }
    }

    fn advance_handshake(&mut self, now: Time, on_event: &mut dyn FnMut(TransportEvent<'_>)) {
        self.state = match std::mem::replace(&mut self.state, State::Closed) {
            State::Ready => {
                let url = format!("https://{}/", self.target.address);
                let pipe = Pipe::new(&url, &self.target.fingerprint);
                State::Dialed { pipe, deadline: now + HANDSHAKE_TIMEOUT }
            }
            State::Dialed { pipe, .. } if pipe.has_opened() => {
                on_event(TransportEvent::Connected(self.peer));
                State::Open(pipe)
            }
            unchanged => unchanged,
        };
    }
}

impl Transport for WebClient {
    fn poll(&mut self, now: Time, on_event: &mut dyn FnMut(TransportEvent<'_>)) {
        self.advance_handshake(now, on_event);
        let cause = match &self.state {
            State::Dialed { pipe, deadline } => pipe.cause().or_else(|| {
                let address = &self.target.address;
                (now >= *deadline)
                    .then(|| format!("no answer from {address} (is the server running, and the path's MTU at least 1,280 bytes?)"))
            }),
            State::Open(pipe) => {
                while let Some(len) = pipe.receive(&mut self.buffer[..]) {
                    on_event(TransportEvent::Packet(self.peer, &self.buffer[..len as usize]));
                }
                pipe.cause()
            }
            State::Ready | State::Closed => None,
        };
        if let Some(cause) = cause {
            self.hang_up();
            on_event(TransportEvent::Closed(self.peer, &cause));
        }
    }

    fn buffer(&mut self, peer: PeerId) -> Option<&mut [u8]> {
        let limit = MAX_PACKET_BYTES.min(self.pipe(peer)?.packet_limit() as usize);
        Some(&mut self.buffer[..limit])
    }

    fn send(&mut self, peer: PeerId, len: usize, _now: Time) -> bool {
        self.pipe(peer).zip(self.buffer.get(..len)).is_some_and(|(pipe, packet)| pipe.send(packet))
    }

    fn close(&mut self, peer: PeerId, _now: Time) {
        if peer == self.peer {
            self.hang_up();
        }
    }

    fn reconnect(&mut self, _now: Time) -> bool {
        self.hang_up();
        self.peer.0 += 1;
        self.state = State::Ready;
        true
    }

    fn address(&self, peer: PeerId) -> Option<String> {
        self.pipe(peer).map(|_| self.target.address.clone())
    }
}

impl Drop for WebClient {
    fn drop(&mut self) {
        self.hang_up();
    }
}
