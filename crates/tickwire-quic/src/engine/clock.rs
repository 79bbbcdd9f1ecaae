//! The caller's time, as the `Instant` that quinn wants.

use std::time::Instant;

use tickwire_core::Time;

/// It reads the system's clock only for an origin, so QUIC runs on a virtual clock too.
pub(super) struct Clock {
    origin: Instant,
    first: Option<Time>,
    now: Instant,
}

impl Clock {
    pub(super) fn new() -> Self {
        let origin = Instant::now();
        Self { origin, first: None, now: origin }
    }

    /// Never goes back.
    pub(super) fn advance(&mut self, to: Time) -> Instant {
        self.now = self.now.max(self.origin + (to - *self.first.get_or_insert(to)));
        self.now
    }

    pub(super) fn now(&self) -> Instant {
        self.now
    }
}
