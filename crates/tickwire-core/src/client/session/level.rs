//! Loading a level, and waiting for its world.

use super::{LevelLoad, Session};
use crate::session::Control;
use crate::{ClientEvent, Tick};

impl Session {
    pub(super) fn take_level(&mut self, number: u64, name: String, first_tick: Tick) {
        let Some(seat) = &mut self.seat else { return };
        self.events.push(ClientEvent::LevelChanged(name.clone()));
        seat.level = LevelLoad::new(name, number, first_tick, true);
        if !self.config.hello.loads_manually {
            self.loaded();
        }
    }

    pub(super) fn take_world_sent(&mut self, level_number: u64, newest: Tick) {
        if let Some(seat) = self.seat.as_mut().filter(|seat| seat.level.number == level_number) {
            seat.level.arrival.end = newest;
        }
    }

    pub(in crate::client) fn announce_world(&mut self) {
        let Some(seat) = &mut self.seat else { return };
        seat.level.has_world |=
            seat.level.is_loaded && Tick(seat.clock.drawn_tick() as u64) >= seat.level.arrival.end;
        if seat.level.has_world
            && self.ended.is_none()
            && std::mem::take(&mut seat.level.is_changing)
        {
            self.events.push(ClientEvent::WorldArrived);
        }
    }

    pub(in crate::client) fn loaded(&mut self) {
        let Some(seat) = self.seat.as_mut().filter(|seat| !seat.level.is_loaded) else { return };
        seat.level.is_loaded = true;
        if let Some(connection) =
            self.connection.as_mut().filter(|connection| connection.is_welcomed)
        {
            Control::Loaded { level_number: seat.level.number }.send(&mut connection.link);
        }
    }
}
