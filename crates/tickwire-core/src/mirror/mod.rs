//! Edits, hashes and repair for worlds that both ends simulate.
//!
//! A game implements [`Simulation`] once. A [`MirrorServer`] runs it beside a
//! [`Server`](crate::Server), puts players' edits in one order and sends digests; a
//! [`MirrorClient`] runs it a little later beside a [`Client`](crate::Client), and has whatever
//! differs repaired.
//!
//! ```
//! use tickwire_core::mirror::{Classes, EditRefusal, Simulation, World};
//! use tickwire_core::{PlayerId, Replicate};
//!
//! #[derive(Replicate)]
//! struct Tree {
//!     height_mm: u32,
//! }
//!
//! #[derive(Replicate)]
//! struct Plant;
//!
//! struct Forest;
//!
//! impl Simulation for Forest {
//!     type Edit = Plant;
//!
//!     fn classes(classes: Classes) -> Classes {
//!         classes.class::<Tree>()
//!     }
//!
//!     fn step(&mut self, world: &mut World) {
//!         let trees: Vec<_> = world.iter::<Tree>().map(|(id, _)| id).collect();
//!         for id in trees {
//!             let growth_mm = 1 + world.random_for(id).below(3);
//!             world.get_mut::<Tree>(id).unwrap().height_mm += growth_mm;
//!         }
//!     }
//!
//!     fn apply(&mut self, world: &mut World, _: &Plant, _: Option<PlayerId>) -> Result<(), EditRefusal> {
//!         if world.count::<Tree>() == 1000 {
//!             return Err("the forest is full".into());
//!         }
//!         world.spawn(Tree { height_mm: 0 });
//!         Ok(())
//!     }
//! }
//!
//! let mut world = World::new::<Forest>(7)?;
//! world.run_tick(&mut Forest, &[Plant]);
//! assert!(world.iter::<Tree>().all(|(_, tree)| tree.height_mm > 0));
//! # Ok::<(), tickwire_core::mirror::MirrorError>(())
//! ```

mod authors;
mod classes;
mod client;
mod column;
mod determinism;
mod error;
mod event;
mod evidence;
mod id;
mod limits;
mod options;
mod patch;
mod protocol;
mod random;
mod report;
mod save;
mod server;
mod simulation;
mod sketch;
mod stats;
mod stream;
mod world;

pub use classes::{Changed, Classes};
pub use client::{CopyProgress, MirrorClient};
pub use determinism::check_determinism;
pub use error::MirrorError;
pub use event::{EditId, MirrorEvent};
pub use id::ObjectId;
pub use options::MirrorOptions;
pub use random::Random;
pub use report::{DesyncReport, Difference, ObjectName};
pub use save::{MemoryStore, Store, Stored};
pub use server::MirrorServer;
#[cfg(fuzzing)]
pub use server::fuzzing::{fuzz_messages, fuzz_save};
pub use simulation::{Conflict, EditRefusal, Simulation};
pub use stats::{MirrorStats, MirrorStatus, RotaFallback};
pub use world::{MAX_SPEED_PERCENT, World};
