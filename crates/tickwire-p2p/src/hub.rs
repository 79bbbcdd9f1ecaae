//! The game's side of iroh's connections. Nothing here waits.

use std::collections::BTreeMap;
use std::time::Duration;

use bytes::Bytes;
use iroh::endpoint::{Connection, ConnectionError, VarInt};
use iroh::{Endpoint, TransportAddr};
use n0_future::future::now_or_never;
use tickwire_core::Time;
use tickwire_core::transport::{PathKind, PeerId, Transport, TransportEvent};
use tokio::sync::{OwnedSemaphorePermit, mpsc};

use crate::client::Dialer;
use crate::runtime::Runtime;

/// What fits QUIC's smallest datagram on any of iroh's paths.
const PACKET_BYTES: usize = 1150;
/// So that one peer cannot hold up a tick.
const MAX_PACKETS_PER_POLL: usize = 1024;
/// Closing drops what is unsent, and the last packet may be a goodbye.
const LINGER: Duration = Duration::from_millis(50);
/// Time for the last packets to leave, in case the process ends next.
const DROP_WAIT: Duration = Duration::from_millis(12);

/// A new connection, with its place in the server's count, or why a client has none.
pub(crate) type Arrival = Result<(Connection, Option<OwnedSemaphorePermit>), String>;

struct Peer {
    connection: Connection,
    _place: Option<OwnedSemaphorePermit>,
    is_open: bool,
    /// The other end's address, while the path is direct.
    direct: Option<std::net::SocketAddr>,
    /// Sent and received, as of the last poll.
    bytes: [u64; 2],
}

pub(crate) struct Hub {
    pub(crate) endpoint: Endpoint,
    pub(crate) sender: mpsc::UnboundedSender<Arrival>,
    /// Only a client has one.
    pub(crate) dialer: Option<Dialer>,
    arrivals: mpsc::UnboundedReceiver<Arrival>,
    peers: BTreeMap<PeerId, Peer>,
    serial: u64,
    total_bytes: [u64; 2],
    buffer: Box<[u8; PACKET_BYTES]>,
    pub(crate) runtime: Runtime,
}

impl Hub {
    pub(crate) fn new(endpoint: Endpoint, runtime: Runtime) -> Self {
        let ((sender, arrivals), buffer) = (mpsc::unbounded_channel(), Box::new([0; PACKET_BYTES]));
        let (dialer, peers, serial, total_bytes) = Default::default();
        Self { endpoint, sender, dialer, arrivals, peers, serial, total_bytes, buffer, runtime }
    }

    fn open(&self, peer: PeerId) -> Option<&Peer> {
        self.peers.get(&peer).filter(|it| it.is_open)
    }
}

impl Peer {
    fn measure(&mut self, total_bytes: &mut [u64; 2]) {
        let (stats, paths) = (self.connection.stats(), self.connection.paths());
        for (at, bytes) in [stats.udp_tx.bytes, stats.udp_rx.bytes].into_iter().enumerate() {
            let added_bytes = bytes.saturating_sub(self.bytes[at]);
            self.bytes[at] += added_bytes;
            total_bytes[at] += added_bytes;
        }
        if let Some(path) = paths.iter().find(|path| path.is_selected()) {
            self.direct =
                if let TransportAddr::Ip(it) = path.remote_addr() { Some(*it) } else { None };
        }
    }

    fn read(&mut self, id: PeerId, on_event: &mut dyn FnMut(TransportEvent<'_>)) {
        for _ in 0..MAX_PACKETS_PER_POLL {
            let cause = match now_or_never(self.connection.read_datagram()) {
                None => return,
                Some(Ok(packet)) => {
                    on_event(TransportEvent::Packet(id, &packet));
                    continue;
                }
                Some(Err(ConnectionError::ApplicationClosed(_))) => {
                    "the other end closed the connection".into()
                }
                Some(Err(error)) => error.to_string(),
            };
            self.is_open = false;
            return on_event(TransportEvent::Closed(id, &cause));
        }
    }
}

impl Transport for Hub {
    fn poll(&mut self, _now: Time, on_event: &mut dyn FnMut(TransportEvent<'_>)) {
        self.peers.retain(|_, peer| peer.is_open);
        while let Ok(arrival) = self.arrivals.try_recv() {
            self.serial += 1;
            let id = PeerId(self.serial);
            match arrival {
                Ok((connection, _place)) => {
                    self.peers.insert(
                        id,
                        Peer { connection, _place, is_open: true, direct: None, bytes: [0; 2] },
                    );
                    on_event(TransportEvent::Connected(id));
                }
                Err(cause) => on_event(TransportEvent::Closed(id, &cause)),
            }
        }
        for (&id, peer) in &mut self.peers {
            peer.measure(&mut self.total_bytes);
            peer.read(id, on_event);
        }
    }

    fn buffer(&mut self, peer: PeerId) -> Option<&mut [u8]> {
        self.open(peer)?;
        Some(&mut self.buffer[..])
    }

    fn send(&mut self, peer: PeerId, len: usize, _now: Time) -> bool {
        self.open(peer).zip(self.buffer.get(..len)).is_some_and(
            |(Peer { connection, .. }, packet)| {
                connection.send_datagram(Bytes::copy_from_slice(packet)).is_ok()
            },
        )
    }

    fn close(&mut self, peer: PeerId, _now: Time) {
        let Some(peer) = self.peers.get_mut(&peer) else { return };
        let connection = peer.connection.clone();
        peer.is_open = false;
        self.runtime.handle().spawn(async move {
            tokio::time::sleep(LINGER).await;
            connection.close(VarInt::from_u32(0), b"");
        });
    }

    fn reconnect(&mut self, _now: Time) -> bool {
        let Some(dialer) = &mut self.dialer else { return false };
        // What an earlier attempt still reports goes nowhere.
        (self.sender, self.arrivals) = mpsc::unbounded_channel();
        dialer.dial(&self.endpoint, &self.runtime, self.sender.clone());
        true
    }

    fn sent_bytes(&self, peer: PeerId) -> Option<u64> {
        Some(self.peers.get(&peer)?.bytes[0])
    }

    fn total_sent_bytes(&self) -> Option<u64> {
        Some(self.total_bytes[0])
    }

    fn received_bytes(&self, peer: PeerId) -> Option<u64> {
        Some(self.peers.get(&peer)?.bytes[1])
    }

    fn total_received_bytes(&self) -> Option<u64> {
        Some(self.total_bytes[1])
    }

    fn address(&self, peer: PeerId) -> Option<String> {
        Some(self.open(peer)?.direct.map_or("the relay".into(), |address| address.to_string()))
    }

    fn path(&self, peer: PeerId) -> PathKind {
        self.peers
            .get(&peer)
            .and_then(|it| it.direct)
            .map_or(PathKind::Relayed, |_| PathKind::Direct)
    }
}

impl Drop for Hub {
    fn drop(&mut self) {
        let (endpoint, has_peers) = (self.endpoint.clone(), !self.peers.is_empty());
        self.runtime.end_with(async move {
            tokio::time::sleep(DROP_WAIT / 4).await;
            endpoint.close().await;
        });
        if has_peers {
            std::thread::sleep(DROP_WAIT);
        }
    }
}
