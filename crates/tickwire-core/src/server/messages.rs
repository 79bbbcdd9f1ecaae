//! The game's messages and calls, on the server.

use std::any::type_name;
use std::time::Duration;

use super::Server;
use crate::link::Channel;
use crate::schema::{MessageId, Replicate};
use crate::session::{
    CallError, CallId, DisconnectReason, Envelope, FromClient, Purpose, Receipt, Recipients,
    Refusal, Refusals, ReplyTo, SendError, Sender,
};
use crate::{Entity, PlayerId};

impl Server {
    /// Queues a message for the end of this tick. A client reads it once it has this tick's world.
    ///
    /// To one player, a full queue is an error, and the game can try again later. To many, one slow
    /// client must not hold up the rest: it is disconnected as [`DisconnectReason::TooSlow`] if the
    /// message is reliable, and misses it otherwise.
    pub fn send_message<T: Replicate>(
        &mut self,
        to: impl Into<Recipients>,
        channel: Channel,
        message: &T,
    ) -> Result<Receipt, SendError> {
        let receipt = self.seal(Purpose::Message, None, message)?;
        self.post(to.into(), channel)?;
        Ok(receipt)
    }

    /// Sends a player a message, reliably and in order, and waits for a reply for `timeout`.
    pub fn call<T: Replicate>(
        &mut self,
        player: PlayerId,
        request: &T,
        timeout: Duration,
    ) -> Result<CallId, SendError> {
        let connection = self.connection_id(player).ok_or(SendError::PlayerNotConnected(player))?;
        let call = self.mailroom.calls.reserve(self.uptime.now)?;
        self.seal(Purpose::Call(call.0), None, request)?;
        self.post_to(player, Channel::ReliableOrdered)?;
        self.mailroom.calls.begin(connection, self.uptime.now + timeout);
        Ok(call)
    }

    /// Answers a client's call, now or on a later tick.
    pub fn reply<T: Replicate>(&mut self, to: ReplyTo, reply: &T) -> Result<(), SendError> {
        if self.connection_id(to.caller.player) != Some(to.caller.connection) {
            return Err(SendError::CallerGone);
        }
        self.seal(Purpose::Reply(to.call), None, reply)?;
        self.post_to(to.caller.player, Channel::ReliableOrdered)
    }

    /// The oldest unread message or call of this type, from any player.
    pub fn poll_message<T: Replicate>(&mut self) -> Option<FromClient<T>> {
        let index = self.schema.message_id::<T>()?.index();
        let letter = self.mailroom.open(&self.schema, index, |_| true)?;
        let Envelope { tick, entity, .. } = letter.envelope;
        let (player, reply_to) = (letter.sender.player, letter.reply_to());
        Some(FromClient { message: self.read_opened(), player, tick, entity, reply_to })
    }

    /// The type of the message that has waited longest, for a game that reads across types in
    /// order of arrival.
    pub fn next_message(&self) -> Option<MessageId> {
        Some(self.schema.messages()[self.mailroom.oldest_index()?].id())
    }

    /// The outcome of a [`call`](Self::call), once. `None` while it is waiting.
    pub fn poll_reply<T: Replicate>(&mut self, call: CallId) -> Option<Result<T, CallError>> {
        let index = self.schema.message_id::<T>().map(MessageId::index);
        let outcome = self.mailroom.open_reply(&self.schema, call, index, self.uptime.now)?;
        Some(outcome.map(|_| self.read_opened()))
    }

    /// What the server has dropped, by reason.
    pub fn refusals(&self) -> Refusals {
        self.mailroom.refusals
    }

    pub(super) fn read_opened<T: Replicate>(&self) -> T {
        self.schema.read_words(&self.mailroom.words, &|entity| self.contains(entity))
    }

    pub(super) fn seal<T: Replicate>(
        &mut self,
        purpose: Purpose,
        entity: Option<Entity>,
        message: &T,
    ) -> Result<Receipt, SendError> {
        let id = self.schema.message_id::<T>().ok_or(SendError::NotInSchema(type_name::<T>()))?;
        self.mailroom.words.clear();
        let info = &self.schema.messages()[id.index()];
        info.write(message, &mut self.mailroom.words)?;
        self.mailroom.gather_named(info, entity, |entity| self.replication.is_recent(entity));
        let envelope = Envelope { purpose, message_index: id.index(), tick: self.tick, entity };
        self.mailroom.seal(&self.schema, &envelope, self.config.max_message_bytes)
    }

    fn post(&mut self, to: Recipients, channel: Channel) -> Result<(), SendError> {
        match to {
            Recipients::One(player) => self.post_to(player, channel),
            _ => self.post_to_many(channel, |server, player| server.is_among(to, player)),
        }
    }

    pub(super) fn is_among(&self, recipients: Recipients, player: PlayerId) -> bool {
        match recipients {
            Recipients::One(one) => player == one,
            Recipients::All => true,
            Recipients::AllExcept(other) => player != other,
            Recipients::Observers(entity) => self.replication.is_observer(player, entity),
        }
    }

    pub(super) fn post_to(&mut self, player: PlayerId, channel: Channel) -> Result<(), SendError> {
        let slot = self.slot_of(player).ok_or(SendError::PlayerNotConnected(player))?;
        self.mailroom.post(&self.schema, &mut self.connections[slot].link, channel)?;
        self.replication.note_message(player, &self.mailroom.named);
        Ok(())
    }

    pub(super) fn post_to_many(
        &mut self,
        channel: Channel,
        is_for: impl Fn(&Self, PlayerId) -> bool,
    ) -> Result<(), SendError> {
        let recipient = |server: &Self, slot| {
            server.connections.get(slot)?.playing().filter(|&player| is_for(server, player))
        };
        if !channel.is_reliable() {
            for slot in self.connections.slots().filter(|&slot| recipient(self, slot).is_some()) {
                self.mailroom.check_fits_packet(&self.schema, &self.connections[slot].link)?;
            }
        }
        for slot in self.connections.slots() {
            if recipient(self, slot).is_some_and(|player| self.post_to(player, channel).is_err()) {
                match channel.is_reliable() {
                    true => self.dismiss(slot, DisconnectReason::TooSlow),
                    false => self.mailroom.refusals.add(Refusal::NoRoom),
                }
            }
        }
        Ok(())
    }

    pub(super) fn take_game_message(&mut self, slot: usize, sender: Sender, bytes: &[u8]) {
        let limit_bytes = self.config.max_message_bytes;
        let Some(envelope) = self.mailroom.read_envelope(&self.schema, bytes, limit_bytes) else {
            return;
        };
        if envelope.answers().is_some() {
            return self.mailroom.calls.answer(sender, &envelope, bytes, self.uptime.now);
        }
        let vet = |entity| self.vet_entity_call(sender.player, entity, envelope.message_index);
        match envelope.entity.map_or(Ok(()), vet) {
            Ok(()) => self.mailroom.accept(sender, envelope, envelope.tick, bytes),
            Err(reason) => {
                self.mailroom.refuse(&envelope, reason, &mut self.connections[slot].link)
            }
        }
    }
}
