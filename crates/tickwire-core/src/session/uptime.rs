//! The clock that time-outs run on.

use std::time::Duration;

use super::limits::SHRINK_INTERVAL;
use crate::Time;

const LONGEST_STEP: Duration = Duration::from_secs(1);

/// Follows the caller's clock, but skips this end's own pauses, as for a load or a debugger:
/// a peer is not silent just because nobody listened.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Uptime {
    /// The caller's clock, which is never let go back.
    pub(crate) now: Time,
    pub(crate) awake: Time,
    started: bool,
    shrunk_at: Time,
}

impl Uptime {
    /// Returns how far the caller's clock has moved.
    pub(crate) fn advance(&mut self, now: Time) -> Duration {
        let elapsed = if self.started { now - self.now } else { Duration::ZERO };
        self.started = true;
        self.now = self.now.max(now);
        self.awake += elapsed.min(LONGEST_STEP);
        elapsed
    }

    /// `true` once in a while, when pools should give back what they have not needed since.
    pub(crate) fn is_time_to_shrink(&mut self) -> bool {
        let due = self.awake - self.shrunk_at >= SHRINK_INTERVAL;
        self.shrunk_at = if due { self.awake } else { self.shrunk_at };
        due
    }
}
