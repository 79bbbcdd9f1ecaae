//! The plugin as a game uses it: whole apps on a virtual clock and a simulated link.

mod choosing;
mod clock;
mod game;
mod hierarchy;
mod hosting;
mod inputs;
#[cfg(feature = "inspect")]
mod inspecting;
mod interest;
#[cfg(feature = "leafwing")]
mod leafwing;
mod level;
mod messages;
mod migration;
mod mirroring;
#[cfg(feature = "avian3d")]
mod physics;
mod prediction;
mod private;
mod references;
mod replays;
mod replication;
mod rollback;
mod serialized;
#[cfg(feature = "quic")]
mod sockets;
