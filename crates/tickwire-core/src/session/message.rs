//! What a game sees of messages.

use std::ops::Range;

use super::ReplyTo;
use crate::{Entity, PlayerId, Tick};

/// Who a server's message is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Recipients {
    /// One player.
    One(PlayerId),
    /// Every player.
    All,
    /// Every player but one.
    AllExcept(PlayerId),
    /// Every player who may see an entity.
    Observers(Entity),
    /// Every player in a [team](crate::Server::set_team).
    Team(u32),
    /// Every player in a [room](crate::Server::join_room).
    Room(u32),
}

impl From<PlayerId> for Recipients {
    fn from(player: PlayerId) -> Self {
        Self::One(player)
    }
}

/// A message or call that a server has received.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FromClient<T> {
    /// What was sent.
    pub message: T,
    /// Who sent it.
    pub player: PlayerId,
    /// The tick that the client says it was predicting.
    pub tick: Tick,
    /// The entity that it was sent on.
    pub entity: Option<Entity>,
    /// `Some` when the client waits for a reply.
    pub reply_to: Option<ReplyTo>,
}

/// A message or call that a client has received.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FromServer<T> {
    /// What was sent.
    pub message: T,
    /// The server's tick when it was sent.
    pub tick: Tick,
    /// The entity that it was sent on.
    pub entity: Option<Entity>,
    /// `Some` when the server waits for a reply.
    pub reply_to: Option<ReplyTo>,
}

/// A value that an entity's owner asks the server to set.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct OwnerWrite<T> {
    /// What the component would become.
    pub value: T,
    /// What it is now.
    pub previous: T,
    /// The owner.
    pub player: PlayerId,
    /// The entity.
    pub entity: Entity,
}

/// Names one sent message, so that a reconnect can say whether it may have been lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Receipt(pub(crate) u64);

/// The reliable messages that a break in a connection may have lost. None of them is sent again.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LostMessages {
    unconfirmed: Vec<Receipt>,
    while_away: Range<u64>,
}

impl LostMessages {
    /// Adds the messages that a broken link had not confirmed. `next` is the next receipt to be given.
    pub(crate) fn note_break(&mut self, tokens: impl Iterator<Item = u64>, next: Receipt) {
        self.unconfirmed.extend(tokens.map(Receipt));
        self.unconfirmed.sort_unstable();
        self.while_away = next.0..next.0;
    }

    pub(crate) fn note_return(&mut self, next: Receipt) {
        self.while_away.end = next.0;
    }

    /// Those that were on their way when the connection broke, oldest first. Each may or may not
    /// have arrived.
    pub fn unconfirmed(&self) -> &[Receipt] {
        &self.unconfirmed
    }

    /// Whether a reliable message that was meant for this peer may be missing there: it was
    /// unconfirmed, or the server sent it to many while the player was away.
    pub fn contains(&self, receipt: Receipt) -> bool {
        self.while_away.contains(&receipt.0) || self.unconfirmed.binary_search(&receipt).is_ok()
    }
}

/// Why a message or call did not reach the game.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// It was sent on an entity that the sender does not own.
    #[error("the sender does not own the entity")]
    NotOwner,
    /// The sender made more calls on entities than the server allows.
    #[error("too many calls in a short time")]
    RateLimited,
    /// Its entity has been despawned, or never came.
    #[error("the entity is gone")]
    EntityGone,
    /// The player may not see its entity.
    #[error("the entity is hidden")]
    EntityHidden,
    /// The receiver's schema has no such message.
    #[error("the receiver does not know the message")]
    UnknownMessage,
    /// It could not be decoded.
    #[error("the message could not be read")]
    Malformed,
    /// The game left so many of its type unread that it was the oldest beyond the limit.
    #[error("the receiver never read the message")]
    Unread,
    /// The game's own check turned down an owner's write.
    #[error("the game's check turned it down")]
    FailedCheck,
    /// It was unreliable and for many, and one recipient's queue was full; or too many messages
    /// were already waiting for their entities.
    #[error("the recipient's queue had no room")]
    NoRoom,
    /// An owner wrote a component that is not owner-writable, or that the entity lacks.
    #[error("the component cannot be written")]
    NotWritable,
}

impl Refusal {
    pub(super) const ALL: [Self; 10] = [
        Self::NotOwner,
        Self::RateLimited,
        Self::EntityGone,
        Self::EntityHidden,
        Self::UnknownMessage,
        Self::Malformed,
        Self::Unread,
        Self::FailedCheck,
        Self::NoRoom,
        Self::NotWritable,
    ];
}

/// How many messages, calls and owner writes this end has dropped, by reason.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Refusals([u64; Refusal::ALL.len()]);

impl Refusals {
    pub(crate) fn add(&mut self, reason: Refusal) {
        self.0[reason as usize] += 1;
    }

    /// How many were dropped for one reason.
    pub fn count(&self, reason: Refusal) -> u64 {
        self.0[reason as usize]
    }

    /// Each reason that has occurred, with its count.
    pub fn iter(&self) -> impl Iterator<Item = (Refusal, u64)> + use<> {
        Refusal::ALL.into_iter().zip(self.0).filter(|&(_, count)| count > 0)
    }
}
