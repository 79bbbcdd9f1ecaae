//! Turns a rate into the bytes that may be sent now.

use std::time::Duration;

use super::rate::RateControl;
use crate::Time;
use crate::transport::MAX_PACKET_BYTES;

const PROBE_INTERVAL: Duration = Duration::from_millis(100);
const PROBE_BYTES: f64 = 400.0;

/// In bytes a second. With less, not even a goodbye would get out.
const MIN_BUDGET: u64 = 256;

/// A slow frame may save up this long for its one send.
const MAX_BURST: Duration = Duration::from_millis(250);

/// Overload never cuts a link below this many bytes a second.
const MIN_REDUCED_RATE: f64 = 2048.0;

/// How much a server may send to one client.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Budget {
    /// Whatever the path carries without building a queue.
    #[default]
    Adaptive,
    /// At most this many bytes a second, and less if the path carries less. It counts as at least 256.
    BytesPerSecond(u64),
    /// Everything at once, whatever the path carries. For benchmarks and local play.
    Unlimited,
}

#[derive(Debug, Default)]
pub(super) struct SendPacer {
    pub(super) control: RateControl,
    pub(super) budget: Budget,
    /// Negative after an overshoot, which later sends pay back.
    credit_bytes: f64,
    granted_bytes: f64,
    filled_at: Option<Time>,
    probed_at: Time,
    /// Bytes spent, fading over a second, which makes it a rate.
    spent_rate: f64,
    reduced_rate: Option<f64>,
}

impl SendPacer {
    pub(super) fn bytes_per_second(&self) -> Option<f64> {
        let path = self.control.bytes_per_second();
        let budget = match self.budget {
            Budget::Adaptive => Some(path),
            Budget::BytesPerSecond(limit) => Some(path.min(limit.max(MIN_BUDGET) as f64)),
            Budget::Unlimited => None,
        };
        budget.into_iter().chain(self.reduced_rate).reduce(f64::min)
    }

    /// Half of what is being sent, since half of a budget that is not used up would save nothing.
    pub(super) fn set_reduced(&mut self, reduced: bool) {
        let half = (self.spent_rate / 2.0).max(MIN_REDUCED_RATE);
        self.reduced_rate = reduced.then(|| self.reduced_rate.unwrap_or(half));
    }

    /// Starts a round of sending. Credit is saved up for `burst` at the most.
    pub(super) fn fill(&mut self, now: Time, burst: Duration, stalled: bool) {
        let elapsed =
            self.filled_at.replace(now).map_or(burst, |at| now - at).min(burst.max(MAX_BURST));
        self.spent_rate *= (1.0 - elapsed.as_secs_f64()).max(0.0);
        let mut limit = f64::from(i32::MAX);
        if let Some(rate) = self.bytes_per_second() {
            let most = (rate * burst.max(elapsed).as_secs_f64()).max(MAX_PACKET_BYTES as f64);
            limit = (self.credit_bytes + rate * elapsed.as_secs_f64()).min(most);
        }
        self.credit_bytes = limit;
        if stalled {
            // Starting the same round again must not use up its probe.
            let due = now == self.probed_at || now - self.probed_at >= PROBE_INTERVAL;
            self.probed_at = if due { now } else { self.probed_at };
            self.credit_bytes = if due { PROBE_BYTES } else { 0.0 };
        }
        self.granted_bytes = if stalled { f64::INFINITY } else { self.credit_bytes };
    }

    pub(super) fn credit_bytes(&self) -> usize {
        self.credit_bytes as usize
    }

    pub(super) fn spend(&mut self, bytes: usize) {
        self.credit_bytes -= bytes as f64;
        self.spent_rate += bytes as f64;
    }

    /// Ends a round of sending.
    pub(super) fn settle(&mut self) {
        let path_decides = self.bytes_per_second() == Some(self.control.bytes_per_second());
        let used_most =
            self.granted_bytes.is_finite() && self.credit_bytes < self.granted_bytes / 2.0;
        if path_decides && used_most {
            self.control.note_limiting();
        }
        // Acks go out whatever the budget, and must not run up a debt without end.
        self.credit_bytes = self.credit_bytes.max(-4.0 * MAX_PACKET_BYTES as f64);
    }
}
