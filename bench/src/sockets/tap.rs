//! Notes the size of each datagram that a server's transport takes and gives.

use std::sync::mpsc::Sender;

use tickwire::Time;
use tickwire::quic::QuicServer;
use tickwire::transport::{PeerId, Threads, Transport, TransportEvent};

/// The packets of one tick, each with its peer and length.
#[derive(Default)]
pub struct Round {
    pub inbound: Vec<(PeerId, usize)>,
    pub outbound: Vec<(PeerId, usize)>,
    /// All that QUIC put on the network, with its framing and any datagrams of its own.
    pub sent_bytes: u64,
}

pub struct Tap {
    quic: QuicServer,
    round: Round,
    reported_bytes: u64,
    rounds: Sender<Round>,
}

impl Tap {
    pub fn new(quic: QuicServer, rounds: Sender<Round>) -> Self {
        Self { quic, round: Round::default(), reported_bytes: 0, rounds }
    }
}

impl Transport for Tap {
    fn poll(&mut self, now: Time, on_event: &mut dyn FnMut(TransportEvent<'_>)) {
        self.quic.poll(now, &mut |event| {
            if let TransportEvent::Packet(peer, packet) = event {
                self.round.inbound.push((peer, packet.len()));
            }
            on_event(event);
        });
    }

    fn buffer(&mut self, peer: PeerId) -> Option<&mut [u8]> {
        self.quic.buffer(peer)
    }

    fn send(&mut self, peer: PeerId, len: usize, now: Time) -> bool {
        self.round.outbound.push((peer, len));
        self.quic.send(peer, len, now)
    }

    fn flush(&mut self, now: Time) {
        self.quic.flush(now);
        if !self.round.outbound.is_empty() {
            let total = self.quic.total_sent_bytes().unwrap_or_default();
            self.round.sent_bytes = total - std::mem::replace(&mut self.reported_bytes, total);
            let _nobody_listens = self.rounds.send(std::mem::take(&mut self.round));
        }
    }

    fn set_threads(&mut self, threads: Threads) {
        self.quic.set_threads(threads);
    }

    fn close(&mut self, peer: PeerId, now: Time) {
        self.quic.close(peer, now);
    }

    fn sent_bytes(&self, peer: PeerId) -> Option<u64> {
        self.quic.sent_bytes(peer)
    }

    fn total_sent_bytes(&self) -> Option<u64> {
        self.quic.total_sent_bytes()
    }
}
