//! A multiplayer railway that shows Tickwire's edits and mirroring, on its public API alone.

pub mod feed;
pub mod railway;
pub mod trial;
