//! Packets that were sent, until each is known to have arrived or not.

use std::collections::VecDeque;
use std::time::Duration;

use super::arrivals::LossShare;
use super::byte_queue::shrink;
use super::bytes::widen;
use super::channel::Stream;
use super::header::Ack;
use super::outgoing::{ChunkRef, Outgoing};
use super::rtt::RttEstimator;
use super::short;
use crate::{Time, prefetch};

/// Beyond this many remembered packets, the oldest counts as lost.
const MAX_PACKETS: usize = 8192;

/// Stands in for the round trip until one is measured.
const ASSUMED_RTT: Duration = Duration::from_millis(200);

/// The longest that a peer is thought to sit on an ack, as when it runs at 4 frames a second.
const MAX_ACK_WAIT: Duration = Duration::from_millis(250);

const MIN_STALL: Duration = Duration::from_millis(500);

/// What became of a state payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    /// A later packet arrived before it. This one alone is not final.
    Overtaken,
    Kept,
    /// It arrived, and was never kept since it relied on one that did not.
    SetAside,
    /// It was lost or refused, or its ack is too late to count.
    Lost,
}

/// What became of something sent with a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    /// Each token has one of these that is final.
    State(u64, Fate),
    /// A reliable message has arrived.
    Delivered(Stream, u64),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct SentPacket {
    pub(super) at: Time,
    pub(super) bytes: usize,
    pub(super) token: Option<u64>,
    /// The end of the ack that it carried.
    pub(super) ack_end: Option<u64>,
    pub(super) wants_ack: bool,
}

#[derive(Clone, Copy, Debug)]
struct FlightRecord {
    packet: SentPacket,
    first_chunk: u64,
    chunk_count: usize,
    acked: bool,
    timed: bool,
}

/// What one ack told for the first time.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct AckNews {
    pub(super) acked_bytes: usize,
    /// A round trip, and when its packet left.
    pub(super) sample: Option<(Duration, Time)>,
    /// The newest of our packets that carried an ack, and that ack's end.
    pub(super) heard: Option<(u64, u64)>,
}

#[derive(Debug, Default)]
pub(super) struct Flight {
    records: VecDeque<FlightRecord>,
    first: u64,
    chunks: VecDeque<ChunkRef>,
    first_chunk: u64,
    /// One past the newest packet that is known to have arrived, and when that was sent.
    pub(super) acked_end: u64,
    acked_at: Time,
    /// The peer's newest packet whose ack was taken, and the packet that it named.
    last_ack: (u64, u64),
    /// State below this has arrived, or has been reported as overtaken.
    overtaken_cursor: u64,
    /// Reliable data below this has been acknowledged or queued again. That happens early, as a
    /// needless resend is cheap.
    resend_cursor: u64,
    /// State below this has had its outcome. That happens late, as a baseline is worth waiting for.
    outcome_cursor: u64,
    /// Since when an ack has been due, with none coming.
    waiting_since: Option<Time>,
    ack_wait: Duration,
    /// If this end has not looked at the link again by then, it stood still.
    awake_until: Time,
    /// Acks of earlier packets lay unread while this end stood still, so they time nothing.
    woke_at: Time,
    peak_records: usize,
    peak_chunks: usize,
    pub(super) rtt: RttEstimator,
    pub(super) recent_loss: LossShare,
    pub(super) outcomes: VecDeque<Outcome>,
    /// State is overdue with nothing acknowledged after it, so only a new packet can settle it.
    pub(super) wants_probe: bool,
}

impl Flight {
    #[inline]
    pub(super) fn prefetch(&self) {
        prefetch::ends_of(&self.records);
        prefetch::ends_of(&self.outcomes);
    }

    pub(super) fn next_sequence(&self) -> u64 {
        self.first + self.records.len() as u64
    }

    pub(super) fn record(&mut self, packet: SentPacket, chunks: impl Iterator<Item = ChunkRef>) {
        let before = self.chunks.len();
        self.chunks.extend(chunks);
        let (first_chunk, chunk_count) =
            (self.first_chunk + before as u64, self.chunks.len() - before);
        self.records.push_back(FlightRecord {
            packet,
            first_chunk,
            chunk_count,
            acked: false,
            timed: false,
        });
        if packet.wants_ack {
            self.waiting_since.get_or_insert(packet.at);
            self.wants_probe = false;
        }
        self.peak_records = self.peak_records.max(self.records.len());
        self.peak_chunks = self.peak_chunks.max(self.chunks.len());
    }

    fn chunks_of(&self, record: &FlightRecord) -> impl Iterator<Item = ChunkRef> + use<'_> {
        let start = (record.first_chunk - self.first_chunk) as usize;
        self.chunks.range(start..start + record.chunk_count).copied()
    }

    /// The packet that an ack names. `None` when no such packet was sent.
    pub(super) fn newest_acked(&self, ack: &Ack<'_>) -> Option<u64> {
        let bits = if ack.is_short { short::ACK_PACKETS.ilog2() } else { 16 };
        widen(ack.newest_low, bits, self.next_sequence().checked_sub(1)?)
    }

    /// Takes the ack in the peer's packet `sequence`. `None` if it is too short to be sure of.
    pub(super) fn take_ack(
        &mut self,
        ack: &Ack<'_>,
        (sequence, newest): (u64, u64),
        outgoing: &mut Outgoing,
        now: Time,
    ) -> Option<AckNews> {
        let mut news = AckNews::default();
        let is_overtaken = sequence < self.last_ack.0;
        if ack.is_short && is_overtaken {
            // It says nothing that the later one did not, and how old it is can only be guessed.
            let is_recent = self.last_ack.0 - sequence < 32 && newest <= self.last_ack.1;
            news.sample = is_recent.then(|| self.take_sample(ack, newest, now)).flatten();
            return Some(news);
        } else if ack.is_short && self.next_sequence() - self.last_ack.1 > short::ACK_PACKETS {
            return None;
        } else if !is_overtaken {
            self.last_ack = (sequence, newest);
        }
        let kept = ack.runs(newest).flat_map({
            let first = self.first;
            move |(start, end)| (start.max(first)..end).rev()
        });
        let set_aside = (0..u32::BITS - ack.gap.set_aside.leading_zeros())
            .filter(|below| ack.gap.set_aside >> below & 1 == 1)
            .filter_map(|below| (newest + u64::from(ack.gap.ahead)).checked_sub(below.into()));
        let mut oldest_wanted = None;
        for (own, is_kept) in set_aside.map(|it| (it, false)).chain(kept.map(|it| (it, true))) {
            let Some(packet) = self.acknowledge(own, is_kept, outgoing) else { continue };
            news.acked_bytes += packet.bytes;
            news.heard = news.heard.max(packet.ack_end.map(|end| (own, end)));
            if is_kept && packet.wants_ack {
                oldest_wanted = Some(packet.at);
            }
        }
        news.sample = self.take_sample(ack, newest, now);
        if let (Some((sample, _)), Some(at)) = (news.sample, oldest_wanted) {
            let wait = (now - at).saturating_sub(sample).min(MAX_ACK_WAIT);
            self.ack_wait = (self.ack_wait * 3 + wait) / 4;
        }
        if news.acked_bytes > 0 {
            let later = self.records.range(self.acked_end.saturating_sub(self.first) as usize..);
            self.waiting_since =
                later.into_iter().any(|record| record.packet.wants_ack).then_some(now);
        }
        Some(news)
    }

    fn take_sample(&mut self, ack: &Ack<'_>, newest: u64, now: Time) -> Option<(Duration, Time)> {
        let index = newest.checked_sub(ack.timed_offset)?.checked_sub(self.first)?;
        let record = self.records.get_mut(index as usize).filter(|record| !record.timed)?;
        record.timed = true;
        let sent_at = record.packet.at;
        self.notice_pause(now);
        if sent_at < self.woke_at && self.rtt.mean().is_some() {
            return None;
        }
        let sample = (now - sent_at).saturating_sub(ack.delay);
        self.rtt.record(sample);
        Some((sample, sent_at))
    }

    fn notice_pause(&mut self, now: Time) {
        if now > self.awake_until {
            self.woke_at = now;
        }
    }

    /// Gives the packet, the first time that it is known to have arrived.
    #[inline]
    fn acknowledge(
        &mut self,
        sequence: u64,
        is_kept: bool,
        outgoing: &mut Outgoing,
    ) -> Option<SentPacket> {
        let record = self.records.get_mut(sequence.checked_sub(self.first)? as usize)?;
        if let Some(token) = record.packet.token.take_if(|_| is_kept) {
            self.outcomes.push_back(Outcome::State(token, Fate::Kept));
        }
        if std::mem::replace(&mut record.acked, true) {
            return None;
        }
        (self.acked_end, self.acked_at) =
            (self.acked_end, self.acked_at).max((sequence + 1, record.packet.at));
        let start = (record.first_chunk - self.first_chunk) as usize;
        for &chunk in self.chunks.range(start..start + record.chunk_count) {
            outgoing.note_acked(chunk, |stream, token| {
                self.outcomes.push_back(Outcome::Delivered(stream, token));
            });
        }
        Some(record.packet)
    }

    /// How long after a packet its ack may come when a later packet's has come already.
    fn reorder_timeout(&self) -> Duration {
        let mean = self.rtt.mean().unwrap_or(ASSUMED_RTT);
        mean + (self.rtt.deviation().unwrap_or(ASSUMED_RTT / 8) * 4).max(mean / 8)
    }

    /// How long after a packet its ack may come at all.
    pub(super) fn ack_timeout(&self, send_interval: Duration) -> Duration {
        self.reorder_timeout() + self.ack_wait.max(send_interval) + Duration::from_millis(1)
    }

    pub(super) fn is_stalled(&self, send_interval: Duration, now: Time) -> bool {
        self.waiting_since.is_some_and(|since| {
            now - since > MIN_STALL && now - since > self.ack_timeout(send_interval) * 2
        })
    }

    /// Gives up on packets whose acks are overdue.
    pub(super) fn detect_losses(
        &mut self,
        send_interval: Duration,
        outgoing: &mut Outgoing,
        now: Time,
    ) {
        self.notice_pause(now);
        self.awake_until = now + MAX_ACK_WAIT + send_interval * 2;
        let (overtaken_after, overdue_after) =
            (self.reorder_timeout(), self.ack_timeout(send_interval));
        let oldest_kept = self.next_sequence().saturating_sub(MAX_PACKETS as u64);
        while let Some(record) = self.records.get((self.resend_cursor - self.first) as usize) {
            if !record.acked {
                let overtaken = self.resend_cursor < self.acked_end;
                let patience = if overtaken { overtaken_after } else { overdue_after };
                if now - record.packet.at <= patience && self.resend_cursor >= oldest_kept {
                    break;
                }
                self.chunks_of(record).for_each(|chunk| outgoing.note_lost(chunk));
                self.wants_probe |= record.packet.token.is_some() && !overtaken;
            }
            self.resend_cursor += 1;
        }
        self.report_overtaken();
        self.settle_state(now - (overdue_after + MIN_STALL) * 2, oldest_kept);
        self.forget(now - overdue_after, oldest_kept);
    }

    /// Packets that left together may arrive in any order, so only a later round's count.
    fn report_overtaken(&mut self) {
        self.overtaken_cursor = self.overtaken_cursor.max(self.first);
        while let Some(record) = self.records.get((self.overtaken_cursor - self.first) as usize)
            && record.packet.at < self.acked_at
        {
            let token = record.packet.token.filter(|_| !record.acked);
            self.outcomes.extend(token.map(|token| Outcome::State(token, Fate::Overtaken)));
            self.overtaken_cursor += 1;
        }
    }

    fn settle_state(&mut self, hopeless_before: Time, oldest_kept: u64) {
        while self.outcome_cursor < self.resend_cursor {
            let FlightRecord { packet, acked, .. } =
                &mut self.records[(self.outcome_cursor - self.first) as usize];
            if self.outcome_cursor >= self.acked_end.max(oldest_kept)
                && packet.at >= hopeless_before
            {
                break;
            }
            let fate = if *acked { Fate::SetAside } else { Fate::Lost };
            self.outcomes.extend(packet.token.take().map(|token| Outcome::State(token, fate)));
            self.outcome_cursor += 1;
        }
    }

    /// Packets newer than every ack stay, since after a jump in delay only they can measure it.
    /// So do those that an overtaken ack may yet time.
    fn forget(&mut self, sent_before: Time, oldest_kept: u64) {
        while self.first < self.outcome_cursor.min(self.acked_end.max(oldest_kept)) {
            let is_old = |record: &mut FlightRecord| {
                record.packet.at < sent_before || self.first < oldest_kept
            };
            let Some(record) = self.records.pop_front_if(is_old) else { break };
            self.recent_loss.record(!record.acked);
            self.chunks.drain(..record.chunk_count);
            self.first_chunk += record.chunk_count as u64;
            self.first += 1;
        }
    }

    pub(super) fn shrink(&mut self) {
        let (records, chunks) =
            (std::mem::take(&mut self.peak_records), std::mem::take(&mut self.peak_chunks));
        shrink(&mut self.records, records);
        shrink(&mut self.chunks, chunks);
        shrink(&mut self.outcomes, records + chunks);
    }
}
