//! One round of sending on one link.

use std::time::Duration;

use super::bytes::ByteWriter;
use super::channel::Account;
use super::endpoint::Link;
use super::flight::SentPacket;
use super::header::{
    ACK, CLOCK, ClockReport, LONG_SEQUENCE, LOSS, MAX_HEADER_BYTES, SEGMENTS, STATE,
};
use super::outgoing::ChunkRef;
use super::reliable::Written;
use super::short;
use crate::Time;
use crate::ledger::Overhead;
use crate::transport::Transport;

pub(crate) const KEEP_ALIVE_INTERVAL: Duration = Duration::from_millis(250);
const CLOCK_INTERVAL: Duration = Duration::from_millis(100);
const LOSS_REPORT_INTERVAL: Duration = Duration::from_secs(1);

/// A link that sent an ack this recently will soon have another packet to put one in.
const BUSY_INTERVAL: Duration = Duration::from_millis(120);

/// The least time that a gap in the peer's sequence numbers gets to fill.
const MIN_PATIENCE: Duration = Duration::from_millis(150);

/// With this many packets unacknowledged, 16 bits might soon not tell the peer which is meant.
const LONG_SEQUENCE_PACKETS: u64 = 1 << 14;

/// Less than this is left to add up, rather than spent on a packet that is mostly header.
const MIN_ALLOWANCE_BYTES: usize = 48;

/// What the owner of a link knows about a round of sending.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Round {
    pub(crate) now: Time,
    /// How long unused credit is saved up for.
    pub(crate) burst: Duration,
    /// State will want most of the credit in a later round.
    pub(crate) saves_for_state: bool,
    pub(crate) clock: Option<ClockReport>,
    /// The round starts with a state payload, which tells the clock's tick.
    pub(crate) has_state: bool,
}

/// Bytes that have been sent, apart from state payloads.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Charge {
    pub(crate) account: Account,
    pub(crate) bytes: usize,
    pub(crate) count: u64,
}

/// Working memory that all the links of a server share.
#[derive(Debug, Default)]
pub(crate) struct Workspace {
    written: Vec<(Option<ChunkRef>, Written)>,
    /// `None` when there is no ledger.
    charges: Option<Vec<Charge>>,
}

impl Workspace {
    pub(crate) fn new(keeps_charges: bool) -> Self {
        Self { written: Vec::new(), charges: keeps_charges.then(Vec::new) }
    }

    pub(crate) fn take_charges(&mut self) -> impl Iterator<Item = Charge> {
        self.charges.iter_mut().flat_map(|charges| charges.drain(..))
    }

    fn charge(&mut self, header_bytes: usize, segment_bytes: usize) {
        let Some(charges) = &mut self.charges else { return };
        let mut add = |account, bytes, count| charges.push(Charge { account, bytes, count });
        add(Account::Overhead(Overhead::Acks), header_bytes, 1);
        let mut framing_bytes = segment_bytes;
        for (_, segment) in &self.written {
            framing_bytes -= segment.content_bytes;
            match segment.is_resend {
                true => add(Account::Overhead(Overhead::Resends), segment.content_bytes, 1),
                false => {
                    add(segment.account, segment.content_bytes, u64::from(segment.ends_message))
                }
            }
        }
        if segment_bytes > 0 {
            add(Account::Overhead(Overhead::Messages), framing_bytes, self.written.len() as u64);
        }
    }
}

/// The header of the next packet, written ahead so that its size is known.
struct NextHeader {
    bytes: [u8; MAX_HEADER_BYTES],
    len: usize,
    /// Those of its full form, which room is always left for.
    flags: u8,
    full_len: usize,
}

/// Sends a round's state payloads, if it has any, and at [`finish`](Self::finish) the rest.
pub(crate) struct Outlet<'a> {
    link: &'a mut Link,
    transport: &'a mut dyn Transport,
    workspace: &'a mut Workspace,
    round: Round,
    header: NextHeader,
    /// What messages may take even if state wants everything.
    reserved_bytes: usize,
    sent_packets: usize,
    long_sequence: bool,
}

impl Link {
    /// Starts a round of sending. Take the link's outcomes first, after [`detect_losses`](Self::detect_losses).
    pub(crate) fn outlet<'a>(
        &'a mut self,
        transport: &'a mut dyn Transport,
        workspace: &'a mut Workspace,
        round: Round,
    ) -> Outlet<'a> {
        self.measure_path(transport);
        self.outgoing.expire(round.now, self.unreliable_limit_bytes());
        self.pacer.fill(round.now, round.burst, self.stats.stalled);
        let reserved_bytes =
            self.outgoing.waiting_bytes().min(self.pacer.credit_bytes().div_ceil(4));
        let header = NextHeader { bytes: [0; _], len: 0, flags: 0, full_len: 0 };
        let long_sequence =
            self.flight.next_sequence() - self.flight.acked_end >= LONG_SEQUENCE_PACKETS;
        let mut outlet = Outlet {
            link: self,
            transport,
            workspace,
            round,
            header,
            reserved_bytes,
            sent_packets: 0,
            long_sequence,
        };
        outlet.prepare_header();
        outlet
    }

    /// On a busy link these take turns where they can, which keeps the largest header small. It
    /// gives the header's length before the reports.
    fn write_ack_and_reports(
        &self,
        Round { now, clock, .. }: Round,
        out: &mut ByteWriter<'_>,
    ) -> usize {
        let is_busy = self.ack_sent_at.is_some_and(|at| now - at < BUSY_INTERVAL);
        let reports_loss = self.counts_loss && now - self.loss_sent_at >= LOSS_REPORT_INTERVAL;
        let clock_due = self.clock_sent_at.is_none_or(|at| now - at >= CLOCK_INTERVAL);
        let clock = clock.filter(|_| clock_due && !(is_busy && reports_loss));
        if self.owes_ack || !is_busy || !(reports_loss || clock.is_some()) {
            let flags = self.acks.write(now, out);
            out.flag(0, flags);
        }
        let acked_len = out.len();
        if let Some(clock) = clock {
            out.flag(0, CLOCK);
            clock.write(out);
        }
        if reports_loss {
            out.flag(0, LOSS);
            out.varint(self.arrivals.expected);
            out.varint(self.arrivals.missing);
        }
        acked_len
    }

    /// Runs the timers: gives up on overdue packets, in both directions.
    pub(crate) fn detect_losses(&mut self, interval: Duration, now: Time) {
        self.flight.detect_losses(interval, &mut self.outgoing, now);
        self.stats.stalled |= self.flight.is_stalled(interval, now);
        self.arrivals
            .count(now, MIN_PATIENCE + self.flight.rtt.deviation().unwrap_or_default() * 4);
    }
}

impl Outlet<'_> {
    /// How many more bytes of state should be sent in this round. An overshoot is taken from later rounds.
    pub(crate) fn allowance_bytes(&self) -> usize {
        let bytes = self
            .link
            .pacer
            .credit_bytes()
            .saturating_sub(self.reserved_bytes + self.header.full_len);
        if bytes < MIN_ALLOWANCE_BYTES { 0 } else { bytes }
    }

    /// The largest state payload that the next packet takes. Never under 400 bytes, and never
    /// less for a later packet of the round.
    pub(crate) fn room_bytes(&self) -> usize {
        self.link.packet_bytes.saturating_sub(self.header.full_len)
    }

    /// Sends a payload that is not empty, with as many messages as fit beside it.
    ///
    /// After `true`, `token` comes back once as an outcome. After `false`, nothing was sent.
    pub(crate) fn send_state(&mut self, payload: &[u8], token: u64) -> bool {
        debug_assert!(!payload.is_empty() && payload.len() <= self.room_bytes());
        let spare_bytes = self.link.pacer.credit_bytes().saturating_sub(payload.len());
        // Only the last payload of a round is likely to leave room, so all the credit may fill it.
        let last = payload.len() < self.room_bytes() / 2;
        let message_bytes = self.reserved_bytes.max(if last { spare_bytes } else { 0 });
        self.send(Some(payload), Some(token), message_bytes, true)
    }

    /// Sends the messages that found no room beside state, or else an ack or a sign of life if one is due.
    pub(crate) fn finish(mut self) {
        while self.link.outgoing.waiting_bytes() > 0 {
            let spare_bytes =
                if self.round.saves_for_state { 0 } else { self.link.pacer.credit_bytes() };
            let message_bytes = self.reserved_bytes.max(spare_bytes);
            self.link.outgoing.favour_unreliable();
            if message_bytes == 0 || !self.send(None, None, message_bytes, false) {
                break;
            }
        }
        if self.sent_packets == 0 {
            let (link, now) = (&*self.link, self.round.now);
            let may_probe = !link.stats.stalled || link.pacer.credit_bytes() > 0;
            if may_probe && (link.flight.wants_probe || link.stats.stalled) {
                self.send(Some(&[]), None, 0, true);
            } else if link.owes_ack || link.sent_at.is_none_or(|at| now - at >= KEEP_ALIVE_INTERVAL)
            {
                self.send(None, None, 0, true);
            }
        }
        self.link.pacer.settle();
        self.link.port.release(self.transport, self.round.now);
    }

    /// Acks and reports ride in the first packet of a round only.
    fn prepare_header(&mut self) {
        let (link, round) = (&mut *self.link, self.round);
        let mut out = ByteWriter::new(&mut self.header.bytes);
        let sequence = link.flight.next_sequence();
        if !self.long_sequence {
            out.byte(0);
            out.low::<2>(sequence);
        } else {
            out.byte(LONG_SEQUENCE);
            out.low::<4>(sequence);
        }
        let acked_len = match self.sent_packets {
            0 => link.write_ack_and_reports(round, &mut out),
            _ => out.len(),
        };
        let (len, header) = (out.len(), &mut self.header);
        (header.flags, header.len, header.full_len) = (header.bytes[0], len, len);
        let is_clock_plain = round.has_state && round.clock.is_some_and(|it| it.multiplier == 1);
        if link.outbound_pace.allows_short(sequence, round.now)
            && link.knows_short_headers
            && !link.stats.stalled
            && sequence - link.flight.acked_end < short::AHEAD_PACKETS
            && (header.flags & CLOCK == 0 || is_clock_plain)
            && let Some(first) = short::first_byte(header.flags, sequence)
        {
            // Each number loses its high byte.
            (header.bytes[0], header.len) = (first, 2);
            if header.flags & ACK != 0 {
                header.bytes[2] = header.bytes[3];
                header.bytes.copy_within(5..acked_len, 3);
                header.len = acked_len - 2;
            }
        }
    }

    fn send(
        &mut self,
        state: Option<&[u8]>,
        token: Option<u64>,
        message_bytes: usize,
        even_if_bare: bool,
    ) -> bool {
        let Link { port, outgoing, packet_bytes, .. } = &mut *self.link;
        let (header, written) =
            (&self.header.bytes[..self.header.len], &mut self.workspace.written);
        let payload = state.unwrap_or_default();
        let mut segment_bytes = 0;
        written.clear();
        let sent = port.send(self.transport, self.round.now, |buffer| {
            let limit = buffer.len().min(*packet_bytes);
            limit.checked_sub(header.len() + payload.len())?;
            let mut out = ByteWriter::new(&mut buffer[..limit]);
            out.bytes(header);
            outgoing.write(message_bytes, payload.len(), &mut out, written);
            segment_bytes = out.len() - header.len();
            out.flag(
                0,
                if segment_bytes > 0 { SEGMENTS } else { 0 }
                    | if state.is_some() { STATE } else { 0 },
            );
            out.bytes(payload);
            (even_if_bare || segment_bytes > 0).then_some(out.len())
        });
        if !sent {
            written
                .iter()
                .filter_map(|(chunk, _)| *chunk)
                .for_each(|chunk| outgoing.note_lost(chunk));
            return false;
        }
        let flags = self.header.flags;
        self.note_sent(SentPacket {
            at: self.round.now,
            bytes: self.header.len + segment_bytes + payload.len(),
            token,
            ack_end: (flags & ACK != 0).then(|| self.link.acks.end()),
            wants_ack: state.is_some() || segment_bytes > 0,
        });
        self.reserved_bytes = self
            .reserved_bytes
            .saturating_sub(segment_bytes)
            .min(self.link.outgoing.waiting_bytes());
        self.workspace.charge(self.header.len, segment_bytes);
        self.prepare_header();
        true
    }

    fn note_sent(&mut self, packet: SentPacket) {
        let (link, written) = (&mut *self.link, &self.workspace.written);
        let chunks = || written.iter().filter_map(|(chunk, _)| *chunk);
        chunks().for_each(|chunk| link.outgoing.note_sent(chunk));
        link.flight.record(packet, chunks());
        link.counters.reliable_sent += u64::from(chunks().next().is_some());
        link.counters.resent += u64::from(written.iter().any(|(_, segment)| segment.is_resend));
        link.stats.sent_packets += 1;
        link.stats.sent_bytes += packet.bytes as u64;
        link.pacer.spend(packet.bytes);
        link.owes_ack = false;
        link.sent_at = Some(packet.at);
        if packet.ack_end.is_some() {
            link.ack_sent_at = Some(packet.at);
        }
        if self.header.flags & CLOCK != 0 {
            link.clock_sent_at = Some(packet.at);
        }
        if self.header.flags & LOSS != 0 {
            link.loss_sent_at = packet.at;
        }
        self.sent_packets += 1;
    }
}
