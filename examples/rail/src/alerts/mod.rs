//! One player's alerts about trains in trouble, on the inspector's engine and the game's clock.

pub mod settings;
mod wording;

use std::collections::{BTreeMap, VecDeque};

use serde::Serialize;
use tickwire::Time;
use tickwire::inspect::alerts::{Alert, Alerts, Rule, Setting};
use tickwire::mirror::{ObjectId, World};

pub use crate::names::train_name;
use crate::railway::{Point, STUCK_AFTER_S, Status, Train, now_s, position};

/// A train has no path to its next stop.
pub const NO_PATH: &str = "no path";

/// A train with a path has not moved for long.
pub const STUCK: &str = "stuck";

/// A train waits long at a signal. Its subjects are signals.
pub const SIGNAL_WAIT: &str = "signal wait";

const MAX_ENDED: usize = 100;

/// Each rule measures the seconds that a train has stood, so its threshold is its timer.
#[derive(Debug)]
pub struct Watch {
    /// The rules, their settings, and which are firing.
    pub alerts: Alerts,
    active: BTreeMap<(&'static str, String), (Trouble, Notice)>,
    ended: VecDeque<Notice>,
    steps: Option<u64>,
}

/// An alert that began or ended, as the player reads it.
#[derive(Clone, Debug, Serialize)]
pub struct Notice {
    /// The engine's record, with the railway's sentence.
    #[serde(flatten)]
    pub alert: Alert,
    /// The id of the train or track that it leads to.
    pub target: String,
    /// Where it happened.
    pub at: Point,
}

/// One train's stand at one place.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Trouble {
    train: ObjectId,
    since_s: i64,
    /// The train, or the track whose signal holds it.
    target: ObjectId,
    at: Point,
}

impl Default for Watch {
    fn default() -> Self {
        let mut alerts = Alerts::new();
        for (name, seconds) in [(NO_PATH, 30), (STUCK, STUCK_AFTER_S), (SIGNAL_WAIT, 180)] {
            alerts.add(Rule::above(name, seconds as f64).unit("s"));
        }
        Self { alerts, active: BTreeMap::new(), ended: VecDeque::new(), steps: None }
    }
}

/// The subject under which a track's signal can be given a setting of its own.
pub fn signal_subject(track: ObjectId) -> String {
    format!("signal {track}")
}

/// By rule and subject. Of the trains at one signal, it is the one that has waited longest.
fn troubles(world: &World) -> BTreeMap<(&'static str, String), Trouble> {
    let mut troubles = BTreeMap::new();
    for (id, train) in world.iter::<Train>() {
        let rule = match train.status {
            Status::NoPath => NO_PATH,
            Status::Waiting | Status::Stuck => STUCK,
            _ => continue,
        };
        let at = position(world, train.node).unwrap_or_default();
        let trouble = Trouble { train: id, since_s: train.since_s, target: id, at };
        troubles.insert((rule, format!("{} {id}", train_name(world, train))), trouble);
        if let Some(target) = train.held_at {
            let trouble = Trouble { target, ..trouble };
            let longest = troubles.entry((SIGNAL_WAIT, signal_subject(target))).or_insert(trouble);
            *longest = std::cmp::min_by_key(*longest, trouble, |one| one.since_s);
        }
    }
    troubles
}

impl Trouble {
    fn notice(self, mut alert: Alert, sentence: String) -> Notice {
        alert.sentence = sentence;
        Notice { alert, target: self.target.to_string(), at: self.at }
    }
}

impl Watch {
    /// Measures every held train, if the world or a setting has changed.
    pub fn observe(&mut self, world: &World) {
        if self.steps.replace(world.steps()) == Some(world.steps()) {
            return;
        }
        let (now_s, troubles) = (now_s(world), troubles(world));
        let now = Time::from_millis(u64::try_from(now_s).unwrap_or(0).saturating_mul(1000));
        // A trouble that is over measures less than any threshold, which ends its episode.
        let over = self.active.iter().filter(|(key, (was, _))| troubles.get(key) != Some(was));
        for key in over.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
            let alert = self.alerts.observe(key.0, &key.1, -1.0, now).cloned();
            if let Some(((trouble, _), alert)) = self.active.remove(&key).zip(alert) {
                self.end(trouble.notice(alert, wording::over(world, key.0, trouble)));
            }
        }
        for (key, trouble) in troubles {
            let (rule, seconds) = (key.0, (now_s - trouble.since_s) as f64);
            let Some(alert) = self.alerts.observe(rule, &key.1, seconds, now).cloned() else {
                continue;
            };
            if !alert.cleared {
                let notice = trouble.notice(alert, wording::begun(world, rule, trouble));
                self.active.insert(key, (trouble, notice));
            } else if let Some(setting) = self.setting(rule, &key.1) {
                let sentence = wording::silenced(world, rule, trouble, setting);
                self.active.remove(&key);
                self.end(trouble.notice(alert, sentence));
            }
        }
        self.alerts.sweep(now);
    }

    /// The alerts that are on.
    pub fn active(&self) -> impl Iterator<Item = &Notice> {
        self.active.values().map(|(_, notice)| notice)
    }

    /// How the last hundred ended, newest first.
    pub fn ended(&self) -> impl Iterator<Item = &Notice> {
        self.ended.iter()
    }

    fn setting(&self, rule: &str, subject: &str) -> Option<Setting> {
        Some(self.alerts.rules().find(|one| one.name() == rule)?.setting_for(subject))
    }

    fn end(&mut self, notice: Notice) {
        self.ended.push_front(notice);
        self.ended.truncate(MAX_ENDED);
    }
}
