//! Received messages, by type, until the game reads them.

use super::{Envelope, Refusal, Refusals};
use crate::link::ByteQueue;
use crate::{PlayerId, Tick};

/// For each message type.
const MAX_UNREAD_MESSAGES: usize = 16_384;
const MAX_UNREAD_BYTES: usize = 64 << 20;

/// The connection that a message came on. On a client, the player is its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Origin {
    pub(crate) player: PlayerId,
    pub(crate) connection: u64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Heading {
    pub(super) sender: Origin,
    pub(crate) envelope: Envelope,
    /// The first tick whose drawing shows the world that the message belongs to.
    pub(crate) drawn_at: Tick,
    arrival: u64,
}

#[derive(Debug, Default)]
pub(super) struct Inbox {
    /// By index in the server's schema.
    queues: Vec<ByteQueue<Heading>>,
    arrivals: u64,
}

impl Inbox {
    pub(super) fn push(
        &mut self,
        sender: Origin,
        envelope: Envelope,
        drawn_at: Tick,
        bytes: &[u8],
    ) {
        if self.queues.len() <= envelope.message_index {
            self.queues.resize_with(envelope.message_index + 1, ByteQueue::default);
        }
        self.arrivals += 1;
        self.queues[envelope.message_index]
            .push(Heading { sender, envelope, drawn_at, arrival: self.arrivals }, bytes);
    }

    pub(super) fn pop_if(
        &mut self,
        message_index: usize,
        is_due: impl Fn(&Heading) -> bool,
    ) -> Option<(Heading, &[u8])> {
        let queue = self.queues.get_mut(message_index)?;
        is_due(queue.front()?.0).then(|| queue.pop())?
    }

    /// The type of the message that has waited longest.
    pub(super) fn oldest_index(&self) -> Option<usize> {
        let headings = self.queues.iter().filter_map(|queue| Some(queue.front()?.0));
        Some(headings.min_by_key(|heading| heading.arrival)?.envelope.message_index)
    }

    /// Called before new messages come, so that a game that reads every tick misses none.
    pub(super) fn trim(&mut self, refusals: &mut Refusals) {
        for queue in &mut self.queues {
            while queue.len() > MAX_UNREAD_MESSAGES || queue.len_bytes() > MAX_UNREAD_BYTES {
                if refusals.count(Refusal::Unread) == 0 {
                    tracing::warn!(
                        "dropping messages that the game does not read with `poll_message`"
                    );
                }
                refusals.add(Refusal::Unread);
                queue.pop();
            }
        }
    }

    pub(super) fn shrink(&mut self) {
        self.queues.iter_mut().for_each(ByteQueue::shrink);
    }
}
