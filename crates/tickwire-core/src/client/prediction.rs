//! The client's side of prediction: running the step ahead of the server, and rolling it back.

use std::any::type_name;

use super::Client;
use super::session::Session;
use crate::link::Channel;
use crate::predictor::{
    Input, Known, Overlay, PredictionError, PredictionOptions, Rollback, Rollbacks, SpawnOutcome,
};
use crate::replication::receiving::Receiver;
use crate::schema::Replicate;
use crate::session::Service;
use crate::{Entity, PlayerId, Tick};

/// Takes the parts one by one, so that the borrow leaves the predictor free.
fn known<'a>(session: &'a Session, world: &'a Option<Box<Receiver>>) -> Option<Known<'a>> {
    let (seat, world) = (session.seat()?, world.as_deref()?);
    let (schema, clock, player) = (&seat.schema, &seat.clock, seat.ticket.player());
    let (projection, level_arrival) = (seat.projection.as_ref()?, &seat.level.arrival);
    Some(Known { world, schema, projection, clock, player, level_arrival })
}

/// # Tuning prediction
impl Client {
    /// The first part of [`predict`](Self::predict): records a frame's input for the ticks that
    /// have come due, and queues it for the server.
    pub fn set_input<I: Input>(&mut self, input: &I) -> Result<(), PredictionError> {
        let id = self.session.config().schema.as_ref().and_then(|schema| schema.message_id::<I>());
        id.ok_or(PredictionError::InputNotInSchema(type_name::<I>()))?;
        let connection = self.connection_id().filter(|_| self.is_loaded() && !self.is_spectating());
        let (Some(connection), Some(link), Some(known)) =
            (connection, self.link_stats(), known(&self.session, &self.replication))
        else {
            return Ok(());
        };
        self.predictor.update(known, connection, &link, self.session.uptime.now);
        while let Some(((), feedback)) = self.services.inbox(Service::Inputs).pop() {
            self.predictor.take_feedback(known, feedback);
        }
        while let Some(((), relayed)) = self.services.inbox(Service::RelayedInputs).pop() {
            self.predictor.take_relayed::<I>(known, relayed);
        }
        // A host sends each input once.
        let channel =
            if self.predictor.is_host { Channel::ReliableOrdered } else { Channel::Unreliable };
        if let Some(packet) = self.predictor.record(known, input)? {
            Service::Inputs.send(self.session.playing()?.1, channel, packet, None)?;
        }
        Ok(())
    }

    /// The second part of [`predict`](Self::predict): compares the server's newest state with what
    /// was predicted for its tick.
    ///
    /// If they differ, the prediction is back at [`Rollback::tick`] with the server's values, and
    /// [`advance`](Self::advance) goes through the later ticks again.
    pub fn reconcile(&mut self) -> Option<Rollback> {
        let known = known(&self.session, &self.replication).filter(|_| !self.is_showing_footage());
        self.predictor.reconcile(known?).cloned()
    }

    /// The third part of [`predict`](Self::predict): opens the next tick that is due, for
    /// [`simulate`](Self::simulate). Call it until it gives `None`, which also prepares the frame
    /// for drawing.
    pub fn advance(&mut self) -> Option<Tick> {
        self.predictor.advance(known(&self.session, &self.replication)?)
    }

    /// Changes how the client predicts and draws, from the next frame on.
    pub fn set_prediction(&mut self, settings: PredictionOptions) {
        self.predictor.settings = settings;
    }

    /// Predicts an entity that the player does not own, such as a box that they push, or with
    /// `false` stops predicting one that they do. It lasts while the client has the entity.
    pub fn set_predicted(&mut self, entity: Entity, is_predicted: bool) {
        if self.contains(entity) {
            self.predictor.choices.insert(entity, is_predicted);
        }
    }

    /// Takes back [`set_predicted`](Self::set_predicted), so that the entity's owner, parent and
    /// distance decide again.
    pub fn reset_predicted(&mut self, entity: Entity) {
        self.predictor.choices.remove(&entity);
    }

    /// As [`rollback_threshold`](crate::ClientBuilder::rollback_threshold), for a plugin that is
    /// handed the client. The game's own thresholds come first, and an unknown field is ignored.
    #[doc(hidden)]
    pub fn set_default_threshold(&mut self, field: &str, difference: f64) {
        self.predictor.thresholds.add_default(field.to_owned(), difference);
        if let Some(seat) = self.session.seat() {
            self.predictor.thresholds.resolve(&seat.schema);
        }
    }

    /// The entities being predicted, provisional ones included.
    pub fn predicted_entities(&self) -> impl Iterator<Item = Entity> {
        self.overlay().into_iter().flat_map(Overlay::predicted_entities)
    }

    /// A component as of the last predicted tick, without smoothing. What is not predicted is as
    /// the server last sent it.
    pub fn predicted<T: Replicate>(&self, entity: Entity) -> Option<T> {
        self.overlay()?.get(entity)
    }

    /// The last tick that was predicted. `None` while the client predicts nothing.
    pub fn predicted_tick(&self) -> Option<Tick> {
        self.predictor.tick()
    }

    /// How far the next predicted tick has come, from 0 to 1. What is predicted is
    /// [drawn](Self::drawn) this far between the last two.
    pub fn tick_fraction(&self) -> Option<f64> {
        let last = self.predicted_tick()?.0 as f64;
        Some(self.predictor.shown_tick(known(&self.session, &self.replication)?) + 1.0 - last)
    }

    /// [`Step::seen_by`](crate::prediction::Step::seen_by) for the last predicted tick, for an
    /// engine that runs the ticks itself.
    pub fn seen_by<T: Replicate>(&self, player: PlayerId, entity: Entity) -> Option<T> {
        self.overlay()?.seen(player, entity)
    }

    /// The last tick whose state from the server was compared with the prediction. No rollback
    /// goes further back.
    pub fn reconciled_tick(&self) -> Option<Tick> {
        self.predictor.reconciled_tick()
    }

    /// The counts of rollbacks, and the last few with their explanations.
    pub fn rollbacks(&self) -> &Rollbacks {
        &self.predictor.rollbacks
    }

    /// What became of the next provisional entity, for a game that keeps something by its id.
    pub fn poll_spawn_outcome(&mut self) -> Option<SpawnOutcome> {
        self.predictor.outcomes.pop_front()
    }

    pub(crate) fn overlay(&self) -> Option<Overlay<'_>> {
        Some(Overlay {
            predictor: &self.predictor,
            known: known(&self.session, &self.replication)?,
        })
    }

    /// Whether the game's own schema has `T`. The server's may still lack it.
    pub(crate) fn has_component_type<T: Replicate>(&self) -> bool {
        self.session
            .config()
            .schema
            .as_ref()
            .is_some_and(|schema| schema.component_id::<T>().is_some())
    }

    pub(crate) fn set_predicted_component<T: Replicate>(
        &mut self,
        entity: Entity,
        value: Option<&T>,
    ) -> Result<(), PredictionError> {
        if !self.has_component_type::<T>() {
            return Err(PredictionError::ComponentNotInSchema(type_name::<T>()));
        }
        known(&self.session, &self.replication)
            .map_or(Ok(()), |known| self.predictor.set(known, entity, value))
    }
}
