//! Packets that wait for a flush, to be encrypted and sent on several threads.

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use bytes::BytesMut;
use quinn_proto::ConnectionHandle;
use tickwire_core::transport::Threads;

use super::outlet::Outlet;
use super::peer::Peer;
use crate::socket::Network;

/// Each share has a run of handles, so the table of peers must not grow while packets wait.
pub(super) struct Shares {
    threads: Threads,
    shares: Vec<Share>,
}

struct Share {
    /// Each with its peer's place in the share's run, and its own in `bytes`.
    packets: Vec<(usize, Range<usize>)>,
    bytes: Vec<u8>,
    pool: BytesMut,
    outlet: Outlet,
}

impl Shares {
    pub(super) fn new(threads: Threads, network: &Arc<dyn Network>) -> Self {
        let share = |_| {
            let outlet = Outlet::new(network.fork().unwrap_or_else(|| network.clone()));
            Share { packets: Vec::new(), bytes: Vec::new(), pool: BytesMut::new(), outlet }
        };
        Self { threads, shares: (0..threads.shares()).map(share).collect() }
    }

    pub(super) fn push(&mut self, handle: ConnectionHandle, handles: usize, packet: &[u8]) {
        let run = handles.div_ceil(self.shares.len());
        let Share { packets, bytes, .. } = &mut self.shares[handle.0 / run];
        packets.push((handle.0 % run, bytes.len()..bytes.len() + packet.len()));
        bytes.extend_from_slice(packet);
    }

    /// Returns the bytes sent. A packet that QUIC refuses now is found missing later.
    pub(super) fn send(&mut self, peers: &mut [Option<Box<Peer>>], now: Instant) -> u64 {
        if self.shares.iter().all(|share| share.packets.is_empty()) {
            return 0;
        }
        let runs = peers.chunks_mut(peers.len().div_ceil(self.shares.len()));
        self.threads.run(self.shares.iter_mut().zip(runs), |(share, peers)| {
            for (at, bytes) in share.packets.drain(..) {
                let Some(peer) = &mut peers[at] else { continue };
                peer.send(&share.bytes[bytes], &mut share.pool, now, &mut share.outlet);
            }
            share.bytes.clear();
            share.outlet.network.flush();
        });
        self.shares.iter_mut().map(|share| std::mem::take(&mut share.outlet.sent_bytes)).sum()
    }
}
