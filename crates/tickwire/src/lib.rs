//! Server-authoritative multiplayer networking that accounts for every bit.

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
