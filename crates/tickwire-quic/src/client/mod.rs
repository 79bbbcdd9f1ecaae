//! The client's transport.

mod builder;

use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use quinn_proto::ClientConfig;
use tickwire_core::Time;
use tickwire_core::transport::{PeerId, Transport, TransportEvent};

pub use self::builder::QuicClientBuilder;
use crate::engine::{Engine, HANDSHAKE_TIMEOUT};
use crate::socket::Network;
use crate::{QuicError, Waiter};

/// How long one of a host's addresses may stay silent before the next is tried, in the first round.
const PATIENCE: Duration = Duration::from_secs(1);

/// Opens a socket that can reach the given server.
pub(crate) type OpenNetwork =
    Box<dyn Fn(SocketAddr) -> Result<Arc<dyn Network>, QuicError> + Send + Sync>;

struct Target {
    name: String,
    /// Never empty.
    addresses: Vec<SocketAddr>,
    config: ClientConfig,
    open: OpenNetwork,
}

impl Target {
    fn address(&self, attempt: usize) -> SocketAddr {
        self.addresses[attempt % self.addresses.len()]
    }

    /// Opens a socket for the first attempt from `first` on whose kind of address this machine has.
    fn open_from(&self, first: usize) -> Result<(usize, Arc<dyn Network>), QuicError> {
        let open = |attempt| Ok((attempt, (self.open)(self.address(attempt))?));
        let later = first + 1..first + self.addresses.len();
        later.fold(open(first), |opened, attempt| opened.or_else(|_| open(attempt)))
    }
}

#[derive(Clone, Copy)]
enum Progress {
    /// The next poll dials.
    Ready,
    Dialed {
        peer: PeerId,
        next_attempt_at: Time,
        deadline: Time,
    },
    /// The server has answered, or the dialing is over.
    Done,
}

/// Connects to one [`QuicServer`](crate::QuicServer), on a UDP socket of its own. Dropping it
/// closes the connection.
///
/// ```
/// # use tickwire_quic::{QuicClient, QuicServer};
/// # let server = QuicServer::bind("127.0.0.1:0")?;
/// # let join_string = server.join_address();
/// let transport = QuicClient::connect(join_string)?;
/// # Ok::<(), tickwire_quic::QuicError>(())
/// ```
pub struct QuicClient {
    engine: Engine,
    target: Target,
    attempt: usize,
    progress: Progress,
    waiter: Waiter,
}

impl QuicClient {
    /// Starts from the defaults.
    pub fn builder() -> QuicClientBuilder {
        QuicClientBuilder::default()
    }

    /// [`QuicClientBuilder::connect`] with the defaults.
    pub fn connect(join: impl ToString) -> Result<Self, QuicError> {
        Self::builder().connect(join)
    }

    /// A way to sleep until a packet arrives. It follows the client through reconnects.
    pub fn waiter(&self) -> Waiter {
        self.waiter.clone()
    }

    fn new(target: Target, waiter: Waiter) -> Result<Self, QuicError> {
        let (attempt, network) = target.open_from(0)?;
        let engine = Engine::client(network);
        Ok(Self { engine, target, attempt, progress: Progress::Ready, waiter })
    }

    /// A new socket keeps an old connection's packets out, and replaces one that the system broke.
    fn start_over(&mut self, first_attempt: usize) -> bool {
        let opened = self.target.open_from(first_attempt);
        let Ok((attempt, network)) = opened.inspect_err(|error| tracing::warn!(%error)) else {
            return false;
        };
        self.engine.hang_up();
        self.engine.move_to(network);
        self.attempt = attempt;
        true
    }

    fn dial(&mut self, now: Time, deadline: Time, on_event: &mut dyn FnMut(TransportEvent<'_>)) {
        let server = (self.target.address(self.attempt), self.target.name.as_str());
        let round = (self.attempt / self.target.addresses.len()) as u32;
        self.progress = match self.engine.dial(self.target.config.clone(), server, now, deadline) {
            Ok(peer) => {
                Progress::Dialed { peer, next_attempt_at: now + PATIENCE * (1 + round), deadline }
            }
            Err(error) => {
                on_event(TransportEvent::Closed(PeerId(0), &error.to_string()));
                Progress::Done
            }
        };
    }
}

impl fmt::Debug for QuicClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let server = self.target.address(self.attempt);
        f.debug_struct("QuicClient").field("server", &server).finish_non_exhaustive()
    }
}

impl Transport for QuicClient {
    fn poll(&mut self, now: Time, on_event: &mut dyn FnMut(TransportEvent<'_>)) {
        if matches!(self.progress, Progress::Ready) {
            self.dial(now, now + HANDSHAKE_TIMEOUT, on_event);
        }
        self.engine.poll(now, on_event);
        let Progress::Dialed { peer, next_attempt_at, deadline } = self.progress else { return };
        if self.engine.has_answered(peer) || self.target.addresses.len() == 1 {
            self.progress = Progress::Done;
        } else if now >= next_attempt_at && self.start_over(self.attempt + 1) {
            self.dial(now, deadline, on_event);
        }
    }

    fn buffer(&mut self, peer: PeerId) -> Option<&mut [u8]> {
        self.engine.buffer(peer)
    }

    fn send(&mut self, peer: PeerId, len: usize, now: Time) -> bool {
        self.engine.send(peer, len, now)
    }

    fn close(&mut self, peer: PeerId, now: Time) {
        self.engine.close(peer, now);
    }

    fn reconnect(&mut self, _now: Time) -> bool {
        let is_ready = self.start_over(self.attempt % self.target.addresses.len());
        if is_ready {
            self.progress = Progress::Ready;
        }
        is_ready
    }

    fn sent_bytes(&self, peer: PeerId) -> Option<u64> {
        self.engine.sent_bytes(peer)
    }

    fn total_sent_bytes(&self) -> Option<u64> {
        self.engine.total_sent_bytes()
    }

    fn address(&self, peer: PeerId) -> Option<String> {
        self.engine.address(peer)
    }
}
