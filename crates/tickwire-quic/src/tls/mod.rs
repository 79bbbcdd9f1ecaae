//! Who a server is, and how a client knows.

mod fingerprint;
mod identity;
mod pem;
mod trust;

use std::sync::Arc;

use quinn_proto::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use rustls::crypto::CryptoProvider;
use rustls::crypto::ring::{cipher_suite, kx_group};
use rustls::sign::SingleCertAndKey;
use rustls::version::TLS13;

pub use self::fingerprint::Fingerprint;
pub use self::identity::Identity;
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

pub(crate) fn server(identity: &Identity, alpns: &[&[u8]]) -> Result<QuicServerConfig, QuicError> {
    let mut config = rustls::ServerConfig::builder_with_provider(provider())
        .with_protocol_versions(&[&TLS13])
        .map_err(QuicError::tls)?
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(SingleCertAndKey::from(identity.certified_key())));
    config.alpn_protocols = alpns.iter().map(|alpn| alpn.to_vec()).collect();
    // Nothing passes from one connection to the next, so tickets would only cost bytes and memory.
    config.send_tls13_tickets = 0;
    config.try_into().map_err(QuicError::tls)
}

pub(crate) fn client(trust: Trust, alpn: &[u8]) -> Result<QuicClientConfig, QuicError> {
    let mut config = rustls::ClientConfig::builder_with_provider(provider())
        .with_protocol_versions(&[&TLS13])
        .map_err(QuicError::tls)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(trust))
        .with_no_client_auth();
    config.alpn_protocols = vec![alpn.to_vec()];
    config.resumption = rustls::client::Resumption::disabled();
    config.try_into().map_err(QuicError::tls)
}
