//! A bad link, made on purpose.

mod lane;
mod simulated_link;
mod spec;
mod trace;
mod wording;

use std::sync::Arc;

pub use self::simulated_link::{Direction, SimulatedLink};
use self::trace::Trace;

/// Why a [`LinkSimulation`] could not be read or set.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LinkSimulationError {
    /// This build cannot simulate. See [`LinkSimulation::is_available`].
    #[error(
        "link simulation is not available in this release build (turn on the cargo feature `simulate`)"
    )]
    Unavailable,
    /// A part of a link spec is not understood.
    #[error("link spec, at `{part}`: {cause}")]
    #[non_exhaustive]
    Spec {
        /// The part, as written.
        part: String,
        /// What is wrong, and the way out.
        cause: String,
    },
    /// A trace cannot be read.
    #[error("{file}{}: {cause}", line.map(|line| format!(", line {line}")).unwrap_or_default())]
    #[non_exhaustive]
    Trace {
        /// The trace's name.
        file: String,
        /// The line at fault, from 1, where there is one.
        line: Option<usize>,
        /// What is wrong, and the way out.
        cause: String,
    },
}

/// What happens to packets in one direction.
#[derive(Clone, Debug, Default, PartialEq)]
struct Conditions {
    delay_ms: f64,
    jitter_ms: f64,
    loss_percent: f64,
    /// The mean length of a run of losses. Up to 1, losses are independent.
    burst_packets: f64,
    duplicate_percent: f64,
    /// Zero is no cap.
    rate_kbps: f64,
    queue_ms: Option<f64>,
    trace: Option<Arc<Trace>>,
}

impl Conditions {
    fn is_active(&self) -> bool {
        let values = [
            self.delay_ms,
            self.jitter_ms,
            self.loss_percent,
            self.duplicate_percent,
            self.rate_kbps,
        ];
        self.trace.is_some() || values.iter().any(|&value| value > 0.0)
    }
}

/// The latency, jitter, loss and other faults to add to a link. The default is off.
///
/// Negative values and NaN count as 0, and values past a limit count as the limit. "Up" is from
/// client to server, whichever end simulates.
///
/// ```
/// # use tickwire_core::link::LinkSimulation;
/// let built = LinkSimulation::OFF.with_latency_ms(100.0).with_jitter_ms(20.0).with_loss_percent(2.0);
/// assert_eq!(built, "rtt=100ms,jitter=20ms,loss=2%".parse()?);
/// assert_eq!(built.to_string(), "100 ms round trip, 20 ms jitter, 2% loss");
/// # Ok::<(), tickwire_core::link::LinkSimulationError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LinkSimulation {
    up: Conditions,
    down: Conditions,
}

const MAX_BURST_PACKETS: f64 = 10_000.0;
const MIN_RATE_KBPS: f64 = 1.0;
const MAX_RATE_KBPS: f64 = 1e8;
const MAX_QUEUE_MS: f64 = 60_000.0;

fn bounded(value: f64, max: f64) -> f64 {
    if value > 0.0 { value.min(max) } else { 0.0 }
}

impl LinkSimulation {
    /// The most latency, and the most jitter, that can be set.
    pub const MAX_DELAY_MS: f64 = 5000.0;

    /// Changes nothing.
    pub const OFF: Self = {
        const CLEAN: Conditions = Conditions {
            delay_ms: 0.0,
            jitter_ms: 0.0,
            loss_percent: 0.0,
            burst_packets: 0.0,
            duplicate_percent: 0.0,
            rate_kbps: 0.0,
            queue_ms: None,
            trace: None,
        };
        Self { up: CLEAN, down: CLEAN }
    };

    /// Whether this build can simulate: a debug build, or one with the cargo feature `simulate`.
    ///
    /// Where it cannot, setting an active simulation is an error and changes nothing, so that a
    /// shipped game cannot be made to lag by a stray setting.
    pub const fn is_available() -> bool {
        cfg!(any(debug_assertions, feature = "simulate"))
    }

    /// [`LinkSimulationError::Unavailable`] if this is active and the build cannot simulate.
    pub fn check_available(&self) -> Result<(), LinkSimulationError> {
        if self.is_active() && !Self::is_available() {
            return Err(LinkSimulationError::Unavailable);
        }
        Ok(())
    }

    /// Whether any packet could be changed.
    pub fn is_active(&self) -> bool {
        self.up.is_active() || self.down.is_active()
    }

    /// A link that is like `up` from client to server, and like `down` from server to client.
    pub fn asymmetric(up: Self, down: Self) -> Self {
        Self { up: up.up, down: down.down }
    }

    /// Adds this much round trip: half on what the link sends, half on what it receives.
    #[must_use]
    pub fn with_latency_ms(self, round_trip_ms: f64) -> Self {
        self.each(|way| way.delay_ms = bounded(round_trip_ms, Self::MAX_DELAY_MS) / 2.0)
    }

    /// Moves each packet's delay by up to half of this either way, so that packets reorder.
    #[must_use]
    pub fn with_jitter_ms(self, jitter_ms: f64) -> Self {
        self.each(|way| way.jitter_ms = bounded(jitter_ms, Self::MAX_DELAY_MS))
    }

    /// Loses this share of packets in each direction.
    #[must_use]
    pub fn with_loss_percent(self, percent: f64) -> Self {
        self.each(|way| way.loss_percent = bounded(percent, 100.0))
    }

    /// Gathers the losses into runs of this mean length. Their share stays the same.
    #[must_use]
    pub fn with_burst_packets(self, mean_packets: f64) -> Self {
        self.each(|way| way.burst_packets = bounded(mean_packets, MAX_BURST_PACKETS))
    }

    /// Delivers this share of packets twice.
    #[must_use]
    pub fn with_duplicate_percent(self, percent: f64) -> Self {
        self.each(|way| way.duplicate_percent = bounded(percent, 100.0))
    }

    /// Caps each direction at this many kbit/s, with a queue in front. Zero lifts the cap.
    #[must_use]
    pub fn with_rate_kbps(self, kbps: f64) -> Self {
        let kbps = if kbps > 0.0 { kbps.clamp(MIN_RATE_KBPS, MAX_RATE_KBPS) } else { 0.0 };
        self.each(|way| way.rate_kbps = kbps)
    }

    /// Drops a packet that would wait longer than this for a cap or a capacity trace.
    ///
    /// Unless set, a cap queues 250 ms and a trace holds packets through its stalls.
    #[must_use]
    pub fn with_queue_ms(self, queue_ms: f64) -> Self {
        self.each(|way| way.queue_ms = Some(bounded(queue_ms, MAX_QUEUE_MS)))
    }

    /// Whether a cap or a trace may limit how much gets through.
    pub fn limits_rate(&self) -> bool {
        [&self.up, &self.down].iter().any(|way| way.rate_kbps > 0.0 || way.trace.is_some())
    }

    /// The added round trip, without what a cap or a trace adds.
    pub fn latency_ms(&self) -> f64 {
        self.up.delay_ms + self.down.delay_ms
    }

    /// The jitter of the worse direction.
    pub fn jitter_ms(&self) -> f64 {
        self.up.jitter_ms.max(self.down.jitter_ms)
    }

    /// The loss of the worse direction.
    pub fn loss_percent(&self) -> f64 {
        self.up.loss_percent.max(self.down.loss_percent)
    }

    fn each(mut self, change: impl Fn(&mut Conditions)) -> Self {
        change(&mut self.up);
        change(&mut self.down);
        self
    }
}
