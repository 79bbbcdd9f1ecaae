//! When ticks are due.

use std::time::Duration;

use crate::Time;

/// A tick at one microhertz, in nanoseconds. With rates in microhertz, all else is integers.
const SLOWEST_NANOS: u128 = 1_000_000_000_000_000;

/// A fixed-rate schedule that does not drift: each deadline is computed from the first, so
/// neither rounding nor a late wake-up adds up.
///
/// ```
/// # use tickwire_core::{Time, tick::Pacer};
/// let mut pacer = Pacer::new(60);
/// let mut ticks = 0;
/// for millis in 0..1000 {
///     while pacer.take_tick(Time::from_millis(millis)) {
///         ticks += 1;
///     }
/// }
/// assert_eq!(ticks, 60);
/// ```
#[derive(Clone, Debug)]
pub struct Pacer {
    rate_microhertz: u64,
    max_catch_up_ticks: u32,
    multiplier: u8,
    origin: Option<Time>,
    /// Base intervals from the origin to the last deadline that was taken.
    taken: Option<u64>,
    dropped_ticks: u64,
}

impl Pacer {
    /// A schedule of `rate_hz` ticks a second, whose first tick is due at once.
    pub fn new(rate_hz: impl Into<f64>) -> Self {
        Self {
            rate_microhertz: ((rate_hz.into() * 1e6).round() as u64).max(1),
            max_catch_up_ticks: 5,
            multiplier: 1,
            origin: None,
            taken: None,
            dropped_ticks: 0,
        }
    }

    /// The most ticks that are due at once after a stall: 5 by default, and at least 1. The time
    /// of any more is given up.
    #[must_use]
    pub fn max_catch_up_ticks(self, ticks: u32) -> Self {
        Self { max_catch_up_ticks: ticks.max(1), ..self }
    }

    /// Stretches the interval, from the one now running on. Pass it
    /// [`Telemetry::multiplier`](super::Telemetry::multiplier) after each tick.
    pub fn set_multiplier(&mut self, multiplier: u8) {
        self.multiplier = multiplier.max(1);
    }

    /// Whether a tick is due, which then counts as run.
    pub fn take_tick(&mut self, now: Time) -> bool {
        let origin = *self.origin.get_or_insert(now);
        let elapsed = (now - origin).as_nanos() * u128::from(self.rate_microhertz) / SLOWEST_NANOS;
        let elapsed = u64::try_from(elapsed).unwrap_or(u64::MAX);
        let Some(late) = elapsed.checked_sub(self.next_interval()) else { return false };
        let stride = u64::from(self.multiplier);
        let dropped = (late / stride).saturating_sub(u64::from(self.max_catch_up_ticks) - 1);
        self.dropped_ticks += dropped;
        self.taken = Some(self.next_interval() + dropped * stride);
        true
    }

    /// When the next tick is due.
    pub fn next_deadline(&self) -> Time {
        let nanos = (u128::from(self.next_interval()) * SLOWEST_NANOS)
            .div_ceil(self.rate_microhertz.into());
        let since_origin = Duration::from_nanos(u64::try_from(nanos).unwrap_or(u64::MAX));
        self.origin.unwrap_or(Time::ZERO) + since_origin
    }

    /// How many ticks' time was given up after stalls.
    pub fn dropped_ticks(&self) -> u64 {
        self.dropped_ticks
    }

    fn next_interval(&self) -> u64 {
        self.taken.map_or(0, |taken| taken.saturating_add(self.multiplier.into()))
    }
}
