//! Loading a level, and waiting for its world.

use std::ops::Range;

use super::{Client, ClientEvent};
use crate::Tick;
use crate::session::Control;

pub(super) struct Level {
    name: String,
    pub(super) number: u64,
    pub(super) is_loaded: bool,
    /// From the level's first tick to the one by which its whole world had come. Until drawing
    /// reaches the end, no state from before the start is drawn.
    pub(super) arrival: Range<Tick>,
    has_world: bool,
    /// The game has heard `LevelChanged`, and is owed `WorldArrived`.
    pub(super) is_changing: bool,
}

impl Level {
    pub(super) fn new(name: String, number: u64, first_tick: Tick, is_changing: bool) -> Self {
        let arrival = first_tick..Tick(u64::MAX);
        Self { name, number, is_loaded: false, arrival, has_world: false, is_changing }
    }
}

impl Client {
    pub(super) fn take_level(&mut self, number: u64, name: String, first_tick: Tick) {
        let Some(seat) = &mut self.seat else { return };
        self.events.push(ClientEvent::LevelChanged(name.clone()));
        seat.level = Level::new(name, number, first_tick, true);
        if !self.config.hello.loads_manually {
            self.loaded();
        }
    }

    pub(super) fn take_world_sent(&mut self, level_number: u64) {
        let newest = self.newest_tick().unwrap_or_default();
        if let Some(seat) = self.seat.as_mut().filter(|seat| seat.level.number == level_number) {
            seat.level.arrival.end = newest;
        }
    }

    pub(super) fn announce_world(&mut self) {
        let (Some(drawn_tick), Some(seat)) = (self.drawn_tick(), &mut self.seat) else { return };
        seat.level.has_world |= drawn_tick >= seat.level.arrival.end;
        if seat.level.has_world
            && self.ended.is_none()
            && std::mem::take(&mut seat.level.is_changing)
        {
            self.events.push(ClientEvent::WorldArrived);
        }
    }

    /// The name of the server's level, which is empty if it never named one. `None` until joined.
    pub fn level(&self) -> Option<&str> {
        Some(&self.seat.as_ref()?.level.name)
    }

    /// Says that the game has loaded [`level`](Self::level), so that the server sends the world.
    ///
    /// It is needed only with [`manual_loading`](super::ClientBuilder::manual_loading), and does
    /// nothing before the client has joined.
    pub fn loaded(&mut self) {
        let Some(seat) = self.seat.as_mut().filter(|seat| !seat.level.is_loaded) else { return };
        seat.level.is_loaded = true;
        if let Some(connection) =
            self.connection.as_mut().filter(|connection| connection.is_welcomed)
        {
            Control::Loaded { level_number: seat.level.number }.send(&mut connection.link);
        }
    }

    /// Whether the client has said that it loaded the present level.
    pub fn is_loaded(&self) -> bool {
        self.seat.as_ref().is_some_and(|seat| seat.level.is_loaded)
    }

    /// Whether all that the player may see of the level has arrived and is being drawn. Show a
    /// loading screen while it is `false`: after joining, a level change or a reconnect.
    pub fn has_world(&self) -> bool {
        self.seat.as_ref().is_some_and(|seat| seat.level.has_world)
    }
}
