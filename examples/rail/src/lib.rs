//! A multiplayer railway that shows Tickwire's edits and mirroring, on its public API alone.

pub mod alerts;
mod cursors;
pub mod feed;
pub mod host;
mod page;
pub mod player;
pub mod railway;
pub mod trial;

/// A tick is a second of game time, so the railway runs at sixty times life.
const TICK_RATE_HZ: u32 = 60;
