//! Encrypted UDP transports for Tickwire, over QUIC datagrams. No thread or async runtime is
//! started: all work happens when the server or client that holds the transport is polled.
//!
//! ```
//! use tickwire_quic::{QuicClient, QuicServer};
//!
//! let server = QuicServer::bind("127.0.0.1:0")?;
//! // The address and the certificate's fingerprint, in one string to hand to players.
//! let join = server.join_address().to_string();
//! let client = QuicClient::connect(&join)?;
//! # Ok::<(), tickwire_quic::QuicError>(())
//! ```

mod batch;
mod client;
mod engine;
mod error;
#[cfg(all(fuzzing, feature = "webtransport"))]
mod fuzzing;
mod join;
mod origins;
mod server;
mod socket;
#[cfg(test)]
mod tests;
mod tls;
mod waiter;

pub use client::{QuicClient, QuicClientBuilder};
pub use error::QuicError;
#[cfg(all(fuzzing, feature = "webtransport"))]
pub use fuzzing::fuzz_transport;
pub use join::JoinAddress;
pub use server::{QuicServer, QuicServerBuilder};
pub use tls::{Fingerprint, Identity, IdentitySlot};
pub use waiter::Waiter;

/// What Tickwire's other transports have in common with this one. It is not for games.
#[doc(hidden)]
pub mod shared {
    pub use crate::error::shortened;
    pub use crate::origins::Origins;
    pub use crate::server::{first_address, outward_address};
    pub use crate::tls::{server_config, verifier};
}
