//! The end of a tick: everything that clients are sent.

use std::time::Duration;

use super::Server;
use super::ticks::TickPhase;
use crate::link::{ClockReport, Round};
use crate::{PlayerId, Time};

/// Unused send credit is saved up for at least this long.
const MIN_BURST: Duration = Duration::from_millis(50);

/// # Ending a tick
impl Server {
    /// Ends the tick: sends each client its messages and its share of the world.
    pub fn send(&mut self, now: Time) {
        let timer = self.ticks.start(TickPhase::Acks);
        self.advance_time(now);
        let interval = self.tick_interval();
        let round = Round {
            now: self.sessions.uptime.now,
            burst: (interval * 2 * self.ticks_per_snapshot()).max(MIN_BURST),
            saves_for_state: false,
            has_state: false,
            clock: Some(ClockReport { tick: self.tick(), multiplier: self.tick_multiplier() }),
        };
        for slot in self.sessions.slots() {
            let Some(connection) = self.sessions.visit(slot) else { continue };
            connection.end_tick(interval, round.now);
            self.take_outcomes(slot);
            self.note_other_traffic(slot);
            let is_settled = self.sessions.leaver(slot).is_none_or(|it| self.has_last_state(it));
            self.with_sessions(|sessions, _| sessions.advance_farewell(slot, is_settled, interval));
        }
        self.relay_inputs(round);
        self.ticks.telemetry.finish(timer);
        if self.is_snapshot_tick() {
            let timer = self.ticks.start(TickPhase::Snapshots);
            self.send_input_feedback();
            self.prepare_snapshots(round);
            self.ticks.telemetry.finish(timer);
        } else {
            self.ticks.skip(TickPhase::Snapshots);
        }
        self.serve_footage();
        let timer = self.ticks.start(TickPhase::Send);
        for slot in self.sessions.slots() {
            self.with_forecast(slot, |server| server.send_packets(slot, round));
        }
        if self.is_snapshot_tick() {
            self.replication.finish(self.ledger.as_mut());
        }
        self.free_ended();
        self.flush();
        if let Some(ledger) = &mut self.ledger {
            self.transports.charge_all(self.sessions.connections_mut(), ledger);
        }
        self.tidy();
        self.ticks.telemetry.finish(timer);
        self.close_tick(now);
    }

    /// Whether the world is sent at the end of this tick.
    pub(crate) fn is_snapshot_tick(&self) -> bool {
        self.tick().0.is_multiple_of(u64::from(self.ticks_per_snapshot()))
    }

    /// A game that goes on changing the world has no last state, and gets a second's worth sent.
    fn has_last_state(&self, player: PlayerId) -> bool {
        let enough = self.sessions.closed_at() + self.tick_rate_hz().ceil() as u64;
        let is_changing = self.replication.world.is_settling();
        self.is_current(player) || (is_changing && self.acknowledged_tick(player) >= Some(enough))
    }

    /// Closes and frees the connections that have ended.
    pub(super) fn free_ended(&mut self) {
        for slot in self.sessions.slots() {
            let Some(mut connection) = self.sessions.free(slot) else { continue };
            self.transports.close(
                connection.listener,
                connection.link.port.peer,
                self.sessions.uptime.now,
            );
            let Some(ledger) = &mut self.ledger else { continue };
            self.transports.charge(&mut connection, ledger);
            if let Some(player) = connection.payer().filter(|&it| !self.sessions.has_seat(it)) {
                ledger.player_left(player);
            }
        }
    }

    pub(crate) fn flush(&mut self) {
        self.transports.flush(self.sessions.uptime.now);
    }

    /// Bounds what the game left unread, and now and then gives back spare memory.
    fn tidy(&mut self) {
        self.events.trim();
        self.messages.trim();
        self.services.trim();
        if self.sessions.uptime.is_time_to_shrink() {
            self.events.shrink();
            self.messages.shrink();
            self.services.shrink();
            self.deliveries.shrink();
            self.sessions.shrink();
        }
    }
}
