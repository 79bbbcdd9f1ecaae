//! Why a connection ended, in a player's words.

use quinn_proto::{ConnectionError, TransportErrorCode};

/// The TLS alert `no_application_protocol` (RFC 7301, 3.2).
const NO_SHARED_PROTOCOL: u8 = 120;

pub(super) fn describe(error: &ConnectionError) -> String {
    match error {
        ConnectionError::ApplicationClosed(_) => "the other end closed the connection".into(),
        ConnectionError::Reset => "the other end no longer knows this connection".into(),
        ConnectionError::TimedOut => "nothing was heard from the other end for too long".into(),
        ConnectionError::ConnectionClosed(close) => match close.error_code {
            TransportErrorCode::CONNECTION_REFUSED => {
                "the server has all the connections that it takes (try again later)".into()
            }
            code if code == TransportErrorCode::crypto(NO_SHARED_PROTOCOL) => {
                "the other end speaks QUIC, but is not a Tickwire server".into()
            }
            // The peer's own words are left out, since they would reach logs and terminals.
            code => format!("the other end gave up the connection: {code}"),
        },
        // Our certificate check explains itself, and rustls puts this in front.
        ConnectionError::TransportError(error) => {
            match error.reason.split_once("unexpected error: ") {
                Some((_, explanation)) => explanation.to_owned(),
                None => error.to_string(),
            }
        }
        other => other.to_string(),
    }
}
