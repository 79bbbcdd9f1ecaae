//! Whether the server is there, and what became of the railway while it was not.

use std::time::Duration;

use tickwire::Time;

use crate::hosting::Hosting;
use crate::names::clock;

/// A server sends a digest several times a second, even during a pause.
const SILENCE: Duration = Duration::from_secs(2);

#[derive(Debug, Default)]
pub(crate) struct Contact {
    /// The last that the server said of itself, and the game's time then.
    last: Option<(Hosting, i64)>,
    /// The bytes heard from it, and when they last grew.
    heard: (u64, Time),
    pub(crate) is_silent: bool,
    /// Why the last attempt to reach it failed, where that says more than silence does.
    pub(super) obstacle: Option<String>,
}

impl Contact {
    pub(super) fn listen(&mut self, bytes: u64, now: Time) {
        if bytes != self.heard.0 {
            (self.heard, self.obstacle) = ((bytes, now), None);
        }
        self.is_silent = now - self.heard.1 >= SILENCE;
    }

    /// Takes the state of a server whose world this player has. If it is not the same run as
    /// before, says what that cost.
    pub(super) fn note(&mut self, hosting: Hosting, now_s: i64) -> Option<String> {
        let (before, reached_s) = self.last.replace((hosting, now_s))?;
        (before.run != hosting.run).then(|| {
            let (opened, reached) = (clock(hosting.opened.time_s), clock(reached_s));
            let lost_s = reached_s - hosting.opened.time_s;
            let outcome = match before.saved.zip(hosting.saved) {
                Some((saved, _)) if saved.tick <= hosting.opened.tick && lost_s <= 0 => {
                    format!("from its save of {opened}. Nothing was rolled back")
                }
                Some((saved, _)) if saved.tick <= hosting.opened.tick => format!(
                    "from its save of {opened}. Play from then until {reached} ({} min {} s) \
                     was rolled back. Every accepted edit was kept",
                    lost_s / 60,
                    lost_s % 60
                ),
                _ => format!(
                    "at {opened}, without the railway that was played until {reached}. \
                     Edits to that one are not in it"
                ),
            };
            format!("The server went down and is back, {outcome}.")
        })
    }

    /// What is wrong now, if anything is.
    pub(crate) fn trouble(&self) -> Option<String> {
        let (hosting, _) = self.last?;
        if self.is_silent {
            let save = self.after_crash()?;
            let obstacle = self.obstacle.as_ref().map(|why| format!(" ({why})"));
            return Some(format!(
                "The server is not answering, and may have crashed. If so, {save}. \
                 Trying to rejoin{}. Pending edits are kept until then.",
                obstacle.unwrap_or_default()
            ));
        }
        let failing = "The server cannot write its save, and refuses edits until it can";
        hosting.is_failing.then(|| format!("{failing}; {}.", hosting.describe_save()))
    }

    /// What would be left of the railway if its server crashed now.
    pub(crate) fn after_crash(&self) -> Option<String> {
        let (hosting, reached_s) = self.last?;
        let save = hosting.describe_save();
        Some(match hosting.saved {
            Some(saved) if saved.time_s < reached_s => format!(
                "{save} with every accepted edit, and play from then until {} is rolled back",
                clock(reached_s)
            ),
            _ => save,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hosting::Moment;

    fn run(run: u64, tick: u64, has_save: bool) -> Hosting {
        let opened = Moment { tick, time_s: 8 * 3600 + tick as i64 };
        Hosting { run, opened, saved: has_save.then_some(opened), is_failing: false }
    }

    #[test]
    fn a_restart_says_truly_what_it_cost() {
        for (had_save, tick, expected) in [
            (true, 600, "save of 08:10. Play from then until 08:12 (2 min 5 s) was rolled back"),
            (true, 725, "Nothing was rolled back"),
            (true, 60, "at 08:01, without the railway that was played until 08:12"),
            (false, 600, "without the railway"),
        ] {
            let mut contact = Contact::default();
            assert_eq!(contact.note(run(1, 600, had_save), 8 * 3600 + 700), None);
            assert_eq!(contact.note(run(1, 600, had_save), 8 * 3600 + 725), None);
            let report = contact.note(run(2, tick, true), 8 * 3600).unwrap();
            assert!(report.contains(expected), "{report}");
        }
    }
}
