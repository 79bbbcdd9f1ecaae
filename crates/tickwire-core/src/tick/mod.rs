//! The fixed-rate loop, what each tick cost, and what to do when ticks cost too much.
//!
//! [`Telemetry`] times ticks and their systems and writes them into a [`TickRing`], which any
//! thread may read. A server has one from the start. [`TickLoop`] runs named systems at a fixed
//! rate, and [`Pacer`] is its schedule alone, for a game that keeps its own loop.

mod clock;
mod overload;
mod pacer;
mod record;
mod ring;
mod system;
mod telemetry;
mod tick_loop;
mod timer;

pub use clock::Clock;
pub use overload::{OverloadLevel, OverloadPolicy};
pub use pacer::Pacer;
pub use record::{AfterSend, SkipReason, SystemId, SystemRecord, TickObserver, TickRecord};
pub(crate) use ring::MAX_RING_TICKS;
pub use ring::{MAX_SYSTEMS, ReadError, TickRing};
pub use system::{Priority, System};
pub use telemetry::{Telemetry, TelemetryError, TelemetryOptions};
pub use tick_loop::{TickHost, TickLoop};
pub use timer::SystemTimer;
