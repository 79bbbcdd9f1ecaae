//! Tickwire's transports through home routers, on [iroh](https://docs.rs/iroh).
//!
//! A guest reaches the host through a relay, and the two then look for a direct path. Each
//! transport runs iroh on a thread of its own, and contacts no server but the relay that it is given.
//!
//! ```no_run
//! # use tickwire_p2p::{P2pClient, P2pServer};
//! # use tickwire_quic::Identity;
//! # let relay = "public";
//! let host = P2pServer::bind(relay, &Identity::generate()?)?;
//! let guest = P2pClient::connect(&host.join_string())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod address;
mod client;
mod endpoint;
mod hub;
#[cfg(feature = "relay")]
mod relay;
mod runtime;
mod server;

pub use client::P2pClient;
#[cfg(feature = "relay")]
pub use relay::{Relay, RelayBuilder};
pub use server::P2pServer;

/// Why a transport or a relay could not be started. Later trouble closes one connection instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum P2pError {
    /// The relay string is malformed.
    #[error(
        "expected a relay string as `tickwire relay` prints it, an iroh relay's https:// address, or `public`"
    )]
    RelayString,
    /// The join string is malformed.
    #[error("the join string is cut short or damaged; it starts with p2p: and has no spaces")]
    JoinString,
    /// The relay cannot be reached, is not the one that was named, or has refused.
    #[error("cannot use the relay at {relay}: {cause}")]
    #[non_exhaustive]
    Relay {
        /// Its address.
        relay: String,
        /// What is wrong.
        cause: String,
    },
    /// A socket or a thread could not be had.
    #[error("cannot start: {cause}")]
    #[non_exhaustive]
    Start {
        /// What is wrong.
        cause: String,
    },
}

impl P2pError {
    fn start(cause: impl std::fmt::Display) -> Self {
        Self::Start { cause: format!("{cause:#}") }
    }
}
