//! The seat, clock and level of a client that shows a replay or a feed.

use std::time::Duration;

use super::Session;
use crate::footage::Header;
use crate::schema::SchemaConflict;
use crate::session::{DEFAULT_MESSAGE_BYTES, ReconnectTicket, Welcome};
use crate::{PlayerId, Tick};

impl Session {
    pub(in crate::client) fn seat_for_replay(
        &mut self,
        header: &Header,
        (tick, player): (Tick, PlayerId),
        (level_number, level): (u64, String),
    ) -> Result<(), SchemaConflict> {
        let welcome = Welcome {
            ticket: ReconnectTicket::worthless(player),
            tick,
            tick_rate_hz: header.tick_rate_hz,
            ticks_per_snapshot: header.ticks_per_snapshot,
            max_message_bytes: DEFAULT_MESSAGE_BYTES,
            reconnect_grace: Duration::ZERO,
            level_number,
            level,
            schema: Vec::new(),
        };
        self.is_replay = true;
        self.take_seat(welcome, header.schema.clone())
    }

    pub(in crate::client) fn set_player(&mut self, player: PlayerId) {
        self.seat.iter_mut().for_each(|seat| seat.ticket = ReconnectTicket::worthless(player));
    }

    /// `None` draws the live game again.
    pub(in crate::client) fn show_position(&mut self, position: Option<f64>) {
        let Some(seat) = &mut self.seat else { return };
        seat.clock.shown = position;
        if self.is_replay {
            seat.clock.follow_shown();
        }
    }

    /// Its number, name and first tick.
    pub(in crate::client) fn level(&self) -> Option<(u64, String, Tick)> {
        let level = &self.seat()?.level;
        Some((level.number, level.name.clone(), level.arrival.start))
    }

    pub(in crate::client) fn return_to_level(&mut self, (number, name, tick): (u64, String, Tick)) {
        if self.seat().is_some_and(|it| (it.level.number, &it.level.name) != (number, &name)) {
            self.take_level(number, name, tick);
        }
    }

    /// All of this level's world is here.
    pub(in crate::client) fn show_level(&mut self, number: u64, name: &str) {
        self.return_to_level((number, name.into(), Tick(0)));
        self.seat.iter_mut().for_each(|seat| seat.level.arrival = Tick(0)..Tick(0));
    }
}
