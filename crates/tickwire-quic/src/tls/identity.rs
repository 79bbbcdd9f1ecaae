//! A server's certificate and key.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use ring::hmac;
use rustls::sign::CertifiedKey;

use super::pem::PemFile;
use super::{Fingerprint, provider};
use crate::QuicError;

const FORMAT_LABEL: &str = "Tickwire identity, format ";
const FORMAT: &str = "1";

/// A browser takes a fingerprint only for a P-256 certificate that is valid for 14 days at most.
const VALIDITY: Duration = Duration::from_secs(14 * 24 * 3600 - 60);

/// Allows for a player whose clock is behind.
const BACKDATING: Duration = Duration::from_secs(24 * 3600);

/// A server's certificate and private key.
///
/// ```no_run
/// # use tickwire_quic::{Identity, QuicServer};
/// // The same fingerprint after every restart, so that a join string stays good.
/// let identity = Identity::load_or_create("server-identity.pem")?;
/// let server = QuicServer::builder().identity(identity).bind("0.0.0.0:7777")?;
/// # Ok::<(), tickwire_quic::QuicError>(())
/// ```
#[derive(Clone)]
pub struct Identity {
    key: Arc<CertifiedKey>,
    fingerprint: Fingerprint,
    secrets: hmac::Key,
}

impl Identity {
    /// A new self-signed certificate.
    ///
    /// Native clients that trust its fingerprint do so for ever. Browsers do for 13 days.
    pub fn generate() -> Result<Self, QuicError> {
        let file = PemFile { path: Path::new("a new certificate"), text: generate_pem()? };
        Self::from_pem(&file, &file)
    }

    /// The identity kept in `path`, or a new one that is saved there for its owner alone to read.
    ///
    /// A file that cannot be used is an error, and is never overwritten.
    pub fn load_or_create(path: impl AsRef<Path>) -> Result<Self, QuicError> {
        let path = path.as_ref();
        if !path.exists() {
            save_new(path, &generate_pem()?).map_err(|error| {
                QuicError::file(path, format!("cannot save a new identity: {error}"))
            })?;
        }
        let file = PemFile::read(path)?;
        let format = file.text.lines().find_map(|line| line.strip_prefix(FORMAT_LABEL));
        if let Some(format) = format.filter(|&format| format != FORMAT) {
            return Err(file.refuse(format!("format {format:?} needs a newer Tickwire")));
        }
        Self::from_pem(&file, &file)
    }

    /// A certificate chain, the server's own first, and its key. The two may be one file.
    pub fn from_pem_files(
        chain: impl AsRef<Path>,
        key: impl AsRef<Path>,
    ) -> Result<Self, QuicError> {
        Self::from_pem(&PemFile::read(chain.as_ref())?, &PemFile::read(key.as_ref())?)
    }

    /// What a client needs to know this server.
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    fn from_pem(chain_file: &PemFile, key_file: &PemFile) -> Result<Self, QuicError> {
        let chain = chain_file.certificates()?;
        let fingerprint = Fingerprint::of(&chain[0]);
        let key = key_file.key()?;
        let secrets = hmac::Key::new(hmac::HMAC_SHA256, key.secret_der());
        match CertifiedKey::from_der(chain, key, &provider()) {
            Ok(key) => Ok(Self { key: Arc::new(key), fingerprint, secrets }),
            Err(rustls::Error::InconsistentKeys(_)) => Err(key_file.refuse(format!(
                "the key does not belong to the first certificate in {}",
                chain_file.path.display()
            ))),
            Err(error @ rustls::Error::InvalidCertificate(_)) => Err(chain_file.refuse(error)),
            Err(_) => Err(key_file.refuse("the key is not a usable ECDSA, Ed25519 or RSA key")),
        }
    }

    /// A secret that follows from the private key, so that it lasts as long.
    #[doc(hidden)]
    pub fn secret(&self, purpose: &str) -> [u8; 32] {
        let tag = hmac::sign(&self.secrets, purpose.as_bytes());
        std::array::from_fn(|at| tag.as_ref()[at])
    }

    pub(super) fn certified_key(&self) -> Arc<CertifiedKey> {
        self.key.clone()
    }
}

impl std::fmt::Debug for Identity {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Identity").field("fingerprint", &self.fingerprint).finish_non_exhaustive()
    }
}

fn generate_pem() -> Result<String, QuicError> {
    let key =
        rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).map_err(QuicError::tls)?;
    let mut params =
        rcgen::CertificateParams::new(["localhost".to_owned()]).map_err(QuicError::tls)?;
    params.distinguished_name.push(rcgen::DnType::CommonName, "Tickwire");
    params.not_before = (SystemTime::now() - BACKDATING).into();
    params.not_after = params.not_before + VALIDITY;
    let certificate = params.self_signed(&key).map_err(QuicError::tls)?;
    Ok(format!("{FORMAT_LABEL}{FORMAT}\n{}{}", certificate.pem(), key.serialize_pem()))
}

fn save_new(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.write(true).create_new(true).open(path)?;
    // Half a file would stop every later start.
    file.write_all(text.as_bytes()).and_then(|()| file.sync_all()).or_else(|error| {
        fs::remove_file(path)?;
        Err(error)
    })
}
