//! The table of connections, and when each must next be looked at.

use std::collections::BTreeSet;
use std::time::Instant;

use quinn_proto::{Connection, ConnectionHandle};
use tickwire_core::transport::PeerId;

use super::peer::Peer;

/// A peer's id is a serial number above its handle, which quinn uses again.
const HANDLE_BITS: u32 = 24;

const CACHE_LINE_BYTES: usize = 64;

#[derive(Default)]
pub(super) struct Peers {
    by_handle: Vec<Option<Box<Peer>>>,
    serial: u64,
    timers: BTreeSet<(Instant, ConnectionHandle)>,
    /// The final byte counts of those removed since the last poll began.
    removed: Vec<(PeerId, (u64, u64))>,
}

fn handle_of(id: PeerId) -> ConnectionHandle {
    ConnectionHandle((id.0 % (1 << HANDLE_BITS)) as usize)
}

impl Peers {
    /// The new peer is due at once.
    pub(super) fn insert(
        &mut self,
        handle: ConnectionHandle,
        connection: Connection,
        now: Instant,
        deadline: Instant,
    ) -> &mut Peer {
        self.serial += 1;
        let id = PeerId(self.serial << HANDLE_BITS | handle.0 as u64);
        let mut peer = Box::new(Peer::new(id, connection, now, deadline));
        peer.wake_at = Some(now);
        self.timers.insert((now, handle));
        if self.by_handle.len() <= handle.0 {
            self.by_handle.resize_with(handle.0 + 1, || None);
        }
        self.by_handle[handle.0].insert(peer)
    }

    pub(super) fn remove(&mut self, handle: ConnectionHandle) {
        if let Some(peer) = self.by_handle.get_mut(handle.0).and_then(Option::take) {
            self.removed.push((peer.id, (peer.sent_bytes, peer.received_bytes)));
            if let Some(wake_at) = peer.wake_at {
                self.timers.remove(&(wake_at, handle));
            }
        }
    }

    pub(super) fn forget_removed(&mut self) {
        self.removed.clear();
    }

    pub(super) fn handles(&self) -> Vec<ConnectionHandle> {
        self.by_handle.iter().flatten().map(|peer| handle_of(peer.id)).collect()
    }

    /// By handle.
    pub(super) fn table(&mut self) -> &mut [Option<Box<Peer>>] {
        &mut self.by_handle
    }

    pub(super) fn get(&mut self, handle: ConnectionHandle) -> Option<&mut Peer> {
        self.by_handle.get_mut(handle.0)?.as_deref_mut()
    }

    /// Asks for a peer's memory, which a tick with a thousand of them has pushed out of the cache.
    pub(super) fn prefetch(&self, handle: ConnectionHandle) {
        let Some(Some(peer)) = self.by_handle.get(handle.0) else { return };
        let start = std::ptr::from_ref::<Peer>(peer).cast::<u8>();
        for offset in (0..size_of::<Peer>()).step_by(CACHE_LINE_BYTES) {
            branches::prefetch_read_data::<u8, 0>(start.wrapping_add(offset));
        }
    }

    /// A server sends to its peers in the order in which they came, which is mostly that of their
    /// handles.
    pub(super) fn prefetch_after(&self, id: PeerId) {
        self.prefetch(ConnectionHandle(handle_of(id).0 + 1));
    }

    pub(super) fn find(&self, id: PeerId) -> Option<&Peer> {
        self.by_handle.get(handle_of(id).0)?.as_deref().filter(|peer| peer.id == id)
    }

    pub(super) fn find_mut(&mut self, id: PeerId) -> Option<(ConnectionHandle, &mut Peer)> {
        let handle = handle_of(id);
        Some((handle, self.get(handle).filter(|peer| peer.id == id)?))
    }

    pub(super) fn find_open(&mut self, id: PeerId) -> Option<(ConnectionHandle, &mut Peer)> {
        self.find_mut(id).filter(|(_, peer)| peer.is_open())
    }

    pub(super) fn sent_and_received_bytes(&self, id: PeerId) -> Option<(u64, u64)> {
        let removed = || self.removed.iter().find(|(peer, _)| *peer == id).map(|(_, bytes)| *bytes);
        self.find(id).map(|peer| (peer.sent_bytes, peer.received_bytes)).or_else(removed)
    }

    /// Makes the peer due no later than `at`. While packets flow it nearly always is already.
    pub(super) fn wake_by(&mut self, handle: ConnectionHandle, at: Instant) {
        let Some(peer) = self.get(handle).filter(|peer| peer.wake_at.is_none_or(|set| at < set))
        else {
            return;
        };
        if let Some(earlier_plan) = peer.wake_at.replace(at) {
            self.timers.remove(&(earlier_plan, handle));
        }
        self.timers.insert((at, handle));
    }

    pub(super) fn pop_due(&mut self, now: Instant) -> Option<ConnectionHandle> {
        self.timers.first().filter(|(at, _)| *at <= now)?;
        let (_, handle) = self.timers.pop_first()?;
        self.get(handle)?.wake_at = None;
        Some(handle)
    }
}
