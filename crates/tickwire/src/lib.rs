//! Server-authoritative multiplayer networking that accounts for every bit.
//!
//! A [`Server`] holds the game's world, and sends each [`Client`] the part that it may see. A client
//! predicts its own player, and draws the others a little in the past. Both run the same rules.
//!
//! # A whole game
//!
//! Each player has a runner, who answers the keys at once on a 200 ms link.
//!
//! ```
//! use tickwire::prelude::*;
//!
//! #[derive(Replicate)]
//! #[replicate(step = 0.01)] // Sent to the nearest centimetre.
//! struct Position(f32);
//!
//! #[derive(Replicate, Clone, Default)]
//! struct Keys { right: bool }
//!
//! impl Input for Keys {}
//!
//! // The rules of one tick. The server runs them for every runner, and a client for its own.
//! fn step(world: &mut Step<Keys>) {
//!     world.each(|world, runner, Position(x)| {
//!         if world.input(runner).is_some_and(|keys| keys.right) {
//!             world.set(runner, &Position(x + 6.0 * world.delta_seconds()));
//!         }
//!     });
//! }
//!
//! let schema = Schema::builder().component::<Position>().message::<Keys>().build()?;
//! let mut server = Server::builder(schema.clone()).tick_rate(50).build()?;
//! // Over a network, this is `server.listen(..)` here and `.connect(..)` there: see `net`.
//! let mut client = server.connect_local(Client::builder(schema))?;
//! if LinkSimulation::is_available() {
//!     client.set_link_simulation("rtt=200ms".parse()?)?;
//! }
//!
//! for tick in 0..150 {
//!     let now = Time::from_millis(tick * 20);
//!
//!     server.receive(now);
//!     while let Some(event) = server.poll_event() {
//!         if let ServerEvent::Joined(player) = event {
//!             let runner = server.spawn();
//!             server.set(runner, &Position(0.0))?;
//!             server.set_owner(runner, Some(player))?;
//!         }
//!     }
//!     server.simulate(step)?;
//!     server.send(now);
//!
//!     client.receive(now);
//!     client.predict(&Keys { right: true }, step)?;
//!     for (runner, Position(x)) in client.iter_drawn() {
//!         println!("draw {runner} at {x:.2}");
//!     }
//!     client.send(now);
//! }
//!
//! let runner = client.owned().next().unwrap();
//! assert!(client.drawn::<Position>(runner).unwrap().0 > server.get::<Position>(runner).unwrap().0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # The modules
//!
//! | To | Use | Cargo feature |
//! |---|---|---|
//! | Import what a game needs | [`prelude`] | |
//! | Describe components and messages | [`schema`] | |
//! | Say who sees what | [`replication`] | |
//! | Run the step, with inputs and rollback | [`prediction`] | |
//! | Handle joins, messages and RPCs | [`session`] | |
//! | Host and join | `net`, over `quic` | `quic`, on by default |
//! | Reach browsers, or pass home routers | `web`, `websocket`, `p2p` | `webtransport`, `websocket`, `p2p` |
//! | Keep the tick rate | [`tick`] | |
//! | Test on a virtual clock and a bad link | [`harness`], [`link`] | `simulate`, in a release build |
//! | See where the bits and the time went | `inspect`, [`ledger`] | `inspect` |
//! | Record, show kill-cams, take spectators | [`replay`] | |
//! | Outlive a server | [`checkpoint`], [`migration`] | |
//! | Simulate a large world on both ends | [`mirror`], `save` | `save` |
//! | Deploy, and test under load | `fleet`, `swarm` | `fleet` |
//! | Write a transport | [`transport`] | |
//!
//! The manual is in the repository's `docs` folder.

#[cfg(all(feature = "fleet", not(target_family = "wasm")))]
pub mod fleet;
mod link_spec;
#[cfg(all(feature = "quic", not(target_family = "wasm")))]
pub mod net;
pub mod replay;
#[cfg(all(feature = "quic", not(target_family = "wasm")))]
pub mod swarm;

pub use link_spec::read_link_spec;
pub use tickwire_core::*;
#[cfg(feature = "inspect")]
pub use tickwire_inspect as inspect;
#[cfg(all(feature = "p2p", not(target_family = "wasm")))]
#[doc(inline)]
pub use tickwire_p2p as p2p;
#[cfg(all(feature = "quic", not(target_family = "wasm")))]
#[doc(inline)]
pub use tickwire_quic as quic;
#[cfg(feature = "save")]
#[doc(inline)]
pub use tickwire_save as save;
#[cfg(feature = "webtransport")]
#[doc(inline)]
pub use tickwire_web as web;
#[cfg(all(feature = "websocket", not(target_family = "wasm")))]
#[doc(inline)]
pub use tickwire_websocket as websocket;

/// What a game usually needs. A Bevy game takes `tickwire_bevy::prelude` instead.
pub mod prelude {
    pub use crate::harness::Harness;
    pub use crate::link::LinkSimulation;
    pub use crate::prediction::{Input, Step};
    pub use crate::replication::{View, Visibility};
    pub use crate::schema::Access;
    pub use crate::tick::Pacer;
    pub use crate::{
        Change, Channel, Client, ClientEvent, Entity, PlayerId, Recipients, Replicate, Schema,
        Server, ServerEvent, Tick, Time,
    };
    #[cfg(all(feature = "quic", not(target_family = "wasm")))]
    pub use crate::{net, quic::QuicServer};
}
