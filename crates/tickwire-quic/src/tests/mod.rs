//! Real QUIC on a virtual clock and a network in memory. No socket is opened here.

mod admission;
#[cfg(feature = "webtransport")]
mod browsers;
mod datagrams;
mod faults;
mod network;
mod rig;
mod sessions;
#[cfg(feature = "webtransport")]
mod stand_in;
mod trust;
