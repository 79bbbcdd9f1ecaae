//! What carries packets between a server and its clients.
//!
//! A transport moves datagrams, which may be lost, repeated or reordered but not altered.
//! Sequence numbers, acks and channels live above it, so a game can bring its own, such as a
//! platform's relay, by implementing [`Transport`].

mod forward;
mod in_process;
mod threads;

pub use self::in_process::{InProcess, InProcessConnector};
pub use self::threads::Threads;
use crate::Time;

/// Every transport must carry packets of at least this many bytes.
pub const MIN_PACKET_BYTES: usize = 512;

/// No packet is longer than this, whatever the transport allows.
pub const MAX_PACKET_BYTES: usize = 1452;

/// One connection of one transport. A transport never uses an id twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PeerId(pub u64);

/// What [`Transport::poll`] reports.
#[derive(Debug)]
#[non_exhaustive]
pub enum TransportEvent<'a> {
    /// A peer can now be sent to. A client's transport reports its server this way.
    Connected(PeerId),
    /// A packet arrived.
    Packet(PeerId, &'a [u8]),
    /// A connection ended or could not be made, for the cause given in words.
    Closed(PeerId, &'a str),
}

/// How packets reach a peer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum PathKind {
    /// With no relay between.
    #[default]
    Direct,
    /// By way of a relay, which adds delay.
    Relayed,
}

impl std::fmt::Display for PathKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if *self == Self::Direct { "direct" } else { "relayed" })
    }
}

/// A datagram pipe to one peer (on a client) or to many (on a server).
///
/// No method blocks. Trouble with one peer is that peer's [`TransportEvent::Closed`] or a lost
/// packet, and never affects another.
pub trait Transport: Send + Sync + 'static {
    /// Reports what has happened since the last call, and runs the transport's timers.
    fn poll(&mut self, now: Time, on_event: &mut dyn FnMut(TransportEvent<'_>));

    /// Lends the buffer that the next packet to `peer` is written into.
    ///
    /// Its length is the path's limit at present. `None` when the peer is gone.
    fn buffer(&mut self, peer: PeerId) -> Option<&mut [u8]>;

    /// Sends the first `len` bytes of the buffer last lent for `peer`.
    ///
    /// `false` when the packet was dropped on this machine, as on a full send buffer.
    fn send(&mut self, peer: PeerId, len: usize, now: Time) -> bool;

    /// Puts whatever the transport has batched on the network. Called after each round of sends.
    fn flush(&mut self, _now: Time) {}

    /// Offers threads for the work of [`flush`](Self::flush), such as encryption.
    fn set_threads(&mut self, _threads: Threads) {}

    /// Ends a connection. No further event names `peer`.
    fn close(&mut self, peer: PeerId, now: Time);

    /// On a client, starts a new connection to the same server. `false` if it cannot.
    fn reconnect(&mut self, _now: Time) -> bool {
        false
    }

    /// The bytes put on the network for `peer`, with the transport's own framing and handshake.
    ///
    /// It stays readable until the poll after the connection ends. `None` when the transport
    /// adds nothing to a packet.
    fn sent_bytes(&self, _peer: PeerId) -> Option<u64> {
        None
    }

    /// As [`sent_bytes`](Self::sent_bytes), for every peer there has been, refused ones included.
    fn total_sent_bytes(&self) -> Option<u64> {
        None
    }

    /// As [`sent_bytes`](Self::sent_bytes), for the bytes that came from `peer`.
    fn received_bytes(&self, _peer: PeerId) -> Option<u64> {
        None
    }

    /// The bytes taken from the network, whoever sent them.
    fn total_received_bytes(&self) -> Option<u64> {
        None
    }

    /// Whether packets can be lost, which makes loss worth counting.
    fn is_lossy(&self) -> bool {
        true
    }

    /// Where `peer` is at present, for people to read.
    fn address(&self, _peer: PeerId) -> Option<String> {
        None
    }

    /// How packets reach `peer` at present.
    fn path(&self, _peer: PeerId) -> PathKind {
        PathKind::Direct
    }
}

crate::forward_transport!(Box<dyn Transport>, |it| **it);
