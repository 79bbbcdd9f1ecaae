//! Replays, kill-cams and spectators.
//!
//! A server or a client [records](Recordable) a match, and a client [plays](crate::ClientBuilder::play)
//! it through the calls that it reads a live game with.
//!
//! ```
//! use std::io::Cursor;
//!
//! use tickwire_core::replay::{Recordable, Replay};
//! use tickwire_core::{Client, Replicate, Schema, Server, Tick, Time};
//!
//! #[derive(Replicate)]
//! struct Height(u32);
//!
//! let schema = Schema::builder().component::<Height>().build()?;
//! let mut server = Server::builder(schema.clone()).build()?;
//! let writer = server.record(Vec::new());
//! let balloon = server.spawn();
//! for tick in 0..600 {
//!     server.set(balloon, &Height(tick))?;
//!     server.send(Time::from_millis(16 * u64::from(tick)));
//! }
//!
//! let replay = Replay::new(Cursor::new(writer.finish()?))?;
//! let mut client = Client::builder(schema).play(replay)?;
//! client.playback().unwrap().seek(Tick(450));
//! assert_eq!(client.get::<Height>(balloon).unwrap().0, 450);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod check;
#[cfg(any(test, fuzzing))]
mod fuzzing;
pub(crate) mod puppet;
mod rerun;

pub use check::Divergence;
#[cfg(fuzzing)]
pub use fuzzing::fuzz_replay;
pub use rerun::Rerun;

pub use crate::client::Playback;
pub use crate::footage::{
    Mark, MarkKind, Recordable, Replay, ReplayError, ReplayWriter, Spectating, Survey,
};
pub use crate::server::KillCamError;
use crate::{Client, Server};

/// # Broadcasting
impl Server {
    /// Passes on to every player what `upstream` is sent as a [spectator](crate::ClientBuilder::spectator)
    /// of another server, so that an audience costs that server one client.
    ///
    /// Call it each tick, between `receive` and `send`. Build this server with the client's
    /// [`schema`](Client::schema), and its [clock](Client::clock)'s tick and snapshot rates.
    pub fn broadcast(&mut self, upstream: &Client) {
        self.relay_feed(upstream.feed_blocks());
    }
}
