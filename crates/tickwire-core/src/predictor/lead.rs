//! Follows the server's advice on how far ahead of it a client should run.

use std::time::Duration;

use crate::session::ClockSync;

/// How much faster or slower steering may run the client's ticks.
const MAX_SLEW: f64 = 0.05;

/// The server's advice takes a round trip and about this long to reflect a change.
const ADVICE_DELAY_TICKS: f64 = 20.0;

/// An error this large, if it lasts, is jumped. Slewing would miss inputs for seconds.
const SNAP_TICKS: f64 = 6.0;

const MAX_EXTRA_TICKS: f64 = 32.0;

/// The clock's own lead falls when a link recovers, and what was taken off it must then give way.
/// A client that is behind the server sends no input, and so gets no advice to catch up.
const MIN_LEAD_TICKS: f64 = 1.0;

#[derive(Debug, Default)]
pub(super) struct Lead {
    /// What is added to the clock's own lead.
    pub(super) extra_ticks: f64,
    shortfall_ticks: f64,
    /// How much longer the last advice is followed. It runs out in an outage.
    advice_left_ticks: f64,
    /// For how long the error has been large.
    far_ticks: f64,
    clock_snaps: u64,
}

impl Lead {
    pub(super) fn advise(&mut self, shortfall_ticks: f64, clock: &ClockSync) {
        self.shortfall_ticks = shortfall_ticks;
        self.advice_left_ticks = ADVICE_DELAY_TICKS + f64::from(clock.ticks_per_snapshot());
    }

    pub(super) fn steer(&mut self, clock: &ClockSync, rtt: Duration, elapsed: Duration) {
        if self.clock_snaps != clock.snaps() {
            // What was learnt was about a link, or a clock, that is no more.
            *self = Self { clock_snaps: clock.snaps(), ..Self::default() };
        }
        let ticks = elapsed.div_duration_f64(clock.tick_interval()).min(self.advice_left_ticks);
        self.advice_left_ticks -= ticks;
        let delay_ticks = rtt.div_duration_f64(clock.tick_interval()) + ADVICE_DELAY_TICKS;
        let is_far = self.shortfall_ticks.abs() >= SNAP_TICKS;
        self.far_ticks = if is_far { self.far_ticks + ticks } else { 0.0 };
        let change = if self.far_ticks > 2.0 * delay_ticks {
            self.far_ticks = 0.0;
            self.shortfall_ticks
        } else {
            // Any faster, and the correction would overshoot before its effect was reported.
            (0.5 * self.shortfall_ticks / delay_ticks).clamp(-MAX_SLEW, MAX_SLEW) * ticks
        };
        let wanted_ticks = (self.extra_ticks + change).clamp(-MAX_EXTRA_TICKS, MAX_EXTRA_TICKS);
        self.extra_ticks = wanted_ticks.max(MIN_LEAD_TICKS - clock.lead_ticks());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harness::Harness;
    use crate::{Schema, Server};

    #[test]
    fn what_was_learnt_on_a_worse_link_never_puts_the_client_behind_the_server() {
        let mut harness = Harness::new(Server::builder(Schema::default()).build().unwrap(), 1);
        harness.join();
        let clock = harness.clients[0].clock().unwrap();
        let mut lead = Lead { extra_ticks: -20.0, clock_snaps: clock.snaps(), ..Lead::default() };
        lead.steer(clock, Duration::ZERO, clock.tick_interval());
        let ahead_ticks = clock.predicted_tick() + lead.extra_ticks - clock.server_tick();
        assert!((ahead_ticks - 1.0).abs() < 1e-6, "{ahead_ticks}");
    }
}
