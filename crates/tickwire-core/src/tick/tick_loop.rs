//! Named systems, run at a fixed rate.

use super::{Pacer, System, SystemTimer, Telemetry, TelemetryError};
use crate::Time;

/// What a [`TickLoop`] runs its systems inside: a server, or a bare [`Telemetry`].
pub trait TickHost {
    /// The telemetry that the systems are recorded in.
    fn telemetry_mut(&mut self) -> &mut Telemetry;

    /// Begins a tick. A server receives.
    fn begin_tick(&mut self, now: Time);

    /// Ends a tick. A server sends.
    fn end_tick(&mut self, now: Time);
}

impl TickHost for Telemetry {
    fn telemetry_mut(&mut self) -> &mut Telemetry {
        self
    }

    fn begin_tick(&mut self, _now: Time) {
        Telemetry::begin_tick(self);
    }

    fn end_tick(&mut self, _now: Time) {
        Telemetry::end_tick(self);
    }
}

/// Runs systems in the order they were added, at the host's rate, and follows its overload level.
///
/// It neither sleeps nor reads a clock: call [`run_due`](Self::run_due), then wait until the time
/// that it returns.
///
/// ```
/// use tickwire_core::Time;
/// use tickwire_core::tick::{Priority, Telemetry, TelemetryOptions, TickLoop};
///
/// let mut ticks = TickLoop::new(Telemetry::new(60, TelemetryOptions::default())?);
/// ticks.add_system("move", |_, x: &mut u32, _| *x += 1)?;
/// ticks.add_system("report", |_, x, _| println!("{x}"))?.priority(Priority::Low).every_ticks(30);
///
/// let (mut x, mut now) = (0, Time::ZERO);
/// while now < Time::from_millis(1000) {
///     now = ticks.run_due(now, &mut x);
/// }
/// assert_eq!(x, 60);
/// # Ok::<(), tickwire_core::tick::TelemetryError>(())
/// ```
#[derive(Debug)]
pub struct TickLoop<H, G> {
    host: H,
    pacer: Pacer,
    systems: Vec<System<H, G>>,
}

impl<H: TickHost, G> TickLoop<H, G> {
    /// A loop without systems, whose first tick is due at once.
    pub fn new(mut host: H) -> Self {
        let pacer = Pacer::new(host.telemetry_mut().rate_hz());
        Self { host, pacer, systems: Vec::new() }
    }

    /// See [`Pacer::max_catch_up_ticks`].
    #[must_use]
    pub fn max_catch_up_ticks(self, ticks: u32) -> Self {
        Self { pacer: self.pacer.max_catch_up_ticks(ticks), ..self }
    }

    /// Adds a system after those there are, and returns it for its options to be set.
    pub fn add_system(
        &mut self,
        name: &str,
        run: impl FnMut(&mut H, &mut G, &SystemTimer) + Send + 'static,
    ) -> Result<&mut System<H, G>, TelemetryError> {
        let id = self.host.telemetry_mut().add_system(name)?;
        let index = self.systems.len();
        self.systems.push(System::new(id, Box::new(run)));
        Ok(&mut self.systems[index])
    }

    /// Runs the ticks that are due at `now`, and returns when the next is.
    pub fn run_due(&mut self, now: Time, game: &mut G) -> Time {
        while self.pacer.take_tick(now) {
            self.run_tick(now, game);
            self.pacer.set_multiplier(self.host.telemetry_mut().multiplier());
        }
        self.pacer.next_deadline()
    }

    /// How many ticks' time was given up after stalls.
    pub fn dropped_ticks(&self) -> u64 {
        self.pacer.dropped_ticks()
    }

    /// The host.
    pub fn host(&self) -> &H {
        &self.host
    }

    /// The host, for use between ticks.
    pub fn host_mut(&mut self) -> &mut H {
        &mut self.host
    }

    /// Ends the loop and gives the host back.
    pub fn into_host(self) -> H {
        self.host
    }

    fn run_tick(&mut self, now: Time, game: &mut G) {
        let host = &mut self.host;
        host.begin_tick(now);
        let telemetry = host.telemetry_mut();
        let (tick, level) = (telemetry.tick(), telemetry.level());
        for system in &mut self.systems {
            if let Some(reason) = system.skip_reason(tick, level, host, game) {
                host.telemetry_mut().skip(system.id, reason);
                continue;
            }
            let timer = host.telemetry_mut().start(system.id);
            (system.run)(host, game, &timer);
            host.telemetry_mut().finish(timer);
        }
        host.end_tick(now);
    }
}
