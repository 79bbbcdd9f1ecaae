//! What the game tells the inspector itself, kept for the next reading.

use std::collections::BTreeMap;

use tickwire_core::Entity;

use crate::reading::{Mirror, Rollbacks, Value, WarningRow};
use crate::worker::Sample;

pub(crate) const MAX_ENTITY_NAMES: usize = 1 << 18;
const MAX_VALUES: usize = 4096;
/// A source that is not offered for this many readings has gone.
const MAX_AGE_READINGS: u8 = 4;

#[derive(Debug, Default)]
pub(crate) struct Notes {
    values: BTreeMap<String, BTreeMap<String, f64>>,
    value_count: usize,
    warned_full: bool,
    /// Those that the worker has not been told yet.
    pub entity_names: Vec<(Entity, String)>,
    pub mirror: Offered<Mirror>,
    pub rollbacks: Offered<Rollbacks>,
    pub warnings: Offered<Vec<WarningRow>>,
}

/// A source that the game offers every tick, and that is copied once a reading.
#[derive(Debug, Default)]
pub(crate) struct Offered<T> {
    copy: Option<T>,
    age_readings: u8,
}

impl<T: Clone> Offered<T> {
    pub fn offer(&mut self, copy: impl FnOnce() -> T) {
        if self.copy.is_none() || self.age_readings > 0 {
            *self = Self { copy: Some(copy()), age_readings: 0 };
        }
    }

    fn read(&mut self) -> Option<T> {
        self.age_readings = self.age_readings.saturating_add(1);
        self.copy.take_if(|_| self.age_readings > MAX_AGE_READINGS);
        self.copy.clone()
    }
}

impl Notes {
    pub fn publish(&mut self, name: &str, subject: &str, value: Option<f64>) {
        let known = self.values.get_mut(name).and_then(|subjects| subjects.get_mut(subject));
        match (known, value.filter(|value| value.is_finite())) {
            (Some(known), Some(value)) => *known = value,
            (None, Some(value)) if self.value_count < MAX_VALUES => {
                self.values.entry(name.into()).or_default().insert(subject.into(), value);
                self.value_count += 1;
            }
            (None, Some(_)) if !std::mem::replace(&mut self.warned_full, true) => {
                tracing::warn!(name, "{MAX_VALUES} values are published, so more are left out");
            }
            (Some(_), None) => {
                self.values.get_mut(name).and_then(|subjects| subjects.remove(subject));
                self.values.retain(|_, subjects| !subjects.is_empty());
                self.value_count -= 1;
            }
            (None, _) => {}
        }
    }

    pub fn add_to(&mut self, sample: &mut Sample) {
        sample.entity_names = std::mem::take(&mut self.entity_names);
        let reading = &mut sample.reading;
        for (name, subjects) in &self.values {
            reading.values.extend(subjects.iter().map(|(subject, &value)| Value {
                name: name.clone(),
                subject: subject.clone(),
                value,
            }));
        }
        reading.mirror = self.mirror.read();
        reading.rollbacks = self.rollbacks.read();
        reading.warnings = self.warnings.read().unwrap_or_default();
    }
}
