//! The places in a capture that are worth a look, found without reading all of it.

use std::ops::Range;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::Capture;
use crate::alerts::Alert;

const MAX_MARKS: usize = 256;
/// How many readings are tried, evenly spread, in search of players.
const MAX_TRIES: usize = 256;

/// What a capture's slider shows.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Timeline {
    /// The alerts that fired, newest first.
    marks: Vec<Mark>,
    /// Whether older ones were left out.
    has_more: bool,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Mark {
    /// The reading in which it fired.
    at: usize,
    alert: Alert,
}

/// As much of a reading as a search needs.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Outline {
    links: OutlineLinks,
    alerts: OutlineAlerts,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct OutlineLinks {
    links: Vec<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct OutlineAlerts {
    log: Vec<Alert>,
}

impl Capture {
    /// A late reading in which someone is connected, or else the last.
    pub(crate) fn opening(&self) -> usize {
        let has_players =
            |&at: &usize| self.read::<Outline>(at).is_ok_and(|it| !it.links.links.is_empty());
        let mut tries = (0..self.readings()).rev().step_by(self.readings().div_ceil(MAX_TRIES));
        tries.find(has_players).unwrap_or(self.readings() - 1)
    }

    pub(crate) fn timeline(&self) -> Timeline {
        let mut timeline = Timeline::default();
        let last = self.readings() - 1;
        let log = self.read::<Outline>(last).unwrap_or_default().alerts.log;
        self.mark(0..last, 0, (last, &log), &mut timeline);
        timeline
    }

    /// Marks the alerts that came after number `known_id`, in the `unread` readings or in the one
    /// that follows them. Ids only grow, so a stretch whose ends agree has none.
    fn mark(
        &self,
        unread: Range<usize>,
        known_id: u64,
        (at, log): (usize, &[Alert]),
        timeline: &mut Timeline,
    ) {
        if timeline.has_more || log.last().is_none_or(|newest| newest.id <= known_id) {
            return;
        }
        if unread.is_empty() {
            let fired = log.iter().rev().filter(|alert| alert.id > known_id && !alert.cleared);
            timeline.marks.extend(fired.map(|alert| Mark { at, alert: alert.clone() }));
            timeline.has_more = timeline.marks.len() > MAX_MARKS;
            return timeline.marks.truncate(MAX_MARKS);
        }
        let half = unread.start.midpoint(unread.end);
        let readable = |number| Some((number, self.read::<Outline>(number).ok()?.alerts.log));
        let Some((middle, earlier)) = (half..unread.end).find_map(readable) else {
            return self.mark(unread.start..half, known_id, (at, log), timeline);
        };
        let middle_id = earlier.last().map_or(0, |newest| newest.id).max(known_id);
        self.mark(middle + 1..unread.end, middle_id, (at, log), timeline);
        self.mark(unread.start..half, known_id, (middle, &earlier), timeline);
    }
}
