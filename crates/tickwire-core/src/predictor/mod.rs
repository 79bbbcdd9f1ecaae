//! What a server and a client keep for [`prediction`](crate::prediction): inputs, predicted ticks
//! and drawing. The game's step runs over both ends, so it is in that module, above them.

mod delay;
mod effects;
mod error;
mod families;
mod fields;
mod handover;
mod history;
mod input;
mod known;
mod late;
mod lead;
mod near;
mod options;
mod overlay;
mod players;
mod reconcile;
mod relayed;
mod rollback;
mod sender;
mod smoothing;
mod state;
mod thresholds;
mod ticks;

pub use delay::InputDelay;
pub use error::PredictionError;
pub use history::{History, Restore};
pub use input::{Input, InputBuffer, InputLog, InputStats, Redundancy};
pub(crate) use known::Known;
pub(crate) use near::Near;
pub use options::PredictionOptions;
pub(crate) use overlay::Overlay;
pub(crate) use players::Inputs;
pub(crate) use rollback::readable;
pub use rollback::{Mismatch, Rollback, RollbackCause, Rollbacks};
pub(crate) use thresholds::Thresholds;
pub(crate) use ticks::Predictor;
pub use ticks::SpawnOutcome;
