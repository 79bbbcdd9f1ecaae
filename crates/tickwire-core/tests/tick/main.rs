//! The tick loop and its telemetry, on a clock that the tests move.

mod fixed_rate;
mod overload;
mod recording;
mod server;
mod stopwatch;
