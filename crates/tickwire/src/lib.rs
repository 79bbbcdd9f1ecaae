//! Server-authoritative multiplayer networking that accounts for every bit.

#[cfg(all(feature = "fleet", not(target_family = "wasm")))]
pub mod fleet;
mod link_spec;
#[cfg(all(feature = "quic", not(target_family = "wasm")))]
pub mod swarm;

pub use link_spec::read_link_spec;
pub use tickwire_core::*;
#[cfg(feature = "inspect")]
pub use tickwire_inspect as inspect;
#[cfg(all(feature = "quic", not(target_family = "wasm")))]
#[doc(inline)]
pub use tickwire_quic as quic;
<<<<<<< HEAD
#[cfg(feature = "save")]
#[doc(inline)]
pub use tickwire_save as save;
#[cfg(all(feature = "webtransport", target_family = "wasm"))]
=======
#[cfg(feature = "webtransport")]
>>>>>>> 5b15cac (Offer the browser transport on every target)
#[doc(inline)]
pub use tickwire_web as web;
