use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use tickwire_core::Time;
use tickwire_core::tick::{Clock, TelemetryOptions};

/// A clock that stands still until work is said to take time.
#[derive(Clone, Default)]
pub struct Stopwatch(Arc<AtomicU64>);

impl Stopwatch {
    pub fn spend_micros(&self, micros: u64) {
        self.0.fetch_add(micros, Relaxed);
    }

    pub fn options(&self) -> TelemetryOptions {
        let micros = self.0.clone();
        let read = move || Time::from(Duration::from_micros(micros.load(Relaxed)));
        TelemetryOptions::default().clock(Clock::new(read))
    }
}
