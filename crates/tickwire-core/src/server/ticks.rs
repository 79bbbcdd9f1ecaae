//! The server's ticks: their number and pace, their phases' cost, and the response to overload.

use std::time::Duration;

use super::config::ServerConfig;
use super::{Server, ServerEvent};
use crate::session::ConfigError;
use crate::tick::{
    AfterSend, MAX_RING_TICKS, OverloadLevel, SkipReason, SystemId, SystemTimer, Telemetry,
    TelemetryError, TickHost,
};
use crate::{Tick, Time};

/// The systems that every server has, in the order of [`PHASE_NAMES`].
#[derive(Clone, Copy)]
pub(super) enum TickPhase {
    Receive,
    Acks,
    Snapshots,
    Send,
}

const PHASE_NAMES: [&str; 4] =
    ["tickwire receive", "tickwire acks", "tickwire snapshots", "tickwire send"];

pub(super) struct Ticks {
    pub(super) telemetry: Telemetry,
    current: Tick,
    rate_hz: f64,
    per_snapshot: u32,
    multiplier: u8,
    after_send: Option<AfterSend<Server>>,
}

impl Ticks {
    pub(super) fn new(config: &ServerConfig) -> Result<Self, ConfigError> {
        let options = config.telemetry.clone();
        let mut telemetry = Telemetry::starting_at(config.first_tick, config.tick_rate_hz, options)
            .map_err(|error| match error {
                TelemetryError::RingSize(ticks) => {
                    let allowed = format!("a power of two from 2 to {MAX_RING_TICKS}");
                    ConfigError::out_of_range("ring_ticks", ticks, allowed)
                }
                other => ConfigError::out_of_range("telemetry", other, "valid"),
            })?;
        for name in PHASE_NAMES {
            telemetry.add_system(name).expect("a new ring has room, and the names differ");
        }
        Ok(Self {
            telemetry,
            current: config.first_tick,
            rate_hz: config.tick_rate_hz,
            per_snapshot: config.ticks_per_snapshot,
            multiplier: 1,
            after_send: None,
        })
    }

    pub(super) fn start(&mut self, phase: TickPhase) -> SystemTimer {
        self.telemetry.start(SystemId::at(phase as u16))
    }

    pub(super) fn skip(&mut self, phase: TickPhase) {
        self.telemetry.skip(SystemId::at(phase as u16), SkipReason::NotDue);
    }
}

/// # Ticks
impl Server {
    /// The tick that the game is stepping, which the next [`send`](Self::send) ends.
    pub fn tick(&self) -> Tick {
        self.ticks.current
    }

    /// Ticks a second, when it is not overloaded.
    pub fn tick_rate_hz(&self) -> f64 {
        self.ticks.rate_hz
    }

    /// How long a tick should take at present.
    pub fn tick_interval(&self) -> Duration {
        Duration::from_secs_f64(f64::from(self.ticks.multiplier) / self.ticks.rate_hz)
    }

    /// How many ticks lie between snapshots.
    pub fn ticks_per_snapshot(&self) -> u32 {
        self.ticks.per_snapshot
    }

    /// How many times longer than normal a tick is, because of overload.
    pub fn tick_multiplier(&self) -> u8 {
        self.ticks.multiplier
    }

    /// Makes ticks this many times longer, and tells clients so that they stay in step.
    pub fn set_tick_multiplier(&mut self, multiplier: u8) {
        self.ticks.multiplier = multiplier.max(1);
    }

    /// What its ticks have cost, and its overload level.
    pub fn telemetry(&self) -> &Telemetry {
        &self.ticks.telemetry
    }

    /// Its telemetry, for timing the game's systems. The server begins and ends the ticks.
    pub fn telemetry_mut(&mut self) -> &mut Telemetry {
        &mut self.ticks.telemetry
    }

    /// Sets what is called at the end of every [`send`](Self::send), in place of what was. This is
    /// how a tool such as the inspector looks in.
    pub fn set_after_send(&mut self, hook: Option<AfterSend<Self>>) {
        self.ticks.after_send = hook;
    }

    /// Records the tick, and passes a change of the overload level on to links and the game.
    pub(super) fn close_tick(&mut self, now: Time) {
        self.ticks.current = self.ticks.current + 1;
        let ended = self.ticks.telemetry.end_tick();
        let level = self.ticks.telemetry.level();
        if self.ticks.telemetry.multiplier() != ended.multiplier {
            self.set_tick_multiplier(self.ticks.telemetry.multiplier());
        }
        if level != ended.level {
            let reduced = level >= OverloadLevel::ReducedReplication;
            self.sessions
                .connections_mut()
                .for_each(|connection| connection.link.set_reduced(reduced));
            self.events.push(ServerEvent::Overload(level));
        }
        if let Some(mut hook) = self.ticks.after_send.take() {
            hook(self, now);
            self.ticks.after_send.get_or_insert(hook);
        }
    }
}

impl TickHost for Server {
    fn telemetry_mut(&mut self) -> &mut Telemetry {
        &mut self.ticks.telemetry
    }

    fn begin_tick(&mut self, now: Time) {
        self.receive(now);
    }

    fn end_tick(&mut self, now: Time) {
        self.send(now);
    }
}
