//! A transport that only fills and empties buffers, so that the link is outside what is timed.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};

use tickwire::Time;
use tickwire::transport::{PeerId, Transport, TransportEvent};

/// What QUIC leaves of a datagram.
const PACKET_BYTES: usize = 1160;

/// Packets, end to end in one buffer.
#[derive(Default)]
pub struct Packets {
    bytes: Vec<u8>,
    used_bytes: usize,
    index: Vec<(usize, Range<usize>)>,
}

impl Packets {
    fn lend(&mut self) -> &mut [u8] {
        let end = self.used_bytes + PACKET_BYTES;
        self.bytes.resize(self.bytes.len().max(end), 0);
        &mut self.bytes[self.used_bytes..end]
    }

    fn keep(&mut self, peer: usize, len: usize) {
        self.index.push((peer, self.used_bytes..self.used_bytes + len));
        self.used_bytes += len;
    }

    pub fn push(&mut self, peer: usize, packet: &[u8]) {
        self.lend()[..packet.len()].copy_from_slice(packet);
        self.keep(peer, packet.len());
    }

    pub fn drain(&mut self, mut each: impl FnMut(usize, &[u8])) {
        self.index.drain(..).for_each(|(peer, range)| each(peer, &self.bytes[range]));
        self.used_bytes = 0;
    }
}

#[derive(Default)]
pub struct Trays {
    pub inbound: Packets,
    pub outbound: Packets,
}

/// The link's side of a [`MailboxTransport`].
#[derive(Clone, Default)]
pub struct Mailbox(Arc<Mutex<Trays>>);

impl Mailbox {
    pub fn trays(&self) -> MutexGuard<'_, Trays> {
        self.0.lock().expect("only one thread uses it")
    }

    /// A transport to which this many peers connect at once.
    pub fn transport(&self, peers: usize) -> MailboxTransport {
        MailboxTransport { mailbox: self.clone(), new_peers: peers, written: Packets::default() }
    }
}

pub struct MailboxTransport {
    mailbox: Mailbox,
    new_peers: usize,
    written: Packets,
}

impl Transport for MailboxTransport {
    fn poll(&mut self, _: Time, on_event: &mut dyn FnMut(TransportEvent<'_>)) {
        for peer in 0..std::mem::take(&mut self.new_peers) {
            on_event(TransportEvent::Connected(PeerId(peer as u64)));
        }
        let inbound = &mut self.mailbox.trays().inbound;
        inbound.drain(|peer, packet| on_event(TransportEvent::Packet(PeerId(peer as u64), packet)));
    }

    fn buffer(&mut self, _: PeerId) -> Option<&mut [u8]> {
        Some(self.written.lend())
    }

    fn send(&mut self, peer: PeerId, len: usize, _: Time) -> bool {
        self.written.keep(peer.0 as usize, len);
        true
    }

    fn flush(&mut self, _: Time) {
        let outbound = &mut self.mailbox.trays().outbound;
        match outbound.index.is_empty() {
            true => std::mem::swap(outbound, &mut self.written),
            false => self.written.drain(|peer, packet| outbound.push(peer, packet)),
        }
    }

    fn close(&mut self, _: PeerId, _: Time) {}
}
