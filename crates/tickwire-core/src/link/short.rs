//! The short form of a packet header, and when its small numbers cannot be misread.

use super::header::{ACK, ACK_DELAY, ACK_RANGES, CLOCK, LONG_SEQUENCE, LOSS, SEGMENTS, STATE};
use crate::Time;

/// A short sequence number is read as at most this far ahead of the one expected.
pub(super) const AHEAD_PACKETS: u64 = 128;
/// Or as at most this far behind it.
const BEHIND_PACKETS: u32 = 1024 - AHEAD_PACKETS as u32;

/// A short ack can name only this many of the newest packets.
pub(super) const ACK_PACKETS: u64 = 256;

/// No packet arrives five seconds after a later one, and the second under way counts too.
const READING_SECONDS: u64 = 6;
/// A sender looks further back, and so stops before its peer has to drop anything.
const WRITING_SECONDS: u64 = 8;

/// These flags mean nothing without `ACK`, so in a short header they say what it has.
const KIND: u8 = ACK_DELAY | ACK_RANGES;
const BARE: u8 = ACK_DELAY;
const WITH_ACK: u8 = ACK_RANGES;

/// A short header needs neither flag, and keeps its number's two high bits in their place.
const HIGH_BITS: [u8; 2] = [LONG_SEQUENCE, LOSS];

/// The first byte of a short header. `None` if `flags` name a field that it has no room for.
pub(super) fn first_byte(flags: u8, sequence: u64) -> Option<u8> {
    let kind = match flags & !(STATE | SEGMENTS | CLOCK) {
        0 => BARE,
        ACK => WITH_ACK,
        timed if timed == ACK | ACK_DELAY => KIND,
        _ => return None,
    };
    let high = [0, 1].map(|bit| HIGH_BITS[bit] * (sequence >> (8 + bit) & 1) as u8);
    Some(flags & (STATE | SEGMENTS | CLOCK) | kind | high[0] | high[1])
}

/// The flags and the sequence number's high bits. `None` if the header is not a short one.
pub(super) fn read_first_byte(byte: u8) -> Option<(u8, u64)> {
    let ack = match byte & (ACK | KIND) {
        BARE => 0,
        WITH_ACK => ACK,
        KIND => ACK | ACK_DELAY,
        _ => return None,
    };
    let high = [0, 1].map(|bit| u64::from(byte & HIGH_BITS[bit] != 0) << (8 + bit));
    Some((byte & (STATE | SEGMENTS | CLOCK) | ack, high[0] | high[1]))
}

/// How fast one direction's packet numbers have lately advanced.
#[derive(Debug, Default)]
pub(super) struct Pace {
    /// The low bits of the next number, as each recent second began.
    starts: [u32; WRITING_SECONDS as usize],
    second: u64,
}

impl Pace {
    fn packets_within(&mut self, seconds: u64, next: u64, now: Time) -> u32 {
        let slot = |second: u64| (second % WRITING_SECONDS) as usize;
        let second = now.since_origin().as_secs().max(self.second);
        for begun in (self.second + 1..second + 1).take(WRITING_SECONDS as usize) {
            self.starts[slot(begun)] = next as u32;
        }
        self.second = second;
        (next as u32).wrapping_sub(self.starts[slot((second + 1).wrapping_sub(seconds))])
    }

    /// Whether the packet `next` may have a short number, as far as its pace goes.
    pub(super) fn allows_short(&mut self, next: u64, now: Time) -> bool {
        self.packets_within(WRITING_SECONDS, next, now) < BEHIND_PACKETS - 16
    }

    /// Whether a late packet's short number could pass for a new one's.
    pub(super) fn is_ambiguous(&mut self, expected: u64, now: Time) -> bool {
        self.packets_within(READING_SECONDS, expected, now) >= BEHIND_PACKETS
    }
}
