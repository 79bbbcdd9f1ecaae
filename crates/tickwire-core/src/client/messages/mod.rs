//! The game's messages and calls, on the client.

mod entity_calls;
mod waiting;

use std::any::type_name;
use std::time::Duration;

use self::waiting::WaitingMessage;
use super::Client;
use super::session::{HeldSeat, Session};
use crate::footage::Posting;
use crate::link::{ByteQueue, Channel};
use crate::schema::{LayoutProjection, MessageId, Replicate};
use crate::session::{
    CallError, CallId, Envelope, FromServer, Heading, Mailroom, Origin, Purpose, Receipt, Refusal,
    Refusals, ReplyTo, SendError,
};
use crate::{Entity, Tick, Time};

#[derive(Default)]
pub(super) struct ClientMessages {
    mailroom: Mailroom,
    /// Those that wait for their world, in order of arrival.
    waiting: ByteQueue<WaitingMessage>,
    /// Empty, and kept for its memory.
    spare: ByteQueue<WaitingMessage>,
}

impl ClientMessages {
    pub(super) fn take(&mut self, session: &mut Session, channel: Channel, bytes: &[u8]) {
        let (Some(seat), Some(connection)) = (session.seat(), session.connection_id()) else {
            return;
        };
        let sender = Origin { player: seat.ticket.player(), connection };
        let envelope = self.mailroom.read_envelope(&seat.schema, bytes, seat.max_message_bytes);
        let Some(envelope) = envelope else { return };
        match envelope.purpose {
            Purpose::Refusal(..) => {
                self.mailroom.calls.answer(sender, &envelope, bytes, session.uptime.now);
            }
            Purpose::Message | Purpose::Call(_)
                if seat.local_messages[envelope.message_index].is_none() =>
            {
                let Some(link) = session.link_mut() else { return };
                self.mailroom.refuse(&envelope, Refusal::UnknownMessage, link);
            }
            _ => self
                .waiting
                .push(WaitingMessage::new(sender, envelope, channel, session.uptime), bytes),
        }
    }

    /// Takes a message of a replay or a feed, whose world is that of the snapshot at `drawn_at`.
    pub(super) fn take_shown(
        &mut self,
        seat: &HeldSeat,
        (posting, words): (Posting, &[i64]),
        drawn_at: Tick,
    ) {
        let Posting { message, tick, entity, .. } = posting;
        if seat.local_messages[usize::from(message)].is_some() {
            let envelope =
                Envelope { purpose: Purpose::Message, message_index: message.into(), tick, entity };
            let sender = Origin { player: seat.ticket.player(), connection: u64::MAX };
            words.clone_into(&mut self.mailroom.words);
            self.mailroom.accept_words(&seat.schema, sender, envelope, drawn_at);
        }
    }

    pub(super) fn drop_unread(&mut self) {
        self.mailroom.drop_unread();
    }

    pub(super) fn next_receipt(&self) -> Receipt {
        self.mailroom.next_receipt()
    }

    pub(super) fn end_calls(&mut self, connection: u64, now: Time) {
        self.mailroom.calls.disconnect(connection, now);
    }

    pub(super) fn trim(&mut self) {
        self.mailroom.trim();
    }

    pub(super) fn shrink(&mut self) {
        self.mailroom.shrink();
        self.waiting.shrink();
        self.spare.shrink();
    }
}

/// # Messages and RPCs
impl Client {
    /// Queues a message to the server for the next [`send`](Self::send).
    pub fn send_message<T: Replicate>(
        &mut self,
        channel: Channel,
        message: &T,
    ) -> Result<Receipt, SendError> {
        self.post(Purpose::Message, None, channel, message)
    }

    /// Sends a message, reliably and in order, and waits for a reply for `timeout`.
    pub fn call<T: Replicate>(
        &mut self,
        request: &T,
        timeout: Duration,
    ) -> Result<CallId, SendError> {
        self.start_call(None, request, timeout)
    }

    /// Answers the server's call, now or on a later frame.
    pub fn reply<T: Replicate>(&mut self, to: ReplyTo, reply: &T) -> Result<(), SendError> {
        if self.connection_id() != Some(to.caller.connection) {
            return Err(SendError::CallerGone);
        }
        self.post(Purpose::Reply(to.call), None, Channel::ReliableOrdered, reply).map(drop)
    }

    /// The oldest unread message or call of this type.
    ///
    /// A message comes once the client has the world of the tick on which it was sent, or at once
    /// while the client loads. Its references name what they did on that tick, even if that has
    /// gone since.
    pub fn poll_message<T: Replicate>(&mut self) -> Option<FromServer<T>> {
        self.poll_message_if(|_| true)
    }

    /// As [`poll_message`](Self::poll_message), but only if the message was sent on `tick` or
    /// before.
    pub fn poll_message_until<T: Replicate>(&mut self, tick: Tick) -> Option<FromServer<T>> {
        self.poll_message_if(|heading| heading.envelope.tick <= tick)
    }

    pub(super) fn poll_message_if<T: Replicate>(
        &mut self,
        is_due: impl Fn(&Heading) -> bool,
    ) -> Option<FromServer<T>> {
        let index = self.message_projection::<T>()?.0.index();
        let letter = self.messages.mailroom.open(&self.session.seat()?.schema, index, is_due)?;
        let Envelope { tick, entity, .. } = letter.envelope;
        let message = self.read_opened(tick)?;
        Some(FromServer { message, tick, entity, reply_to: letter.reply_to() })
    }

    /// The type of the message that has waited longest, as an id in the client's own schema, for a
    /// game that reads across types in order of arrival.
    pub fn next_message(&self) -> Option<MessageId> {
        self.local_message(self.messages.mailroom.oldest_index()?)
    }

    /// The outcome of a [`call`](Self::call), once. `None` while it is waiting.
    pub fn poll_reply<T: Replicate>(&mut self, call: CallId) -> Option<Result<T, CallError>> {
        let index = self.message_projection::<T>().map(|(id, _)| id.index());
        let outcome = self.messages.mailroom.open_reply(
            &self.session.seat()?.schema,
            call,
            index,
            self.session.uptime.now,
        )?;
        Some(outcome.and_then(|tick| self.read_opened(tick).ok_or(CallError::WrongReply)))
    }

    /// What the client has dropped, by reason.
    pub fn refusals(&self) -> Refusals {
        self.messages.mailroom.refusals
    }

    fn message_projection<T: 'static>(&self) -> Option<(MessageId, &LayoutProjection)> {
        self.session.seat()?.projection.as_ref()?.message::<T>()
    }

    fn local_message(&self, server_index: usize) -> Option<MessageId> {
        self.session.seat()?.local_messages[server_index]
    }

    fn read_opened<T: Replicate>(&self, sent_on: Tick) -> Option<T> {
        let (world, (_, projection)) =
            (self.replication.as_ref()?, self.message_projection::<T>()?);
        let snapshot = world.cadence.snapshot_from(sent_on);
        Some(
            projection
                .read(&self.messages.mailroom.words, &|entity| world.has_had(entity, snapshot)),
        )
    }

    fn start_call<T: Replicate>(
        &mut self,
        entity: Option<Entity>,
        request: &T,
        timeout: Duration,
    ) -> Result<CallId, SendError> {
        let connection = self.connection_id().ok_or(SendError::NotConnected)?;
        let call = self.messages.mailroom.calls.reserve(self.session.uptime.now)?;
        self.post(Purpose::Call(call.0), entity, Channel::ReliableOrdered, request)?;
        self.messages.mailroom.calls.begin(connection, self.session.uptime.now + timeout);
        Ok(call)
    }

    fn post<T: Replicate>(
        &mut self,
        purpose: Purpose,
        entity: Option<Entity>,
        channel: Channel,
        message: &T,
    ) -> Result<Receipt, SendError> {
        let name = type_name::<T>();
        self.session
            .config()
            .schema
            .as_ref()
            .and_then(|schema| schema.message_id::<T>())
            .ok_or(SendError::NotInSchema(name))?;
        let tick = self.tick().ok_or(SendError::NotConnected)?;
        let (seat, link) = self.session.playing()?;
        let projection = seat.projection.as_ref().and_then(|projection| projection.message::<T>());
        let (id, projection) = projection.ok_or(SendError::UnknownToServer(name))?;
        self.messages.mailroom.words.clear();
        projection.write(message, &mut self.messages.mailroom.words)?;
        let envelope = Envelope { purpose, message_index: id.index(), tick, entity };
        let receipt =
            self.messages.mailroom.seal(&seat.schema, &envelope, seat.max_message_bytes)?;
        self.messages.mailroom.post(&seat.schema, link, channel)?;
        Ok(receipt)
    }
}
