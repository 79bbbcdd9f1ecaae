//! Replays, kill-cams and spectators.
//!
//! ```no_run
//! # use tickwire::replay::{Recorder, Replay};
//! # use tickwire::{Client, Schema, Server};
//! # let schema = Schema::builder().build()?;
//! # let mut server = Server::builder(schema.clone()).build()?;
//! let recorder = Recorder::start(&mut server, "final.replay")?;
//! // The match is played.
//! recorder.finish()?;
//!
//! let replay = Replay::new(std::fs::File::open("final.replay")?)?;
//! let client = Client::builder(schema).play(replay)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(not(target_family = "wasm"))]
mod recorder;

#[cfg(not(target_family = "wasm"))]
pub use recorder::{Recorder, RecorderError};
pub use tickwire_core::replay::*;
