//! The stopwatch that telemetry reads.

use std::fmt;
use std::sync::Arc;

use crate::Time;

/// Where telemetry gets its durations. The protocol itself never reads it.
///
/// The default is the system's monotonic clock, or [`Clock::none`] in WebAssembly.
#[derive(Clone)]
pub struct Clock(Source);

#[derive(Clone)]
enum Source {
    None,
    #[cfg(not(target_family = "wasm"))]
    Native(std::time::Instant),
    Custom(Arc<dyn Fn() -> Time + Send + Sync>),
}

impl Clock {
    /// No clock: ticks are still recorded, and their durations are `None`.
    pub const fn none() -> Self {
        Self(Source::None)
    }

    /// A clock of the caller's, such as a virtual one or a browser's `performance.now()`.
    pub fn new(read: impl Fn() -> Time + Send + Sync + 'static) -> Self {
        Self(Source::Custom(Arc::new(read)))
    }

    /// The time now, if there is a clock.
    #[inline]
    pub fn now(&self) -> Option<Time> {
        match &self.0 {
            Source::None => None,
            #[cfg(not(target_family = "wasm"))]
            Source::Native(origin) => Some(origin.elapsed().into()),
            Source::Custom(read) => Some(read()),
        }
    }
}

impl Default for Clock {
    #[cfg(not(target_family = "wasm"))]
    fn default() -> Self {
        Self(Source::Native(std::time::Instant::now()))
    }

    #[cfg(target_family = "wasm")]
    fn default() -> Self {
        Self::none()
    }
}

impl fmt::Debug for Clock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if matches!(self.0, Source::None) { "Clock::none" } else { "Clock" })
    }
}
