//! A client's choices about prediction and drawing.

use std::time::Duration;

use super::{InputDelay, Redundancy};

/// How a client predicts and draws. The defaults suit an action game.
///
/// ```
/// # use std::time::Duration;
/// # use tickwire_core::prediction::PredictionOptions;
/// let settings = PredictionOptions::default().max_replay_ticks(30).smoothing(Duration::ZERO);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct PredictionOptions {
    pub(super) is_enabled: bool,
    pub(super) max_replay_ticks: u64,
    pub(super) smoothing: Duration,
    pub(super) max_extrapolation: Duration,
    pub(super) redundancy: Redundancy,
    pub(super) input_delay: InputDelay,
}

impl Default for PredictionOptions {
    fn default() -> Self {
        Self {
            is_enabled: true,
            max_replay_ticks: 64,
            smoothing: Duration::from_millis(50),
            max_extrapolation: Duration::from_millis(100),
            redundancy: Redundancy::Adaptive,
            input_delay: InputDelay::Fixed(Duration::ZERO),
        }
    }
}

impl PredictionOptions {
    /// With `false`, inputs are still sent, but the step is not run and everything is interpolated.
    pub fn enabled(self, is_enabled: bool) -> Self {
        Self { is_enabled, ..self }
    }

    /// The furthest that prediction runs ahead of the server's newest state, and so the deepest
    /// replay: 64 unless set, and kept between 1 and 256. Past it the player's entities wait for
    /// the server, while inputs are still recorded and sent.
    pub fn max_replay_ticks(self, ticks: u32) -> Self {
        Self { max_replay_ticks: ticks.clamp(1, 256).into(), ..self }
    }

    /// The time in which half of a correction fades from what is drawn: 50 ms unless set. Zero
    /// shows every correction at once.
    pub fn smoothing(self, half_life: Duration) -> Self {
        Self { smoothing: half_life, ..self }
    }

    /// How long an entity keeps moving past its last known state: 100 ms unless set.
    pub fn max_extrapolation(self, max_extrapolation: Duration) -> Self {
        Self { max_extrapolation, ..self }
    }

    /// How many earlier ticks each input packet repeats.
    pub fn redundancy(self, redundancy: Redundancy) -> Self {
        Self { redundancy, ..self }
    }

    /// How long the player's input waits before it shows: not at all unless set. A change during
    /// play takes ten ticks for each tick of it.
    pub fn input_delay(self, input_delay: InputDelay) -> Self {
        Self { input_delay, ..self }
    }
}
