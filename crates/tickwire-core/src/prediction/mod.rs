//! Inputs, prediction and rollback, interpolation, and rewind.
//!
//! A game writes one function over a [`Step`]. The server runs it with
//! [`Server::simulate`](crate::Server::simulate) and each client with
//! [`Client::predict`](crate::Client::predict), and the renderer reads
//! [`Client::drawn`](crate::Client::drawn).
//!
//! ```
//! # use tickwire_core::{Replicate, Schema, Server, harness::Harness};
//! # use tickwire_core::prediction::{Input, Step};
//! #[derive(Replicate)]
//! struct Position(#[replicate(step = 0.01)] f32);
//!
//! #[derive(Replicate, Clone, Default)]
//! struct Walk(i8);
//! impl Input for Walk {}
//!
//! fn step(world: &mut Step<Walk>) {
//!     world.each(|world, entity, Position(x)| {
//!         let Walk(direction) = world.input(entity).unwrap_or_default();
//!         world.set(entity, &Position(x + f32::from(direction) * 5.0 * world.delta_seconds()));
//!     });
//! }
//!
//! let schema = Schema::builder().component::<Position>().message::<Walk>().build()?;
//! let mut game = Harness::new(Server::builder(schema).build()?, 1);
//! game.set_link("rtt=200ms".parse()?)?;
//! let player = game.join();
//! let avatar = game.server.spawn();
//! game.server.set(avatar, &Position(0.0))?;
//! game.server.set_owner(avatar, Some(player));
//!
//! for _ in 0..60 {
//!     game.server.simulate(step)?;
//!     game.clients[0].predict(&Walk(1), step)?;
//!     game.step();
//! }
//! let client = &game.clients[0];
//! assert!(client.drawn::<Position>(avatar).unwrap().0 > client.get::<Position>(avatar).unwrap().0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod running;
mod step;

pub use self::step::Step;
pub use crate::predictor::{
    History, Input, InputBuffer, InputDelay, InputLog, InputStats, Mismatch, PredictionError,
    PredictionOptions, Redundancy, Restore, Rollback, RollbackCause, Rollbacks, SpawnOutcome,
};
