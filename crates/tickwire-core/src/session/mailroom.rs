//! The part of messages and calls that is the same on a server and a client.

use super::calls::Calls;
use super::inbox::Inbox;
use super::{
    CallError, CallId, Envelope, Purpose, Receipt, Refusal, Refusals, ReplyTo, SendError, Sender,
};
use crate::ledger::Overhead;
use crate::link::{Account, Channel, Link, Postage, Stream};
use crate::schema::{Layout, Schema};
use crate::wire::{BitReader, BitWriter, WireError};
use crate::{Entity, PlayerId, Time};

pub(crate) const GAME_STREAM: Stream = Stream(1);

/// The size limit is on the game's data, so this much more is let through for envelope and lengths.
const ENVELOPE_BYTES: usize = 64;

/// Scratch memory beyond this was for a rare large message.
const KEPT_WORDS: usize = 4096;

/// A message whose words are in [`Mailroom::words`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Letter {
    pub(crate) sender: Sender,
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

    /// Queues what was last sealed.
    pub(crate) fn post(
        &self,
        schema: &Schema,
        link: &mut Link,
        channel: Channel,
    ) -> Result<(), SendError> {
        let (account, token) = (Account::Call(self.sealed_index), Some(self.receipts - 1));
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

    /// Reads an envelope. Replies and what cannot be read end here, and the rest is returned, to
    /// be [accepted](Self::accept) or [refused](Self::refuse).
    pub(crate) fn sort(
        &mut self,
        schema: &Schema,
        sender: Sender,
        bytes: &[u8],
        limit_bytes: usize,
        now: Time,
    ) -> Option<Envelope> {
        match Envelope::of(bytes) {
            Ok(envelope)
                if envelope.message_index < schema.messages().len()
                    && bytes.len() <= limit_bytes + ENVELOPE_BYTES =>
            {
                (!self.calls.answer(sender, &envelope, bytes, now)).then_some(envelope)
            }
            _ => {
                self.refusals.add(Refusal::Malformed);
                None
            }
        }
    }

    pub(crate) fn accept(&mut self, sender: Sender, envelope: Envelope, bytes: &[u8]) {
        self.inbox.push(sender, envelope, bytes);
    }

    pub(crate) fn oldest_index(&self) -> Option<usize> {
        self.inbox.oldest_index()
    }

    /// Takes the oldest message of a type, if it is due.
    pub(crate) fn open(
        &mut self,
        schema: &Schema,
        message_index: usize,
        is_due: impl Fn(&Envelope) -> bool,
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

    /// Takes a call's outcome. After `Ok`, `words` holds a reply of the type asked for.
    pub(crate) fn open_reply(
        &mut self,
        schema: &Schema,
        call: CallId,
        message_index: Option<usize>,
        now: Time,
    ) -> Option<Result<(), CallError>> {
        Some(self.calls.take(call, now)?.and_then(|reply| {
            let index = Envelope::of(&reply).ok().map(|envelope| envelope.message_index);
            let expected = index.filter(|&index| Some(index) == message_index);
            let read = expected
                .and_then(|index| decode(&schema.messages()[index], &reply, &mut self.words).ok());
            self.calls.recycle(reply);
            read.ok_or(CallError::WrongReply)
        }))
    }

    /// Encodes `words` as an owner's write.
    pub(crate) fn seal_write(&mut self, schema: &Schema, envelope: &Envelope) -> &[u8] {
        self.encode(&schema.components()[envelope.message_index], envelope);
        self.sealed.as_bytes()
    }

    pub(crate) fn accept_write(&mut self, sender: Sender, envelope: Envelope, bytes: &[u8]) {
        self.writes.push(sender, envelope, bytes);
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

    pub(crate) fn trim(&mut self) {
        self.writes.trim(&mut self.refusals);
        self.inbox.trim(&mut self.refusals);
    }

    pub(crate) fn shrink(&mut self) {
        self.inbox.shrink();
        self.writes.shrink();
        self.calls.shrink();
        if self.words.capacity() > KEPT_WORDS {
            (self.words, self.sealed) = Default::default();
        }
    }
}

fn decode(layout: &Layout, bytes: &[u8], words: &mut Vec<i64>) -> Result<(), WireError> {
    let mut reader = BitReader::new(bytes);
    Envelope::read(&mut reader)?;
    words.clear();
    layout.decode(None, &mut reader, words, &mut |_, _| ())
}
