//! The game's messages and calls, on the server.

mod entity_calls;

use std::any::type_name;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Server;
use super::config::ServerConfig;
use crate::footage::{Addressees, Posting};
use crate::link::Channel;
use crate::schema::{MessageId, Replicate};
use crate::session::{
    CallError, CallId, DisconnectReason, Envelope, FromClient, LostMessages, Mailroom, Origin,
    Purpose, Receipt, Recipients, Refusal, Refusals, ReplyTo, SendError,
};
use crate::{Entity, PlayerId, Time};

/// A message's type, and the entity that it is on.
type About = (MessageId, Option<Entity>);

#[derive(Default)]
pub(super) struct ServerMessages {
    mailroom: Mailroom,
    max_message_bytes: usize,
    entity_calls_per_second: u32,
    /// The messages that any observer may send on an entity, by index.
    open_to_observers: FxHashSet<usize>,
    /// When each player's allowance of calls on entities is full again.
    calls_rested_at: FxHashMap<PlayerId, Time>,
    /// What each player whose connection is broken may lack.
    lost: FxHashMap<PlayerId, LostMessages>,
}

impl ServerMessages {
    pub(super) fn new(config: &ServerConfig) -> Self {
        let ServerConfig { max_message_bytes, entity_calls_per_second, .. } = *config;
        Self { max_message_bytes, entity_calls_per_second, ..Self::default() }
    }

    /// Those of the message that was last sealed or looked at.
    pub(super) fn words(&self) -> &[i64] {
        &self.mailroom.words
    }

    pub(super) fn end_calls(&mut self, connection: u64, now: Time) {
        self.mailroom.calls.disconnect(connection, now);
    }

    pub(super) fn note_break(&mut self, player: PlayerId, undelivered: Vec<u64>) {
        let lost = self.lost.entry(player).or_default();
        lost.note_break(undelivered.into_iter(), self.mailroom.next_receipt());
    }

    pub(super) fn take_lost(&mut self, player: PlayerId) -> LostMessages {
        let mut lost = self.lost.remove(&player).unwrap_or_default();
        lost.note_return(self.mailroom.next_receipt());
        lost
    }

    pub(super) fn forget(&mut self, player: PlayerId) {
        self.calls_rested_at.remove(&player);
        self.lost.remove(&player);
    }

    pub(super) fn trim(&mut self) {
        self.mailroom.trim();
    }

    pub(super) fn shrink(&mut self) {
        self.mailroom.shrink();
    }
}

/// # Messages and RPCs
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
        let id = self.write_message(message)?;
        self.send_written((id, None), to.into(), channel)
    }

    /// Sends a player a message, reliably and in order, and waits for a reply for `timeout`.
    pub fn call<T: Replicate>(
        &mut self,
        player: PlayerId,
        request: &T,
        timeout: Duration,
    ) -> Result<CallId, SendError> {
        let connection = self.connection_id(player).ok_or(SendError::PlayerNotConnected(player))?;
        let call = self.messages.mailroom.calls.reserve(self.sessions.uptime.now)?;
        let id = self.write_message(request)?;
        self.seal(Purpose::Call(call.0), (id, None))?;
        self.post_to(player, Channel::ReliableOrdered)?;
        self.capture_sent((id, None), Recipients::One(player), Channel::ReliableOrdered);
        self.messages.mailroom.calls.begin(connection, self.sessions.uptime.now + timeout);
        Ok(call)
    }

    /// Answers a client's call, now or on a later tick.
    pub fn reply<T: Replicate>(&mut self, to: ReplyTo, reply: &T) -> Result<(), SendError> {
        if self.connection_id(to.caller.player) != Some(to.caller.connection) {
            return Err(SendError::CallerGone);
        }
        let id = self.write_message(reply)?;
        self.seal(Purpose::Reply(to.call), (id, None))?;
        self.post_to(to.caller.player, Channel::ReliableOrdered)
    }

    /// The oldest unread message or call of this type, from any player.
    pub fn poll_message<T: Replicate>(&mut self) -> Option<FromClient<T>> {
        let index = self.schema.message_id::<T>()?.index();
        let letter = self.messages.mailroom.open(&self.schema, index, |_| true)?;
        let Envelope { tick, entity, .. } = letter.envelope;
        let (player, reply_to) = (letter.sender.player, letter.reply_to());
        Some(FromClient { message: self.read_opened(), player, tick, entity, reply_to })
    }

    /// The type of the message that has waited longest, for a game that reads across types in
    /// order of arrival.
    pub fn next_message(&self) -> Option<MessageId> {
        Some(self.schema.messages()[self.messages.mailroom.oldest_index()?].id())
    }

    /// The outcome of a [`call`](Self::call), once. `None` while it is waiting.
    pub fn poll_reply<T: Replicate>(&mut self, call: CallId) -> Option<Result<T, CallError>> {
        let index = self.schema.message_id::<T>().map(MessageId::index);
        let outcome = self.messages.mailroom.open_reply(
            &self.schema,
            call,
            index,
            self.sessions.uptime.now,
        )?;
        Some(outcome.map(|_| self.read_opened()))
    }

    /// What the server has dropped, by reason.
    pub fn refusals(&self) -> Refusals {
        self.messages.mailroom.refusals
    }

    fn read_opened<T: Replicate>(&self) -> T {
        self.schema.read_words(&self.messages.mailroom.words, &|entity| self.contains(entity))
    }

    fn write_message<T: Replicate>(&mut self, message: &T) -> Result<MessageId, SendError> {
        let id = self.schema.message_id::<T>().ok_or(SendError::NotInSchema(type_name::<T>()))?;
        self.messages.mailroom.words.clear();
        self.schema.messages()[id.index()].write(message, &mut self.messages.mailroom.words)?;
        Ok(id)
    }

    pub(crate) fn send_words(
        &mut self,
        about: About,
        words: &[i64],
        to: Recipients,
        channel: Channel,
    ) -> Result<Receipt, SendError> {
        words.clone_into(&mut self.messages.mailroom.words);
        self.send_written(about, to, channel)
    }

    fn send_written(
        &mut self,
        about: About,
        to: Recipients,
        channel: Channel,
    ) -> Result<Receipt, SendError> {
        let receipt = self.seal(Purpose::Message, about)?;
        match (about.1, to) {
            (Some(entity), _) => self.post_on(entity, to, channel)?,
            (None, Recipients::One(player)) => self.post_to(player, channel)?,
            (None, _) => {
                self.post_to_many(channel, |server, player| server.is_among(to, player))?
            }
        }
        self.capture_sent(about, to, channel);
        Ok(receipt)
    }

    fn capture_sent(&mut self, (message, entity): About, to: Recipients, channel: Channel) {
        let addressees = match to {
            Recipients::All => Addressees::All,
            Recipients::AllExcept(player) => Addressees::AllExcept(player),
            Recipients::Observers(entity) => Addressees::Observers(entity),
            Recipients::One(_) | Recipients::Team(_) | Recipients::Room(_) => Addressees::Players,
        };
        let posting =
            Posting { message: message.0, tick: self.tick(), channel, entity, to: addressees };
        self.capture_message(posting, Some(to));
    }

    /// Has the game read a message from a replay as if a player had sent it.
    pub(crate) fn take_recorded_message(
        &mut self,
        player: PlayerId,
        (id, entity): About,
        words: &[i64],
    ) {
        let (tick, mailroom) = (self.tick(), &mut self.messages.mailroom);
        let envelope =
            Envelope { purpose: Purpose::Message, message_index: id.index(), tick, entity };
        words.clone_into(&mut mailroom.words);
        mailroom.accept_words(
            &self.schema,
            Origin { player, connection: u64::MAX },
            envelope,
            tick,
        );
    }

    /// Seals the message whose words are in the mailroom.
    fn seal(&mut self, purpose: Purpose, (id, entity): About) -> Result<Receipt, SendError> {
        let info = &self.schema.messages()[id.index()];
        self.messages
            .mailroom
            .gather_named(info, entity, |entity| self.replication.is_recent(entity));
        let envelope = Envelope { purpose, message_index: id.index(), tick: self.tick(), entity };
        let mailroom = &mut self.messages.mailroom;
        let receipt = mailroom.seal(&self.schema, &envelope, self.messages.max_message_bytes)?;
        if self.ledger.is_some() {
            self.transports.bills.add(receipt.0, (info, &mailroom.words), mailroom.sealed_bytes());
        }
        Ok(receipt)
    }

    pub(super) fn is_among(&self, recipients: Recipients, player: PlayerId) -> bool {
        let sight = || Some(&self.replication.viewer(player)?.sight);
        match recipients {
            Recipients::One(one) => player == one,
            Recipients::All => true,
            Recipients::AllExcept(other) => player != other,
            Recipients::Observers(entity) => self.replication.is_observer(player, entity),
            Recipients::Team(team) => sight().is_some_and(|it| it.team == Some(team)),
            Recipients::Room(room) => sight().is_some_and(|it| it.rooms.contains(&room)),
        }
    }

    fn post_to(&mut self, player: PlayerId, channel: Channel) -> Result<(), SendError> {
        let connection =
            self.sessions.connection_mut(player).ok_or(SendError::PlayerNotConnected(player))?;
        self.messages.mailroom.post(&self.schema, &mut connection.link, channel)?;
        self.replication.note_message(player, &self.messages.mailroom.named);
        Ok(())
    }

    fn post_to_many(
        &mut self,
        channel: Channel,
        is_for: impl Fn(&Self, PlayerId) -> bool,
    ) -> Result<(), SendError> {
        let recipient = |server: &Self, slot| {
            server
                .sessions
                .at(slot)
                .filter(|it| !it.is_spectating)?
                .playing()
                .filter(|&player| is_for(server, player))
        };
        if !channel.is_reliable() {
            let slots = self.sessions.slots().filter(|&slot| recipient(self, slot).is_some());
            for connection in slots.filter_map(|slot| self.sessions.at(slot)) {
                self.messages.mailroom.check_fits_packet(&self.schema, &connection.link)?;
            }
        }
        for slot in self.sessions.slots() {
            if recipient(self, slot).is_some_and(|player| self.post_to(player, channel).is_err()) {
                match channel.is_reliable() {
                    true => self.with_sessions(|it, _| it.dismiss(slot, DisconnectReason::TooSlow)),
                    false => self.messages.mailroom.refusals.add(Refusal::NoRoom),
                }
            }
        }
        Ok(())
    }

    pub(super) fn take_game_message(&mut self, sender: Origin, channel: Channel, bytes: &[u8]) {
        let limit_bytes = self.messages.max_message_bytes;
        let Some(envelope) = self.messages.mailroom.read_envelope(&self.schema, bytes, limit_bytes)
        else {
            return;
        };
        if let Some(ledger) = &mut self.ledger {
            ledger.received.charge_call(envelope.message_index, bytes.len() as u64);
        }
        if envelope.answers().is_some() {
            return self.messages.mailroom.calls.answer(
                sender,
                &envelope,
                bytes,
                self.sessions.uptime.now,
            );
        }
        let vet = |entity| self.vet_entity_call(sender.player, entity, envelope.message_index);
        match envelope.entity.map_or(Ok(()), vet) {
            Ok(()) => {
                self.messages.mailroom.accept(sender, envelope, envelope.tick, bytes);
                if self.draft().is_some_and(|it| it.is_recording())
                    && self.messages.mailroom.peek(&self.schema, &envelope, bytes)
                {
                    let Envelope { message_index, tick, entity, .. } = envelope;
                    let (message, to) = (message_index as u16, Addressees::Server(sender.player));
                    self.capture_message(Posting { message, tick, channel, entity, to }, None);
                }
            }
            Err(reason) => {
                if let Some(connection) = self.sessions.connection_mut(sender.player) {
                    self.messages.mailroom.refuse(&envelope, reason, &mut connection.link);
                }
            }
        }
    }
}
