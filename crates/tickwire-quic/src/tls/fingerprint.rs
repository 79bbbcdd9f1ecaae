//! The short name of a certificate.

use std::fmt;
use std::str::FromStr;

use ring::digest::{SHA256, digest};

use crate::QuicError;
use crate::error::shortened;

/// The SHA-256 of a server's certificate, written as 64 hex digits.
///
/// It parses in either letter case, and with the colons that `openssl x509 -fingerprint` prints.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fingerprint([u8; 32]);

impl Fingerprint {
    pub(crate) fn of(certificate_der: &[u8]) -> Self {
        let mut bytes = [0; 32];
        bytes.copy_from_slice(digest(&SHA256, certificate_der).as_ref());
        Self(bytes)
    }

    /// The hash itself.
    pub fn to_bytes(self) -> [u8; 32] {
        self.0
    }
}

impl From<[u8; 32]> for Fingerprint {
    fn from(sha256: [u8; 32]) -> Self {
        Self(sha256)
    }
}

impl FromStr for Fingerprint {
    type Err = QuicError;

    fn from_str(text: &str) -> Result<Self, QuicError> {
        let digits = text.trim().chars().filter(|&c| c != ':').map(|c| c.to_digit(16));
        match digits.collect::<Option<Vec<_>>>() {
            Some(digits) if digits.len() == 64 => {
                Ok(Self(std::array::from_fn(|i| (digits[2 * i] << 4 | digits[2 * i + 1]) as u8)))
            }
            _ => Err(QuicError::Fingerprint { text: shortened(text) }),
        }
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl fmt::Debug for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Fingerprint({self})")
    }
}
