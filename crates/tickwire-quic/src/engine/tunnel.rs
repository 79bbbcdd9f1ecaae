//! A protocol between QUIC and our packets, which a browser needs.

use quinn_proto::Connection;

use crate::origins::Origins;

/// Agreed on by ALPN. It must open before packets flow.
pub(super) trait Tunnel: Send + Sync {
    /// Handles what has arrived on its streams. `Ok(true)` once it is open, and `Err` with the
    /// cause when it is over.
    fn advance(
        &mut self,
        connection: &mut Connection,
        origins: &Origins,
    ) -> Result<bool, &'static str>;

    /// What every datagram starts with.
    fn prefix(&self) -> &'static [u8];
}

/// The tunnel that a connection has agreed on, if any.
#[cfg(feature = "webtransport")]
pub(super) use super::browser::negotiated;

#[cfg(not(feature = "webtransport"))]
pub(super) fn negotiated(_: &Connection) -> Option<Box<dyn Tunnel>> {
    None
}
