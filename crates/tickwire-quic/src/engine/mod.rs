//! The protocol half of a transport: a QUIC endpoint and its connections, on any network and any
//! clock. Work follows datagrams and due timers, so an idle connection costs a poll nothing.

#[cfg(feature = "webtransport")]
pub(crate) mod browser;
mod cause;
mod clock;
mod door;
mod outlet;
mod peer;
mod peers;
pub(crate) mod settings;
mod shares;
mod tunnel;
mod window;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::BytesMut;
use quinn_proto::{
    ClientConfig, ConnectError, ConnectionEvent, ConnectionHandle, DatagramEvent, Endpoint,
    EndpointEvent, ServerConfig,
};
use tickwire_core::Time;
use tickwire_core::transport::{PeerId, Threads, Transport, TransportEvent};

use self::clock::Clock;
pub(crate) use self::door::Admission;
use self::door::Door;
use self::outlet::Outlet;
use self::peers::Peers;
use self::settings::PACKET_BYTES;
use self::shares::Shares;
use crate::origins::Origins;
use crate::socket::{Network, Path};

pub(crate) const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

/// QUIC endpoints announce that they take no longer datagram.
const MAX_DATAGRAM_BYTES: usize = 1472;

/// QUIC skips packet numbers at random, which moves the figures that tests check.
const SEED: Option<[u8; 32]> = if cfg!(test) { Some([1; 32]) } else { None };

/// How many datagrams a server matches to their connections before it opens them.
const ARRIVALS_AT_ONCE: usize = 32;

type OnEvent<'a, 'b> = &'a mut (dyn FnMut(TransportEvent<'_>) + 'b);

/// A datagram that has been matched to its connection.
struct Arrival {
    handle: ConnectionHandle,
    event: ConnectionEvent,
    size_bytes: usize,
}

pub(crate) struct Engine {
    endpoint: Endpoint,
    outlet: Outlet,
    clock: Clock,
    peers: Peers,
    /// Only a server has one.
    door: Option<Door>,
    origins: Origins,
    packet: Box<[u8; PACKET_BYTES]>,
    /// quinn takes owned bytes. It drops them at once, so this one allocation is used again.
    pool: BytesMut,
    arrivals: Vec<Arrival>,
    received_bytes: u64,
    /// `None` on one thread.
    shares: Option<Shares>,
}

impl Engine {
    pub(crate) fn server(
        network: Arc<dyn Network>,
        config: ServerConfig,
        admission: Admission,
        origins: Origins,
    ) -> Self {
        let shared = settings::endpoint(settings::SERVER_ID_BYTES);
        let endpoint = Endpoint::new(shared, Some(Arc::new(config)), false, SEED);
        let mut engine = Self::new(endpoint, network, Some(Door::new(admission)));
        engine.origins = origins;
        engine
    }

    pub(crate) fn client(network: Arc<dyn Network>) -> Self {
        let shared = settings::endpoint(settings::CLIENT_ID_BYTES);
        Self::new(Endpoint::new(shared, None, false, SEED), network, None)
    }

    fn new(endpoint: Endpoint, network: Arc<dyn Network>, door: Option<Door>) -> Self {
        Self {
            endpoint,
            outlet: Outlet::new(network),
            clock: Clock::new(),
            peers: Peers::default(),
            door,
            origins: Origins::default(),
            packet: Box::new([0; PACKET_BYTES]),
            pool: BytesMut::with_capacity(MAX_DATAGRAM_BYTES),
            arrivals: Vec::new(),
            received_bytes: 0,
            shares: None,
        }
    }

    /// Starts a connection, which fails unless its handshake is over by `deadline`.
    pub(crate) fn dial(
        &mut self,
        config: ClientConfig,
        (address, name): (SocketAddr, &str),
        now: Time,
        deadline: Time,
    ) -> Result<PeerId, ConnectError> {
        let instant = self.clock.advance(now);
        let (handle, connection) = self.endpoint.connect(instant, config, address, name)?;
        Ok(self.peers.insert(handle, connection, instant, instant + (deadline - now)).id)
    }

    /// Whether anything has come from `peer`, or it is over.
    pub(crate) fn has_answered(&self, peer: PeerId) -> bool {
        self.peers.find(peer).is_none_or(|peer| peer.is_heard || !peer.is_handshaking())
    }

    /// Says goodbye to every peer, and forgets them without waiting for an answer.
    pub(crate) fn hang_up(&mut self) {
        self.send_gathered();
        let now = self.clock.now();
        for handle in self.peers.handles() {
            if let Some(peer) = self.peers.get(handle) {
                peer.close(now);
                peer.service(now, &mut self.outlet, &mut |_| {});
            }
            self.endpoint.handle_event(handle, EndpointEvent::drained());
            self.peers.remove(handle);
        }
        self.outlet.network.flush();
    }

    fn send_gathered(&mut self) {
        self.outlet.network.flush();
        if let Some(shares) = &mut self.shares {
            self.outlet.sent_bytes += shares.send(self.peers.table(), self.clock.now());
        }
    }

    pub(crate) fn move_to(&mut self, network: Arc<dyn Network>) {
        self.outlet.network = network;
    }

    fn receive(&mut self, path: Path, datagram: &[u8], now: Instant, on_event: OnEvent) {
        self.received_bytes += datagram.len() as u64;
        if datagram.len() > MAX_DATAGRAM_BYTES {
            return;
        }
        self.pool.extend_from_slice(datagram);
        let (bytes, blank) = (self.pool.split(), self.outlet.blank());
        match self.endpoint.handle(now, path.remote, path.local_ip, None, bytes, blank) {
            Some(DatagramEvent::ConnectionEvent(handle, event)) => {
                let arrival = Arrival { handle, event, size_bytes: datagram.len() };
                if self.door.is_none() {
                    return self.hand_over(arrival, now, on_event);
                }
                self.arrivals.push(arrival);
                if self.arrivals.len() == ARRIVALS_AT_ONCE {
                    self.hand_over_all(now, on_event);
                }
            }
            Some(DatagramEvent::NewConnection(incoming)) => match &mut self.door {
                Some(door) => door.knock(incoming, now, &mut self.endpoint, &mut self.outlet),
                None => self.endpoint.ignore(incoming),
            },
            Some(DatagramEvent::Response(response)) => _ = self.outlet.send(&response),
            None => {}
        }
    }

    /// Knowing whose datagrams come next lets the waits for their memory overlap with work.
    fn hand_over_all(&mut self, now: Instant, on_event: OnEvent) {
        let mut arrivals = std::mem::take(&mut self.arrivals);
        let mut rest = arrivals.drain(..);
        while let Some(arrival) = rest.next() {
            rest.as_slice().first().into_iter().for_each(|next| self.peers.prefetch(next.handle));
            self.hand_over(arrival, now, on_event);
        }
        drop(rest);
        self.arrivals = arrivals;
    }

    fn hand_over(&mut self, arrival: Arrival, now: Instant, on_event: OnEvent) {
        let Arrival { handle, event, size_bytes } = arrival;
        let Some(peer) = self.peers.get(handle) else { return };
        let is_urgent = peer.receive(event, size_bytes, now, on_event);
        let next_look = peer.next_look(now);
        if is_urgent {
            self.service(handle, now, on_event);
        } else {
            self.tell_endpoint(handle);
            self.peers.wake_by(handle, next_look);
        }
    }

    fn admit(&mut self, now: Instant) {
        let Some(door) = &mut self.door else { return };
        while let Some(incoming) = door.admit(now, &mut self.endpoint) {
            let source = incoming.remote_address().into();
            match self.endpoint.accept(incoming, now, self.outlet.blank(), None) {
                Ok((handle, connection)) => {
                    let peer = self.peers.insert(handle, connection, now, now + HANDSHAKE_TIMEOUT);
                    (peer.source, peer.origins) = (Some(source), self.origins.clone());
                }
                Err(error) => {
                    tracing::debug!(cause = %error.cause, "handshake refused");
                    door.settle(source);
                    if let Some(response) = error.response {
                        self.outlet.send(&response);
                    }
                }
            }
        }
    }

    fn service(&mut self, handle: ConnectionHandle, now: Instant, on_event: OnEvent) {
        self.tell_endpoint(handle);
        let Some(peer) = self.peers.get(handle) else { return };
        let wake_at = peer.service(now, &mut self.outlet, on_event);
        let wake_at = peer.quiet_until(now).or(wake_at);
        if !peer.is_handshaking()
            && let (Some(door), Some(source)) = (&mut self.door, peer.source.take())
        {
            door.settle(source);
        }
        let is_drained = peer.connection.is_drained();
        self.tell_endpoint(handle);
        if is_drained {
            self.peers.remove(handle);
        } else if let Some(wake_at) = wake_at {
            // Strictly later, or a timer that quinn leaves in the past would spin this poll.
            self.peers.wake_by(handle, wake_at.max(now + Duration::from_millis(1)));
        }
    }

    /// Passes on a connection's requests for ids. That it is drained is told here too, after which
    /// the endpoint may give its handle to another.
    fn tell_endpoint(&mut self, handle: ConnectionHandle) {
        let Some(peer) = self.peers.get(handle) else { return };
        while let Some(request) = peer.connection.poll_endpoint_events() {
            if let Some(answer) = self.endpoint.handle_event(handle, request) {
                peer.connection.handle_event(answer);
            }
        }
    }
}

impl Transport for Engine {
    fn poll(&mut self, now: Time, on_event: &mut dyn FnMut(TransportEvent<'_>)) {
        self.send_gathered();
        let now = self.clock.advance(now);
        self.peers.forget_removed();
        let network = self.outlet.network.clone();
        network.receive(&mut |path, datagram| self.receive(path, datagram, now, on_event));
        self.hand_over_all(now, on_event);
        self.admit(now);
        while let Some(handle) = self.peers.pop_due(now) {
            match self.peers.get(handle).and_then(|peer| peer.quiet_until(now)) {
                Some(later) => self.peers.wake_by(handle, later),
                None => self.service(handle, now, on_event),
            }
        }
        network.flush();
    }

    fn buffer(&mut self, peer: PeerId) -> Option<&mut [u8]> {
        let limit = self.peers.find_open(peer)?.1.packet_limit()?;
        Some(&mut self.packet[..limit])
    }

    // It keeps the time of the last poll, which makes an ack's delay zero and a byte shorter.
    fn send(&mut self, peer: PeerId, len: usize, _now: Time) -> bool {
        let now = self.clock.now();
        if self.shares.is_none() {
            self.peers.prefetch_after(peer);
        }
        let handles = self.peers.table().len();
        let (Some((handle, peer)), Some(packet)) =
            (self.peers.find_open(peer), self.packet.get(..len))
        else {
            return false;
        };
        // While QUIC holds a packet back, the link must hear at once that the next is refused.
        let is_sent = match &mut self.shares {
            Some(shares) if !peer.has_queued() => {
                shares.push(handle, handles, packet);
                true
            }
            _ => peer.send(packet, &mut self.pool, now, &mut self.outlet),
        };
        let next_look = peer.next_look(now);
        self.peers.wake_by(handle, next_look);
        is_sent
    }

    fn flush(&mut self, _now: Time) {
        self.send_gathered();
    }

    fn set_threads(&mut self, threads: Threads) {
        self.send_gathered();
        self.shares = (threads.shares() > 1).then(|| Shares::new(threads, &self.outlet.network));
    }

    fn close(&mut self, peer: PeerId, now: Time) {
        self.send_gathered();
        let now = self.clock.advance(now);
        if let Some((handle, peer)) = self.peers.find_mut(peer) {
            peer.close_gently(now);
            self.service(handle, now, &mut |_| {});
            self.outlet.network.flush();
        }
    }

    fn sent_bytes(&self, peer: PeerId) -> Option<u64> {
        Some(self.peers.sent_and_received_bytes(peer)?.0)
    }

    fn total_sent_bytes(&self) -> Option<u64> {
        Some(self.outlet.sent_bytes)
    }

    fn received_bytes(&self, peer: PeerId) -> Option<u64> {
        Some(self.peers.sent_and_received_bytes(peer)?.1)
    }

    fn total_received_bytes(&self) -> Option<u64> {
        Some(self.received_bytes)
    }

    fn address(&self, peer: PeerId) -> Option<String> {
        let mut address = self.peers.find(peer)?.connection.remote_address();
        address.set_ip(address.ip().to_canonical());
        Some(address.to_string())
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.hang_up();
        if let Some(door) = &mut self.door {
            door.turn_all_away(&mut self.endpoint);
        }
    }
}
