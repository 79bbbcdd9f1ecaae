//! The certificate that a running server presents.

use std::sync::{Arc, PoisonError, RwLock};

use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;

use super::{Fingerprint, Identity};

const MAX_IDENTITIES: usize = 16;

/// Holds a server's [`Identity`], and takes a new one while the server runs. Clones share it.
///
/// ```
/// # use tickwire_quic::{Identity, QuicServer};
/// let transport = QuicServer::bind("127.0.0.1:0")?;
/// let slot = transport.identity_slot();
/// // Browsers take a self-made certificate for 13 days.
/// slot.replace(Identity::generate()?);
/// # Ok::<(), tickwire_quic::QuicError>(())
/// ```
#[derive(Clone, Debug)]
pub struct IdentitySlot(pub(super) Arc<Identities>);

/// The oldest first. Never empty.
#[derive(Debug)]
pub(super) struct Identities(RwLock<Vec<Identity>>);

impl IdentitySlot {
    /// Presents `identity` from the next handshake on. Nobody is disconnected, and a native client
    /// with one of the last 16 fingerprints can still join.
    pub fn replace(&self, identity: Identity) {
        let mut all = self.0.0.write().unwrap_or_else(PoisonError::into_inner);
        all.retain(|old| old.fingerprint() != identity.fingerprint());
        all.push(identity);
        if all.len() > MAX_IDENTITIES {
            all.remove(0);
        }
    }

    /// The newest.
    pub fn current(&self) -> Identity {
        self.0.named(None)
    }

    #[doc(hidden)]
    pub fn holds(&self, fingerprint: Fingerprint) -> bool {
        self.0.named(Some(&server_name(fingerprint))).fingerprint() == fingerprint
    }
}

impl From<Identity> for IdentitySlot {
    fn from(identity: Identity) -> Self {
        Self(Arc::new(Identities(RwLock::new(vec![identity]))))
    }
}

/// What a client that trusts one certificate calls its server, so as to be shown that one.
pub(crate) fn server_name(fingerprint: Fingerprint) -> String {
    format!("{}.invalid", &fingerprint.to_string()[..16])
}

impl Identities {
    fn named(&self, name: Option<&str>) -> Identity {
        let all = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let (newest, earlier) = all.split_last().expect("a slot is made with an identity");
        earlier
            .iter()
            .find(|it| Some(&*server_name(it.fingerprint())) == name)
            .unwrap_or(newest)
            .clone()
    }
}

impl ResolvesServerCert for Identities {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(self.named(hello.server_name()).certified_key())
    }
}
