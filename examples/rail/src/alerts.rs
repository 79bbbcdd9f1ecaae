//! One player's alerts about trains in trouble, on the inspector's engine and the game's clock.

use std::collections::BTreeMap;

use tickwire::Time;
use tickwire::inspect::alerts::{Alerts, Rule};
use tickwire::mirror::{ObjectId, World};

use crate::railway::{Line, STUCK_AFTER_S, Status, Train, now_s};

/// A train has no path to its next stop.
pub const NO_PATH: &str = "no path";

/// A train is stuck.
pub const STUCK: &str = "stuck";

/// A train waits long at a signal. Its subjects are signals.
pub const SIGNAL_WAIT: &str = "signal wait";

/// Each rule measures seconds in its state, so its threshold is its timer.
#[derive(Debug)]
pub struct Watch {
    /// The rules, their settings, and what they have said.
    pub alerts: Alerts,
    steps: Option<u64>,
}

impl Default for Watch {
    fn default() -> Self {
        let mut alerts = Alerts::new();
        for (name, seconds, fired, cleared) in [
            (
                NO_PATH,
                30.0,
                "{subject} has had no path for {value}.",
                "{subject} no longer lacks a path.",
            ),
            (STUCK, 30.0, "{subject} has been stuck for {value}.", "{subject} is no longer stuck."),
            (
                SIGNAL_WAIT,
                180.0,
                "A train has waited {value} at {subject}.",
                "The wait at {subject} is over.",
            ),
        ] {
            alerts.add(
                Rule::above(name, seconds).unit("s").sentence(fired).cleared_sentence(cleared),
            );
        }
        Self { alerts, steps: None }
    }
}

/// A train's line and the time at which its trip starts, as in `Red 08:05`.
pub fn train_name(world: &World, train: &Train) -> String {
    let line = world.get::<Line>(train.line).map_or("", |line| &line.name);
    let minutes = train.start_s.div_euclid(60).rem_euclid(24 * 60);
    format!("{line} {:02}:{:02}", minutes / 60, minutes % 60)
}

/// The subject under which a track's signal can be given a setting of its own.
pub fn signal_subject(track: ObjectId) -> String {
    format!("signal {track}")
}

impl Watch {
    /// Measures every held train, if the world has moved on.
    pub fn observe(&mut self, world: &World) {
        if self.steps.replace(world.steps()) == Some(world.steps()) {
            return;
        }
        let now_s = now_s(world);
        // What was in trouble and is not found again measures zero, which ends its episode.
        let active =
            self.alerts.active().map(|alert| ((alert.rule.clone(), alert.subject.clone()), 0));
        let mut seconds: BTreeMap<(String, String), i64> = active.collect();
        let mut measure = |rule: &str, subject, value: i64| {
            let longest = seconds.entry((rule.into(), subject)).or_default();
            *longest = value.max(*longest);
        };
        for (id, train) in world.iter::<Train>() {
            let (held_s, subject) =
                (now_s - train.since_s, || format!("{} {id}", train_name(world, train)));
            match train.status {
                Status::NoPath => measure(NO_PATH, subject(), held_s),
                Status::Stuck => measure(STUCK, subject(), held_s - STUCK_AFTER_S),
                _ => {}
            }
            train.held_at.inspect(|&track| measure(SIGNAL_WAIT, signal_subject(track), held_s));
        }
        let now = Time::from_millis(u64::try_from(now_s).unwrap_or(0).saturating_mul(1000));
        for ((rule, subject), value) in seconds {
            self.alerts.observe(&rule, &subject, value as f64, now);
        }
        self.alerts.sweep(now);
    }
}
