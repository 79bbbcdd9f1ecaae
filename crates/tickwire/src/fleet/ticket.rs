//! Join tickets: JSON Web Tokens signed with Ed25519 (RFC 7519, RFC 8037), so that a matchmaker
//! in any language can issue them, and a game server holds no secret that could.
//!
//! No JWT crate fits: the kept ones bring cryptography of their own beside `ring`, or a provider
//! that is global to the game's process.

use std::fmt;
use std::str::FromStr;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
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
    #[error("the join ticket has expired (`exp`); ask the matchmaker for a new one")]
    Expired,
    /// It names another fingerprint.
    #[error("the join ticket is for another server (`aud`)")]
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
    /// The time that its claim `nbf` names has not come.
    #[error(
        "the join ticket is not valid yet (`nbf`); check the matchmaker's and the server's clocks"
    )]
    NotYetValid,
    /// Its claim `v` is missing, or cannot be read.
    #[error("the join ticket's claim `v` must be the number 1")]
    BadVersion,
    /// Its claim `addr` is missing, or cannot be read.
    #[error("the join ticket's claim `addr` must be HOST:PORT")]
    BadAddress,
    /// Its claim `aud` is missing, or cannot be read.
    #[error(
        "the join ticket's claim `aud` must be a fingerprint of 64 hex digits, or a list that has one"
    )]
    BadAudience,
    /// Its claim `sub` is missing, or cannot be read.
    #[error("the join ticket's claim `sub` must be the player's name, as a string")]
    BadSubject,
    /// Its claim `nbf` cannot be read.
    #[error("the join ticket's claim `nbf` must be a number of seconds since 1970")]
    BadNotBefore,
    /// Its claim `exp` is missing, or cannot be read.
    #[error("the join ticket's claim `exp` must be a number of seconds since 1970")]
    BadExpiry,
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
    /// Every server that it holds on. Never empty.
    audience: Vec<Fingerprint>,
    not_before: Option<SystemTime>,
    expires: SystemTime,
}

impl JoinTicket {
    /// The matchmaker's name for the player.
    pub fn player(&self) -> &str {
        &self.player
    }

    /// The server's address and fingerprint, to connect to. Of several fingerprints, it has the first.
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

    fn from_claims(text: &str, claims: &Value) -> Result<Self, TicketError> {
        if claims["v"].as_f64().ok_or(TicketError::BadVersion)? != FORMAT_VERSION as f64 {
            return Err(TicketError::UnknownVersion);
        }
        let address = claims["addr"].as_str().and_then(|address| address.parse().ok());
        let address: JoinAddress = address.ok_or(TicketError::BadAddress)?;
        let audience = fingerprints(&claims["aud"]).ok_or(TicketError::BadAudience)?;
        let not_before = || numeric_date(&claims["nbf"]).ok_or(TicketError::BadNotBefore);
        Ok(Self {
            text: text.to_owned(),
            player: claims["sub"].as_str().ok_or(TicketError::BadSubject)?.into(),
            server: JoinAddress::new(address.host(), address.port(), Some(audience[0])),
            audience,
            not_before: (!claims["nbf"].is_null()).then(not_before).transpose()?,
            expires: numeric_date(&claims["exp"]).ok_or(TicketError::BadExpiry)?,
        })
    }
}

/// An audience is a string or a list of them, and may name other services too (RFC 7519, 4.1.3).
fn fingerprints(audience: &Value) -> Option<Vec<Fingerprint>> {
    let names = audience.as_array().map_or(std::slice::from_ref(audience), Vec::as_slice);
    let found: Vec<_> = names.iter().filter_map(|name| name.as_str()?.parse().ok()).collect();
    (!found.is_empty()).then_some(found)
}

/// Seconds since 1970, which may have a fraction (RFC 7519, section 2).
fn numeric_date(seconds: &Value) -> Option<SystemTime> {
    let fractional = || Duration::try_from_secs_f64(seconds.as_f64()?.max(0.0)).ok();
    UNIX_EPOCH.checked_add(seconds.as_u64().map(Duration::from_secs).or_else(fractional)?)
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
        Self::from_claims(text, &claims)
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
        if !ticket.audience.contains(&self.fingerprint) {
            return Err(TicketError::OtherServer);
        }
        if ticket.not_before.is_some_and(|not_before| now < not_before) {
            return Err(TicketError::NotYetValid);
        }
        if now >= ticket.expires {
            return Err(TicketError::Expired);
        }
        Ok(ticket)
    }
}

fn read_pem(text: &str, label: &str) -> Option<Vec<u8>> {
    let section = pem::parse_many(text).ok()?.into_iter().find(|section| section.tag() == label);
    section.map(pem::Pem::into_contents)
}
