//! Which of the peer's packets were kept, until the peer is known to have heard so.

use super::bytes::ByteWriter;
use super::header::{ACK, ACK_DELAY, ACK_DELAY_UNIT, ACK_RANGES, SOLID_ACK_PACKETS, range_bytes};
use crate::Time;

const MAX_RUNS: usize = 32;

/// With this much for ranges, a header stays within its limit.
const MAX_RANGE_BYTES: usize = 56;

#[derive(Clone, Copy, Debug)]
struct AckRun {
    start: u64,
    end: u64,
    /// The first of our own packets that can report this run as it is now.
    reported_from: u64,
}

#[derive(Debug, Default)]
pub(super) struct Acks {
    /// Oldest first, and never touching.
    runs: Vec<AckRun>,
    /// When the last packet arrived, and which. Timing the newest instead would leave out every
    /// packet that was overtaken, and make a jittery link look fast.
    timed: (Time, u64),
    /// The peer has seen an ack that ended here.
    heard_end: u64,
    /// Our packets from this one on would tell the peer something new.
    news_from: Option<u64>,
    aside: Option<SetAside>,
}

/// Packets that arrived and could not be kept yet.
#[derive(Clone, Copy, Debug)]
struct SetAside {
    /// Bit `n` stands for the packet `n + 1` below `end`.
    bits: u32,
    end: u64,
    reported_from: u64,
}

impl SetAside {
    /// Its bits, counted from a later end.
    fn bits_below(&self, end: u64) -> u32 {
        self.bits.unbounded_shl((end - self.end).min(32) as u32)
    }
}

impl Acks {
    #[inline]
    pub(super) fn prefetch(&self) {
        self.runs.last().into_iter().for_each(crate::prefetch::start_of);
    }

    /// One past the newest packet kept.
    pub(super) fn end(&self) -> u64 {
        self.runs.last().map_or(0, |run| run.end)
    }

    pub(super) fn keep(&mut self, sequence: u64, next_own: u64, now: Time) {
        self.timed = self.timed.max((now, sequence));
        self.news_from = Some(next_own);
        let mut run = AckRun { start: sequence, end: sequence + 1, reported_from: next_own };
        let at = self.runs.partition_point(|older| older.start < sequence);
        if self.runs.get(at).is_some_and(|newer| newer.start == run.end) {
            run.end = self.runs.remove(at).end;
        }
        match self.runs[..at].last_mut() {
            Some(older) if older.end == sequence => *older = AckRun { start: older.start, ..run },
            _ => self.runs.insert(at, run),
        }
        if self.runs.len() > MAX_RUNS {
            self.runs.remove(0);
        }
    }

    pub(super) fn set_aside(&mut self, sequence: u64, next_own: u64) {
        let new = SetAside { bits: 1, end: sequence + 1, reported_from: next_own };
        let end = self.aside.map_or(new.end, |old| old.end.max(new.end));
        let bits = new.bits_below(end) | self.aside.map_or(0, |old| old.bits_below(end));
        (self.aside, self.news_from) = (Some(SetAside { bits, end, ..new }), Some(next_own));
    }

    /// The peer has acknowledged our packet `own`, which carried an ack that ended at `end`.
    pub(super) fn heard(&mut self, own: u64, end: u64) {
        self.heard_end = self.heard_end.max(end);
        self.news_from = self.news_from.filter(|&from| from > own);
        self.aside = self.aside.filter(|aside| aside.reported_from > own);
        let newest_end = self.end();
        self.runs.retain(|run| run.reported_from > own || run.end == newest_end);
    }

    /// Writes an ack if the peer may lack one, and returns its header flags.
    pub(super) fn write(&self, now: Time, out: &mut ByteWriter<'_>) -> u8 {
        let Some(newest) = self.runs.last().filter(|_| self.news_from.is_some()) else { return 0 };
        let mut flags = ACK;
        out.low::<2>(newest.end - 1);
        let delay = (now - self.timed.0).as_micros() / ACK_DELAY_UNIT.as_micros();
        let offset = newest.end - 1 - self.timed.1;
        let gap = self.aside.and_then(|aside| {
            let end = aside.end.max(newest.end);
            Some((u8::try_from(end - newest.end).ok()?, aside.bits_below(end)))
        });
        let has_offset = offset > 0 || gap.is_some();
        if delay > 0 || has_offset {
            out.varint(delay.min(u128::from(u32::MAX)) as u64 * 2 + u64::from(has_offset));
            flags |= ACK_DELAY;
        }
        if let Some((ahead, bits)) = gap {
            out.bytes(&[0, ahead]);
            out.varint(bits.into());
        }
        if has_offset {
            out.varint(offset);
        }
        let solid_start = newest.end.saturating_sub(SOLID_ACK_PACKETS);
        if self.runs.len() > 1 || newest.start > solid_start || self.heard_end < solid_start {
            self.write_ranges(*newest, out);
            flags |= ACK_RANGES;
        }
        flags
    }

    fn write_ranges(&self, mut run: AckRun, out: &mut ByteWriter<'_>) {
        let mut used_bytes = range_bytes(0, run.end - run.start);
        for older in self.runs.iter().rev().skip(1) {
            let gap = run.start - older.end;
            let start = older.start.max(older.end.saturating_sub(1 << 13));
            used_bytes += range_bytes(gap, older.end - start);
            if used_bytes > MAX_RANGE_BYTES {
                break;
            }
            out.varint((run.end - run.start - 1) * 2 + 1);
            out.varint(gap - 1);
            run = AckRun { start, ..*older };
        }
        // The last run need not reach far below what the peer has heard.
        let floor = self.heard_end.min(run.end).saturating_sub(SOLID_ACK_PACKETS / 2);
        out.varint((run.end - run.start.max(floor) - 1) * 2);
    }
}
