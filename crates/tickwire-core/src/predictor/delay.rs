//! Input delay: how far prediction stays behind the tick that inputs are made for.

use std::time::Duration;

use crate::link::LinkStats;
use crate::session::ClockSync;

/// With the longest lead, this is as much as a server's buffer takes.
const MAX_DELAY_TICKS: f64 = 30.0;

/// How much faster or slower the predicted ticks run while the delay changes.
const MAX_SLEW: f64 = 0.1;

/// How far prediction stays ahead of arriving snapshots, beyond a frame and what jitter takes.
const SPARE_TICKS: f64 = 1.5;

/// Up to this share of lost packets, a rollback for each is better than waiting for them.
const RARE_LOSS: f32 = 0.004;

/// A frame longer than this is a hitch, and says nothing of the next.
const MAX_FRAME_TICKS: f64 = 8.0;

/// How long a player's input waits before it shows. Each tick of waiting is one tick less to
/// predict, for other players as well. It is at most 30 ticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InputDelay {
    /// Always this long, to the nearest tick.
    Fixed(Duration),
    /// Long enough for others' [relayed](crate::ServerBuilder::relay_inputs) inputs to come before
    /// they are needed, which is a little over the round trip, and at most this long.
    RoundTripUpTo(Duration),
}

#[derive(Debug, Default)]
pub(super) struct Delay {
    /// `None` until the first frame.
    ticks: Option<f64>,
    /// The recent mean.
    frame_ticks: f64,
}

impl Delay {
    pub(super) fn ticks(&self) -> f64 {
        self.ticks.unwrap_or(0.0)
    }

    pub(super) fn follow(
        &mut self,
        option: InputDelay,
        clock: &ClockSync,
        link: &LinkStats,
        elapsed: Duration,
    ) {
        let in_ticks = |time: Duration| time.div_duration_f64(clock.tick_interval());
        let wanted = match option {
            InputDelay::Fixed(delay) => in_ticks(delay).round(),
            InputDelay::RoundTripUpTo(limit) => {
                // An input may wait a tick for the server's next, and one more after a loss.
                let losses = [link.recent_inbound_loss, link.recent_outbound_loss];
                let is_lossy = losses.into_iter().flatten().any(|share| share > RARE_LOSS);
                let waiting_ticks = if is_lossy { 2.0 } else { 1.0 };
                let travel_ticks = in_ticks(link.rtt.unwrap_or_default());
                (travel_ticks + waiting_ticks + 4.0 * clock.scatter_ticks()).min(in_ticks(limit))
            }
        };
        let (wanted, frame) = (wanted.min(MAX_DELAY_TICKS), in_ticks(elapsed).min(MAX_FRAME_TICKS));
        let ticks = self.ticks.get_or_insert(wanted);
        *ticks += (wanted - *ticks).clamp(-MAX_SLEW * frame, MAX_SLEW * frame);
        self.frame_ticks += (frame - self.frame_ticks) / 8.0;
    }

    /// The least that must be added to the clock's lead. A snapshot has to find its tick predicted
    /// by the frame before, so a delay beyond the round trip sends inputs earlier instead.
    pub(super) fn least_extra_ticks(&self, clock: &ClockSync) -> f64 {
        if self.ticks() == 0.0 {
            return f64::MIN;
        }
        let arriving = clock.drawn_tick() + clock.interpolation_delay_ticks();
        let margin_ticks = SPARE_TICKS + self.frame_ticks.max(1.0) + 2.0 * clock.scatter_ticks();
        arriving + margin_ticks + self.ticks() - clock.predicted_tick()
    }
}
