//! The one string that a player needs.

use std::fmt;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::str::FromStr;

use crate::{Fingerprint, QuicError};

/// Where a server is and, optionally, how to know it: `HOST:PORT` or `HOST:PORT#FINGERPRINT`.
///
/// ```
/// # use tickwire_quic::JoinAddress;
/// let join: JoinAddress = "[::1]:7777".parse()?;
/// assert_eq!((join.host(), join.port(), join.fingerprint()), ("::1", 7777, None));
/// # Ok::<(), tickwire_quic::QuicError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JoinAddress {
    host: String,
    port: u16,
    fingerprint: Option<Fingerprint>,
}

impl JoinAddress {
    /// `host` is a name or an IP address, such as a server's public one behind a NAT.
    pub fn new(host: impl Into<String>, port: u16, fingerprint: Option<Fingerprint>) -> Self {
        let host = host.into().trim_matches(['[', ']']).to_owned();
        Self { host, port, fingerprint }
    }

    /// The name or IP address, without brackets.
    pub fn host(&self) -> &str {
        &self.host
    }

    /// The UDP port.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// The fingerprint of the server's certificate, if the string has one.
    pub fn fingerprint(&self) -> Option<Fingerprint> {
        self.fingerprint
    }

    /// The host's addresses, IPv4 first, since more servers listen there. Never empty.
    pub(crate) fn resolve(&self) -> Result<Vec<SocketAddr>, QuicError> {
        let not_found = |cause: &dyn fmt::Display| {
            QuicError::address(&self.host, format!("cannot find the host ({cause})"))
        };
        let found =
            (self.host(), self.port).to_socket_addrs().map_err(|error| not_found(&error))?;
        let mut addresses: Vec<_> = found.map(dialable).collect();
        addresses.sort_by_key(SocketAddr::is_ipv6);
        addresses.dedup();
        if addresses.is_empty() {
            return Err(not_found(&"it has no address"));
        }
        Ok(addresses)
    }
}

/// People paste the address that a server listens on, so "any address" means this machine.
fn dialable(mut address: SocketAddr) -> SocketAddr {
    let ip = address.ip().to_canonical();
    address.set_ip(if ip.is_unspecified() { loopback_like(ip) } else { ip });
    address
}

pub(crate) fn loopback_like(ip: IpAddr) -> IpAddr {
    match ip {
        IpAddr::V4(_) => std::net::Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(_) => std::net::Ipv6Addr::LOCALHOST.into(),
    }
}

/// Brackets may only stand around it, and must have something between them.
fn is_host(text: &str) -> bool {
    let bare = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
    let is_stray = |c: char| c.is_whitespace() || c.is_control() || "[]".contains(c);
    !bare.is_empty() && !bare.contains(is_stray)
}

impl FromStr for JoinAddress {
    type Err = QuicError;

    fn from_str(text: &str) -> Result<Self, QuicError> {
        let refuse = |cause| QuicError::address(text, cause);
        let (address, fingerprint) = match text.trim().split_once('#') {
            Some((address, hex)) => (address, Some(hex.parse()?)),
            None => (text.trim(), None),
        };
        let (host, port) = address
            .rsplit_once(':')
            .filter(|(host, _)| is_host(host) && !address.contains(['/', ' ']))
            .filter(|_| !address.ends_with(']'))
            .ok_or_else(|| refuse("expected HOST:PORT, such as 127.0.0.1:7777"))?;
        if host.contains(':') && !(host.starts_with('[') && host.ends_with(']')) {
            return Err(refuse("an IPv6 address goes in brackets, such as [::1]:7777"));
        }
        let port = port.parse().ok().filter(|&port| port != 0);
        let port = port.ok_or_else(|| refuse("the port must be a number from 1 to 65535"))?;
        Ok(Self::new(host, port, fingerprint))
    }
}

impl fmt::Display for JoinAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.host.contains(':') {
            true => write!(f, "[{}]:{}", self.host, self.port)?,
            false => write!(f, "{}:{}", self.host, self.port)?,
        }
        self.fingerprint.map_or(Ok(()), |fingerprint| write!(f, "#{fingerprint}"))
    }
}
