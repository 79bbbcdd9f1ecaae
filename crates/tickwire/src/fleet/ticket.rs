//! Join tickets: JSON Web Tokens signed with Ed25519 (RFC 7519, RFC 8037), so that a matchmaker
//! in any language can issue them, and a game server holds no secret that could.

use std::fmt;
use std::str::FromStr;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use ring::signature::{ED25519, Ed25519KeyPair, UnparsedPublicKey};
use serde_json::{Value, json};

use crate::quic::{Fingerprint, JoinAddress};

const MAX_TICKET_BYTES: usize = 1024;
const HEADER: &str = r#"{"alg":"EdDSA","typ":"JWT"}"#;
const FORMAT_VERSION: u64 = 1;

/// What precedes the 32 bytes of an Ed25519 key in its DER encoding (RFC 8410, section 4).
const PUBLIC_KEY_PREFIX: [u8; 12] = [0x30, 0x2a, 0x30, 5, 6, 3, 0x2b, 0x65, 0x70, 3, 0x21, 0];

/// Why a ticket or a key was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TicketError {
    /// The text is not a ticket at all.
    #[error("this server needs a join ticket, and what was given is not one")]
    Malformed,
    /// The player's name or the address is too long.
    #[error("the join ticket is longer than the limit of {MAX_TICKET_BYTES} bytes")]
    TooLong,
    /// The ticket is of a later format.
    #[error("the join ticket's version is not {FORMAT_VERSION}; update this program")]
    UnknownVersion,
    /// It was altered, or signed with another key.
    #[error("the join ticket was not signed by this server's matchmaker")]
    BadSignature,
    /// Its time has passed.
    #[error("the join ticket has expired; ask the matchmaker for a new one")]
    Expired,
    /// It names another fingerprint.
    #[error("the join ticket is for another server")]
    OtherServer,
    /// A ticket was asked for a server that is known only by its address.
    #[error("a join ticket needs the server's fingerprint, as in HOST:PORT#FINGERPRINT")]
    NoFingerprint,
    /// The issuer's key cannot be read.
    #[error(
        "not an Ed25519 private key in PEM; make one with `openssl genpkey -algorithm ed25519`"
    )]
    BadPrivateKey,
    /// The checker's key cannot be read.
    #[error("not an Ed25519 public key in PEM; derive it with `openssl pkey -in KEY -pubout`")]
    BadPublicKey,
}

/// One player's permission to join one server until a given time.
///
/// A client parses its ticket to learn where to go, and presents the text as its credential.
/// Parsing checks no signature: only what [`TicketChecker::check`] returns can be trusted.
#[derive(Clone, PartialEq, Eq)]
pub struct JoinTicket {
    text: String,
    player: String,
    server: JoinAddress,
    expires: SystemTime,
}

impl JoinTicket {
    /// The matchmaker's name for the player.
    pub fn player(&self) -> &str {
        &self.player
    }

    /// The server's address and fingerprint, to connect to.
    pub fn server(&self) -> &JoinAddress {
        &self.server
    }

    /// The first moment at which the ticket is refused.
    pub fn expires(&self) -> SystemTime {
        self.expires
    }

    /// The signed text. Whoever has it can join, so keep it out of logs.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    fn from_claims(text: &str, claims: &Value) -> Option<Self> {
        let address: JoinAddress = claims["addr"].as_str()?.parse().ok()?;
        let fingerprint = claims["aud"].as_str()?.parse().ok()?;
        Some(Self {
            text: text.to_owned(),
            player: claims["sub"].as_str()?.to_owned(),
            server: JoinAddress::new(address.host(), address.port(), Some(fingerprint)),
            expires: UNIX_EPOCH.checked_add(Duration::from_secs(claims["exp"].as_u64()?))?,
        })
    }
}

impl fmt::Debug for JoinTicket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut ticket = f.debug_struct("JoinTicket");
        ticket.field("player", &self.player).field("server", &self.server).finish_non_exhaustive()
    }
}

impl FromStr for JoinTicket {
    type Err = TicketError;

    fn from_str(text: &str) -> Result<Self, TicketError> {
        let text = text.trim();
        if text.len() > MAX_TICKET_BYTES {
            return Err(TicketError::TooLong);
        }
        let [_header, claims, _signature] = text.split('.').collect::<Vec<_>>()[..] else {
            return Err(TicketError::Malformed);
        };
        let claims = URL_SAFE_NO_PAD.decode(claims).map_err(|_| TicketError::Malformed)?;
        let claims: Value = serde_json::from_slice(&claims).map_err(|_| TicketError::Malformed)?;
        if claims["v"].as_u64().ok_or(TicketError::Malformed)? != FORMAT_VERSION {
            return Err(TicketError::UnknownVersion);
        }
        Self::from_claims(text, &claims).ok_or(TicketError::Malformed)
    }
}

/// A matchmaker's private key.
#[derive(Debug)]
pub struct TicketIssuer {
    key: Ed25519KeyPair,
}

impl TicketIssuer {
    /// Reads what `openssl genpkey -algorithm ed25519` writes.
    pub fn from_pem(pem: &str) -> Result<Self, TicketError> {
        let der = read_pem(pem, "PRIVATE KEY").ok_or(TicketError::BadPrivateKey)?;
        let key = Ed25519KeyPair::from_pkcs8_maybe_unchecked(&der);
        Ok(Self { key: key.map_err(|_| TicketError::BadPrivateKey)? })
    }

    /// Lets `player` join `server` until `expires`, to the second.
    pub fn issue(
        &self,
        player: &str,
        server: &JoinAddress,
        expires: SystemTime,
    ) -> Result<JoinTicket, TicketError> {
        let fingerprint = server.fingerprint().ok_or(TicketError::NoFingerprint)?;
        let claims = json!({
            "v": FORMAT_VERSION,
            "sub": player,
            "addr": JoinAddress::new(server.host(), server.port(), None).to_string(),
            "aud": fingerprint.to_string(),
            "exp": expires.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs(),
        });
        let signed =
            [HEADER, &claims.to_string()].map(|part| URL_SAFE_NO_PAD.encode(part)).join(".");
        let signature = URL_SAFE_NO_PAD.encode(self.key.sign(signed.as_bytes()));
        format!("{signed}.{signature}").parse()
    }
}

/// What a game server needs to check tickets: the matchmaker's public key and its own fingerprint.
///
/// ```no_run
/// # use tickwire::fleet::TicketChecker;
/// # fn run(fingerprint: tickwire::quic::Fingerprint, credential: &[u8]) -> Result<(), Box<dyn std::error::Error>> {
/// let checker = TicketChecker::from_pem(&std::fs::read_to_string("tickets.pub")?, fingerprint)?;
/// let ticket = checker.check(credential, std::time::SystemTime::now())?;
/// println!("{} may join", ticket.player());
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct TicketChecker {
    key: UnparsedPublicKey<[u8; 32]>,
    fingerprint: Fingerprint,
}

impl TicketChecker {
    /// Reads what `openssl pkey -pubout` writes.
    pub fn from_pem(pem: &str, fingerprint: Fingerprint) -> Result<Self, TicketError> {
        let der = read_pem(pem, "PUBLIC KEY").ok_or(TicketError::BadPublicKey)?;
        let key = der.strip_prefix(&PUBLIC_KEY_PREFIX).and_then(|key| key.try_into().ok());
        let key = UnparsedPublicKey::new(&ED25519, key.ok_or(TicketError::BadPublicKey)?);
        Ok(Self { key, fingerprint })
    }

    /// The ticket in a client's credential, if it is genuine, current and for this server.
    pub fn check(&self, credential: &[u8], now: SystemTime) -> Result<JoinTicket, TicketError> {
        let ticket: JoinTicket =
            str::from_utf8(credential).or(Err(TicketError::Malformed))?.parse()?;
        // The header is signed but never read, so a ticket cannot choose its own algorithm.
        let (signed, signature) = ticket.text.rsplit_once('.').ok_or(TicketError::Malformed)?;
        let signature = URL_SAFE_NO_PAD.decode(signature).or(Err(TicketError::BadSignature))?;
        self.key.verify(signed.as_bytes(), &signature).or(Err(TicketError::BadSignature))?;
        if ticket.server.fingerprint() != Some(self.fingerprint) {
            return Err(TicketError::OtherServer);
        }
        if now >= ticket.expires {
            return Err(TicketError::Expired);
        }
        Ok(ticket)
    }
}

fn read_pem(pem: &str, label: &str) -> Option<Vec<u8>> {
    let (_, rest) = pem.split_once(&format!("-----BEGIN {label}-----"))?;
    let (body, _) = rest.split_once("-----END")?;
    STANDARD.decode(body.split_whitespace().collect::<String>()).ok()
}
