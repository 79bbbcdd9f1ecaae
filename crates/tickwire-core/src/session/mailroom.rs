//! The part of messages and calls that is the same on a server and a client.

use super::calls::Calls;
use super::inbox::{Heading, Inbox};
use super::{
    CallError, CallId, Envelope, Origin, Purpose, Receipt, Refusal, Refusals, ReplyTo, SendError,
};
use crate::ledger::Overhead;
use crate::link::{Account, Channel, Link, Postage, Stream};
use crate::schema::{Layout, Schema};
use crate::wire::{BitReader, BitWriter, WireError};
use crate::{Entity, PlayerId, Tick, Time};

pub(crate) const GAME_STREAM: Stream = Stream(1);

/// The size limit is on the game's data, so this much more is let through for envelope and lengths.
const ENVELOPE_BYTES: usize = 64;

/// Scratch memory beyond this was for a rare large message.
const KEPT_WORDS: usize = 4096;

/// Short on the wire, and no entity of a game's.
const NO_ENTITY: Entity = Entity::new(0, 0);

/// A message whose words are in [`Mailroom::words`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Letter {
    pub(crate) sender: Origin,
    pub(crate) envelope: Envelope,
}

impl Letter {
    pub(crate) fn reply_to(&self) -> Option<ReplyTo> {
        self.envelope.call().map(|call| ReplyTo { caller: self.sender, call })
    }
}

/// Every `schema` here is the server's.
#[derive(Debug, Default)]
pub(crate) struct Mailroom {
    /// The message that is being sealed, or was just opened.
    pub(crate) words: Vec<i64>,
    /// The entities that the message being sealed, or [scanned](Self::scan), is on or refers to.
    pub(crate) named: Vec<Entity>,
    /// Where `words` has references to entities that are long gone.
    dangling: Vec<usize>,
    sealed: BitWriter,
    sealed_index: usize,
    inbox: Inbox,
    /// Owners' writes, with a component's index in place of a message's.
    writes: Inbox,
    receipts: u64,
    pub(crate) calls: Calls,
    pub(crate) refusals: Refusals,
}

impl Mailroom {
    pub(crate) fn next_receipt(&self) -> Receipt {
        Receipt(self.receipts)
    }

    /// Fills `named` from `words`, for a message that is on `entity`.
    ///
    /// A reference to an entity that does not exist is made to name none, since a client that has
    /// yet to hear of the despawn could not tell it from one to an entity that went later.
    pub(crate) fn gather_named(
        &mut self,
        layout: &Layout,
        entity: Option<Entity>,
        exists: impl Fn(Entity) -> bool,
    ) {
        self.named.clear();
        self.named.extend(entity.filter(|&entity| exists(entity)));
        layout.for_each_reference(&self.words, |target, position| {
            match target != NO_ENTITY && exists(target) {
                true => self.named.push(target),
                false => self.dangling.push(position),
            }
        });
        for position in self.dangling.drain(..) {
            Layout::set_reference(&mut self.words, position, NO_ENTITY);
        }
    }

    /// Fills `named` for a message that has arrived. One that cannot be read refers to nothing.
    pub(crate) fn scan(&mut self, schema: &Schema, envelope: &Envelope, bytes: &[u8]) {
        let layout = &schema.messages()[envelope.message_index];
        if !layout.has_references() || decode(layout, bytes, &mut self.words).is_err() {
            self.words.clear();
        }
        self.gather_named(layout, envelope.entity, |_| true);
    }

    /// Encodes `words`, to be posted to any number of links under the receipt returned.
    pub(crate) fn seal(
        &mut self,
        schema: &Schema,
        envelope: &Envelope,
        limit_bytes: usize,
    ) -> Result<Receipt, SendError> {
        let info = &schema.messages()[envelope.message_index];
        self.sealed_index = envelope.message_index;
        self.encode(info, envelope);
        let bytes = self.sealed.as_bytes().len();
        if bytes > limit_bytes + ENVELOPE_BYTES {
            return Err(SendError::TooLarge {
                name: info.name().into(),
                size_bytes: bytes,
                limit_bytes,
            });
        }
        self.receipts += 1;
        Ok(Receipt(self.receipts - 1))
    }

    pub(crate) fn sealed_bytes(&self) -> usize {
        self.sealed.as_bytes().len()
    }

    /// Queues what was last sealed.
    pub(crate) fn post(
        &self,
        schema: &Schema,
        link: &mut Link,
        channel: Channel,
    ) -> Result<(), SendError> {
        let receipt = self.receipts - 1;
        let (account, token) = (Account::Call(self.sealed_index as u16, receipt), Some(receipt));
        let bytes = self.sealed.as_bytes();
        link.queue(Postage { stream: GAME_STREAM, channel, account, token }, bytes).map_err(
            |error| {
                let name = schema.messages()[self.sealed_index].name();
                SendError::from_queue(error, name, bytes.len(), channel.is_reliable())
            },
        )
    }

    /// Whether what was last sealed can be posted to a link unreliably.
    pub(crate) fn check_fits_packet(&self, schema: &Schema, link: &Link) -> Result<(), SendError> {
        let (bytes, limit_bytes) = (self.sealed.as_bytes().len(), link.unreliable_limit_bytes());
        if bytes > limit_bytes {
            let name = schema.messages()[self.sealed_index].name().into();
            return Err(SendError::TooLargeForPacket { name, size_bytes: bytes, limit_bytes });
        }
        Ok(())
    }

    /// Counts a message as dropped, and tells a caller who waits.
    pub(crate) fn refuse(&mut self, envelope: &Envelope, reason: Refusal, link: &mut Link) {
        self.refusals.add(reason);
        let Some(call) = envelope.call() else { return };
        // A caller must not learn that an entity which it may not see exists.
        let reason = if reason == Refusal::EntityHidden { Refusal::EntityGone } else { reason };
        self.sealed.clear();
        Envelope { purpose: Purpose::Refusal(call, reason), entity: None, ..*envelope }
            .write(&mut self.sealed);
        let account = Account::Overhead(Overhead::Messages);
        let postage = Postage {
            stream: GAME_STREAM,
            channel: Channel::ReliableUnordered,
            account,
            token: None,
        };
        // With a full queue the caller's own time-out ends the call.
        link.queue(postage, self.sealed.as_bytes()).ok();
    }

    /// `None` for a message that cannot be read, which is counted.
    pub(crate) fn read_envelope(
        &mut self,
        schema: &Schema,
        bytes: &[u8],
        limit_bytes: usize,
    ) -> Option<Envelope> {
        let envelope = Envelope::of(bytes).ok().filter(|envelope| {
            envelope.message_index < schema.messages().len()
                && bytes.len() <= limit_bytes + ENVELOPE_BYTES
        });
        if envelope.is_none() {
            self.refusals.add(Refusal::Malformed);
        }
        envelope
    }

    pub(crate) fn accept(
        &mut self,
        sender: Origin,
        envelope: Envelope,
        drawn_at: Tick,
        bytes: &[u8],
    ) {
        self.inbox.push(sender, envelope, drawn_at, bytes);
    }

    /// Takes a message that did not come over a link. Its value is in `words`.
    pub(crate) fn accept_words(
        &mut self,
        schema: &Schema,
        sender: Origin,
        envelope: Envelope,
        drawn_at: Tick,
    ) {
        self.encode(&schema.messages()[envelope.message_index], &envelope);
        self.inbox.push(sender, envelope, drawn_at, self.sealed.as_bytes());
    }

    /// Puts the value of a message that has arrived in `words`. `false` if it cannot be read.
    pub(crate) fn peek(&mut self, schema: &Schema, envelope: &Envelope, bytes: &[u8]) -> bool {
        decode(&schema.messages()[envelope.message_index], bytes, &mut self.words).is_ok()
    }

    pub(crate) fn oldest_index(&self) -> Option<usize> {
        self.inbox.oldest_index()
    }

    /// Takes the oldest message of a type, if it is due.
    pub(crate) fn open(
        &mut self,
        schema: &Schema,
        message_index: usize,
        is_due: impl Fn(&Heading) -> bool,
    ) -> Option<Letter> {
        loop {
            let (heading, bytes) = self.inbox.pop_if(message_index, &is_due)?;
            match decode(&schema.messages()[message_index], bytes, &mut self.words) {
                Ok(_) => {
                    return Some(Letter { sender: heading.sender, envelope: heading.envelope });
                }
                Err(_) => self.refusals.add(Refusal::Malformed),
            }
        }
    }

    /// Takes a call's outcome. After `Ok`, `words` holds a reply of the type asked for, which was
    /// sent on that tick.
    pub(crate) fn open_reply(
        &mut self,
        schema: &Schema,
        call: CallId,
        message_index: Option<usize>,
        now: Time,
    ) -> Option<Result<Tick, CallError>> {
        Some(self.calls.take(call, now)?.and_then(|reply| {
            let envelope = Envelope::of(&reply).ok();
            let read =
                envelope.filter(|it| Some(it.message_index) == message_index).and_then(|it| {
                    decode(&schema.messages()[it.message_index], &reply, &mut self.words).ok()?;
                    Some(it.tick)
                });
            self.calls.recycle(reply);
            read.ok_or(CallError::WrongReply)
        }))
    }

    /// Encodes `words` as an owner's write.
    pub(crate) fn seal_write(&mut self, schema: &Schema, envelope: &Envelope) -> &[u8] {
        self.encode(&schema.components()[envelope.message_index], envelope);
        self.sealed.as_bytes()
    }

    pub(crate) fn accept_write(&mut self, sender: Origin, envelope: Envelope, bytes: &[u8]) {
        self.writes.push(sender, envelope, envelope.tick, bytes);
    }

    /// Takes the oldest write to a component into `words`, and says whose it is and to what.
    pub(crate) fn open_write(
        &mut self,
        schema: &Schema,
        component_index: usize,
    ) -> Option<(PlayerId, Entity)> {
        loop {
            let (heading, bytes) = self.writes.pop_if(component_index, |_| true)?;
            match (
                decode(&schema.components()[component_index], bytes, &mut self.words),
                heading.envelope.entity,
            ) {
                (Ok(()), Some(entity)) => return Some((heading.sender.player, entity)),
                _ => self.refusals.add(Refusal::Malformed),
            }
        }
    }

    fn encode(&mut self, layout: &Layout, envelope: &Envelope) {
        self.sealed.clear();
        envelope.write(&mut self.sealed);
        layout.encode(None, &self.words, &mut self.sealed, &mut |_, _| ());
    }

    /// For a peer that is back with another schema, by which these could not be read.
    pub(crate) fn drop_unread(&mut self) {
        self.inbox = Inbox::default();
        self.calls.drop_replies();
    }

    pub(crate) fn trim(&mut self) {
        self.writes.trim(&mut self.refusals);
        self.inbox.trim(&mut self.refusals);
    }

    pub(crate) fn shrink(&mut self) {
        self.inbox.shrink();
        self.writes.shrink();
        self.calls.shrink();
        if self.words.capacity() > KEPT_WORDS {
            (self.words, self.named, self.dangling, self.sealed) = Default::default();
        }
    }
}

fn decode(layout: &Layout, bytes: &[u8], words: &mut Vec<i64>) -> Result<(), WireError> {
    let mut reader = BitReader::new(bytes);
    Envelope::read(&mut reader)?;
    words.clear();
    layout.decode(None, &mut reader, words, &mut |_, _| ())
}
