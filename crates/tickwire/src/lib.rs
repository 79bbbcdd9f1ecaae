//! Server-authoritative multiplayer networking that accounts for every bit.

pub use tickwire_core::*;
