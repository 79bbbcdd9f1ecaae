//! Who a server is, and how a client knows.

mod fingerprint;
mod identity;
mod pem;
mod slot;
mod trust;

use std::sync::Arc;

use quinn_proto::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use rustls::client::danger::ServerCertVerifier;
use rustls::crypto::CryptoProvider;
use rustls::crypto::ring::{cipher_suite, kx_group};
use rustls::version::TLS13;

pub use self::fingerprint::Fingerprint;
pub use self::identity::Identity;
pub use self::slot::IdentitySlot;
pub(crate) use self::slot::server_name;
pub(crate) use self::trust::Trust;
use crate::QuicError;

/// It carries no version, so that a mismatch reaches the session, which can explain it.
pub(crate) const NATIVE_ALPN: &[u8] = b"tickwire";

#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds quickly everywhere"
)]
fn provider() -> Arc<CryptoProvider> {
    // Cheapest first: P-384, which is left out, costs many times the rest of a handshake.
    Arc::new(CryptoProvider {
        cipher_suites: vec![
            cipher_suite::TLS13_AES_128_GCM_SHA256,
            cipher_suite::TLS13_CHACHA20_POLY1305_SHA256,
        ],
        kx_groups: vec![kx_group::X25519, kx_group::SECP256R1],
        ..rustls::crypto::ring::default_provider()
    })
}

/// For a stream or for QUIC.
pub fn server_config(identity: &IdentitySlot) -> Result<rustls::ServerConfig, QuicError> {
    let mut config = rustls::ServerConfig::builder_with_provider(provider())
        .with_protocol_versions(&[&TLS13])
        .map_err(QuicError::tls)?
        .with_no_client_auth()
        .with_cert_resolver(identity.0.clone());
    // Nothing passes from one connection to the next, so tickets would only cost bytes and memory.
    config.send_tls13_tickets = 0;
    Ok(config)
}

pub(crate) fn server(slot: &IdentitySlot, alpns: &[&[u8]]) -> Result<QuicServerConfig, QuicError> {
    let mut config = server_config(slot)?;
    config.alpn_protocols = alpns.iter().map(|alpn| alpn.to_vec()).collect();
    config.try_into().map_err(QuicError::tls)
}

pub(crate) fn client_config(trust: Trust) -> Result<rustls::ClientConfig, QuicError> {
    let mut config = rustls::ClientConfig::builder_with_provider(provider())
        .with_protocol_versions(&[&TLS13])
        .map_err(QuicError::tls)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(trust))
        .with_no_client_auth();
    config.resumption = rustls::client::Resumption::disabled();
    Ok(config)
}

pub(crate) fn client(trust: Trust, alpn: &[u8]) -> Result<QuicClientConfig, QuicError> {
    let mut config = client_config(trust)?;
    config.alpn_protocols = vec![alpn.to_vec()];
    config.try_into().map_err(QuicError::tls)
}

/// Trusts the certificate with this fingerprint, or else the system's authorities.
pub fn verifier(fingerprint: Option<Fingerprint>) -> Arc<dyn ServerCertVerifier> {
    Arc::new(fingerprint.map_or_else(Trust::system_roots, Trust::Fingerprint))
}
