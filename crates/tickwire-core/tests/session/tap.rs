//! An in-process transport that a test can watch and break.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use tickwire_core::Time;
use tickwire_core::harness::Harness;
use tickwire_core::transport::{InProcess, PeerId, Transport, TransportEvent};
use tickwire_core::{Client, PlayerId};

/// What the tap pretends to add to each packet, and to spend on each handshake.
const FRAMING_BYTES: u64 = 27;
const HANDSHAKE_BYTES: u64 = 1200;

#[derive(Default)]
pub struct Controls {
    pub peers: Vec<PeerId>,
    pub sent_bytes: BTreeMap<PeerId, u64>,
    pub received_bytes: BTreeMap<PeerId, u64>,
    /// Sends to this peer fail, as on a full socket buffer.
    pub jammed: Option<PeerId>,
    /// The next poll reports this peer as dead.
    pub dying: Option<PeerId>,
    /// This many of the next packets vanish on the way.
    pub losses: u32,
    pub packet_bytes: Option<usize>,
}

#[derive(Clone, Default)]
pub struct Remote(Arc<Mutex<Controls>>);

impl Remote {
    pub fn controls(&self) -> MutexGuard<'_, Controls> {
        self.0.lock().unwrap()
    }
}

struct Tap {
    inner: InProcess,
    remote: Remote,
    handshaking: Vec<PeerId>,
}

/// Joins this many clients through a tap on the server's end.
pub fn join_through_tap(harness: &mut Harness, clients: usize) -> (Remote, Vec<PlayerId>) {
    let (inner, remote) = (InProcess::new(), Remote::default());
    let schema = harness.server.schema().clone();
    let connect = |_| Client::builder(schema.clone()).connect(inner.connector().connect()).unwrap();
    harness.clients.extend((0..clients).map(connect));
    harness.server.listen(Tap { inner, remote: remote.clone(), handshaking: Vec::new() });
    harness.run(40);
    (remote, harness.clients.iter().map(|client| client.player().unwrap()).collect())
}

impl Transport for Tap {
    fn poll(&mut self, now: Time, on_event: &mut dyn FnMut(TransportEvent<'_>)) {
        let mut controls = self.remote.controls();
        // A handshake costs bytes for a while before there is a connection.
        if now >= Time::from_millis(50) {
            self.handshaking.drain(..).for_each(|peer| on_event(TransportEvent::Connected(peer)));
        }
        self.inner.poll(now, &mut |event| {
            if let TransportEvent::Connected(peer) = event {
                controls.peers.push(peer);
                controls.sent_bytes.insert(peer, HANDSHAKE_BYTES);
                controls.received_bytes.insert(peer, HANDSHAKE_BYTES);
                return self.handshaking.push(peer);
            }
            if let TransportEvent::Packet(peer, packet) = event {
                *controls.received_bytes.entry(peer).or_default() +=
                    packet.len() as u64 + FRAMING_BYTES;
            }
            on_event(event);
        });
        if let Some(peer) = controls.dying.take() {
            self.inner.close(peer, now);
            on_event(TransportEvent::Closed(peer, "port unreachable"));
        }
    }

    fn buffer(&mut self, peer: PeerId) -> Option<&mut [u8]> {
        let buffer = self.inner.buffer(peer)?;
        let len = self.remote.controls().packet_bytes.unwrap_or(buffer.len());
        Some(&mut buffer[..len])
    }

    fn send(&mut self, peer: PeerId, len: usize, now: Time) -> bool {
        let mut controls = self.remote.controls();
        assert!(controls.packet_bytes.is_none_or(|limit| len <= limit));
        if controls.jammed == Some(peer) {
            return false;
        }
        *controls.sent_bytes.entry(peer).or_default() += len as u64 + FRAMING_BYTES;
        match controls.losses.checked_sub(1) {
            Some(left) => controls.losses = left,
            None => _ = self.inner.send(peer, len, now),
        }
        true
    }

    fn close(&mut self, peer: PeerId, now: Time) {
        *self.remote.controls().sent_bytes.entry(peer).or_default() += FRAMING_BYTES;
        self.inner.close(peer, now);
    }

    fn sent_bytes(&self, peer: PeerId) -> Option<u64> {
        self.remote.controls().sent_bytes.get(&peer).copied()
    }

    fn total_sent_bytes(&self) -> Option<u64> {
        Some(self.remote.controls().sent_bytes.values().sum())
    }

    fn received_bytes(&self, peer: PeerId) -> Option<u64> {
        self.remote.controls().received_bytes.get(&peer).copied()
    }

    fn total_received_bytes(&self) -> Option<u64> {
        Some(self.remote.controls().received_bytes.values().sum())
    }
}
