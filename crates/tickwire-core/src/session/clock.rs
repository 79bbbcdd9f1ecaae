//! A client's idea of the server's clock.

use std::time::Duration;

use crate::link::{ClockReport, LinkStats};
use crate::{Tick, Time};

/// An error up to this is worked off by running fast or slow. A larger one is jumped.
const SNAP_SECONDS: f64 = 0.25;
const MIN_SNAP_TICKS: f64 = 4.0;

/// How much faster or slower a hand may run: little enough not to be seen.
const MAX_SLEW: f64 = 0.05;

/// Drawing aims no further back than this, which is within a client's history.
const MAX_DELAY_SNAPSHOTS: f64 = 56.0;

/// The share of its error that a hand works off in a second.
const SLEW_PER_SECOND: f64 = 2.0;

/// An input should wait this long on the server, beyond what jitter takes.
const SPARE_TICKS: f64 = 2.0;

/// With this much loss, two snapshots in a row are lost too often to ignore.
const HEAVY_LOSS: f32 = 0.03;

/// A reading that follows a target smoothly.
#[derive(Clone, Copy, Debug, Default)]
struct Hand {
    ticks: f64,
    snaps: u64,
}

impl Hand {
    fn follow(&mut self, target: f64, elapsed_ticks: f64, tick_seconds: f64) {
        self.ticks += elapsed_ticks;
        let error = target - self.ticks;
        if error.abs() > (SNAP_SECONDS / tick_seconds).max(MIN_SNAP_TICKS) {
            self.ticks = target;
            self.snaps += 1;
        } else {
            let share = (SLEW_PER_SECOND * elapsed_ticks * tick_seconds).min(1.0);
            self.ticks +=
                (error * share).clamp(-MAX_SLEW * elapsed_ticks, MAX_SLEW * elapsed_ticks);
        }
    }
}

/// Which tick to predict and which to draw, as of the client's last `receive`.
///
/// Ticks here are fractional: 7.25 is a quarter of the way from tick 7 to tick 8. Small errors are
/// slewed away at up to 5% of real time. An error over 250 ms, as after a pause in a debugger,
/// makes the readings snap.
#[derive(Clone, Debug)]
pub struct ClockSync {
    base_tick_seconds: f64,
    ticks_per_snapshot: f64,
    newest: ClockReport,
    updated_at: Option<Time>,
    /// The tick whose packets are arriving now, on average, and how far they scatter.
    arriving: f64,
    scatter_ticks: f64,
    samples: u32,
    late_samples: u32,
    heavy_loss: bool,
    is_host: bool,
    rtt_ticks: f64,
    predicted: Hand,
    drawn: Hand,
    /// Where a replay or a feed is, which is drawn in place of the live game.
    pub(crate) shown: Option<f64>,
}

impl ClockSync {
    pub(crate) fn new(tick_rate_hz: f64, ticks_per_snapshot: u32, tick: Tick) -> Self {
        Self {
            base_tick_seconds: tick_rate_hz.recip(),
            ticks_per_snapshot: f64::from(ticks_per_snapshot),
            newest: ClockReport { tick, multiplier: 1 },
            updated_at: None,
            arriving: tick.0 as f64,
            scatter_ticks: 0.0,
            samples: 0,
            late_samples: 0,
            heavy_loss: false,
            is_host: false,
            rtt_ticks: 0.0,
            predicted: Hand::default(),
            drawn: Hand::default(),
            shown: None,
        }
    }

    /// A host's snapshots are never late, so it draws toward the newest.
    pub(crate) fn for_host(self, is_host: bool) -> Self {
        Self { is_host, ..self }
    }

    /// The server's ticks a second, when it is not overloaded.
    pub fn tick_rate_hz(&self) -> f64 {
        self.base_tick_seconds.recip()
    }

    /// How many ticks lie between the server's snapshots.
    pub fn ticks_per_snapshot(&self) -> u32 {
        self.ticks_per_snapshot as u32
    }

    /// How many times longer than normal the server's ticks are, because of overload.
    pub fn tick_multiplier(&self) -> u8 {
        self.newest.multiplier
    }

    /// How long a tick takes at present.
    pub fn tick_interval(&self) -> Duration {
        Duration::from_secs_f64(self.tick_seconds())
    }

    /// Where the server is thought to be at this moment.
    pub fn server_tick(&self) -> f64 {
        self.arriving + self.rtt_ticks / 2.0
    }

    /// The tick to predict: an input for it that is sent now reaches the server in time.
    pub fn predicted_tick(&self) -> f64 {
        self.predicted.ticks.max(0.0)
    }

    /// The tick to draw other entities at: the snapshot after it has almost always come.
    pub fn drawn_tick(&self) -> f64 {
        self.shown.unwrap_or(self.drawn.ticks.max(0.0))
    }

    /// How far the predicted tick is ahead of the server.
    pub fn lead_ticks(&self) -> f64 {
        self.predicted.ticks - self.server_tick()
    }

    /// How far the drawn tick is behind the snapshots that are arriving.
    pub fn interpolation_delay_ticks(&self) -> f64 {
        self.arriving - self.shown.unwrap_or(self.drawn.ticks)
    }

    /// How many times the predicted tick has jumped instead of slewing.
    pub fn snaps(&self) -> u64 {
        self.predicted.snaps
    }

    /// How far from their mean time packets arrive.
    pub(crate) fn scatter_ticks(&self) -> f64 {
        self.scatter_ticks
    }

    fn tick_seconds(&self) -> f64 {
        self.base_tick_seconds * f64::from(self.newest.multiplier)
    }

    /// Puts every hand where a replay is.
    pub(crate) fn follow_shown(&mut self) {
        self.arriving = self.drawn_tick();
        self.predicted.ticks = self.arriving;
    }

    /// Lets time pass with no connection.
    pub(crate) fn coast(&mut self, now: Time) {
        let elapsed_ticks = self.pass_time(now);
        self.predicted.ticks += elapsed_ticks;
        self.drawn.ticks += elapsed_ticks;
    }

    fn pass_time(&mut self, now: Time) -> f64 {
        let elapsed = now - self.updated_at.replace(now).unwrap_or(now);
        let elapsed_ticks = elapsed.as_secs_f64() / self.tick_seconds();
        self.arriving += elapsed_ticks;
        elapsed_ticks
    }

    /// `report` is the newest since the last update. Older ones only show how long we did not look.
    pub(crate) fn update(&mut self, now: Time, report: Option<ClockReport>, link: &LinkStats) {
        let is_first = self.updated_at.is_none();
        let elapsed_ticks = self.pass_time(now);
        if let Some(report) = report {
            self.take_sample(report);
        }
        let tick_seconds = self.tick_seconds();
        let ticks = |time: Option<Duration>| time.unwrap_or_default().as_secs_f64() / tick_seconds;
        self.rtt_ticks = ticks(link.rtt);
        // The estimator's first deviation is a guess of half the round trip, so it is capped by
        // what has really been seen.
        let deviation_ticks = ticks(link.rtt_deviation).min(1.0 + 3.0 * self.scatter_ticks);
        let predicted = self.arriving + self.rtt_ticks + 2.0 * deviation_ticks + SPARE_TICKS;
        let drawn = self.arriving - self.wanted_delay_ticks(link);
        if is_first {
            (self.predicted.ticks, self.drawn.ticks) = (predicted, drawn);
        }
        self.predicted.follow(predicted, elapsed_ticks, tick_seconds);
        self.drawn.follow(drawn, elapsed_ticks, tick_seconds);
    }

    /// Keeps drawing from falling so far behind the newest snapshot that its states are forgotten.
    pub(crate) fn draw_from(&mut self, oldest: Tick) {
        self.drawn.ticks = self.drawn.ticks.max(oldest.0 as f64);
    }

    /// One interval to have a snapshot to draw toward, one or two to ride out losses, and jitter.
    fn wanted_delay_ticks(&mut self, link: &LinkStats) -> f64 {
        if self.is_host {
            return self.ticks_per_snapshot;
        }
        let threshold = if self.heavy_loss { HEAVY_LOSS / 2.0 } else { HEAVY_LOSS };
        self.heavy_loss = link.recent_inbound_loss.is_some_and(|loss| loss > threshold);
        let intervals = if self.heavy_loss { 3.0 } else { 2.0 };
        let ticks = intervals * self.ticks_per_snapshot + 2.0 * self.scatter_ticks;
        ticks.min(MAX_DELAY_SNAPSHOTS * self.ticks_per_snapshot)
    }

    fn take_sample(&mut self, report: ClockReport) {
        if self.samples == 0 && report.tick < self.newest.tick {
            return;
        }
        let error = report.tick.0 as f64 - self.arriving;
        let wild =
            (SNAP_SECONDS / self.tick_seconds()).max(MIN_SNAP_TICKS) + 4.0 * self.scatter_ticks;
        let is_newest = report.tick >= self.newest.tick;
        // A packet cannot be early, but it can be late for reasons that pass.
        self.late_samples =
            if error < -wild { self.late_samples + u32::from(is_newest) } else { 0 };
        let new_pace = is_newest && report.multiplier != self.newest.multiplier;
        if error > wild || self.late_samples >= 3 || new_pace {
            (self.samples, self.late_samples) = (0, 0);
        }
        if is_newest {
            self.newest = report;
        }
        if self.late_samples > 0 || error < -wild && self.samples > 0 {
            return;
        }
        self.samples = (self.samples + 1).min(16);
        self.arriving += error / f64::from(self.samples.min(10));
        if self.samples > 1 {
            self.scatter_ticks +=
                (error.abs() - self.scatter_ticks) / f64::from(self.samples.max(4));
        }
    }
}
