//! Relay strings and join strings.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use iroh::{EndpointId, RelayConfig, RelayUrl};
use iroh_relay::RelayQuicConfig;
use tickwire_quic::{Fingerprint, JoinAddress};

use crate::P2pError;

pub(crate) const TOKEN_LABEL: &str = ",token=";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct RelayAddress {
    pub(crate) url: RelayUrl,
    /// For `tickwire relay`, which has one port number for TCP and UDP. Any other has iroh's usual.
    own: Option<JoinAddress>,
}

impl RelayAddress {
    pub(crate) fn standard(url: RelayUrl) -> Self {
        Self { url, own: None }
    }

    fn parse(text: &str) -> Option<Self> {
        if text.starts_with("https://") {
            return text.parse().ok().map(Self::standard);
        }
        let own: JoinAddress = text.parse().ok()?;
        let url = format!("https://{}", JoinAddress::new(own.host(), own.port(), None));
        Some(Self { url: url.parse().ok()?, own: Some(own) })
    }

    /// Reads a relay string, and gives its token too.
    pub(crate) fn with_token(text: &str) -> Result<(Self, Option<String>), P2pError> {
        let (address, token) = match text.split_once(TOKEN_LABEL) {
            Some((address, token)) => (address, Some(token.to_owned())),
            None => (text, None),
        };
        Ok((Self::parse(address).ok_or(P2pError::RelayString)?, token))
    }

    pub(crate) fn fingerprint(&self) -> Option<Fingerprint> {
        self.own.as_ref()?.fingerprint()
    }

    pub(crate) fn loopback_ip(&self) -> Option<IpAddr> {
        self.own.as_ref()?.host().parse().ok().filter(IpAddr::is_loopback)
    }

    pub(crate) fn config(&self, token: Option<String>) -> RelayConfig {
        let quic =
            self.own.as_ref().map(|own| RelayQuicConfig::new(own.port())).unwrap_or_default();
        token
            .into_iter()
            .fold(RelayConfig::new(self.url.clone(), Some(quic)), RelayConfig::with_auth_token)
    }
}

/// What a guest shows the relay. It is good while that host is there, and cannot be hosted with.
pub(crate) fn guest_token(host: EndpointId) -> String {
    format!("guest-{host}")
}

/// `p2p:HOST_KEY@RELAY`
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct JoinString {
    pub(crate) host: EndpointId,
    pub(crate) relay: RelayAddress,
}

impl FromStr for JoinString {
    type Err = P2pError;

    fn from_str(text: &str) -> Result<Self, P2pError> {
        let parse = || {
            let (host, relay) = text.trim().strip_prefix("p2p:")?.split_once('@')?;
            Some(Self { host: host.parse().ok()?, relay: RelayAddress::parse(relay)? })
        };
        parse().ok_or(P2pError::JoinString)
    }
}

impl fmt::Display for JoinString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.relay.own {
            Some(own) => write!(f, "p2p:{}@{own}", self.host),
            None => write!(f, "p2p:{}@{}", self.host, self.relay.url),
        }
    }
}

#[test]
fn a_join_string_reads_back_and_has_no_token() {
    let host = iroh::SecretKey::from_bytes(&[7; 32]).public();
    for relay in
        [&format!("[::1]:7842#{}", "ab".repeat(32)), "relay.example:443", "https://relay.example/"]
    {
        let (relay, token) = RelayAddress::with_token(&format!("{relay},token=secret")).unwrap();
        let (join, text) =
            (JoinString { host, relay: relay.clone() }, JoinString { host, relay }.to_string());
        assert_eq!((text.parse::<JoinString>().unwrap(), token.as_deref()), (join, Some("secret")));
        assert!(!text.contains("secret") && text[..40].parse::<JoinString>().is_err());
    }
}
