//! One end of one connection.

use std::time::Duration;

use super::acks::Acks;
use super::arrivals::Arrivals;
use super::bytes::{ByteReader, nearest, widen};
use super::channel::{Account, Postage, Stream};
use super::flight::{Flight, Outcome};
use super::header::{Clock, MAX_HEADER_BYTES, PacketHeader, SEGMENTS, SHORT_SEQUENCE_BITS, STATE};
use super::incoming::{Deliveries, Incoming};
use super::outgoing::{Outgoing, QueueError};
use super::pacer::{Budget, SendPacer};
use super::port::Port;
use super::segment::{MAX_SEGMENT_HEADER_BYTES, Segments};
use super::short::{AHEAD_PACKETS, Pace};
use super::stats::{LinkStats, LossCounters, PeerReport};
use crate::Time;
use crate::transport::{MAX_PACKET_BYTES, MIN_PACKET_BYTES, PeerId, Transport};
use crate::wire::WireError;

/// What a link accepts from its own side and from its peer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LinkLimits {
    /// For the reliable messages of one stream together, and so for any one of them.
    pub(crate) queue_bytes: usize,
    /// For all of the peer's unfinished messages together.
    pub(crate) reassembly_bytes: usize,
}

/// A new packet whose acks and messages have been taken. It is acknowledged only if it is kept.
#[derive(Debug)]
pub(crate) struct Opened<'a> {
    pub(crate) arrival: Arrival,
    pub(crate) clock: Option<Clock>,
    pub(crate) state: Option<&'a [u8]>,
}

/// All that it takes to acknowledge a packet, now or later.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Arrival {
    pub(crate) sequence: u64,
    at: Time,
    wants_ack: bool,
    /// The peer would take an ack for word that the ack in this packet was read.
    has_unread_ack: bool,
}

/// A packet whose syntax is sound.
struct Parsed<'a> {
    header: PacketHeader<'a>,
    segments: Segments<'a>,
    state: &'a [u8],
}

impl<'a> Parsed<'a> {
    fn read(packet: &'a [u8]) -> Result<Self, WireError> {
        if packet.len() > MAX_PACKET_BYTES {
            return Err(WireError::Invalid("a packet over the size limit"));
        }
        let mut reader = ByteReader(packet);
        let header = PacketHeader::read(&mut reader)?;
        let segments = Segments { reader, more: header.flags & SEGMENTS != 0 };
        let mut rest = segments.clone();
        while rest.read()?.is_some() {}
        let state = rest.reader.0;
        if header.flags & STATE == 0 && !state.is_empty() {
            return Err(WireError::Invalid("bytes after the last segment"));
        }
        Ok(Self { header, segments, state })
    }
}

/// Gives each segment's stream, the size of its content and whether that ends a message, and
/// returns the size of the packet's header. `None`, and no segment, if it cannot be read.
pub(crate) fn survey(
    packet: &[u8],
    mut on_segment: impl FnMut(Stream, usize, bool),
) -> Option<usize> {
    let mut segments = Parsed::read(packet).ok()?.segments;
    let header_bytes = packet.len() - segments.reader.0.len();
    while let Ok(Some((header, content))) = segments.read() {
        on_segment(header.lane.stream, content.len(), header.ends_message);
    }
    Some(header_bytes)
}

#[derive(Debug)]
pub(crate) struct Link {
    pub(crate) port: Port,
    pub(crate) limits: LinkLimits,
    pub(super) flight: Flight,
    pub(super) outgoing: Outgoing,
    pub(super) acks: Acks,
    pub(super) arrivals: Arrivals,
    pub(super) pacer: SendPacer,
    incoming: Incoming,
    /// The peer has this version of the protocol. Another knows only the full header.
    pub(crate) knows_short_headers: bool,
    pub(super) outbound_pace: Pace,
    inbound_pace: Pace,
    /// The path's limit when it was last asked.
    pub(super) packet_bytes: usize,
    pub(super) owes_ack: bool,
    pub(super) sent_at: Option<Time>,
    pub(super) ack_sent_at: Option<Time>,
    pub(super) clock_sent_at: Option<Time>,
    pub(super) loss_sent_at: Time,
    pub(super) counts_loss: bool,
    pub(super) counters: LossCounters,
    pub(super) stats: LinkStats,
}

impl Link {
    pub(crate) fn new(peer: PeerId, connection: u64, limits: LinkLimits, now: Time) -> Self {
        Self {
            port: Port::new(peer),
            limits,
            flight: Flight::default(),
            outgoing: Outgoing::default(),
            acks: Acks::default(),
            arrivals: Arrivals::default(),
            pacer: SendPacer::default(),
            incoming: Incoming::default(),
            knows_short_headers: false,
            outbound_pace: Pace::default(),
            inbound_pace: Pace::default(),
            packet_bytes: MIN_PACKET_BYTES,
            owes_ack: false,
            sent_at: None,
            ack_sent_at: None,
            clock_sent_at: None,
            loss_sent_at: now,
            counts_loss: false,
            counters: LossCounters::default(),
            stats: LinkStats { connection, ..LinkStats::default() },
        }
    }

    /// Asks for the memory that a packet in either direction touches.
    #[inline]
    pub(crate) fn prefetch(&self) {
        self.flight.prefetch();
        self.arrivals.prefetch();
        self.acks.prefetch();
    }

    pub(crate) fn set_budget(&mut self, budget: Budget) {
        self.pacer.budget = budget;
    }

    /// Holds the link to half of what it has been sending, for overload, or lets it go again.
    pub(crate) fn set_reduced(&mut self, reduced: bool) {
        self.pacer.set_reduced(reduced);
    }

    /// The largest unreliable message that the path takes at present.
    pub(crate) fn unreliable_limit_bytes(&self) -> usize {
        self.packet_bytes.saturating_sub(MAX_HEADER_BYTES + MAX_SEGMENT_HEADER_BYTES)
    }

    pub(crate) fn queue(&mut self, postage: Postage, bytes: &[u8]) -> Result<(), QueueError> {
        if postage.channel.is_reliable() {
            self.outgoing.push_reliable(postage, bytes, self.limits.queue_bytes)
        } else {
            self.outgoing.push_unreliable(postage, bytes, self.unreliable_limit_bytes())
        }
    }

    /// The bytes of a stream's reliable messages that are not yet known to have arrived.
    pub(crate) fn undelivered_bytes(&self, stream: Stream) -> usize {
        self.outgoing.stream_bytes(stream)
    }

    /// The tokens of those messages.
    pub(crate) fn undelivered(&self, stream: Stream) -> impl Iterator<Item = u64> {
        self.outgoing.tokens(stream)
    }

    /// The accounts of the unreliable messages that wait to be sent.
    pub(crate) fn unreliable_accounts(&self) -> impl Iterator<Item = Account> {
        self.outgoing.unreliable_accounts()
    }

    /// Whether a round would have a packet, even without state.
    pub(crate) fn wants_packet(&self) -> bool {
        self.owes_ack || self.stats.stalled || self.outgoing.waiting_bytes() > 0
    }

    /// Whether every message has been sent, and every reliable one has arrived.
    pub(crate) fn is_drained(&self) -> bool {
        self.outgoing.is_drained()
    }

    pub(crate) fn poll_outcome(&mut self) -> Option<Outcome> {
        self.flight.outcomes.pop_front()
    }

    /// The memory that the peer's unfinished messages take.
    pub(crate) fn held_bytes(&self) -> usize {
        self.incoming.held_bytes()
    }

    pub(crate) fn ack_timeout(&self, send_interval: Duration) -> Duration {
        self.flight.ack_timeout(send_interval)
    }

    /// Reads a packet. `None` for a repeat or for one that cannot be read, which changes nothing.
    ///
    /// An error means that the peer broke a limit, and the link is of no further use.
    pub(crate) fn open<'a>(
        &mut self,
        packet: &'a [u8],
        now: Time,
        out: &mut Deliveries,
    ) -> Result<Option<Opened<'a>>, WireError> {
        let Some((parsed, sequence, acked)) = self.check(packet) else {
            self.stats.malformed_packets += 1;
            return Ok(None);
        };
        let is_ambiguous = self.inbound_pace.is_ambiguous(self.arrivals.end, now)
            && parsed.header.sequence_bits == SHORT_SEQUENCE_BITS;
        if is_ambiguous || !self.arrivals.admit(sequence) {
            return Ok(None);
        }
        self.stats.received_packets += 1;
        self.stats.received_bytes += packet.len() as u64;
        let Parsed { header, mut segments, state } = parsed;
        let has_unread_ack = self.take_header(&header, sequence, acked, now).is_none();
        while let Some(segment) = segments.read()? {
            self.incoming.accept(sequence, segment, self.limits.queue_bytes, out)?;
        }
        if header.flags & SEGMENTS != 0 && self.held_bytes() > self.limits.reassembly_bytes {
            return Err(WireError::Invalid("more unfinished messages than the limit"));
        }
        let wants_ack = header.flags & (STATE | SEGMENTS) != 0;
        let state = (!state.is_empty()).then_some(state);
        let arrival = Arrival { sequence, at: now, wants_ack, has_unread_ack };
        Ok(Some(Opened { arrival, clock: header.clock, state }))
    }

    /// A packet with its own number and that of the packet it acknowledges, if both can be.
    fn check<'a>(&self, packet: &'a [u8]) -> Option<(Parsed<'a>, u64, Option<u64>)> {
        let parsed = Parsed::read(packet).ok()?;
        let header = &parsed.header;
        let (low, expected) = (header.sequence_low, self.arrivals.end);
        let sequence = match header.sequence_bits {
            bits @ SHORT_SEQUENCE_BITS => widen(low, bits, expected + AHEAD_PACKETS - 1),
            bits => nearest(low, bits, expected),
        };
        let acked = match &header.ack {
            Some(ack) => Some(self.flight.newest_acked(ack)?),
            None => None,
        };
        Some((parsed, sequence.filter(|&sequence| sequence < 1 << 62)?, acked))
    }

    /// `None` if its ack could not be read.
    fn take_header(
        &mut self,
        header: &PacketHeader<'_>,
        sequence: u64,
        acked: Option<u64>,
        now: Time,
    ) -> Option<()> {
        if let Some(report) = header.loss {
            let follows =
                |old: PeerReport| report.expected >= old.expected && report.missing >= old.missing;
            if report.expected <= self.flight.next_sequence()
                && self.stats.peer_report.is_none_or(follows)
            {
                self.stats.peer_report = Some(report);
            }
        }
        let (Some(ack), Some(newest)) = (&header.ack, acked) else { return Some(()) };
        let news = self.flight.take_ack(ack, (sequence, newest), &mut self.outgoing, now)?;
        if let Some((own, end)) = news.heard {
            self.acks.heard(own, end);
        }
        if news.acked_bytes > 0 && std::mem::take(&mut self.stats.stalled) {
            self.pacer.control.end_stall(now);
        }
        self.pacer.control.note_acked(news.acked_bytes);
        if let Some((rtt, sent_at)) = news.sample {
            let loss = self.flight.recent_loss.get().unwrap_or(0.0);
            self.pacer.control.note_rtt(rtt, sent_at, loss, now);
        }
        Some(())
    }

    /// Acknowledges a packet: the layers above have kept all that was in it.
    pub(crate) fn keep(&mut self, packet: Arrival) {
        if !packet.has_unread_ack {
            self.acks.keep(packet.sequence, self.flight.next_sequence(), packet.at);
            self.owes_ack |= packet.wants_ack;
        }
    }

    /// Tells the peer at once that a packet has come whose state waits for an earlier one.
    pub(crate) fn set_aside(&mut self, packet: Arrival) {
        if !packet.has_unread_ack {
            self.acks.set_aside(packet.sequence, self.flight.next_sequence());
            self.owes_ack = true;
        }
    }

    /// Asks the transport what its path takes. `false` when the peer is gone.
    pub(crate) fn measure_path(&mut self, transport: &mut dyn Transport) -> bool {
        let simulates = self.port.simulation().is_some_and(|simulation| simulation.is_active());
        self.counts_loss = transport.is_lossy() || simulates;
        self.stats.path = transport.path(self.port.peer);
        let Some(buffer) = transport.buffer(self.port.peer) else { return false };
        self.packet_bytes = buffer.len().min(MAX_PACKET_BYTES);
        true
    }

    pub(crate) fn sent_packets_and_bytes(&self) -> (u64, u64) {
        (self.stats.sent_packets, self.stats.sent_bytes)
    }

    pub(crate) fn stats(&self) -> LinkStats {
        let (inbound_expected, inbound_missing) = (self.arrivals.expected, self.arrivals.missing);
        let counters = LossCounters { inbound_expected, inbound_missing, ..self.counters };
        LinkStats {
            rtt: self.flight.rtt.mean(),
            rtt_deviation: self.flight.rtt.deviation(),
            counters: self.counts_loss.then_some(counters),
            recent_inbound_loss: self.arrivals.recent_loss.get(),
            recent_outbound_loss: self.flight.recent_loss.get(),
            queued_bytes: self.outgoing.queued_bytes(),
            send_rate_bytes_per_second: self.pacer.bytes_per_second().map(|rate| rate as u64),
            ..self.stats
        }
    }

    /// Gives back memory that has not been needed since the last call.
    pub(crate) fn shrink(&mut self) {
        self.flight.shrink();
        self.outgoing.shrink();
        self.incoming.shrink();
    }
}
