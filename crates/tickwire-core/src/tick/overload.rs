//! The ladder that sustained overrun climbs and calm descends.

use std::fmt;

/// How much has been given up to keep the tick rate. Each level includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum OverloadLevel {
    /// Nothing.
    #[default]
    Normal,
    /// Systems of low priority run less often.
    Throttling,
    /// Each player's budget is half of what they were being sent.
    ReducedReplication,
    /// The interval between ticks is multiplied.
    Slowed,
    /// Even the longest interval is too short: the game should shed players.
    Shedding,
}

impl OverloadLevel {
    pub(super) const ALL: [Self; 5] =
        [Self::Normal, Self::Throttling, Self::ReducedReplication, Self::Slowed, Self::Shedding];
}

impl fmt::Display for OverloadLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Normal => "normal",
            Self::Throttling => "throttling",
            Self::ReducedReplication => "reduced replication",
            Self::Slowed => "slowed",
            Self::Shedding => "shedding",
        })
    }
}

/// When the overload level rises and falls.
///
/// Ticks are judged in windows. One window whose ticks, on average, do not fit their interval
/// raises the level a step. It falls a step after several windows in a row that would have fitted
/// the step below with room to spare.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OverloadPolicy {
    window_ticks: u32,
    calm_windows: u32,
    calm_ratio: f64,
    max_multiplier: u8,
}

impl Default for OverloadPolicy {
    fn default() -> Self {
        Self { window_ticks: 30, calm_windows: 6, calm_ratio: 0.7, max_multiplier: 4 }
    }
}

impl OverloadPolicy {
    /// How many ticks are judged together: 30 by default, and at least 1.
    #[must_use]
    pub fn window_ticks(self, ticks: u32) -> Self {
        Self { window_ticks: ticks.max(1), ..self }
    }

    /// How many calm windows in a row lower the level: 6 by default, and at least 1.
    #[must_use]
    pub fn calm_windows(self, windows: u32) -> Self {
        Self { calm_windows: windows.max(1), ..self }
    }

    /// The share of the interval under which a window is calm: 0.7 by default, held to 0.1–1.
    #[must_use]
    pub fn calm_ratio(self, ratio: f64) -> Self {
        Self { calm_ratio: if ratio.is_nan() { 0.1 } else { ratio.clamp(0.1, 1.0) }, ..self }
    }

    /// The most that the interval is multiplied by: 4 by default, held to 1–16. With 1, the game
    /// is never slowed.
    #[must_use]
    pub fn max_multiplier(self, multiplier: u8) -> Self {
        Self { max_multiplier: multiplier.clamp(1, 16), ..self }
    }

    /// The steps are normal, throttling, reduced replication, each multiplier from 2, shedding.
    fn top_step(&self) -> u8 {
        self.max_multiplier + 2
    }

    fn multiplier(&self, step: u8) -> u8 {
        step.saturating_sub(1).clamp(1, self.max_multiplier)
    }
}

/// One tick counts for at most this many intervals, so that a pause in a debugger is no overload.
const SPIKE_CAP: f64 = 4.0;

#[derive(Debug, Default)]
pub(super) struct Overload {
    policy: OverloadPolicy,
    step: u8,
    ratio_sum: f64,
    ticks: u32,
    calm_windows: u32,
}

impl Overload {
    pub(super) fn new(policy: OverloadPolicy) -> Self {
        Self { policy, ..Self::default() }
    }

    pub(super) fn level(&self) -> OverloadLevel {
        match self.step {
            step if step == self.policy.top_step() => OverloadLevel::Shedding,
            step => OverloadLevel::ALL[usize::from(step.min(3))],
        }
    }

    pub(super) fn multiplier(&self) -> u8 {
        self.policy.multiplier(self.step)
    }

    pub(super) fn observe(&mut self, overrun_ratio: f64) {
        self.ratio_sum += overrun_ratio.min(SPIKE_CAP * f64::from(self.multiplier()));
        self.ticks += 1;
        if self.ticks >= self.policy.window_ticks {
            let mean = self.ratio_sum / f64::from(self.ticks);
            (self.ratio_sum, self.ticks) = (0.0, 0);
            self.judge(mean);
        }
    }

    fn judge(&mut self, mean_ratio: f64) {
        let below = self.step.saturating_sub(1);
        let calm = mean_ratio < self.policy.calm_ratio * f64::from(self.policy.multiplier(below));
        self.calm_windows = if calm { self.calm_windows + 1 } else { 0 };
        let step = if mean_ratio > f64::from(self.multiplier()) {
            (self.step + 1).min(self.policy.top_step())
        } else if self.calm_windows >= self.policy.calm_windows {
            self.calm_windows = 0;
            below
        } else {
            self.step
        };
        if step != self.step {
            self.step = step;
            let (level, multiplier) = (self.level(), self.multiplier());
            tracing::warn!(%level, multiplier, mean_ratio, "the overload level changed");
        }
    }
}
