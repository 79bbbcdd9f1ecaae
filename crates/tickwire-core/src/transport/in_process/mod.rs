//! A transport between a server and clients in the same process.

mod pipe;

use std::sync::{Arc, Mutex, Weak};

use self::pipe::{PipeEnd, lock};
use super::{PeerId, Transport, TransportEvent};
use crate::Time;

/// About what a fresh QUIC path carries, so that figures measured in-process hold on a network.
const PACKET_BYTES: usize = 1160;

/// The most connections that may wait for the server's next poll.
const MAX_WAITING_CONNECTIONS: usize = 16_384;

type Backlog = Mutex<Vec<PipeEnd>>;

/// Carries packets within one process, for a host who also plays, for tests and for benchmarks.
///
/// Nothing is lost or reordered, unless 4 MiB pile up for an end that is not polling. The ends
/// may be on different threads.
///
/// ```
/// # use tickwire_core::transport::InProcess;
/// let server_end = InProcess::new();
/// let client_end = server_end.connector().connect();
/// ```
#[derive(Debug)]
pub struct InProcess {
    /// Only a server's end has one.
    backlog: Option<Arc<Backlog>>,
    connector: InProcessConnector,
    slots: Vec<PeerSlot>,
    free_slots: Vec<u32>,
    buffer: Box<[u8; PACKET_BYTES]>,
}

/// Makes client ends for one [`InProcess`] server.
#[derive(Clone, Debug)]
pub struct InProcessConnector {
    backlog: Weak<Backlog>,
}

#[derive(Debug, Default)]
struct PeerSlot {
    generation: u32,
    state: PeerState,
}

#[derive(Debug, Default)]
enum PeerState {
    #[default]
    Free,
    Refused(&'static str),
    Unannounced(PipeEnd),
    Open(PipeEnd),
}

impl InProcessConnector {
    /// A new client's end. If the server's end is gone, its first poll says so.
    pub fn connect(&self) -> InProcess {
        let mut end = InProcess::with(None, self.clone());
        end.insert(self.dial());
        end
    }

    fn dial(&self) -> PeerState {
        let Some(backlog) = self.backlog.upgrade() else {
            return PeerState::Refused("the in-process server is gone");
        };
        let mut backlog = lock(&backlog);
        if backlog.len() >= MAX_WAITING_CONNECTIONS {
            return PeerState::Refused(
                "too many connections are waiting for the in-process server",
            );
        }
        let (ours, theirs) = PipeEnd::pair();
        backlog.push(theirs);
        PeerState::Unannounced(ours)
    }
}

impl InProcess {
    /// A server's end.
    pub fn new() -> Self {
        let backlog = Arc::default();
        let connector = InProcessConnector { backlog: Arc::downgrade(&backlog) };
        Self::with(Some(backlog), connector)
    }

    /// Makes client ends for this end's server, also after the end has been handed over.
    pub fn connector(&self) -> InProcessConnector {
        self.connector.clone()
    }

    fn with(backlog: Option<Arc<Backlog>>, connector: InProcessConnector) -> Self {
        let buffer = Box::new([0; PACKET_BYTES]);
        Self { backlog, connector, slots: Vec::new(), free_slots: Vec::new(), buffer }
    }

    fn insert(&mut self, state: PeerState) {
        match self.free_slots.pop() {
            Some(index) => self.slots[index as usize].state = state,
            None => self.slots.push(PeerSlot { generation: 0, state }),
        }
    }

    fn release(&mut self, index: u32) {
        let slot = &mut self.slots[index as usize];
        if !matches!(std::mem::take(&mut slot.state), PeerState::Free) {
            slot.generation = slot.generation.wrapping_add(1);
            self.free_slots.push(index);
        }
    }

    fn pipe(&self, peer: PeerId) -> Option<&PipeEnd> {
        match self.slots.get(peer.0 as u32 as usize)? {
            PeerSlot { generation, state: PeerState::Open(pipe) }
                if *generation == (peer.0 >> 32) as u32 =>
            {
                Some(pipe)
            }
            _ => None,
        }
    }
}

impl Default for InProcess {
    fn default() -> Self {
        Self::new()
    }
}

impl Transport for InProcess {
    fn poll(&mut self, _now: Time, on_event: &mut dyn FnMut(TransportEvent<'_>)) {
        let waiting = self.backlog.as_ref().map(|backlog| std::mem::take(&mut *lock(backlog)));
        for pipe in waiting.into_iter().flatten() {
            self.insert(PeerState::Unannounced(pipe));
        }
        for index in 0..self.slots.len() as u32 {
            let slot = &mut self.slots[index as usize];
            let peer = PeerId(u64::from(slot.generation) << 32 | u64::from(index));
            if matches!(slot.state, PeerState::Unannounced(_))
                && let PeerState::Unannounced(pipe) = std::mem::take(&mut slot.state)
            {
                slot.state = PeerState::Open(pipe);
                on_event(TransportEvent::Connected(peer));
            }
            let cause = match &mut slot.state {
                PeerState::Free | PeerState::Unannounced(_) => continue,
                PeerState::Refused(cause) => *cause,
                PeerState::Open(pipe) => {
                    if pipe.read(|packet| on_event(TransportEvent::Packet(peer, packet))) {
                        continue;
                    }
                    "the other end closed the connection"
                }
            };
            self.release(index);
            on_event(TransportEvent::Closed(peer, cause));
        }
    }

    fn buffer(&mut self, peer: PeerId) -> Option<&mut [u8]> {
        self.pipe(peer)?;
        Some(&mut self.buffer[..])
    }

    fn send(&mut self, peer: PeerId, len: usize, _now: Time) -> bool {
        self.pipe(peer).zip(self.buffer.get(..len)).is_some_and(|(pipe, packet)| pipe.write(packet))
    }

    fn close(&mut self, peer: PeerId, _now: Time) {
        if self.pipe(peer).is_some() {
            self.release(peer.0 as u32);
        }
    }

    fn reconnect(&mut self, _now: Time) -> bool {
        if self.backlog.is_some() {
            return false;
        }
        self.release(0);
        self.insert(self.connector.dial());
        true
    }

    fn is_lossy(&self) -> bool {
        false
    }

    fn address(&self, peer: PeerId) -> Option<String> {
        self.pipe(peer).map(|_| "in-process".to_owned())
    }
}
