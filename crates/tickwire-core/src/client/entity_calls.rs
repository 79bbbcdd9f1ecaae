//! Messages that name an entity, and writes to owned components, on the client.

use std::any::type_name;
use std::time::Duration;

use super::Client;
use crate::link::Channel;
use crate::schema::Replicate;
use crate::session::{CallId, Envelope, Purpose, Receipt, Refusal, SendError, Sender, Service};
use crate::{Entity, Time};

/// How long a message waits for its entity, once the client has loaded.
const PATIENCE: Duration = Duration::from_secs(30);

const MAX_WAITING: usize = 4096;
const MAX_WAITING_BYTES: usize = 64 << 20;

/// Messages that came before their entity did.
#[derive(Default)]
pub(super) struct Waiting {
    messages: Vec<Held>,
    bytes: usize,
    /// Small buffers to use again.
    spare: Vec<Vec<u8>>,
}

struct Held {
    sender: Sender,
    envelope: Envelope,
    entity: Entity,
    since: Time,
    bytes: Vec<u8>,
}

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
        let tick = self.tick().filter(|_| self.is_connected());
        let (Some(tick), Some(seat), Some(connection)) = (tick, &self.seat, &mut self.connection)
        else {
            return Err(SendError::NotConnected);
        };
        let projection =
            seat.projection.as_ref().and_then(|projection| projection.component::<T>());
        let writable = projection
            .filter(|(id, _)| is_own && seat.schema.components()[id.index()].is_owner_writable());
        let (id, projection) =
            writable.ok_or(SendError::NotWritable { entity, component: type_name::<T>() })?;
        self.mailroom.words.clear();
        projection.write(value, &mut self.mailroom.words)?;
        let envelope = Envelope {
            purpose: Purpose::Message,
            message_index: id.index(),
            tick,
            entity: Some(entity),
        };
        let bytes = self.mailroom.seal_write(&seat.schema, &envelope);
        Service::OwnerWrites.send(&mut connection.link, Channel::ReliableOrdered, bytes, None)
    }

    /// Takes a message that names an entity. Those on one entity keep their order.
    pub(super) fn take_entity_message(
        &mut self,
        sender: Sender,
        envelope: Envelope,
        entity: Entity,
        bytes: &[u8],
    ) {
        let waiting = &self.waiting;
        if self.contains(entity) && !waiting.messages.iter().any(|held| held.entity == entity) {
            self.mailroom.accept(sender, envelope, bytes);
        } else if waiting.messages.len() >= MAX_WAITING
            || waiting.bytes + bytes.len() > MAX_WAITING_BYTES
        {
            self.mailroom.refusals.add(Refusal::NoRoom);
        } else {
            let mut copy = self.waiting.spare.pop().unwrap_or_default();
            bytes.clone_into(&mut copy);
            self.waiting.bytes += bytes.len();
            self.waiting.messages.push(Held {
                sender,
                envelope,
                entity,
                since: self.uptime.awake,
                bytes: copy,
            });
        }
    }

    /// Hands on the messages whose entity has come, and drops those whose entity never will.
    pub(super) fn release_entity_messages(&mut self) {
        if self.waiting.messages.is_empty() {
            return;
        }
        let mut waiting = std::mem::take(&mut self.waiting);
        waiting.messages.retain_mut(|held| {
            if self.keeps_waiting(held) {
                return true;
            }
            waiting.bytes -= held.bytes.len();
            if held.bytes.capacity() <= 1024 && waiting.spare.len() < 64 {
                waiting.spare.push(std::mem::take(&mut held.bytes));
            }
            false
        });
        waiting.messages.shrink_to(64.max(2 * waiting.messages.len()));
        self.waiting = waiting;
    }

    fn keeps_waiting(&mut self, held: &mut Held) -> bool {
        let is_same_connection = self.connection_id() == Some(held.sender.connection);
        if is_same_connection && self.contains(held.entity) {
            self.mailroom.accept(held.sender, held.envelope, &held.bytes);
            return false;
        }
        if !self.is_loaded() {
            held.since = self.uptime.awake;
        }
        let has_gone = self.is_confirmed_at(held.entity, held.envelope.tick);
        let may_come = is_same_connection && !has_gone && self.uptime.awake - held.since < PATIENCE;
        if !may_come {
            self.mailroom.refusals.add(Refusal::EntityGone);
        }
        may_come
    }
}
