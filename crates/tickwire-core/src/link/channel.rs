//! The ways in which a message can travel.

use crate::ledger::Overhead;

/// What is promised about a message's arrival.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Channel {
    /// It arrives once or never, in any order.
    Unreliable,
    /// As `Unreliable`, and it is dropped if a later message on this channel came first.
    Sequenced,
    /// It arrives once, and a loss holds up no small message behind it.
    ReliableUnordered,
    /// It arrives once, after every earlier message on this channel.
    ReliableOrdered,
}

impl Channel {
    /// Whether a lost message is sent again.
    pub fn is_reliable(self) -> bool {
        matches!(self, Self::ReliableUnordered | Self::ReliableOrdered)
    }
}

/// Who a message belongs to. Each has its own four channels, so none holds up another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stream(pub(crate) u8);

impl Stream {
    pub(crate) const COUNT: usize = 16;

    pub(super) fn index(self) -> usize {
        usize::from(self.0)
    }
}

/// A channel as the wire knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Delivery {
    Unreliable,
    Sequenced,
    /// Messages of one chunk each.
    Unordered,
    Ordered,
    /// Unordered messages of several chunks, kept apart so that small ones can pass them.
    Bulk,
}

impl Delivery {
    pub(super) const ALL: [Self; 5] =
        [Self::Unreliable, Self::Sequenced, Self::Unordered, Self::Ordered, Self::Bulk];

    pub(super) fn channel(self) -> Channel {
        match self {
            Self::Unreliable => Channel::Unreliable,
            Self::Sequenced => Channel::Sequenced,
            Self::Unordered | Self::Bulk => Channel::ReliableUnordered,
            Self::Ordered => Channel::ReliableOrdered,
        }
    }
}

/// One channel of one stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ChannelLane {
    pub(super) stream: Stream,
    pub(super) delivery: Delivery,
}

/// The ledger row that pays for a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Account {
    Overhead(Overhead),
    /// One of the game's messages, by its index in the schema and its receipt.
    Call(u16, u64),
}

/// How a message is to be sent.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Postage {
    pub(crate) stream: Stream,
    pub(crate) channel: Channel,
    pub(crate) account: Account,
    /// Comes back as [`Outcome::Delivered`](super::Outcome) if the channel is reliable.
    pub(crate) token: Option<u64>,
}
