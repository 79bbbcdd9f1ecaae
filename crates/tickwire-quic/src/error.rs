//! What can go wrong before a transport runs. Later trouble closes one connection instead.

use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

/// Why a transport, an identity or a join string could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum QuicError {
    /// An address or a join string is malformed, or its host has no address.
    #[error("address {text:?}: {cause}")]
    #[non_exhaustive]
    Address {
        /// What was given, or its start if it is long.
        text: String,
        /// What is wrong, and the way out.
        cause: String,
    },
    /// A fingerprint is malformed.
    #[error("fingerprint {text:?}: expected 64 hex digits, as the server prints after its `#`")]
    #[non_exhaustive]
    Fingerprint {
        /// What was given, or its start if it is long.
        text: String,
    },
    /// A socket could not be opened.
    #[error("cannot open UDP {address}: {cause}{}", bind_advice(cause))]
    #[non_exhaustive]
    Bind {
        /// The local address.
        address: SocketAddr,
        /// The system's error.
        cause: io::Error,
    },
    /// A certificate or key file could not be read, written or used.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong, and the way out.
        cause: String,
    },
    /// Encryption could not be set up.
    #[error("cannot set up encryption: {cause}")]
    #[non_exhaustive]
    Tls {
        /// What is wrong.
        cause: String,
    },
}

fn bind_advice(cause: &io::Error) -> &'static str {
    match cause.kind() {
        io::ErrorKind::AddrInUse => "; stop the program that has the port, or pick another port",
        io::ErrorKind::AddrNotAvailable => "; use one of this machine's addresses, or 0.0.0.0",
        io::ErrorKind::PermissionDenied => "; pick a port above 1023",
        _ => "",
    }
}

/// What is longer than a join string may be a ticket in the wrong place, and must not reach a log.
pub fn shortened(text: &str) -> String {
    if text.len() <= 128 { text.to_owned() } else { text.chars().take(24).chain(['…']).collect() }
}

impl QuicError {
    pub(crate) fn address(text: impl ToString, cause: impl ToString) -> Self {
        Self::Address { text: shortened(&text.to_string()), cause: cause.to_string() }
    }

    pub(crate) fn file(path: &Path, cause: impl ToString) -> Self {
        Self::File { path: path.to_owned(), cause: cause.to_string() }
    }

    pub(crate) fn tls(cause: impl ToString) -> Self {
        Self::Tls { cause: cause.to_string() }
    }
}
