//! Ending a connection on purpose: first the data, then the reason.

use std::time::Duration;

use super::{Control, DisconnectReason};
use crate::Time;
use crate::link::Link;

/// A goodbye is repeated for this many ack time-outs, within the bounds below.
const GOODBYE_TRIES: u32 = 12;
const MIN_GOODBYE_WAIT: Duration = Duration::from_secs(2);
const MAX_GOODBYE_WAIT: Duration = Duration::from_secs(15);

#[derive(Debug)]
pub(crate) struct Farewell {
    pub(crate) reason: DisconnectReason,
    deadline: Time,
    said: bool,
}

impl Farewell {
    /// Data that has not arrived by `deadline` is given up.
    pub(crate) fn new(reason: DisconnectReason, deadline: Time) -> Self {
        Self { reason, deadline, said: false }
    }

    /// Gives up the data that has not arrived.
    pub(crate) fn hurry(&mut self) {
        self.deadline = Time::ZERO;
    }

    pub(crate) fn is_said(&self) -> bool {
        self.said
    }

    /// Says goodbye once the link is drained and `settled`. `true` when the connection can end.
    pub(crate) fn advance(
        &mut self,
        link: &mut Link,
        settled: bool,
        interval: Duration,
        now: Time,
    ) -> bool {
        if self.said {
            return link.undelivered_bytes(Control::STREAM) == 0 || now >= self.deadline;
        }
        if (settled && link.is_drained()) || now >= self.deadline {
            let wait = link.ack_timeout(interval) * GOODBYE_TRIES;
            self.deadline = now + wait.clamp(MIN_GOODBYE_WAIT, MAX_GOODBYE_WAIT);
            self.said = true;
            return !Control::Goodbye(self.reason.clone()).send(link);
        }
        false
    }
}
