//! Counters that outlive the links and ticks that they were read from.

use std::collections::BTreeMap;

use tickwire_core::tick::MAX_SYSTEMS;

use super::share::Share;
use crate::reading::{BaselineCounts, Sharing, Ticks};

pub(crate) const TICK_BUCKETS_SECONDS: [f64; 10] =
    [0.0005, 0.001, 0.002, 0.004, 0.008, 0.016, 0.033, 0.05, 0.1, 0.25];

#[derive(Clone, Debug, Default)]
pub(crate) struct Totals {
    pub inbound: Share,
    pub outbound: Share,
    pub resent: Share,
    pub starved_inputs: Share,
    pub ticks: u64,
    /// Of the ticks that were timed.
    pub overruns: Share,
    pub tick_seconds: f64,
    /// How many ticks took at most each of `TICK_BUCKETS_SECONDS`.
    pub tick_buckets: [u64; TICK_BUCKETS_SECONDS.len()],
    pub system_seconds: BTreeMap<String, f64>,
    /// By kind.
    pub warnings: BTreeMap<String, u64>,
    /// `None` until a server has been read.
    pub sharing: Option<Sharing>,
    /// Likewise.
    pub baselines: Option<BaselineCounts>,
}

impl Totals {
    pub(super) fn add_ticks(&mut self, ticks: &Ticks) {
        let mut system_ms = vec![None; ticks.system_names.len()];
        for tick in &ticks.ticks {
            self.ticks += 1;
            let Some(duration_ms) = tick.duration_ms else { continue };
            self.overruns.add(Share { part: (duration_ms > ticks.base_ms).into(), whole: 1 });
            self.tick_seconds += duration_ms / 1000.0;
            for (count, bound) in self.tick_buckets.iter_mut().zip(TICK_BUCKETS_SECONDS) {
                *count += u64::from(duration_ms / 1000.0 <= bound);
            }
            for (sum, system) in system_ms.iter_mut().zip(tick.systems()) {
                *sum.get_or_insert(0.0) += system.duration_ms.unwrap_or(0.0);
            }
        }
        for (name, ms) in ticks.system_names.iter().zip(system_ms) {
            let known = self.system_seconds.contains_key(name);
            if let Some(ms) = ms.filter(|_| known || self.system_seconds.len() < MAX_SYSTEMS) {
                *self.system_seconds.entry(name.clone()).or_default() += ms / 1000.0;
            }
        }
    }
}
