//! A transport that damages the packets of its first peer, as the fuzzer's input says.

use tickwire_core::Time;
use tickwire_core::transport::{MAX_PACKET_BYTES, PeerId, Transport, TransportEvent};

/// More than a match has, so that each can be chosen, and few more.
const PACKETS: u8 = 64;

struct Damage {
    packet: u8,
    kind: u8,
    offset: usize,
    bytes: Vec<u8>,
}

impl Damage {
    fn apply(&self, packet: &mut Vec<u8>, first: &[u8]) {
        let (at, bytes) = (self.offset % packet.len().max(1), self.bytes.iter().copied());
        match self.kind % 8 {
            0 | 1 => packet[at..].iter_mut().zip(bytes).for_each(|(byte, flip)| *byte ^= flip),
            2 => packet[at..].iter_mut().zip(bytes).for_each(|(byte, new)| *byte = new),
            3 => drop(packet.splice(at.., bytes)),
            4 => drop(packet.splice(at..at, bytes)),
            // A number of one byte becomes one of many.
            5 => drop(packet.splice(at..packet.len().min(at + 1), bytes)),
            6 => packet.clear(),
            _ => *packet = first.to_vec(),
        }
        packet.truncate(MAX_PACKET_BYTES);
    }
}

pub struct Tamper<T> {
    inner: T,
    damage: Vec<Damage>,
    target: Option<PeerId>,
    first_packet: Vec<u8>,
    seen_packets: usize,
}

impl<T> Tamper<T> {
    /// `input` is a run of a packet's number, a kind of damage, an offset, a length and that many
    /// bytes.
    pub fn new(inner: T, mut input: &[u8]) -> Self {
        let mut damage = Vec::new();
        while let [packet, kind, offset, length, rest @ ..] = input {
            let (bytes, later) = rest.split_at(rest.len().min(usize::from(length % 64)));
            let offset = usize::from(kind >> 5) << 8 | usize::from(*offset);
            damage.push(Damage {
                packet: packet % PACKETS,
                kind: *kind,
                offset,
                bytes: bytes.into(),
            });
            input = later;
        }
        Self { inner, damage, target: None, first_packet: Vec::new(), seen_packets: 0 }
    }
}

impl<T: Transport> Transport for Tamper<T> {
    fn poll(&mut self, now: Time, on_event: &mut dyn FnMut(TransportEvent<'_>)) {
        self.inner.poll(now, &mut |event| match event {
            TransportEvent::Packet(peer, real) if *self.target.get_or_insert(peer) == peer => {
                let mut packet = real.to_vec();
                if self.seen_packets == 0 {
                    self.first_packet.clone_from(&packet);
                }
                let due =
                    self.damage.iter().filter(|it| usize::from(it.packet) == self.seen_packets);
                due.for_each(|damage| damage.apply(&mut packet, &self.first_packet));
                self.seen_packets += 1;
                on_event(TransportEvent::Packet(peer, &packet));
            }
            other => on_event(other),
        });
    }

    fn buffer(&mut self, peer: PeerId) -> Option<&mut [u8]> {
        self.inner.buffer(peer)
    }

    fn send(&mut self, peer: PeerId, len: usize, now: Time) -> bool {
        self.inner.send(peer, len, now)
    }

    fn close(&mut self, peer: PeerId, now: Time) {
        self.inner.close(peer, now);
    }
}
