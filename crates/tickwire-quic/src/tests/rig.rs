//! Bare transports on the network in memory, stepped at 30 Hz.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use tickwire_core::Time;
use tickwire_core::transport::{PeerId, Transport, TransportEvent};

use super::network::Net;
use crate::engine::Engine;
use crate::{Identity, QuicClient, QuicServer, QuicServerBuilder};

pub(super) const TICK: Duration = Duration::from_nanos(33_333_333);

/// A transport, and what it has reported.
pub(super) struct End<T> {
    pub(super) transport: T,
    /// The open connections, with how many packets each has delivered.
    pub(super) received: BTreeMap<PeerId, usize>,
    pub(super) lengths: BTreeSet<usize>,
    pub(super) causes: Vec<String>,
}

impl<T: Transport> End<T> {
    pub(super) fn new(transport: T) -> Self {
        Self { transport, received: BTreeMap::new(), lengths: BTreeSet::new(), causes: Vec::new() }
    }

    pub(super) fn peer(&self) -> PeerId {
        *self.received.keys().next().expect("a connection")
    }

    pub(super) fn packets(&self) -> usize {
        self.received.values().sum()
    }

    pub(super) fn send(&mut self, peer: PeerId, len: usize, now: Time) -> bool {
        self.transport.buffer(peer).expect("an open connection")[..len].fill(len as u8);
        self.transport.send(peer, len, now)
    }

    fn step(&mut self, now: Time, packet_bytes: Option<usize>) {
        self.transport.poll(now, &mut |event| match event {
            TransportEvent::Connected(peer) => assert_eq!(self.received.insert(peer, 0), None),
            TransportEvent::Packet(peer, bytes) => {
                assert!(bytes.iter().all(|&byte| byte == bytes.len() as u8));
                self.lengths.insert(bytes.len());
                *self.received.get_mut(&peer).expect("a connected peer") += 1;
            }
            TransportEvent::Closed(peer, cause) => {
                self.received.remove(&peer);
                self.causes.push(cause.to_owned());
            }
            _ => unreachable!(),
        });
        for peer in self.received.keys().copied().collect::<Vec<_>>() {
            packet_bytes.map(|len| self.send(peer, len, now));
        }
        self.transport.flush(now);
    }
}

pub(super) struct Rig {
    pub(super) net: Net,
    pub(super) identity: Identity,
    pub(super) server: End<Engine>,
    pub(super) clients: Vec<End<QuicClient>>,
}

impl Rig {
    pub(super) fn new(builder: QuicServerBuilder, identity: Identity, spec: &'static str) -> Self {
        let net = Net::default();
        net.state().spec = spec;
        let server =
            End::new(builder.engine(&identity.clone().into(), Arc::new(net.clone())).unwrap());
        Self { net, identity, server, clients: Vec::new() }
    }

    pub(super) fn empty(builder: QuicServerBuilder, spec: &'static str) -> Self {
        Self::new(builder, Identity::generate().unwrap(), spec)
    }

    /// `count` clients that have been playing for two seconds.
    pub(super) fn playing(count: usize, spec: &'static str) -> Self {
        let mut rig = Self::empty(QuicServer::builder(), spec);
        rig.add_clients(count);
        rig.run(60, Some(100));
        assert_eq!(rig.server.received.len(), count);
        rig
    }

    pub(super) fn add_clients(&mut self, count: usize) {
        let join = Net::join_address(&self.identity);
        self.clients
            .extend((0..count).map(|_| End::new(self.net.client(QuicClient::builder(), &join))));
    }

    pub(super) fn now(&self) -> Time {
        self.net.state().now
    }

    /// On each tick, every end polls and then sends each of its peers a packet of this size.
    pub(super) fn run(&mut self, ticks: usize, packet_bytes: Option<usize>) {
        for _ in 0..ticks {
            self.net.state().now += TICK;
            let now = self.now();
            self.server.step(now, packet_bytes);
            self.clients.iter_mut().for_each(|client| client.step(now, packet_bytes));
        }
    }

    /// The sizes of the datagrams that the server has sent down `line` since the last call.
    pub(super) fn take_sizes(&self, line: usize) -> Vec<usize> {
        std::mem::take(&mut self.net.state().lines[line].from_server)
    }
}
