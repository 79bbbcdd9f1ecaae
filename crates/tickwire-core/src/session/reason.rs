//! Why a connection ended.

use super::text::{read_text, write_text};
use crate::wire::{BitReader, BitWriter, WireError};

/// Why a connection ended or a join failed. Both ends see the same reason, if the link lets them.
///
/// Text in a reason may come from the peer. It is at most 1,024 bytes, without control characters.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DisconnectReason {
    /// The client disconnected on purpose.
    #[error("the client left")]
    Left,
    /// The server closed, with the game's words.
    #[error("the server closed{}", detail(.0))]
    ServerClosed(String),
    /// The game removed the player, with its words.
    #[error("kicked by the server{}", detail(.0))]
    Kicked(String),
    /// The game did not accept the client's credentials, with its words.
    #[error("the server refused the join{}", detail(.0))]
    Refused(String),
    /// Every seat is taken.
    #[error("the server is full")]
    ServerFull,
    /// Nothing was heard for the time-out, or a join was not completed in time.
    #[error("the connection timed out")]
    TimedOut,
    /// The transport ended the connection or could not make it, with its words.
    #[error("the connection failed{}", detail(.0))]
    ConnectionLost(String),
    /// The two ends use versions of Tickwire that cannot talk to each other.
    #[error("the server speaks protocol {server} and the client {client}; update the older one")]
    ProtocolMismatch {
        /// The server's protocol version.
        server: u32,
        /// The client's.
        client: u32,
    },
    /// The server sets a build id, and the client's differs.
    #[error(
        "the server is build `{server}` and the client is build `{client}`; use the same build"
    )]
    BuildMismatch {
        /// The server's build id.
        server: String,
        /// The client's, empty if it set none.
        client: String,
    },
    /// The schemas disagree about a field, which the text names.
    #[error("the schemas conflict{}", detail(.0))]
    SchemaConflict(String),
    /// The server no longer holds the seat that the client came back for.
    #[error("the server no longer holds this player's seat; join again as a new player")]
    SeatExpired,
    /// Another connection took over the player with its ticket.
    #[error("another connection took over this player")]
    Replaced,
    /// The client fell so far behind that a reliable message to everyone could not be queued.
    #[error("the client could not keep up with the server's reliable messages")]
    TooSlow,
    /// The peer broke a rule or a limit of the protocol, which the text names.
    #[error("the protocol was broken{}", detail(.0))]
    ProtocolViolation(String),
}

fn detail(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!(": {text}") }
}

impl DisconnectReason {
    /// Whether nobody meant it, so that a reconnect may follow.
    pub fn is_accident(&self) -> bool {
        matches!(self, Self::TimedOut | Self::ConnectionLost(_))
    }

    pub(crate) fn violation(error: WireError) -> Self {
        Self::ProtocolViolation(error.to_string())
    }

    /// Every reason is a code and two texts, so that one from a later version still reads.
    pub(super) fn write(&self, out: &mut BitWriter) {
        let none = String::new;
        let (code, first, second) = match self.clone() {
            Self::ProtocolMismatch { server, client } => {
                (0, server.to_string(), client.to_string())
            }
            Self::Left => (1, none(), none()),
            Self::ServerClosed(text) => (2, text, none()),
            Self::Kicked(text) => (3, text, none()),
            Self::Refused(text) => (4, text, none()),
            Self::ServerFull => (5, none(), none()),
            Self::TimedOut => (6, none(), none()),
            Self::ConnectionLost(text) => (7, text, none()),
            Self::BuildMismatch { server, client } => (8, server, client),
            Self::SchemaConflict(text) => (9, text, none()),
            Self::SeatExpired => (10, none(), none()),
            Self::Replaced => (11, none(), none()),
            Self::TooSlow => (12, none(), none()),
            Self::ProtocolViolation(text) => (13, text, none()),
        };
        out.write_unsigned(code);
        write_text(&first, out);
        write_text(&second, out);
    }

    pub(super) fn read(reader: &mut BitReader<'_>) -> Result<Self, WireError> {
        let code = reader.read_unsigned()?;
        let mut printable = || read_text(reader).map(|text| text.replace(char::is_control, " "));
        let (first, second) = (printable()?, printable()?);
        let version = |text: &str| text.parse().map_err(|_| WireError::Invalid("a bad version"));
        Ok(match code {
            0 => Self::ProtocolMismatch { server: version(&first)?, client: version(&second)? },
            1 => Self::Left,
            2 => Self::ServerClosed(first),
            3 => Self::Kicked(first),
            5 => Self::ServerFull,
            6 => Self::TimedOut,
            7 => Self::ConnectionLost(first),
            8 => Self::BuildMismatch { server: first, client: second },
            9 => Self::SchemaConflict(first),
            10 => Self::SeatExpired,
            11 => Self::Replaced,
            12 => Self::TooSlow,
            13 => Self::ProtocolViolation(first),
            _ => Self::Refused(first),
        })
    }
}
