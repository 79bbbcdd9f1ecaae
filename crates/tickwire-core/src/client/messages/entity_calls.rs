//! Messages that name an entity, and writes to owned components, on the client.

use std::any::type_name;
use std::time::Duration;

use crate::link::Channel;
use crate::schema::Replicate;
use crate::session::{CallId, Envelope, Purpose, Receipt, SendError, Service};
use crate::{Client, Entity};

/// # Messages on entities
impl Client {
    /// As [`send_message`](Self::send_message), about an entity.
    ///
    /// The server drops and counts it unless this player owns the entity, or the game
    /// [allows](crate::Server::allow_from_observers) this type from anyone who sees it.
    pub fn send_on<T: Replicate>(
        &mut self,
        entity: Entity,
        channel: Channel,
        message: &T,
    ) -> Result<Receipt, SendError> {
        self.post(Purpose::Message, Some(entity), channel, message)
    }

    /// As [`call`](Self::call), about an entity, under the rules of [`send_on`](Self::send_on). A
    /// refusal is the call's outcome.
    pub fn call_on<T: Replicate>(
        &mut self,
        entity: Entity,
        request: &T,
        timeout: Duration,
    ) -> Result<CallId, SendError> {
        self.start_call(Some(entity), request, timeout)
    }

    /// Asks the server to set an owner-writable component of one of this player's entities.
    ///
    /// Writes arrive reliably and in order. If the game's [check](crate::Server::apply_owner_writes)
    /// passes one, the value comes back like any other change.
    pub fn write<T: Replicate>(&mut self, entity: Entity, value: &T) -> Result<(), SendError> {
        let is_own = self.owner(entity).is_some_and(|owner| Some(owner) == self.player());
        let tick = self.tick().ok_or(SendError::NotConnected)?;
        let (seat, link) = self.session.playing()?;
        let projection =
            seat.projection.as_ref().and_then(|projection| projection.component::<T>());
        let writable = projection
            .filter(|(id, _)| is_own && seat.schema.components()[id.index()].is_owner_writable());
        let (id, projection) =
            writable.ok_or(SendError::NotWritable { entity, component: type_name::<T>() })?;
        self.messages.mailroom.words.clear();
        projection.write(value, &mut self.messages.mailroom.words)?;
        let envelope = Envelope {
            purpose: Purpose::Message,
            message_index: id.index(),
            tick,
            entity: Some(entity),
        };
        let bytes = self.messages.mailroom.seal_write(&seat.schema, &envelope);
        Service::OwnerWrites.send(link, Channel::ReliableOrdered, bytes, None)
    }
}
