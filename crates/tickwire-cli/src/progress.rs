//! Progress of long work, on standard error.

use std::io::{IsTerminal, Write, stderr};
use std::time::{Duration, Instant};

/// A terminal gets one line that is rewritten; a log gets a line now and then. Short work shows
/// nothing.
pub struct Progress {
    activity: &'static str,
    total_ticks: Option<u64>,
    is_terminal: bool,
    next: Instant,
    shown_chars: usize,
}

impl Progress {
    pub fn new(activity: &'static str, total_ticks: Option<u64>) -> Self {
        let is_terminal = stderr().is_terminal();
        let next = Instant::now() + interval(is_terminal);
        Self { activity, total_ticks, is_terminal, next, shown_chars: 0 }
    }

    pub fn show(&mut self, ticks: u64) {
        let now = Instant::now();
        if now < self.next {
            return;
        }
        self.next = now + interval(self.is_terminal);
        let line = match self.total_ticks {
            Some(total) => {
                format!(
                    "{}: tick {ticks} of {total} ({}%)",
                    self.activity,
                    ticks * 100 / total.max(1)
                )
            }
            None => format!("{}: {ticks} ticks", self.activity),
        };
        // The cursor goes back to the start, so that any other line overwrites this one.
        let end = if self.is_terminal { '\r' } else { '\n' };
        self.shown_chars = line.len();
        let _ = write!(stderr(), "{line}{end}");
    }
}

fn interval(is_terminal: bool) -> Duration {
    Duration::from_millis(if is_terminal { 250 } else { 5000 })
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.is_terminal && self.shown_chars > 0 {
            let _ = write!(stderr(), "{:1$}\r", "", self.shown_chars);
        }
    }
}
