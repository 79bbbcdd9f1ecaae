//! Finds the rate that the path can carry.
//!
//! The signal is delay, since a queue shows there first and radio loss says nothing about load.

use std::time::Duration;

use crate::Time;

/// Rates are in bytes per second.
const INITIAL_RATE: f64 = 384.0 * 1024.0;
const MIN_RATE: f64 = 4.0 * 1024.0;
const MAX_RATE: f64 = 128.0 * 1024.0 * 1024.0;

const ROUND: Duration = Duration::from_millis(100);

/// Delay over the path's own, beyond jitter, that means a queue.
const QUEUE_SECONDS: f64 = 0.03;

/// A queue of ours holds at least a packet's worth. Any delay that less would explain is the
/// path's own, and sending less would not shorten it.
const QUEUE_BYTES: f64 = 1200.0;

/// Loss beyond any radio link worth playing on: a policer, or a queue too short to show.
const CONGESTED_LOSS: f32 = 0.6;

/// What acks have shown since the last decision.
#[derive(Clone, Copy, Debug)]
struct RateWindow {
    began: Time,
    acked_bytes: usize,
    least_rtt_seconds: f64,
}

/// A run of decisions to slow down.
#[derive(Clone, Copy, Debug)]
struct Retreat {
    from_rate: f64,
    rtt_seconds: f64,
    level_rounds: u8,
}

#[derive(Debug)]
pub(super) struct RateControl {
    rate: f64,
    /// What the path delivered when it last had a queue.
    capacity: Option<f64>,
    base_rtt_seconds: f64,
    last_rtt_seconds: Option<f64>,
    jitter_seconds: f64,
    jitter_samples: u8,
    round: Option<RateWindow>,
    retreat: Option<Retreat>,
    /// Packets from before this say nothing about the present rate.
    judged_from: Time,
    grown_at: Time,
    was_limiting: bool,
}

impl Default for RateControl {
    fn default() -> Self {
        Self {
            rate: INITIAL_RATE,
            capacity: None,
            base_rtt_seconds: f64::INFINITY,
            last_rtt_seconds: None,
            jitter_seconds: 0.0,
            jitter_samples: 0,
            round: None,
            retreat: None,
            judged_from: Time::ZERO,
            grown_at: Time::ZERO,
            was_limiting: false,
        }
    }
}

impl RateControl {
    pub(super) fn bytes_per_second(&self) -> f64 {
        self.rate
    }

    /// The sender had use for most of what it was allowed.
    pub(super) fn note_limiting(&mut self) {
        self.was_limiting = true;
    }

    pub(super) fn note_acked(&mut self, bytes: usize) {
        if let Some(round) = &mut self.round {
            round.acked_bytes += bytes;
        }
    }

    /// Acks are back. What waited out the stall tells nothing about the path as it is now.
    pub(super) fn end_stall(&mut self, now: Time) {
        let before = self.retreat.take().map_or(self.rate, |retreat| retreat.from_rate);
        self.rate = (before / 2.0).max(before.min(INITIAL_RATE / 2.0));
        self.round = None;
        self.last_rtt_seconds = None;
        self.judged_from = now;
    }

    pub(super) fn note_rtt(&mut self, rtt: Duration, sent_at: Time, loss: f32, now: Time) {
        if sent_at < self.judged_from {
            return;
        }
        let seconds = rtt.as_secs_f64();
        if let Some(last) = self.last_rtt_seconds.replace(seconds) {
            // Only falls count: a queue that is building up must not pass for jitter.
            self.jitter_samples = (self.jitter_samples + 1).min(16);
            self.jitter_seconds +=
                ((last - seconds).max(0.0) - self.jitter_seconds) / f64::from(self.jitter_samples);
        }
        self.base_rtt_seconds = self.base_rtt_seconds.min(seconds);
        let fresh = RateWindow { began: now, acked_bytes: 0, least_rtt_seconds: f64::INFINITY };
        let round = self.round.get_or_insert(fresh);
        round.least_rtt_seconds = round.least_rtt_seconds.min(seconds);
        if now - round.began >= ROUND {
            let round = std::mem::replace(round, fresh);
            self.decide(round, loss, now);
        }
    }

    fn decide(&mut self, round: RateWindow, loss: f32, now: Time) {
        let delivered = round.acked_bytes as f64 / (now - round.began).as_secs_f64();
        let queue_seconds = round.least_rtt_seconds - self.base_rtt_seconds;
        if queue_seconds > QUEUE_SECONDS + 6.0 * self.jitter_seconds
            && queue_seconds * delivered > QUEUE_BYTES
        {
            self.back_off(round.least_rtt_seconds, delivered, now);
        } else if loss > CONGESTED_LOSS && self.was_limiting {
            self.rate = self.rate.min(delivered * 1.5).max(MIN_RATE);
            self.was_limiting = false;
        } else {
            self.retreat = None;
            if (now - self.grown_at).as_secs_f64() >= round.least_rtt_seconds {
                self.grow(now);
            }
        }
    }

    fn back_off(&mut self, rtt_seconds: f64, delivered: f64, now: Time) {
        let first = Retreat { from_rate: self.rate, rtt_seconds: 0.0, level_rounds: 0 };
        let retreat = self.retreat.get_or_insert(first);
        let level = (rtt_seconds - retreat.rtt_seconds).abs() < 0.01 + 4.0 * self.jitter_seconds;
        retreat.level_rounds = if level { retreat.level_rounds + 1 } else { 0 };
        retreat.rtt_seconds = rtt_seconds;
        if retreat.level_rounds == 2 {
            // Sending less would have drained a queue, so the path itself has become longer.
            (self.rate, self.base_rtt_seconds) = (retreat.from_rate, rtt_seconds);
            (self.retreat, self.capacity) = (None, None);
        } else {
            let share = (0.9 - (rtt_seconds - self.base_rtt_seconds)).max(0.5);
            self.rate = (self.rate.min(delivered) * share).max(MIN_RATE);
            self.capacity = Some(delivered);
        }
        self.judged_from = now;
        self.round = None;
    }

    fn grow(&mut self, now: Time) {
        let near_capacity = self.capacity.is_some_and(|capacity| self.rate < capacity * 1.3);
        let ceiling = if self.was_limiting { MAX_RATE } else { INITIAL_RATE.max(self.rate) };
        self.rate = (self.rate * if near_capacity { 1.08 } else { 1.5 }).min(ceiling);
        self.was_limiting = false;
        self.grown_at = now;
    }
}
