//! How a client decides that a server is the one it means.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use super::pem::PemFile;
use super::{Fingerprint, provider};
use crate::QuicError;

static ALGORITHMS: LazyLock<WebPkiSupportedAlgorithms> =
    LazyLock::new(|| provider().signature_verification_algorithms);

/// Reading them takes milliseconds, so a process does it once.
static SYSTEM_ROOTS: LazyLock<Arc<RootCertStore>> = LazyLock::new(|| {
    let found = rustls_native_certs::load_native_certs();
    for error in &found.errors {
        tracing::warn!(%error, "some of the system's root certificates could not be read");
    }
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(found.certs);
    Arc::new(roots)
});

/// Whichever it is, the server must prove that it holds its certificate's key.
#[derive(Debug)]
pub(crate) enum Trust {
    Fingerprint(Fingerprint),
    Roots(Arc<RootCertStore>),
    Anyone,
}

impl Trust {
    pub(crate) fn system_roots() -> Self {
        Self::Roots(SYSTEM_ROOTS.clone())
    }

    pub(crate) fn roots_in(path: &Path) -> Result<Self, QuicError> {
        let file = PemFile::read(path)?;
        let mut roots = RootCertStore::empty();
        for certificate in file.certificates()? {
            roots.add(certificate).map_err(|error| file.refuse(error))?;
        }
        Ok(Self::Roots(Arc::new(roots)))
    }
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match (self, Fingerprint::of(certificate)) {
            (Self::Anyone, _) => {}
            (Self::Fingerprint(expected), found) if *expected == found => {}
            (Self::Fingerprint(expected), found) => {
                return Err(Error::General(format!(
                    "the server's fingerprint is {found}, not {expected}: it has a new certificate \
                     or is another server (ask for its join string again)"
                )));
            }
            (Self::Roots(roots), _) => {
                let check = || {
                    let parsed = ParsedCertificate::try_from(certificate)?;
                    let all = ALGORITHMS.all;
                    verify_server_cert_signed_by_trust_anchor(
                        &parsed,
                        roots,
                        intermediates,
                        now,
                        all,
                    )?;
                    verify_server_name(&parsed, name)
                };
                check().map_err(|error| {
                    Error::General(format!(
                        "the server's certificate is not trusted ({error}); if it is self-made, \
                         use the server's whole join string, HOST:PORT#FINGERPRINT"
                    ))
                })?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &ALGORITHMS)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &ALGORITHMS)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        ALGORITHMS.supported_schemes()
    }
}
