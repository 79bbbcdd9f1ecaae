//! One direction of a simulated link: each packet's fate, and the packets on their way.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use super::Conditions;
use super::trace::{Cursor, Recording};
use crate::Time;
use crate::transport::MAX_PACKET_BYTES;

/// Past either limit a packet is dropped, as by a router.
const MAX_HELD_PACKETS: usize = 16_384;
const MAX_HELD_BYTES: usize = 16 << 20;

const DEFAULT_QUEUE_MS: f64 = 250.0;

/// IPv4 and UDP headers, which take their share of a capped link.
const HEADER_BYTES: usize = 28;

/// How long buffers that nothing has needed are kept.
const SHRINK_PERIOD: Duration = Duration::from_secs(10);

fn millis(ms: f64) -> Duration {
    Duration::from_nanos((ms * 1e6).round() as u64)
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct DelayedPacket {
    due: Time,
    /// Keeps packets that are due together in the order they were sent.
    order: u64,
    bytes: Vec<u8>,
}

/// How far a trace has been played.
#[derive(Debug)]
struct Playback {
    start: Time,
    cursor: Cursor,
    last_exit: Time,
}

#[derive(Debug)]
pub(super) struct DelayLine {
    conditions: Conditions,
    rng: fastrand::Rng,
    in_burst: bool,
    cap_free_at: Time,
    playback: Option<Playback>,
    held: BinaryHeap<Reverse<DelayedPacket>>,
    held_bytes: usize,
    pushed: u64,
    /// The packet that `pop` last lent.
    lent: Vec<u8>,
    spare: Vec<Vec<u8>>,
    peak_packets: usize,
    shrink_at: Time,
}

impl DelayLine {
    pub(super) fn new(rng: fastrand::Rng) -> Self {
        Self {
            conditions: Conditions::default(),
            rng,
            in_burst: false,
            cap_free_at: Time::ZERO,
            playback: None,
            held: BinaryHeap::new(),
            held_bytes: 0,
            pushed: 0,
            lent: Vec::new(),
            spare: Vec::new(),
            peak_packets: 0,
            shrink_at: Time::ZERO,
        }
    }

    pub(super) fn set(&mut self, conditions: &Conditions) {
        if self.conditions.trace != conditions.trace {
            self.playback = None;
        }
        self.conditions = conditions.clone();
    }

    /// Starts the trace, unless it is running. It must be before a packet is pushed.
    pub(super) fn start_trace(&mut self, now: Time) {
        self.playback.get_or_insert(Playback {
            start: now,
            cursor: Cursor::default(),
            last_exit: now,
        });
    }

    pub(super) fn push(&mut self, now: Time, packet: &[u8]) {
        let wire_bytes = packet.len() + HEADER_BYTES;
        let capped = self.pass_cap(now, wire_bytes);
        let Some(exit) = capped.and_then(|exit| self.pass_trace(exit, wire_bytes)) else { return };
        if self.loses() {
            return;
        }
        let copies = 1 + u8::from(self.rng.f64() * 100.0 < self.conditions.duplicate_percent);
        for _ in 0..copies {
            let shift_ms = (self.rng.f64() - 0.5) * self.conditions.jitter_ms;
            self.hold(exit + millis((self.conditions.delay_ms + shift_ms).max(0.0)), packet);
        }
    }

    pub(super) fn pop(&mut self, now: Time) -> Option<&[u8]> {
        if now >= self.shrink_at {
            self.shrink(now);
        }
        self.next_due().filter(|&due| due <= now)?;
        let Reverse(held) = self.held.pop()?;
        self.held_bytes -= held.bytes.len();
        self.spare.push(std::mem::replace(&mut self.lent, held.bytes));
        Some(&self.lent)
    }

    pub(super) fn next_due(&self) -> Option<Time> {
        self.held.peek().map(|Reverse(held)| held.due)
    }

    /// Bursts follow Gilbert's two-state model, in which every packet of a burst is lost.
    fn loses(&mut self) -> bool {
        let share = self.conditions.loss_percent / 100.0;
        let burst_packets = self.conditions.burst_packets;
        // Independent losses already come in runs of 1 / (1 - share).
        let chance = if burst_packets * (1.0 - share) <= 1.0 || share == 0.0 {
            share
        } else if self.in_burst {
            1.0 - 1.0 / burst_packets
        } else {
            share / (burst_packets * (1.0 - share))
        };
        self.in_burst = self.rng.f64() < chance;
        self.in_burst
    }

    /// When the packet has passed the bandwidth cap. `None` when the queue is full.
    fn pass_cap(&mut self, now: Time, wire_bytes: usize) -> Option<Time> {
        if self.conditions.rate_kbps == 0.0 {
            return Some(now);
        }
        if self.cap_free_at - now > millis(self.conditions.queue_ms.unwrap_or(DEFAULT_QUEUE_MS)) {
            return None;
        }
        let crossing = millis(wire_bytes as f64 * 8.0 / self.conditions.rate_kbps);
        self.cap_free_at = self.cap_free_at.max(now) + crossing;
        Some(self.cap_free_at)
    }

    /// When the packet has passed the trace, which keeps order.
    fn pass_trace(&mut self, ready: Time, wire_bytes: usize) -> Option<Time> {
        let Some(trace) = &self.conditions.trace else { return Some(ready) };
        let playback = self.playback.as_mut()?;
        let elapsed = ready - playback.start;
        let exit = match &trace.recording {
            Recording::RoundTrips(pings) => ready + pings.delay(elapsed)?,
            Recording::Capacity(slots) => {
                let (begin, end, cursor) = slots.cross(playback.cursor, elapsed, wire_bytes);
                let is_late =
                    self.conditions.queue_ms.is_some_and(|ms| begin - elapsed > millis(ms));
                if is_late || self.held.len() >= MAX_HELD_PACKETS {
                    return None;
                }
                playback.cursor = cursor;
                playback.start + end
            }
        };
        playback.last_exit = playback.last_exit.max(exit);
        Some(playback.last_exit)
    }

    fn hold(&mut self, due: Time, packet: &[u8]) {
        if self.held.len() >= MAX_HELD_PACKETS || self.held_bytes + packet.len() > MAX_HELD_BYTES {
            return;
        }
        let mut bytes = self.spare.pop().unwrap_or_default();
        bytes.clear();
        // One size for all, so that any spare buffer fits any packet.
        let capacity = packet.len().max(MAX_PACKET_BYTES);
        bytes.shrink_to(capacity);
        bytes.reserve_exact(capacity);
        bytes.extend_from_slice(packet);
        self.held_bytes += packet.len();
        self.pushed += 1;
        self.held.push(Reverse(DelayedPacket { due, order: self.pushed, bytes }));
        self.peak_packets = self.peak_packets.max(self.held.len());
    }

    fn shrink(&mut self, now: Time) {
        let kept_packets = 2 * self.peak_packets + 16;
        self.spare.truncate(kept_packets);
        self.spare.shrink_to(2 * kept_packets);
        self.held.shrink_to(2 * kept_packets);
        self.peak_packets = self.held.len();
        self.shrink_at = now + SHRINK_PERIOD;
    }
}
