//! A small top-down shooter on Tickwire's public API.
//!
//! This library is the whole game without a socket, a clock or a window, so it also builds for
//! WebAssembly. Start with [`rules::step`], which both ends run; then [`host`] and [`player`].

pub mod bot;
#[cfg(not(target_family = "wasm"))]
pub mod failover;
pub mod geometry;
pub mod host;
pub mod map;
pub mod peer;
pub mod player;
pub mod protocol;
pub mod rules;
pub mod scene;
#[cfg(not(target_family = "wasm"))]
pub mod trial;

/// Whatever stopped the game.
pub type Error = Box<dyn std::error::Error + Send + Sync>;
