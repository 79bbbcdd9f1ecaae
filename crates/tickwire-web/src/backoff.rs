//! How often a page may try to connect.
//!
//! Chromium holds a page's next handshake back by 10 ms, doubled for each that failed in the last
//! five minutes. A dozen failures lock the page out of a server that is up. Firefox does much the
//! same to WebSockets.

use std::collections::VecDeque;
use std::time::Duration;

const MEMORY: Duration = Duration::from_secs(5 * 60);
/// After each number of failures. Past the last, the browser's delay would pass two seconds.
const WAITS_SECONDS: [u64; 8] = [0, 1, 2, 4, 8, 8, 8, 8];

/// When each recent attempt that failed had begun.
#[derive(Debug, Default)]
pub(crate) struct Backoff(VecDeque<Duration>);

impl Backoff {
    pub(crate) fn note_failure(&mut self, begun: Duration) {
        self.0.retain(|&old| begun < old + MEMORY);
        self.0.push_back(begun);
    }

    fn wait(&self, now: Duration) -> Option<Duration> {
        let failures = self.0.iter().filter(|&&begun| now < begun + MEMORY).count();
        WAITS_SECONDS.get(failures).map(|&seconds| Duration::from_secs(seconds))
    }

    pub(crate) fn allows(&self, now: Duration) -> bool {
        self.wait(now).is_some_and(|wait| self.0.back().is_none_or(|&last| now >= last + wait))
    }

    /// Whether the browser may be holding attempts back.
    pub(crate) fn is_spent(&self, now: Duration) -> bool {
        self.wait(now).is_none()
    }
}

#[test]
fn an_endless_outage_is_tried_soon_and_then_never_more_than_eight_times_in_five_minutes() {
    let mut backoff = Backoff::default();
    let tries = Vec::from_iter((0..3600).filter(|&second| {
        let now = Duration::from_secs(second);
        backoff.allows(now).then(|| backoff.note_failure(now)).is_some()
    }));
    assert_eq!(tries[..6], [0, 1, 3, 7, 15, 23]);
    assert!(tries.len() > 80 && tries.windows(9).all(|nine| nine[8] - nine[0] >= 300));
}
