//! The stopwatch of one run of one system.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::ring::pack;
use super::{Clock, SystemId, SystemRecord};
use crate::Time;

/// Times a system from [`Telemetry::start`](super::Telemetry::start) to
/// [`Telemetry::finish`](super::Telemetry::finish). Worker threads may share it.
#[derive(Debug)]
#[must_use = "pass it to `Telemetry::finish`"]
pub struct SystemTimer {
    system: SystemId,
    clock: Clock,
    started: Option<Time>,
    entities: AtomicU64,
    workers: AtomicU64,
    first_finish_nanos: AtomicU64,
    last_finish_nanos: AtomicU64,
}

const UNCOUNTED: u64 = u64::MAX;

impl SystemTimer {
    pub(super) fn start(system: SystemId, clock: &Clock) -> Self {
        Self {
            system,
            clock: clock.clone(),
            started: clock.now(),
            entities: AtomicU64::new(UNCOUNTED),
            workers: AtomicU64::new(0),
            first_finish_nanos: AtomicU64::new(u64::MAX),
            last_finish_nanos: AtomicU64::new(0),
        }
    }

    /// Adds to the number of entities that the system processed.
    pub fn add_entities(&self, count: usize) {
        let add = |before: u64| {
            let before = if before == UNCOUNTED { 0 } else { before };
            Some(before.saturating_add(count as u64).min(u32::MAX.into()))
        };
        let _always_ok = self.entities.fetch_update(Relaxed, Relaxed, add);
    }

    /// Notes that one thread has done its share. With two or more, the record has the gap
    /// between the first and the last, which is time that the others spent waiting.
    pub fn worker_finished(&self) {
        let Some(now) = self.clock.now() else { return };
        let nanos = pack(Some(now.since_origin()));
        self.first_finish_nanos.fetch_min(nanos, Relaxed);
        self.last_finish_nanos.fetch_max(nanos, Relaxed);
        self.workers.fetch_add(1, Relaxed);
    }

    pub(super) fn stop(self) -> SystemRecord {
        let gap_nanos = self
            .last_finish_nanos
            .into_inner()
            .saturating_sub(self.first_finish_nanos.into_inner());
        SystemRecord {
            system: self.system,
            started: self.started,
            duration: self.clock.now().zip(self.started).map(|(now, started)| now - started),
            entities: u32::try_from(self.entities.into_inner()).ok(),
            skipped: None,
            finish_gap: (self.workers.into_inner() > 1).then(|| Duration::from_nanos(gap_nanos)),
        }
    }
}
