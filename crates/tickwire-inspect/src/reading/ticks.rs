//! Ticks and their systems, out of the ring.

use serde::{Deserialize, Serialize};
use tickwire_core::tick::{ReadError, SystemRecord, TickRing};

use super::millis;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub(crate) struct Ticks {
    pub base_ms: f64,
    pub system_names: Vec<String>,
    /// In a reading, those since the reading before.
    pub ticks: Vec<Tick>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub(crate) struct Tick {
    pub tick: u64,
    pub start_ms: Option<f64>,
    pub target_ms: f64,
    pub duration_ms: Option<f64>,
    pub overrun_ratio: Option<f64>,
    pub level: u8,
    pub multiplier: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub systems: Option<Vec<SystemRun>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub(crate) struct SystemRun {
    pub index: usize,
    /// Only where one tick is asked for; elsewhere `Ticks::system_names` has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub name: Option<String>,
    pub start_ms: Option<f64>,
    pub duration_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub entities: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub skipped: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub finish_gap_ms: Option<f64>,
}

impl Ticks {
    /// What the ring holds from tick `from` on.
    pub fn read(ring: &TickRing, from: u64) -> Self {
        let ticks = Tick::read_from(ring.clone(), from).collect();
        let system_names = ring.system_names().map(String::from).collect();
        Self { base_ms: millis(ring.base_interval()), system_names, ticks }
    }
}

impl Tick {
    /// The ring's ticks from number `from` on, without those overwritten before their turn.
    pub fn read_from(ring: TickRing, from: u64) -> impl Iterator<Item = Self> {
        let window = ring.oldest().zip(ring.newest());
        let numbers = window.map(|(oldest, newest)| oldest.0.max(from)..=newest.0);
        numbers.into_iter().flatten().filter_map(move |number| Self::read(&ring, number).ok())
    }

    pub fn read(ring: &TickRing, number: u64) -> Result<Self, ReadError> {
        let mut systems = Vec::new();
        let record = ring.read_systems(tickwire_core::Tick(number), &mut systems)?;
        Ok(Self {
            tick: number,
            start_ms: record.started.map(|time| millis(time.since_origin())),
            target_ms: millis(record.target),
            duration_ms: record.duration.map(millis),
            overrun_ratio: record.overrun_ratio(),
            level: record.level as u8,
            multiplier: record.multiplier,
            systems: Some(systems.iter().map(SystemRun::from).collect()),
        })
    }

    pub fn systems(&self) -> &[SystemRun] {
        self.systems.as_deref().unwrap_or_default()
    }

    pub fn with_names(mut self, names: &[String]) -> Self {
        for system in self.systems.iter_mut().flatten() {
            system.name = names.get(system.index).cloned();
        }
        self
    }
}

impl From<&SystemRecord> for SystemRun {
    fn from(record: &SystemRecord) -> Self {
        Self {
            index: record.system.index(),
            name: None,
            start_ms: record.started.map(|time| millis(time.since_origin())),
            duration_ms: record.duration.map(millis),
            entities: record.entities,
            skipped: record.skipped.map(|reason| reason.to_string()),
            finish_gap_ms: record.finish_gap.map(millis),
        }
    }
}
