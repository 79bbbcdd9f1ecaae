//! The plugin as a game uses it: whole apps on a virtual clock and a simulated link.

mod game;
mod hierarchy;
mod hosting;
#[cfg(feature = "inspect")]
mod inspecting;
mod interest;
mod level;
mod messages;
mod mirroring;
mod prediction;
mod references;
mod replication;
#[cfg(feature = "quic")]
mod sockets;
