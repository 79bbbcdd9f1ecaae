//! iroh, set up to be a plain datagram pipe that contacts nobody but its relay.

use std::any::Any;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use iroh::dns::DnsResolver;
use iroh::endpoint::{
    AckFrequencyConfig, Builder, Controller, ControllerFactory, PortmapperConfig,
    QuicTransportConfig, VarInt, presets,
};
use iroh::{Endpoint, NetReportConfig, RelayMode, SecretKey};
use iroh_relay::client::ClientBuilder;
use iroh_relay::tls::CaTlsConfig;
use tickwire_quic::shared::verifier;

use crate::P2pError;
use crate::address::RelayAddress;

pub(crate) const ALPN: &[u8] = b"tickwire";
pub(crate) const TIMEOUT: Duration = Duration::from_secs(10);

/// With `None`, it uses the public relays of iroh's makers.
pub(crate) fn builder(
    relay: Option<&RelayAddress>,
    token: Option<String>,
) -> Result<Builder, P2pError> {
    let mut checks = NetReportConfig::default();
    checks.captive_portal_check = false;
    let builder = Endpoint::builder(presets::Minimal)
        .dns_resolver(DnsResolver::builder().with_system_defaults().disable_fallback().build())
        .portmapper_config(PortmapperConfig::Disabled)
        .net_report_config(checks)
        .transport_config(transport());
    let Some(relay) = relay else { return Ok(builder.relay_mode(RelayMode::Default)) };
    let fingerprint = relay.fingerprint();
    let trust =
        CaTlsConfig::custom_server_cert_verifier(Arc::new(move |_| Ok(verifier(fingerprint))));
    let builder =
        builder.relay_mode(RelayMode::Custom(relay.config(token).into())).ca_tls_config(trust);
    match relay.loopback_ip() {
        // Nobody else can reach that relay.
        Some(ip) => {
            builder.clear_ip_transports().bind_addr(SocketAddr::new(ip, 0)).map_err(P2pError::start)
        }
        None => Ok(builder),
    }
}

fn transport() -> QuicTransportConfig {
    // The link has acks of its own, so these only free the sender's records.
    let mut acks = AckFrequencyConfig::default();
    acks.ack_eliciting_threshold(VarInt::from_u32(100)).reordering_threshold(VarInt::from_u32(0));
    QuicTransportConfig::builder()
        .ack_frequency_config(Some(acks))
        .congestion_controller_factory(Arc::new(OpenWindow))
        .datagram_send_buffer_size(128 << 10)
        .datagram_receive_buffer_size(Some(512 << 10))
        .initial_rtt(Duration::from_millis(100))
        .max_concurrent_bidi_streams(VarInt::from_u32(0))
        .max_concurrent_uni_streams(VarInt::from_u32(0))
        .mtu_discovery_config(None)
        // A path that has died must be left well before the session gives up.
        .default_path_keep_alive_interval(Duration::from_secs(1))
        .default_path_max_idle_timeout(Duration::from_secs(3))
        .build()
}

/// iroh retries in silence. This asks the relay once, to learn what is wrong.
pub(crate) async fn try_relay(
    endpoint: &Endpoint,
    relay: &RelayAddress,
    token: Option<String>,
) -> Result<(), P2pError> {
    let resolver = endpoint.dns_resolver().map_err(P2pError::start)?.clone();
    let client = ClientBuilder::new(relay.url.clone(), SecretKey::generate(), resolver);
    let client = client.tls_client_config(endpoint.tls_config().clone());
    let client = token.into_iter().fold(client, ClientBuilder::auth_token);
    let cause = match tokio::time::timeout(TIMEOUT / 2, client.connect()).await {
        Ok(Ok(_)) => return Ok(()),
        Ok(Err(error)) => innermost(&error),
        Err(_) => "no answer (is it running, and its TCP port open?)".into(),
    };
    Err(P2pError::Relay { relay: relay.url.to_string(), cause })
}

pub(crate) fn innermost(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), innermost)
}

/// Leaves the send rate to the link. The window only bounds what QUIC must remember of a peer who
/// acknowledges nothing.
#[derive(Clone, Copy, Debug)]
struct OpenWindow;

impl Controller for OpenWindow {
    fn on_congestion_event(&mut self, _: Instant, _: Instant, _: bool, _: bool, _: u64, _: u64) {}

    fn on_mtu_update(&mut self, _mtu: u16) {}

    fn window(&self) -> u64 {
        4 << 20
    }

    fn initial_window(&self) -> u64 {
        self.window()
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(*self)
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}

impl ControllerFactory for OpenWindow {
    fn build(self: Arc<Self>, _now: Instant, _mtu: u16) -> Box<dyn Controller> {
        self.clone_box()
    }
}
