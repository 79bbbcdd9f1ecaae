//! Calls that wait for a reply.

use std::collections::VecDeque;

use super::{Envelope, Origin, Purpose, Refusal, SendError};
use crate::Time;
use crate::link::shrink;

/// How many of the latest calls are remembered.
const MAX_CALLS: usize = 16_384;

/// Names a call, to ask for its reply with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallId(pub(crate) u64);

/// Where a call's reply goes. It can be kept, to reply on a later tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReplyTo {
    pub(crate) caller: Origin,
    pub(crate) call: u64,
}

/// Why a call has no reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CallError {
    /// No reply came in time. The call itself may have arrived.
    #[error("no reply came in time")]
    TimedOut,
    /// The connection ended first. The call itself may have arrived.
    #[error("the connection ended before the reply came")]
    Disconnected,
    /// The call never reached the game on the other end.
    #[error("the call was refused: {0}")]
    Refused(Refusal),
    /// The reply is not of the type that was asked for, or could not be read.
    #[error("the reply is not of the expected type")]
    WrongReply,
    /// Its outcome was taken before, or left for so long that it was forgotten.
    #[error("the call's outcome has already been taken or forgotten")]
    Forgotten,
}

#[derive(Debug)]
struct Call {
    id: u64,
    connection: u64,
    deadline: Time,
    outcome: Option<Result<Vec<u8>, CallError>>,
}

#[derive(Debug, Default)]
pub(crate) struct Calls {
    /// In order of id.
    calls: VecDeque<Call>,
    next_id: u64,
    /// Buffers of replies that have been read.
    spare: Vec<Vec<u8>>,
}

impl Calls {
    /// The id for the next call, if there is room for one.
    pub(crate) fn reserve(&mut self, now: Time) -> Result<CallId, SendError> {
        if self.calls.len() >= MAX_CALLS {
            let ended =
                self.calls.iter().position(|call| call.outcome.is_some() || now > call.deadline);
            self.calls.remove(ended.ok_or(SendError::TooManyCalls { limit: MAX_CALLS })?);
        }
        Ok(CallId(self.next_id))
    }

    /// Starts waiting for the call that was reserved last.
    pub(crate) fn begin(&mut self, connection: u64, deadline: Time) {
        self.calls.push_back(Call { id: self.next_id, connection, deadline, outcome: None });
        self.next_id += 1;
    }

    fn position(&self, id: u64) -> Option<usize> {
        self.calls.binary_search_by_key(&id, |call| call.id).ok()
    }

    /// Whether a call has run out of time, or is no longer remembered.
    pub(crate) fn is_overdue(&self, id: u64, now: Time) -> bool {
        self.position(id).is_none_or(|at| now > self.calls[at].deadline)
    }

    /// Takes a reply or a refusal, which arrived at `now`.
    pub(crate) fn answer(&mut self, sender: Origin, envelope: &Envelope, bytes: &[u8], now: Time) {
        let position = envelope.answers().and_then(|id| self.position(id));
        let Some(call) = position.map(|at| &mut self.calls[at]) else { return };
        if call.connection == sender.connection && call.outcome.is_none() && now <= call.deadline {
            call.outcome = Some(if let Purpose::Refusal(_, reason) = envelope.purpose {
                Err(CallError::Refused(reason))
            } else {
                let mut reply = self.spare.pop().unwrap_or_default();
                bytes.clone_into(&mut reply);
                Ok(reply)
            });
        }
    }

    /// Ends the calls that went out on a connection which is gone.
    pub(crate) fn disconnect(&mut self, connection: u64, now: Time) {
        for call in self
            .calls
            .iter_mut()
            .filter(|call| call.connection == connection && now <= call.deadline)
        {
            call.outcome.get_or_insert(Err(CallError::Disconnected));
        }
    }

    /// `None` while the call is waiting.
    pub(super) fn take(&mut self, id: CallId, now: Time) -> Option<Result<Vec<u8>, CallError>> {
        let Some(at) = self.position(id.0) else { return Some(Err(CallError::Forgotten)) };
        if self.calls[at].outcome.is_none() && now <= self.calls[at].deadline {
            return None;
        }
        Some(self.calls.remove(at)?.outcome.unwrap_or(Err(CallError::TimedOut)))
    }

    pub(super) fn drop_replies(&mut self) {
        let replies =
            self.calls.iter_mut().filter_map(|call| call.outcome.as_mut()).filter(|it| it.is_ok());
        replies.for_each(|reply| *reply = Err(CallError::Disconnected));
    }

    pub(super) fn recycle(&mut self, reply: Vec<u8>) {
        if reply.capacity() <= 4096 && self.spare.len() < 64 {
            self.spare.push(reply);
        }
    }

    pub(super) fn shrink(&mut self) {
        shrink(&mut self.calls, 0);
    }
}
