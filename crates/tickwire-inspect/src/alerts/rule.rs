//! What to watch for, and what to say.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The part of a rule that can be changed while running, for all subjects or for one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Setting {
    /// Whether it can fire.
    pub enabled: bool,
    /// The value to pass.
    pub threshold: f64,
    /// How long the value must stay past the threshold, in milliseconds.
    pub hold_ms: u64,
}

impl Setting {
    /// An enabled setting.
    pub fn new(threshold: f64, hold: Duration) -> Self {
        Self { enabled: true, threshold, hold_ms: millis(hold) }
    }
}

/// One kind of alert.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Rule {
    name: String,
    below: bool,
    unit: String,
    pub(super) setting: Setting,
    pub(super) overrides: BTreeMap<String, Setting>,
    #[serde(skip)]
    pub(super) clear_after_ms: u64,
    #[serde(skip)]
    sentence: Option<String>,
    #[serde(skip)]
    cleared_sentence: Option<String>,
}

impl Rule {
    /// Fires when a value is above `threshold`.
    pub fn above(name: impl Into<String>, threshold: f64) -> Self {
        Self {
            name: name.into(),
            below: false,
            unit: String::new(),
            setting: Setting::new(threshold, Duration::ZERO),
            overrides: BTreeMap::new(),
            clear_after_ms: 0,
            sentence: None,
            cleared_sentence: None,
        }
    }

    /// Fires when a value is below `threshold`.
    pub fn below(name: impl Into<String>, threshold: f64) -> Self {
        Self { below: true, ..Self::above(name, threshold) }
    }

    /// How long the value must stay past the threshold before it fires. Zero by default.
    #[must_use]
    pub fn hold(mut self, hold: Duration) -> Self {
        self.setting.hold_ms = millis(hold);
        self
    }

    /// How long the value must be back before it clears, so that one that hovers at the threshold
    /// is one episode. Zero by default.
    #[must_use]
    pub fn clear_after(self, calm: Duration) -> Self {
        Self { clear_after_ms: millis(calm), ..self }
    }

    /// What follows each number, such as `ms` or `%`.
    #[must_use]
    pub fn unit(self, unit: impl Into<String>) -> Self {
        Self { unit: unit.into(), ..self }
    }

    /// What it says when it fires. `{subject}`, `{value}` and `{threshold}` are filled in.
    #[must_use]
    pub fn sentence(self, template: impl Into<String>) -> Self {
        Self { sentence: Some(template.into()), ..self }
    }

    /// What it says when it clears, filled in as [`sentence`](Self::sentence) is.
    #[must_use]
    pub fn cleared_sentence(self, template: impl Into<String>) -> Self {
        Self { cleared_sentence: Some(template.into()), ..self }
    }

    /// Gives one subject a setting of its own.
    #[must_use]
    pub fn except(mut self, subject: impl Into<String>, setting: Setting) -> Self {
        self.overrides.insert(subject.into(), setting);
        self
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The setting for subjects that have none of their own.
    pub fn setting(&self) -> Setting {
        self.setting
    }

    /// The setting that applies to a subject.
    pub fn setting_for(&self, subject: &str) -> Setting {
        *self.overrides.get(subject).unwrap_or(&self.setting)
    }

    pub(crate) fn has_override(&self, subject: &str) -> bool {
        self.overrides.contains_key(subject)
    }

    pub(super) fn is_past(&self, value: f64, threshold: f64) -> bool {
        if self.below { value < threshold } else { value > threshold }
    }

    pub(super) fn say_fired(&self, subject: &str, value: f64) -> String {
        let side = if self.below { "below" } else { "above" };
        let plain = format!("{{subject}}: {} is {{value}}, {side} {{threshold}}.", self.name);
        self.fill(self.sentence.as_ref().unwrap_or(&plain), subject, value)
    }

    pub(super) fn say_cleared(&self, subject: &str, value: f64) -> String {
        let plain = format!("{{subject}}: {} is back at {{value}}.", self.name);
        self.fill(self.cleared_sentence.as_ref().unwrap_or(&plain), subject, value)
    }

    fn fill(&self, template: &str, subject: &str, value: f64) -> String {
        // The subject goes in last, so that braces in a player's name stay as they are.
        template
            .replace("{value}", &self.quantity(value))
            .replace("{threshold}", &self.quantity(self.setting_for(subject).threshold))
            .replace("{subject}", subject)
    }

    /// Three significant digits at least, without trailing zeros.
    fn quantity(&self, value: f64) -> String {
        let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 9.0) as usize;
        let mut text = format!("{value:.decimals$}");
        if decimals > 0 {
            text.truncate(text.trim_end_matches('0').trim_end_matches('.').len());
        }
        let space = if self.unit.starts_with(char::is_alphabetic) { " " } else { "" };
        format!("{text}{space}{}", self.unit)
    }
}

pub(super) fn millis(duration: Duration) -> u64 {
    u64::try_from(duration.as_millis()).unwrap_or(u64::MAX)
}
