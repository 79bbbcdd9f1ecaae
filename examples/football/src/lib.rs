//! Car football on Rapier and Tickwire's public API.
//!
//! Cars hit each other and the ball, so each client predicts all of them, from the inputs that the
//! server relays. Start with [`rules::step`], which both ends run; then [`host`] and [`player`].

pub mod bot;
pub mod host;
mod physics;
pub mod pitch;
pub mod player;
pub mod protocol;
pub mod rules;
pub mod trial;

pub use rapier2d::math::Vector;

/// Whatever stopped the game.
pub type Error = Box<dyn std::error::Error + Send + Sync>;
