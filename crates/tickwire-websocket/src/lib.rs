//! Tickwire's transports over WebSocket, for networks that block UDP and browsers that have no
//! WebTransport. No thread is started: all work happens when the transport is polled.
//!
//! ```
//! use tickwire_websocket::{WebSocketClient, WebSocketServer};
//!
//! let server = WebSocketServer::builder().bind("127.0.0.1:0")?;
//! let client = WebSocketClient::connect(&server.join_string())?;
//! # Ok::<(), tickwire_websocket::WebSocketError>(())
//! ```

mod client;
mod connection;
mod hub;
mod server;
mod socket;

use std::net::SocketAddr;

pub use client::WebSocketClient;
pub use server::{WebSocketServer, WebSocketServerBuilder};
use tickwire_quic::QuicError;

/// Why a transport could not be made. Later trouble closes one connection instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WebSocketError {
    /// The port could not be opened.
    #[error("cannot open TCP {address}: {cause}")]
    #[non_exhaustive]
    Bind {
        /// The local address.
        address: SocketAddr,
        /// The system's error.
        cause: std::io::Error,
    },
    /// Packets would have crossed a network unencrypted.
    #[error(
        "plain ws is only for loopback; use wss, with a certificate on the server or on a proxy that it is told of"
    )]
    Unencrypted,
    /// A join string is not a WebSocket's address.
    #[error("expected wss://HOST:PORT, with a path and #FINGERPRINT if the server has them")]
    Url,
    /// An address, an origin or a certificate cannot be used.
    #[error(transparent)]
    Setup(#[from] QuicError),
}
