//! The connections of a server or a client. Work follows the sockets that are ready.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use mio::net::TcpStream;
use mio::{Events, Interest, Poll, Token};
use tickwire_core::Time;
use tickwire_core::transport::{PeerId, Transport, TransportEvent};

use crate::connection::{Connection, Meter, Metered, Phase, Step};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// Past this many, the oldest makes way.
const MAX_HANDSHAKES: usize = 256;
/// As on QUIC, so that figures carry over.
const PACKET_BYTES: usize = 1160;

/// Where a hub's connections come from.
pub(crate) trait Source: Send + Sync + 'static {
    /// Adds those that are due.
    fn poll(&mut self, peers: &mut Peers, now: Time);

    /// Hears of a handshake that failed, and gives the cause if the game is to hear of it.
    fn failed(&mut self, _cause: String) -> Option<String> {
        None
    }

    fn redial(&mut self, _peers: &mut Peers) -> bool {
        false
    }
}

pub(crate) struct Peers {
    poll: Poll,
    serial: u64,
    all: BTreeMap<PeerId, Connection>,
    /// When each handshake must be over. That is in order of id.
    deadlines: BTreeMap<PeerId, Time>,
    ready: BTreeSet<PeerId>,
    failures: Vec<(PeerId, String)>,
    total: Arc<Meter>,
}

impl Peers {
    pub(crate) fn len(&self) -> usize {
        self.all.len()
    }

    pub(crate) fn clear(&mut self) {
        self.all.clear();
        self.deadlines.clear();
    }

    /// `start` runs when the socket is first ready.
    pub(crate) fn add(
        &mut self,
        (tcp, address): (io::Result<TcpStream>, SocketAddr),
        now: Time,
        start: impl FnOnce(Metered) -> Step,
    ) {
        self.serial += 1;
        let (peer, meter) = (PeerId(self.serial), Arc::<Meter>::default());
        let registered = tcp.and_then(|mut tcp| {
            let interest = Interest::READABLE | Interest::WRITABLE;
            self.poll.registry().register(&mut tcp, Token(peer.0 as usize), interest).map(|()| tcp)
        });
        match registered {
            Ok(tcp) => {
                let step = start(Metered { tcp, meters: [meter.clone(), self.total.clone()] });
                self.all
                    .insert(peer, Connection { address, meter, phase: Some(Phase::Opening(step)) });
                self.deadlines.insert(peer, now + HANDSHAKE_TIMEOUT);
            }
            Err(error) => self.failures.push((peer, error.to_string())),
        }
    }

    fn expire(&mut self, now: Time) {
        while let Some((&peer, &deadline)) = self.deadlines.first_key_value()
            && (now >= deadline || self.deadlines.len() > MAX_HANDSHAKES)
        {
            self.deadlines.remove(&peer);
            self.all.remove(&peer);
            self.failures
                .push((peer, "no answer (is the server running, and its TCP port open?)".into()));
        }
    }

    /// `true` if it has more to read.
    fn serve(
        &mut self,
        peer: PeerId,
        now: Time,
        on_event: &mut dyn FnMut(TransportEvent<'_>),
    ) -> bool {
        let Some(connection) = self.all.get_mut(&peer) else { return false };
        if let Some(Phase::Opening(step)) =
            connection.phase.take_if(|it| matches!(it, Phase::Opening(_)))
        {
            connection.phase = step(now).map_err(|cause| self.failures.push((peer, cause))).ok();
            if !matches!(connection.phase, Some(Phase::Opening(_))) {
                self.deadlines.remove(&peer);
            }
            connection.socket().into_iter().for_each(|_| on_event(TransportEvent::Connected(peer)));
        }
        let Some(socket) = connection.socket() else { return false };
        let read = socket.read(now, |packet| on_event(TransportEvent::Packet(peer, packet)));
        socket.flush();
        read.unwrap_or_else(|cause| {
            connection.phase = None;
            on_event(TransportEvent::Closed(peer, &cause));
            false
        })
    }
}

pub(crate) struct Hub<S> {
    pub(crate) source: S,
    peers: Peers,
    events: Events,
    unflushed: BTreeSet<PeerId>,
    /// Their bytes can be read until the next poll.
    ended: Vec<PeerId>,
    buffer: Box<[u8; PACKET_BYTES]>,
}

impl<S> Hub<S> {
    pub(crate) fn new(source: S) -> io::Result<Self> {
        let (all, deadlines, ready, failures, total) = Default::default();
        let peers = Peers { poll: Poll::new()?, serial: 0, all, deadlines, ready, failures, total };
        let (events, buffer) = (Events::with_capacity(1024), Box::new([0; PACKET_BYTES]));
        Ok(Self { source, peers, events, unflushed: BTreeSet::new(), ended: Vec::new(), buffer })
    }
}

impl<S: Source> Transport for Hub<S> {
    fn poll(&mut self, now: Time, on_event: &mut dyn FnMut(TransportEvent<'_>)) {
        let peers = &mut self.peers;
        self.ended.drain(..).for_each(|peer| drop(peers.all.remove(&peer)));
        self.source.poll(peers, now);
        if peers.poll.poll(&mut self.events, Some(Duration::ZERO)).is_ok() {
            peers.ready.extend(self.events.iter().map(|event| PeerId(event.token().0 as u64)));
        }
        let mut ready = std::mem::take(&mut peers.ready);
        ready.retain(|&peer| {
            let has_more = peers.serve(peer, now, on_event);
            self.ended.extend(peers.all.get(&peer).filter(|it| it.phase.is_none()).map(|_| peer));
            has_more
        });
        peers.ready = ready;
        peers.expire(now);
        for (peer, cause) in peers.failures.drain(..) {
            tracing::debug!(cause, "a WebSocket handshake failed");
            self.source
                .failed(cause)
                .iter()
                .for_each(|it| on_event(TransportEvent::Closed(peer, it)));
        }
    }

    fn buffer(&mut self, peer: PeerId) -> Option<&mut [u8]> {
        self.peers.all.get_mut(&peer)?.socket().map(|_| &mut self.buffer[..])
    }

    fn send(&mut self, peer: PeerId, len: usize, now: Time) -> bool {
        self.unflushed.insert(peer);
        let socket = self.peers.all.get_mut(&peer).and_then(Connection::socket);
        socket.zip(self.buffer.get(..len)).is_some_and(|(socket, packet)| socket.send(packet, now))
    }

    fn flush(&mut self, _now: Time) {
        while let Some(peer) = self.unflushed.pop_first() {
            self.peers
                .all
                .get_mut(&peer)
                .and_then(Connection::socket)
                .into_iter()
                .for_each(|it| it.flush());
        }
    }

    fn close(&mut self, peer: PeerId, _now: Time) {
        if let Some(connection) = self.peers.all.get_mut(&peer) {
            connection.phase = None;
            self.ended.push(peer);
        }
    }

    fn reconnect(&mut self, _now: Time) -> bool {
        self.source.redial(&mut self.peers)
    }

    fn sent_bytes(&self, peer: PeerId) -> Option<u64> {
        Some(self.peers.all.get(&peer)?.meter.sent_bytes.load(Ordering::Relaxed))
    }

    fn total_sent_bytes(&self) -> Option<u64> {
        Some(self.peers.total.sent_bytes.load(Ordering::Relaxed))
    }

    fn received_bytes(&self, peer: PeerId) -> Option<u64> {
        Some(self.peers.all.get(&peer)?.meter.received_bytes.load(Ordering::Relaxed))
    }

    fn total_received_bytes(&self) -> Option<u64> {
        Some(self.peers.total.received_bytes.load(Ordering::Relaxed))
    }

    fn address(&self, peer: PeerId) -> Option<String> {
        Some(format!("{} by WebSocket", self.peers.all.get(&peer)?.address))
    }
}
