//! Episodes: when a value went past its threshold, and whether that has been said.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};
use tickwire_core::Time;

use super::rule::millis;
use super::{Rule, Setting};

/// How many of the newest alerts the log keeps.
const MAX_LOG: usize = 100;

/// How many subjects of one rule can be past its threshold at once. More wait for a place.
const MAX_SUBJECTS: usize = 16_384;

/// How many subjects of one rule can be given their own setting while running.
const MAX_OVERRIDES: usize = 4096;

/// Something that was said: an episode began or ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Alert {
    /// Counts up from 1, so that a reader can tell what is new.
    pub id: u64,
    /// The rule's name.
    pub rule: String,
    /// Who or what it is about.
    pub subject: String,
    /// What happened, with the measured value.
    pub sentence: String,
    /// The measured value. `None` when the subject went away.
    pub value: Option<f64>,
    /// When, in milliseconds on the caller's clock.
    pub at_ms: u64,
    /// Whether this ends the episode.
    pub cleared: bool,
}

/// Why a setting was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AlertError {
    /// No rule has this name.
    #[error("there is no alert rule named `{0}`")]
    UnknownRule(String),
    /// The threshold is NaN or infinite.
    #[error("the threshold of alert rule `{0}` must be a finite number")]
    Threshold(String),
    /// The rule has no room for another override.
    #[error("alert rule `{0}` already has {MAX_OVERRIDES} overrides: remove one first")]
    TooManyOverrides(String),
}

/// Rules, their running episodes, and a log of what they said, which also goes to `tracing`.
#[derive(Clone, Debug, Default)]
pub struct Alerts {
    watches: Vec<Watch>,
    log: Log,
}

#[derive(Clone, Debug)]
struct Watch {
    rule: Rule,
    episodes: BTreeMap<String, Episode>,
}

#[derive(Clone, Debug)]
struct Episode {
    began: Time,
    calm_since: Option<Time>,
    fired: Option<Alert>,
    observed: bool,
}

#[derive(Clone, Debug, Default)]
struct Log(VecDeque<Alert>);

impl Alerts {
    /// No rules.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a rule, in place of any of the same name.
    pub fn add(&mut self, rule: Rule) {
        match self.watch(rule.name()) {
            Ok(watch) => watch.rule = rule,
            Err(_) => self.watches.push(Watch { rule, episodes: BTreeMap::new() }),
        }
    }

    /// Changes a rule's setting, or with a subject overrides it for that one.
    pub fn configure(
        &mut self,
        rule: &str,
        subject: Option<&str>,
        setting: Setting,
    ) -> Result<(), AlertError> {
        let Rule { setting: general, overrides, .. } = &mut self.watch(rule)?.rule;
        match subject {
            _ if !setting.threshold.is_finite() => return Err(AlertError::Threshold(rule.into())),
            Some(new) if overrides.len() >= MAX_OVERRIDES && !overrides.contains_key(new) => {
                return Err(AlertError::TooManyOverrides(rule.into()));
            }
            Some(subject) => drop(overrides.insert(subject.into(), setting)),
            None => *general = setting,
        }
        Ok(())
    }

    /// Puts a subject back under the rule's own setting.
    pub fn remove_override(&mut self, rule: &str, subject: &str) -> Result<(), AlertError> {
        self.watch(rule)?.rule.overrides.remove(subject);
        Ok(())
    }

    /// Takes one measurement, and returns the alert if this fires or clears one. A value that is
    /// not finite, or that no rule is named for, counts as not measured.
    pub fn observe(&mut self, rule: &str, subject: &str, value: f64, now: Time) -> Option<&Alert> {
        let watch = self.watches.iter_mut().find(|watch| watch.rule.name() == rule);
        let Watch { rule, episodes } = watch.filter(|_| value.is_finite())?;
        let setting = rule.setting_for(subject);
        let past = setting.enabled && rule.is_past(value, setting.threshold);
        if past && !episodes.contains_key(subject) && episodes.len() < MAX_SUBJECTS {
            let episode = Episode { began: now, calm_since: None, fired: None, observed: true };
            episodes.insert(subject.into(), episode);
        }
        let episode = episodes.get_mut(subject)?;
        episode.observed = true;
        if past {
            episode.calm_since = None;
            if episode.fired.is_some() || millis(now - episode.began) < setting.hold_ms {
                return None;
            }
            let sentence = rule.say_fired(subject, value);
            let alert = self.log.say(rule, subject, sentence, Some(value), now, false);
            episode.fired = alert.cloned();
            return alert;
        }
        let calm_ms = millis(now - *episode.calm_since.get_or_insert(now));
        if episode.fired.is_some() && setting.enabled && calm_ms < rule.clear_after_ms {
            return None;
        }
        episodes.remove(subject)?.fired?;
        let sentence = match setting.enabled {
            true => rule.say_cleared(subject, value),
            false => format!("{subject}: the {} alert was switched off.", rule.name()),
        };
        self.log.say(rule, subject, sentence, Some(value), now, true)
    }

    /// Ends the episodes of subjects that were not observed since the last sweep, such as a
    /// player who left. Call it after each round of measurements.
    pub fn sweep(&mut self, now: Time) {
        for Watch { rule, episodes } in &mut self.watches {
            episodes.retain(|subject, episode| {
                if !episode.observed && episode.fired.is_some() {
                    let sentence = format!("{subject}: {} is no longer measured.", rule.name());
                    self.log.say(rule, subject, sentence, None, now, true);
                }
                std::mem::take(&mut episode.observed)
            });
        }
    }

    /// The rules, in the order they were added.
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.watches.iter().map(|watch| &watch.rule)
    }

    /// The alerts that have fired and not cleared.
    pub fn active(&self) -> impl Iterator<Item = &Alert> {
        let episodes = self.watches.iter().flat_map(|watch| watch.episodes.values());
        episodes.filter_map(|episode| episode.fired.as_ref())
    }

    /// The last 100 things said, oldest first.
    pub fn log(&self) -> impl DoubleEndedIterator<Item = &Alert> {
        self.log.0.iter()
    }

    fn watch(&mut self, rule: &str) -> Result<&mut Watch, AlertError> {
        let found = self.watches.iter_mut().find(|watch| watch.rule.name() == rule);
        found.ok_or_else(|| AlertError::UnknownRule(rule.into()))
    }
}

impl Log {
    fn say(
        &mut self,
        rule: &Rule,
        subject: &str,
        sentence: String,
        value: Option<f64>,
        now: Time,
        cleared: bool,
    ) -> Option<&Alert> {
        // A line break in a player's name must not forge a line of the log.
        let line = sentence.replace(char::is_control, " ");
        if cleared {
            tracing::info!(rule = rule.name(), "{line}");
        } else {
            tracing::warn!(rule = rule.name(), "{line}");
        }
        let id = self.0.back().map_or(1, |last| last.id + 1);
        if self.0.len() == MAX_LOG {
            self.0.pop_front();
        }
        let (rule, subject) = (rule.name().into(), subject.into());
        let at_ms = millis(now.since_origin());
        self.0.push_back(Alert { id, rule, subject, sentence, value, at_ms, cleared });
        self.0.back()
    }
}
