//! The world as a frame should show it.

use super::Client;
use crate::schema::Replicate;
use crate::session::FromServer;
use crate::{Entity, Tick};

/// # Drawing
impl Client {
    /// A component as it should be drawn now.
    ///
    /// What the client predicts is between its last two ticks, with corrections faded out. All else
    /// is between the snapshots around the [drawn tick](crate::session::ClockSync::drawn_tick):
    /// floats move in a line, angles take the short way, rotations slerp, and other fields change
    /// with their tick. A change beyond a field's `snap` is a teleport, and does not slide. An entity
    /// that starts or stops being predicted speeds up or slows down to reach its new timeline.
    pub fn drawn<T: Replicate>(&self, entity: Entity) -> Option<T> {
        self.overlay()?.drawn(entity)
    }

    /// Every entity to be drawn that has a `T`, with its [`drawn`](Self::drawn) value.
    ///
    /// Others' entities come and go when their tick is drawn, not when the news arrives, and the
    /// player's own as predicted.
    pub fn iter_drawn<T: Replicate>(&self) -> impl Iterator<Item = (Entity, T)> {
        self.overlay().into_iter().flat_map(|overlay| {
            let entities = overlay.entities_at(overlay.known.clock.drawn_tick());
            entities.filter_map(move |entity| Some((entity, overlay.drawn(entity)?)))
        })
    }

    /// The last whole tick that drawing has reached. `None` until the client has joined.
    pub fn drawn_tick(&self) -> Option<Tick> {
        Some(Tick(self.clock()?.drawn_tick() as u64))
    }

    /// Whether an entity is being drawn past its last known state.
    pub fn is_extrapolated(&self, entity: Entity) -> bool {
        self.overlay().is_some_and(|overlay| overlay.is_extrapolated(entity))
    }

    /// As [`poll_message`](Self::poll_message), but a message waits until the world of its tick is
    /// [drawn](Self::drawn), so that its effect does not play early.
    pub fn poll_drawn_message<T: Replicate>(&mut self) -> Option<FromServer<T>> {
        let tick = self.drawn_tick()?;
        self.poll_message_if(|heading| heading.drawn_at <= tick)
    }
}
