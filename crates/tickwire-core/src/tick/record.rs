//! What is known of one tick and of one system in it.

use std::fmt;
use std::time::Duration;

use super::OverloadLevel;
use crate::{Tick, Time};

/// One finished tick.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TickRecord {
    /// Its number.
    pub tick: Tick,
    /// When it began, on the telemetry's [`Clock`](super::Clock).
    pub started: Option<Time>,
    /// The time it was allowed: the base interval times the multiplier.
    pub target: Duration,
    /// The time it took. `None` without a clock.
    pub duration: Option<Duration>,
    /// The overload level that it ran under.
    pub level: OverloadLevel,
    /// How many base intervals it stood for.
    pub multiplier: u8,
}

impl TickRecord {
    /// The duration over the base interval, so above 1 is an overrun. A multiplier does not
    /// flatter it.
    pub fn overrun_ratio(&self) -> Option<f64> {
        let base_seconds = self.target.as_secs_f64() / f64::from(self.multiplier);
        Some(self.duration?.as_secs_f64() / base_seconds)
    }
}

/// A system of one [`Telemetry`](super::Telemetry).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SystemId(pub(super) u16);

impl SystemId {
    pub(crate) const fn at(index: u16) -> Self {
        Self(index)
    }

    /// How many systems were added before this one.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// Why a system did not run in a tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SkipReason {
    /// Its run condition was false.
    Condition,
    /// It runs every so many ticks, and this was not one of them.
    NotDue,
    /// Its priority is too low for the overload level.
    Throttled,
    /// The game's own loop neither ran it nor gave a reason.
    NotRun,
}

impl SkipReason {
    pub(super) const ALL: [Self; 4] =
        [Self::Condition, Self::NotDue, Self::Throttled, Self::NotRun];
}

impl fmt::Display for SkipReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Condition => "run condition false",
            Self::NotDue => "not due",
            Self::Throttled => "throttled by overload",
            Self::NotRun => "not run",
        })
    }
}

/// One system in one tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SystemRecord {
    /// Which system. [`TickRing::system_name`](super::TickRing::system_name) names it.
    pub system: SystemId,
    /// When it began, on the telemetry's [`Clock`](super::Clock).
    pub started: Option<Time>,
    /// The time it took. `None` when it was skipped, or without a clock.
    pub duration: Option<Duration>,
    /// The entities that it said it processed.
    pub entities: Option<u32>,
    /// Why it did not run, if it did not.
    pub skipped: Option<SkipReason>,
    /// For work split over threads, the time between the first and the last to finish.
    pub finish_gap: Option<Duration>,
}

impl SystemRecord {
    pub(super) const fn skipped(system: SystemId, reason: SkipReason) -> Self {
        Self {
            system,
            started: None,
            duration: None,
            entities: None,
            skipped: Some(reason),
            finish_gap: None,
        }
    }
}

/// What a server or a client calls at the end of each `send`, with itself and that call's time.
pub type AfterSend<End> = Box<dyn FnMut(&mut End, Time) + Send + Sync>;

/// Is told of each tick as it happens, on the game's thread: a bridge to a profiler, say.
pub trait TickObserver: Send + Sync {
    /// A tick began.
    fn tick_started(&mut self, _tick: Tick) {}

    /// A system finished or was skipped.
    fn system_completed(&mut self, _tick: Tick, _system: &SystemRecord) {}

    /// A tick ended, and can now be read from the ring.
    fn tick_ended(&mut self, _tick: &TickRecord) {}
}
