//! QUIC, set up to be a plain datagram pipe.

use std::sync::Arc;
use std::time::Duration;

use quinn_proto::{
    AckFrequencyConfig, ClientConfig, EndpointConfig, RandomConnectionIdGenerator, ServerConfig,
    TransportConfig, VarInt, crypto,
};

use super::door::MAX_PENDING;
use super::window::OpenWindow;

/// Every QUIC path carries this much UDP payload, so nothing is spent on probing for more.
pub(super) const DATAGRAM_BYTES: usize = 1200;

/// What is left for a packet when there is still room for an ack to ride along.
pub(super) const PACKET_BYTES: usize = 1160;

/// Holds one packet. A longer queue would only make state stale.
pub(super) const SEND_QUEUE_BYTES: usize = 1280;

/// Only a backstop: time-outs belong to the session, which knows when a client is loading.
const IDLE_TIMEOUT_MS: u32 = 10 * 60 * 1000;

/// The id lets the server know a client whose address has changed.
pub(super) const SERVER_ID_BYTES: usize = 4;

/// A client has one connection per socket, so packets toward it need no id.
pub(super) const CLIENT_ID_BYTES: usize = 0;

pub(super) fn endpoint(id_bytes: usize) -> Arc<EndpointConfig> {
    let mut config = EndpointConfig::default();
    config.cid_generator(move || Box::new(RandomConnectionIdGenerator::new(id_bytes)));
    Arc::new(config)
}

pub(crate) fn transport() -> TransportConfig {
    // Acks only free the sender's records. The delay is the least that quinn ever asks for: a
    // longer one is held to the round trip, and renegotiated whenever that moves.
    let mut acks = AckFrequencyConfig::default();
    acks.ack_eliciting_threshold(VarInt::from_u32(100))
        .reordering_threshold(VarInt::from_u32(0))
        .max_ack_delay(Some(Duration::from_millis(25)));

    let mut config = TransportConfig::default();
    config
        .ack_frequency_config(Some(acks))
        .congestion_controller_factory(Arc::new(OpenWindow::default()))
        .datagram_send_buffer_size(SEND_QUEUE_BYTES)
        .datagram_receive_buffer_size(Some(16 << 10))
        .initial_rtt(Duration::from_millis(100))
        .max_concurrent_bidi_streams(VarInt::from_u32(0))
        .max_concurrent_uni_streams(VarInt::from_u32(0))
        .max_idle_timeout(Some(VarInt::from_u32(IDLE_TIMEOUT_MS).into()))
        .mtu_discovery_config(None);
    config
}

pub(crate) fn server(
    tls: impl crypto::ServerConfig + 'static,
    transport: TransportConfig,
) -> ServerConfig {
    let mut config = ServerConfig::with_crypto(Arc::new(tls));
    config
        .transport_config(Arc::new(transport))
        .max_incoming(MAX_PENDING)
        // A browser's first flight spans several datagrams.
        .incoming_buffer_size(6 * DATAGRAM_BYTES as u64)
        .incoming_buffer_size_total(4 << 20);
    config
}

pub(crate) fn client(tls: impl crypto::ClientConfig + 'static) -> ClientConfig {
    let mut config = ClientConfig::new(Arc::new(tls));
    config.transport_config(Arc::new(transport()));
    config
}
