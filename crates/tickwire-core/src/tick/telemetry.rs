//! The writer of the ring.

use std::fmt;
use std::ops::Add;
use std::time::Duration;

use super::overload::Overload;
use super::{
    Clock, MAX_RING_TICKS, MAX_SYSTEMS, OverloadLevel, OverloadPolicy, SkipReason, SystemId,
    SystemRecord, SystemTimer, TickObserver, TickRecord, TickRing,
};
use crate::{Tick, Time};

const MIN_RATE_HZ: f64 = 0.001;
const MAX_RATE_HZ: f64 = 100_000.0;

/// Why telemetry could not be set up.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum TelemetryError {
    /// The ring's size is not allowed.
    #[error(
        "the tick ring cannot hold {0} ticks: give `ring_ticks` a power of two from 2 to \
         {MAX_RING_TICKS}, such as 1024"
    )]
    RingSize(usize),
    /// The tick rate is not allowed.
    #[error("the tick rate cannot be {0} Hz: give a rate from {MIN_RATE_HZ} to {MAX_RATE_HZ}")]
    Rate(f64),
    /// There is no room for this system.
    #[error("system `{0}` is one too many: the limit is {MAX_SYSTEMS}, so time some as one")]
    TooManySystems(String),
    /// Another system has this name.
    #[error("there is already a system named `{0}`: give each its own name")]
    DuplicateSystem(String),
}

/// How ticks are recorded.
#[derive(Clone, Debug)]
pub struct TelemetryOptions {
    ring_ticks: usize,
    clock: Clock,
    overload: Option<OverloadPolicy>,
}

impl Default for TelemetryOptions {
    fn default() -> Self {
        Self { ring_ticks: 1024, clock: Clock::default(), overload: None }
    }
}

impl TelemetryOptions {
    /// How many ticks the ring holds: a power of two, 1,024 by default.
    #[must_use]
    pub fn ring_ticks(self, ticks: usize) -> Self {
        Self { ring_ticks: ticks, ..self }
    }

    /// Where durations come from.
    #[must_use]
    pub fn clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// Responds to sustained overrun. It is off by default, because the loop must then follow
    /// [`Telemetry::multiplier`], as a [`TickLoop`](super::TickLoop) does.
    #[must_use]
    pub fn overload(self, policy: OverloadPolicy) -> Self {
        Self { overload: Some(policy), ..self }
    }
}

/// Times ticks and their systems, and keeps the overload level.
///
/// A server begins and ends the ticks of its own telemetry, so a game only times its systems:
///
/// ```
/// # use tickwire_core::tick::{Telemetry, TelemetryOptions};
/// # let mut telemetry = Telemetry::new(60, TelemetryOptions::default())?;
/// let physics = telemetry.add_system("physics")?;
/// // In each tick:
/// let timer = telemetry.start(physics);
/// timer.add_entities(500);
/// telemetry.finish(timer);
/// # Ok::<(), tickwire_core::tick::TelemetryError>(())
/// ```
pub struct Telemetry {
    rate_hz: f64,
    ring: TickRing,
    clock: Clock,
    overload: Option<Overload>,
    observer: Option<Box<dyn TickObserver>>,
    tick: Tick,
    open: Option<OpenTick>,
    systems: Vec<SystemRecord>,
}

#[derive(Clone, Copy)]
struct OpenTick {
    started: Option<Time>,
    /// The time that systems took before `started`.
    earlier: Duration,
}

impl Telemetry {
    /// Telemetry for a loop of `rate_hz` ticks a second, from tick 0. Allocates the ring.
    pub fn new(rate_hz: impl Into<f64>, options: TelemetryOptions) -> Result<Self, TelemetryError> {
        Self::starting_at(Tick(0), rate_hz.into(), options)
    }

    pub(crate) fn starting_at(
        tick: Tick,
        rate_hz: f64,
        options: TelemetryOptions,
    ) -> Result<Self, TelemetryError> {
        if !(MIN_RATE_HZ..=MAX_RATE_HZ).contains(&rate_hz) {
            return Err(TelemetryError::Rate(rate_hz));
        }
        let ticks = options.ring_ticks;
        if !ticks.is_power_of_two() || !(2..=MAX_RING_TICKS).contains(&ticks) {
            return Err(TelemetryError::RingSize(ticks));
        }
        Ok(Self {
            rate_hz,
            ring: TickRing::new(Duration::from_secs_f64(1.0 / rate_hz), ticks),
            clock: options.clock,
            overload: options.overload.map(Overload::new),
            observer: None,
            tick,
            open: None,
            systems: Vec::new(),
        })
    }

    /// Gives a system its column in the ring.
    pub fn add_system(&mut self, name: &str) -> Result<SystemId, TelemetryError> {
        if self.ring.system_names().any(|other| other == name) {
            return Err(TelemetryError::DuplicateSystem(name.into()));
        }
        if self.systems.len() == MAX_SYSTEMS {
            return Err(TelemetryError::TooManySystems(name.into()));
        }
        let system = SystemId(self.systems.len() as u16);
        self.ring.add_column(system, name);
        self.systems.push(SystemRecord::skipped(system, SkipReason::NotRun));
        Ok(system)
    }

    /// Replaces the observer.
    pub fn set_observer(&mut self, observer: impl TickObserver + 'static) {
        self.observer = Some(Box::new(observer));
    }

    /// The ring, which can be cloned to other threads.
    pub fn ring(&self) -> &TickRing {
        &self.ring
    }

    /// The base rate, in ticks a second.
    pub fn rate_hz(&self) -> f64 {
        self.rate_hz
    }

    /// The tick that is running, or the next to run.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// The overload level, which only rises with an [`OverloadPolicy`].
    pub fn level(&self) -> OverloadLevel {
        self.overload.as_ref().map_or(OverloadLevel::Normal, Overload::level)
    }

    /// How many base intervals a tick now stands for.
    pub fn multiplier(&self) -> u8 {
        self.overload.as_ref().map_or(1, Overload::multiplier)
    }

    /// Begins the tick. Called again before the tick ends, it takes the time since the last call
    /// as waiting, apart from the systems timed in it.
    pub fn begin_tick(&mut self) {
        if let (None, Some(observer)) = (self.open, &mut self.observer) {
            observer.tick_started(self.tick);
        }
        let earlier = match self.open {
            Some(_) => self.systems.iter().filter_map(|system| system.duration).sum(),
            None => Duration::ZERO,
        };
        self.open = Some(OpenTick { started: self.clock.now(), earlier });
    }

    /// Starts to time a system, and begins the tick if it has not begun.
    pub fn start(&mut self, system: SystemId) -> SystemTimer {
        self.ensure_begun();
        SystemTimer::start(system, &self.clock)
    }

    /// Records a system. Several runs in one tick add up.
    pub fn finish(&mut self, timer: SystemTimer) {
        self.record(timer.stop());
    }

    /// Records why a system did not run in this tick.
    pub fn skip(&mut self, system: SystemId, reason: SkipReason) {
        self.ensure_begun();
        self.record(SystemRecord::skipped(system, reason));
    }

    /// Ends the tick, writes it to the ring and updates the overload level.
    pub fn end_tick(&mut self) -> TickRecord {
        let OpenTick { started, earlier } = self.ensure_begun();
        let record = TickRecord {
            tick: self.tick,
            started: started.map(|started| started - earlier),
            target: self.ring.base_interval() * u32::from(self.multiplier()),
            duration: self.clock.now().zip(started).map(|(now, then)| now - then + earlier),
            level: self.level(),
            multiplier: self.multiplier(),
        };
        self.ring.write(&record, &self.systems);
        for system in &mut self.systems {
            *system = SystemRecord::skipped(system.system, SkipReason::NotRun);
        }
        if let (Some(overload), Some(ratio)) = (&mut self.overload, record.overrun_ratio()) {
            overload.observe(ratio);
        }
        if let Some(observer) = &mut self.observer {
            observer.tick_ended(&record);
        }
        (self.open, self.tick) = (None, self.tick + 1);
        record
    }

    fn ensure_begun(&mut self) -> OpenTick {
        loop {
            match self.open {
                Some(open) => return open,
                None => self.begin_tick(),
            }
        }
    }

    fn record(&mut self, run: SystemRecord) {
        let Some(total) = self.systems.get_mut(run.system.index()) else { return };
        if total.skipped.is_some() {
            *total = run;
        } else {
            total.duration = sum(total.duration, run.duration, Duration::add);
            total.entities = sum(total.entities, run.entities, u32::saturating_add);
            total.finish_gap = total.finish_gap.max(run.finish_gap);
        }
        if let Some(observer) = &mut self.observer {
            observer.system_completed(self.tick, &run);
        }
    }
}

fn sum<T>(a: Option<T>, b: Option<T>, add: fn(T, T) -> T) -> Option<T> {
    a.into_iter().chain(b).reduce(add)
}

impl fmt::Debug for Telemetry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Telemetry")
            .field("tick", &self.tick)
            .field("level", &self.level())
            .finish_non_exhaustive()
    }
}
