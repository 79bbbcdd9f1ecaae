//! Tickwire's client transport for browsers: WebTransport, or WebSocket where that is missing or
//! blocked. It runs in WebAssembly built with `wasm-bindgen`, and joins a server that has the cargo
//! feature `webtransport` or `websocket`.

mod backoff;
mod pipe;
mod target;
mod way;

use tickwire_core::Time;
use tickwire_core::transport::{MAX_PACKET_BYTES, PeerId, Transport, TransportEvent};

use self::pipe::Pipe;
use self::target::Target;
pub use self::target::WebError;
use self::way::Way;

/// What fits the server's datagrams. Safari claims that 65,535 would.
const PACKET_BYTES: usize = 1159;

/// Connects a page to one server. Dropping it closes the connection.
///
/// ```no_run
/// # let join_string = "play.example:443";
/// let transport = tickwire_web::WebClient::connect(join_string)?;
/// # Ok::<(), tickwire_web::WebError>(())
/// ```
#[derive(Debug)]
pub struct WebClient {
    /// The better first.
    ways: Vec<Way>,
    fingerprint: Vec<u8>,
    peer: PeerId,
    state: State,
    buffer: Box<[u8; MAX_PACKET_BYTES]>,
}

#[derive(Debug)]
enum State {
    Dialing,
    /// With its address.
    Open(Pipe, String),
    Closed,
}

impl WebClient {
    /// Takes the string that a server prints, `HOST:PORT#FINGERPRINT`, or `HOST:PORT` where the
    /// browser trusts the server's certificate. The handshake starts at the first poll.
    ///
    /// If WebTransport fails or is silent for 2.5 s, it tries WebSocket on the same port number. A
    /// `wss://` address is joined by WebSocket alone.
    pub fn connect(join: &str) -> Result<Self, WebError> {
        let Target { urls, fingerprint } = Target::parse(join)?;
        let (ways, buffer) =
            (urls.into_iter().map(Way::new).collect(), Box::new([0; MAX_PACKET_BYTES]));
        Ok(Self { ways, fingerprint, peer: PeerId(0), state: State::Dialing, buffer })
    }

    /// Falls back to this `wss://` address instead, such as that of a proxy in front of the server.
    pub fn websocket(mut self, url: &str) -> Result<Self, WebError> {
        self.ways.pop();
        self.ways.push(Way::new(target::websocket_url(url)?));
        Ok(self)
    }

    fn hang_up(&mut self) {
        self.ways.iter_mut().for_each(Way::abandon);
        if let State::Open(pipe, _) = std::mem::replace(&mut self.state, State::Closed) {
            pipe.close();
        }
    }

    fn open(&self, peer: PeerId) -> Option<(&Pipe, &String)> {
        match &self.state {
            State::Open(pipe, url) if peer == self.peer => Some((pipe, url)),
            _ => None,
        }
    }

    fn dial(&mut self) -> Option<State> {
        let mut may_dial = true;
        self.ways.iter_mut().find_map(|way| {
            let pipe = way.advance(&self.fingerprint, may_dial);
            may_dial = !way.has_head_start();
            Some(State::Open(pipe?, way.url.clone()))
        })
    }
}

impl Transport for WebClient {
    fn poll(&mut self, _now: Time, on_event: &mut dyn FnMut(TransportEvent<'_>)) {
        if matches!(self.state, State::Dialing)
            && let Some(open) = self.dial()
        {
            self.hang_up();
            self.state = open;
            on_event(TransportEvent::Connected(self.peer));
        }
        let cause = match &self.state {
            State::Dialing => self
                .ways
                .iter()
                .map(Way::failure)
                .collect::<Option<Vec<_>>>()
                .map(|it| it.join(". Also, ")),
            State::Open(pipe, _) => {
                while let Some(len) = pipe.receive(&mut self.buffer[..]) {
                    on_event(TransportEvent::Packet(self.peer, &self.buffer[..len as usize]));
                }
                pipe.cause()
            }
            State::Closed => None,
        };
        if let Some(cause) = cause {
            self.hang_up();
            on_event(TransportEvent::Closed(self.peer, &cause));
        }
    }

    fn buffer(&mut self, peer: PeerId) -> Option<&mut [u8]> {
        let limit = PACKET_BYTES.min(self.open(peer)?.0.packet_limit() as usize);
        Some(&mut self.buffer[..limit])
    }

    fn send(&mut self, peer: PeerId, len: usize, _now: Time) -> bool {
        self.open(peer)
            .zip(self.buffer.get(..len))
            .is_some_and(|((pipe, _), packet)| pipe.send(packet))
    }

    fn close(&mut self, peer: PeerId, _now: Time) {
        if peer == self.peer {
            self.hang_up();
        }
    }

    fn reconnect(&mut self, _now: Time) -> bool {
        match self.state {
            State::Dialing => self.ways.iter_mut().for_each(Way::try_again),
            _ => self.hang_up(),
        }
        self.peer.0 += 1;
        self.state = State::Dialing;
        true
    }

    fn address(&self, peer: PeerId) -> Option<String> {
        self.open(peer)?.1.split('?').next().map(Into::into)
    }
}

impl Drop for WebClient {
    fn drop(&mut self) {
        self.hang_up();
    }
}
