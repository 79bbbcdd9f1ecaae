//! Edits, hashes and repair for worlds that both ends simulate.

mod report;
mod stats;

pub use report::{DesyncReport, Difference, ObjectName};
pub use stats::{MirrorStats, RotaFallback};
