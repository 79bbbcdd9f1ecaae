//! Certificates and keys in PEM files.

use std::fs::File;
use std::path::Path;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::QuicError;

const MAX_FILE_MIB: u64 = 1;

pub(super) struct PemFile<'a> {
    pub(super) path: &'a Path,
    pub(super) text: String,
}

impl<'a> PemFile<'a> {
    pub(super) fn read(path: &'a Path) -> Result<Self, QuicError> {
        let text = File::open(path).and_then(|file| tickwire_table::read_text(file, MAX_FILE_MIB));
        let text = text.map_err(|error| QuicError::file(path, error))?;
        let lines: Vec<_> = text.lines().map(str::trim).collect();
        Ok(Self { path, text: lines.join("\n") + "\n" })
    }

    /// Never empty.
    pub(super) fn certificates(&self) -> Result<Vec<CertificateDer<'static>>, QuicError> {
        let found: Result<Vec<_>, _> =
            CertificateDer::pem_slice_iter(self.text.as_bytes()).collect();
        match found {
            Ok(chain) if !chain.is_empty() => Ok(chain),
            Ok(_) => Err(self.refuse("it holds no `BEGIN CERTIFICATE` section (PEM is expected)")),
            Err(_) => Err(self.refuse("a PEM section is damaged or cut short")),
        }
    }

    pub(super) fn key(&self) -> Result<PrivateKeyDer<'static>, QuicError> {
        if self.text.contains("ENCRYPTED PRIVATE KEY") || self.text.contains("4,ENCRYPTED") {
            return Err(self.refuse("the key has a passphrase (remove it with `openssl pkey`)"));
        }
        PrivateKeyDer::from_pem_slice(self.text.as_bytes()).map_err(|_| {
            self.refuse("it holds no whole `BEGIN PRIVATE KEY` section (PEM is expected)")
        })
    }

    pub(super) fn refuse(&self, cause: impl ToString) -> QuicError {
        QuicError::file(self.path, cause)
    }
}
