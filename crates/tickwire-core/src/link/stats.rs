//! What a link knows about itself.

use std::time::Duration;

use crate::transport::PathKind;

/// Cumulative packet counts of one connection. Subtract two readings to get an interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LossCounters {
    /// Packets sent with reliable data in them, resends included.
    pub reliable_sent: u64,
    /// Those that repeated data which seemed lost.
    pub resent: u64,
    /// Packets that the peer is known to have sent.
    pub inbound_expected: u64,
    /// Those that did not come.
    pub inbound_missing: u64,
}

impl LossCounters {
    /// The share of inbound packets lost between two readings of the same link.
    ///
    /// `None` when nothing was expected: no traffic is not a clean link.
    pub fn loss_since(&self, earlier: &Self) -> Option<f32> {
        share(
            self.inbound_missing.checked_sub(earlier.inbound_missing)?,
            self.inbound_expected.checked_sub(earlier.inbound_expected)?,
        )
    }

    /// The share of reliable packets that were resends. `None` when none was sent.
    pub fn resent_since(&self, earlier: &Self) -> Option<f32> {
        share(
            self.resent.checked_sub(earlier.resent)?,
            self.reliable_sent.checked_sub(earlier.reliable_sent)?,
        )
    }
}

/// The peer's own count of our packets, which measures outbound loss.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PeerReport {
    /// Packets that the peer knows we sent.
    pub expected: u64,
    /// Those that did not reach it.
    pub missing: u64,
}

impl PeerReport {
    /// The share of outbound packets lost between two reports. `None` when none was expected.
    pub fn loss_since(&self, earlier: &Self) -> Option<f32> {
        share(
            self.missing.checked_sub(earlier.missing)?,
            self.expected.checked_sub(earlier.expected)?,
        )
    }
}

fn share(part: u64, whole: u64) -> Option<f32> {
    (whole > 0).then(|| (part as f32 / whole as f32).min(1.0))
}

/// A reading of one connection. Every count starts again with a new connection.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LinkStats {
    /// Tells this connection from every other of the same server or client.
    pub connection: u64,
    /// The smoothed round trip, without the time for which the peer held its ack.
    pub rtt: Option<Duration>,
    /// The round trip's mean deviation, that is, its jitter.
    pub rtt_deviation: Option<Duration>,
    /// `None` on a transport that loses nothing, unless this end simulates a link.
    pub counters: Option<LossCounters>,
    /// `None` until the peer has reported, which it does about once a second if it counts.
    pub peer_report: Option<PeerReport>,
    /// The share of the last few hundred inbound packets that did not come.
    pub recent_inbound_loss: Option<f32>,
    /// The share of the last few hundred outbound packets that were never acknowledged.
    pub recent_outbound_loss: Option<f32>,
    /// Packets sent.
    pub sent_packets: u64,
    /// Their bytes, without the transport's own.
    pub sent_bytes: u64,
    /// Packets received, without repeats.
    pub received_packets: u64,
    /// Their bytes, without the transport's own.
    pub received_bytes: u64,
    /// Packets dropped because they could not be read.
    pub malformed_packets: u64,
    /// Bytes of messages that wait to be sent or acknowledged.
    pub queued_bytes: usize,
    /// The present limit on sending. `None` when it is lifted.
    pub send_rate_bytes_per_second: Option<u64>,
    /// Whether acks have stopped, so that only small probes are sent.
    pub stalled: bool,
    /// Whether a relay is between the two ends.
    pub path: PathKind,
}
