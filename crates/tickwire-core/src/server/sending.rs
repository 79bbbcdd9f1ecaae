//! The end of a tick: everything that clients are sent.

use std::time::Duration;

use super::Server;
use super::connection::Phase;
use super::ticks::TickPhase;
use crate::Time;
use crate::link::{ClockReport, Round};

/// Unused send credit is saved up for at least this long.
const MIN_BURST: Duration = Duration::from_millis(50);

impl Server {
    /// Ends the tick: sends each client its messages and its share of the world.
    pub fn send(&mut self, now: Time) {
        let timer = self.start_phase(TickPhase::Acks);
        self.advance_time(now);
        let interval = self.tick_interval();
        let round = Round {
            now: self.uptime.now,
            burst: (interval * 2 * self.config.ticks_per_snapshot).max(MIN_BURST),
            saves_for_state: false,
            clock: Some(ClockReport { tick: self.tick, multiplier: self.tick_multiplier }),
        };
        for slot in self.connections.slots() {
            self.connections.look_ahead(slot);
            let Some(connection) = self.connections.get_mut(slot) else { continue };
            connection.intake = 0;
            connection.link.detect_losses(interval, round.now);
            self.take_outcomes(slot);
            self.advance_farewell(slot, interval);
        }
        self.telemetry.finish(timer);
        if self.is_snapshot_tick() {
            let timer = self.start_phase(TickPhase::Snapshots);
            self.send_input_feedback();
            self.prepare_snapshots(round);
            self.telemetry.finish(timer);
        } else {
            self.skip_phase(TickPhase::Snapshots);
        }
        let timer = self.start_phase(TickPhase::Send);
        for slot in self.connections.slots() {
            self.connections.look_ahead(slot);
            if self.connections.get(slot).is_some_and(|connection| connection.phase != Phase::Ended)
            {
                self.send_packets(slot, round);
            }
        }
        if self.is_snapshot_tick() {
            self.replication.finish(self.ledger.as_mut());
        }
        self.free_ended();
        self.flush();
        self.charge_connections();
        self.tidy();
        self.tick = self.tick + 1;
        self.telemetry.finish(timer);
        self.close_tick(now);
    }

    /// Whether the world is sent at the end of this tick.
    pub(crate) fn is_snapshot_tick(&self) -> bool {
        self.tick.0.is_multiple_of(u64::from(self.config.ticks_per_snapshot))
    }

    pub(crate) fn flush(&mut self) {
        for listener in &mut self.listeners {
            listener.transport.flush(self.uptime.now);
        }
    }

    /// Bounds what the game left unread, and now and then gives back spare memory.
    fn tidy(&mut self) {
        self.events.trim();
        self.mailroom.trim();
        self.services.trim();
        if self.uptime.is_time_to_shrink() {
            self.events.shrink();
            self.mailroom.shrink();
            self.services.shrink();
            self.deliveries.shrink();
            self.connections.iter_mut().for_each(|connection| connection.link.shrink());
        }
    }
}
