//! The server's telemetry: its own phases as systems, and its response to overload.

use super::builder::Config;
use super::{Server, ServerEvent};
use crate::Time;
use crate::session::ConfigError;
use crate::tick::{
    AfterSend, MAX_RING_TICKS, OverloadLevel, SkipReason, SystemId, SystemTimer, Telemetry,
    TelemetryError, TickHost,
};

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

pub(super) fn new_telemetry(config: &Config) -> Result<Telemetry, ConfigError> {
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
    Ok(telemetry)
}

impl Server {
    /// What its ticks have cost, and its overload level.
    pub fn telemetry(&self) -> &Telemetry {
        &self.telemetry
    }

    /// Its telemetry, for timing the game's systems. The server begins and ends the ticks.
    pub fn telemetry_mut(&mut self) -> &mut Telemetry {
        &mut self.telemetry
    }

    /// Sets what is called at the end of every [`send`](Self::send), in place of what was. This is
    /// how a tool such as the inspector looks in.
    pub fn set_after_send(&mut self, hook: Option<AfterSend<Self>>) {
        self.after_send = hook;
    }

    pub(super) fn start_phase(&mut self, phase: TickPhase) -> SystemTimer {
        self.telemetry.start(SystemId::at(phase as u16))
    }

    pub(super) fn skip_phase(&mut self, phase: TickPhase) {
        self.telemetry.skip(SystemId::at(phase as u16), SkipReason::NotDue);
    }

    /// Records the tick, and passes a change of the overload level on to links and the game.
    pub(super) fn close_tick(&mut self, now: Time) {
        let ended = self.telemetry.end_tick();
        let level = self.telemetry.level();
        if self.telemetry.multiplier() != ended.multiplier {
            self.set_tick_multiplier(self.telemetry.multiplier());
        }
        if level != ended.level {
            let reduced = level >= OverloadLevel::ReducedReplication;
            self.connections.iter_mut().for_each(|connection| connection.link.set_reduced(reduced));
            self.events.push(ServerEvent::Overload(level));
        }
        if let Some(mut hook) = self.after_send.take() {
            hook(self, now);
            self.after_send.get_or_insert(hook);
        }
    }
}

impl TickHost for Server {
    fn telemetry_mut(&mut self) -> &mut Telemetry {
        &mut self.telemetry
    }

    fn begin_tick(&mut self, now: Time) {
        self.receive(now);
    }

    fn end_tick(&mut self, now: Time) {
        self.send(now);
    }
}
