//! One of the two ways to a server, and the attempt that is being made on it.

use std::cell::RefCell;
use std::time::Duration;

use crate::backoff::Backoff;
use crate::pipe::{self, Pipe};

/// As long as a native client waits. A browser's own limit differs from one to the next.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// Where UDP is blocked, nothing says so. The next way is tried beside this one after so long.
const HEAD_START: Duration = Duration::from_millis(2500);

thread_local! {
    /// For WebTransport and for WebSocket. A browser counts by the page, and not by the client.
    static BACKOFFS: RefCell<[Backoff; 2]> = RefCell::default();
}

#[derive(Debug)]
enum Attempt {
    /// A player's own first attempt goes at once, and later ones wait for the backoff.
    Due {
        is_first: bool,
    },
    Dialed(Pipe, Duration),
    Failed(String),
}

#[derive(Debug)]
pub(crate) struct Way {
    pub(crate) url: String,
    attempt: Attempt,
}

impl Way {
    pub(crate) fn new(url: String) -> Self {
        Self { url, attempt: Attempt::Due { is_first: true } }
    }

    fn backoff<T>(&self, work: impl FnOnce(&mut Backoff) -> T) -> T {
        BACKOFFS.with_borrow_mut(|both| work(&mut both[usize::from(self.url.starts_with("ws"))]))
    }

    /// Gives the pipe once it is open.
    pub(crate) fn advance(&mut self, fingerprint: &[u8], may_dial: bool) -> Option<Pipe> {
        let now = pipe::page_time();
        match std::mem::replace(&mut self.attempt, Attempt::Due { is_first: false }) {
            Attempt::Due { is_first }
                if may_dial && (is_first || self.backoff(|it| it.allows(now))) =>
            {
                self.attempt = Attempt::Dialed(pipe::dial(&self.url, fingerprint), now);
            }
            Attempt::Dialed(pipe, _) if pipe.has_opened() => return Some(pipe),
            Attempt::Dialed(pipe, begun)
                if pipe.cause().is_some() || now >= begun + HANDSHAKE_TIMEOUT =>
            {
                let cause = pipe.cause().unwrap_or_else(|| self.silence(now));
                self.attempt = Attempt::Dialed(pipe, begun);
                self.abandon();
                self.attempt = Attempt::Failed(cause);
            }
            unchanged => self.attempt = unchanged,
        }
        None
    }

    fn silence(&self, now: Duration) -> String {
        let advice = match self.backoff(|it| it.is_spent(now)) {
            true => "after many failures a browser holds a page back, until it is reloaded",
            false => "is the server running, and the path's MTU at least 1,280 bytes?",
        };
        format!("no answer from {} ({advice})", self.url)
    }

    /// Whether the next way must wait for this one.
    pub(crate) fn has_head_start(&self) -> bool {
        matches!(self.attempt, Attempt::Dialed(_, begun) if pipe::page_time() < begun + HEAD_START)
    }

    pub(crate) fn failure(&self) -> Option<&str> {
        if let Attempt::Failed(cause) = &self.attempt { Some(cause) } else { None }
    }

    /// An attempt that is under way goes on, since the browser would count its end as a failure.
    pub(crate) fn try_again(&mut self) {
        if !matches!(self.attempt, Attempt::Dialed(..)) {
            self.abandon();
        }
    }

    pub(crate) fn abandon(&mut self) {
        if let Attempt::Dialed(pipe, begun) =
            std::mem::replace(&mut self.attempt, Attempt::Due { is_first: false })
        {
            pipe.close();
            self.backoff(|it| it.note_failure(begun));
        }
    }
}
