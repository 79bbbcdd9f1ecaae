//! The packet header. `docs/look-up/packets.md` gives the layout.

use std::time::Duration;

use super::bytes::{ByteReader, ByteWriter, varint_len};
use super::short;
use super::stats::PeerReport;
use crate::Tick;
use crate::wire::WireError;

pub(super) const STATE: u8 = 1;
pub(super) const SEGMENTS: u8 = 1 << 1;
pub(super) const LONG_SEQUENCE: u8 = 1 << 2;
pub(super) const ACK: u8 = 1 << 3;
pub(super) const ACK_DELAY: u8 = 1 << 4;
pub(super) const ACK_RANGES: u8 = 1 << 5;
pub(super) const CLOCK: u8 = 1 << 6;
pub(super) const LOSS: u8 = 1 << 7;

pub(super) const SHORT_SEQUENCE_BITS: u32 = 10;

pub(super) const MAX_HEADER_BYTES: usize = 112;

/// An ack without ranges covers this many packets.
pub(super) const SOLID_ACK_PACKETS: u64 = 64;

pub(super) const ACK_DELAY_UNIT: Duration = Duration::from_micros(500);

/// Where the server's clock stood when a packet left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ClockReport {
    pub(crate) tick: Tick,
    /// How many times longer than normal a tick takes.
    pub(crate) multiplier: u8,
}

impl ClockReport {
    pub(super) fn write(self, out: &mut ByteWriter<'_>) {
        let slowed = self.multiplier > 1;
        out.varint(self.tick.0 << 1 | u64::from(slowed));
        if slowed {
            out.byte(self.multiplier);
        }
    }

    fn read(reader: &mut ByteReader<'_>) -> Result<Self, WireError> {
        let word = reader.varint()?;
        let multiplier = if word & 1 == 1 { reader.byte()? } else { 1 };
        if multiplier == 0 {
            return Err(WireError::Invalid("a tick multiplier of zero"));
        }
        Ok(Self { tick: Tick(word >> 1), multiplier })
    }
}

/// What a packet says of the server's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Clock {
    Reported(ClockReport),
    /// It stood at the tick of the packet's state payload, and runs at its normal pace.
    AtState,
}

/// Packets that arrived, and whose state waits for a packet that has not.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct GapReport {
    /// Bit `n` stands for the packet `n` below the one that lies `ahead` of the ack's newest.
    pub(super) set_aside: u32,
    pub(super) ahead: u8,
}

/// An ack as it was read, with its ranges checked for syntax.
#[derive(Clone, Debug)]
pub(super) struct Ack<'a> {
    pub(super) newest_low: u64,
    pub(super) is_short: bool,
    pub(super) gap: GapReport,
    /// How long ago the packet that arrived last did so, and how far below the newest it is.
    pub(super) delay: Duration,
    pub(super) timed_offset: u64,
    ranges: Option<ByteReader<'a>>,
}

impl<'a> Ack<'a> {
    fn read(flags: u8, is_short: bool, reader: &mut ByteReader<'a>) -> Result<Self, WireError> {
        let newest_low = if is_short { reader.low::<1>()? } else { reader.low::<2>()? };
        let word = if flags & ACK_DELAY != 0 { reader.varint()? } else { 0 };
        let (mut timed_offset, mut gap) = (0, GapReport::default());
        if word & 1 == 1 {
            timed_offset = reader.varint()?;
            if timed_offset == 0 {
                gap = GapReport { ahead: reader.byte()?, set_aside: reader.varint()? as u32 };
                timed_offset = reader.varint()?;
            }
        }
        let delay = ACK_DELAY_UNIT * u32::try_from(word / 2).unwrap_or(u32::MAX);
        let ranges = (flags & ACK_RANGES != 0).then(|| reader.clone());
        while ranges.is_some() && reader.varint()? & 1 == 1 {
            reader.varint()?;
        }
        Ok(Self { newest_low, is_short, gap, delay, timed_offset, ranges })
    }

    /// Gives the start and end of each acknowledged run, newest first.
    pub(super) fn runs(&self, newest: u64) -> impl Iterator<Item = (u64, u64)> + use<'a> {
        let mut ranges = self.ranges.clone();
        let mut next_end = Some(newest + 1);
        std::iter::from_fn(move || {
            let end = next_end.take()?;
            let Some(reader) = &mut ranges else {
                return Some((end.saturating_sub(SOLID_ACK_PACKETS), end));
            };
            let word = reader.varint().ok()?;
            let start = end.saturating_sub(word / 2 + 1);
            if word & 1 == 1 {
                next_end = start.checked_sub(reader.varint().ok()?.saturating_add(1));
            }
            Some((start, end))
        })
    }
}

/// The most bytes that one more range of `len` packets, `gap` below the last, can take.
pub(super) fn range_bytes(gap: u64, len: u64) -> usize {
    varint_len(gap) + varint_len(len * 2)
}

#[derive(Clone, Debug)]
pub(super) struct PacketHeader<'a> {
    pub(super) flags: u8,
    pub(super) sequence_low: u64,
    pub(super) sequence_bits: u32,
    pub(super) ack: Option<Ack<'a>>,
    pub(super) clock: Option<Clock>,
    pub(super) loss: Option<PeerReport>,
}

impl<'a> PacketHeader<'a> {
    pub(super) fn read(reader: &mut ByteReader<'a>) -> Result<Self, WireError> {
        let first = reader.byte()?;
        let short = short::read_first_byte(first);
        let flags = short.map_or(first, |(flags, _)| flags);
        let has = |flag| flags & flag != 0;
        let (sequence_low, sequence_bits) = match short {
            Some((_, high)) => (high | reader.low::<1>()?, SHORT_SEQUENCE_BITS),
            None if has(LONG_SEQUENCE) => (reader.low::<4>()?, 32),
            None => (reader.low::<2>()?, 16),
        };
        let ack = has(ACK).then(|| Ack::read(flags, short.is_some(), reader)).transpose()?;
        let clock = match has(CLOCK) {
            true if short.is_some() => Some(Clock::AtState),
            true => Some(Clock::Reported(ClockReport::read(reader)?)),
            false => None,
        };
        let loss = has(LOSS).then(|| read_loss(reader)).transpose()?;
        Ok(Self { flags, sequence_low, sequence_bits, ack, clock, loss })
    }
}

fn read_loss(reader: &mut ByteReader<'_>) -> Result<PeerReport, WireError> {
    let (expected, missing) = (reader.varint()?, reader.varint()?);
    if missing > expected {
        return Err(WireError::Invalid("more packets missing than expected"));
    }
    Ok(PeerReport { expected, missing })
}
