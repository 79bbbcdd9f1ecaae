//! A client's options: whom to trust.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;

use rustls::pki_types::ServerName;

use super::{OpenNetwork, QuicClient, Target};
use crate::engine::settings;
use crate::join::loopback_like;
use crate::socket::Socket;
use crate::tls::{self, Trust};
use crate::{Fingerprint, JoinAddress, QuicError, Waiter};

/// Holds a late joiner's first ticks, and a second's packets through a slow frame.
const BUFFER_BYTES: usize = 1 << 20;

/// The options of a [`QuicClient`].
///
/// The first of these that applies decides whom it trusts: a fingerprint, a file of roots, being
/// told `insecure`, a loopback address (not checked), and the system's roots.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct QuicClientBuilder {
    fingerprint: Option<Fingerprint>,
    roots_file: Option<PathBuf>,
    is_insecure: bool,
}

impl QuicClientBuilder {
    /// Trusts only the certificate with this fingerprint, as if the join string ended with it.
    pub fn fingerprint(mut self, fingerprint: Fingerprint) -> Self {
        self.fingerprint = Some(fingerprint);
        self
    }

    /// Trusts the authorities in this PEM file in place of the system's.
    pub fn roots_pem_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.roots_file = Some(path.into());
        self
    }

    /// Takes any certificate. Traffic is still encrypted, but anyone on the path can pose as the
    /// server.
    pub fn insecure(mut self, is_insecure: bool) -> Self {
        self.is_insecure = is_insecure;
        self
    }

    /// Opens a socket toward `join`, which is `HOST:PORT` or `HOST:PORT#FINGERPRINT`.
    ///
    /// It blocks only to look a name up. The handshake starts at the first poll.
    pub fn connect(self, join: impl ToString) -> Result<QuicClient, QuicError> {
        let waiter = Waiter::default();
        let watcher = waiter.clone();
        let open = move |server: SocketAddr| {
            let socket = Arc::new(Socket::bind((local_ip_for(server), 0).into(), BUFFER_BYTES)?);
            watcher.watch(&socket);
            Ok(socket as _)
        };
        let join: JoinAddress = join.to_string().parse()?;
        self.connect_over(&join, join.resolve()?, Box::new(open), waiter)
    }

    pub(crate) fn connect_over(
        self,
        join: &JoinAddress,
        addresses: Vec<SocketAddr>,
        open: OpenNetwork,
        waiter: Waiter,
    ) -> Result<QuicClient, QuicError> {
        let (trust, name) = self.expect(join, &addresses)?;
        let config = settings::client(tls::client(trust, tls::NATIVE_ALPN)?);
        QuicClient::new(Target { name: name.to_str().into(), addresses, config, open }, waiter)
    }

    /// For a connection by TCP: the host's addresses, its name, and whom to trust.
    #[doc(hidden)]
    pub fn plan(
        &self,
        join: &JoinAddress,
    ) -> Result<(Vec<SocketAddr>, ServerName<'static>, rustls::ClientConfig), QuicError> {
        let addresses = join.resolve()?;
        let (trust, name) = self.expect(join, &addresses)?;
        Ok((addresses, name, tls::client_config(trust)?))
    }

    fn expect(
        &self,
        join: &JoinAddress,
        addresses: &[SocketAddr],
    ) -> Result<(Trust, ServerName<'static>), QuicError> {
        let parse = |name: String| {
            let cause = "the host is neither a name nor an IP address";
            ServerName::try_from(name).map_err(|_| QuicError::address(join, cause))
        };
        // An IPv6 address may end with its interface, which is no part of a certificate.
        let name = parse(join.host().split('%').next().unwrap_or_default().to_owned())?;
        Ok(match self.trust(join, addresses)? {
            Trust::Fingerprint(it) => (Trust::Fingerprint(it), parse(tls::server_name(it))?),
            trust => (trust, name),
        })
    }

    fn trust(&self, join: &JoinAddress, addresses: &[SocketAddr]) -> Result<Trust, QuicError> {
        if let (Some(given), Some(joined)) = (self.fingerprint, join.fingerprint())
            && given != joined
        {
            return Err(QuicError::address(
                join,
                format!("its fingerprint is not {given}, which was also given"),
            ));
        }
        if let Some(fingerprint) = self.fingerprint.or(join.fingerprint()) {
            Ok(Trust::Fingerprint(fingerprint))
        } else if let Some(path) = &self.roots_file {
            Trust::roots_in(path)
        } else if self.is_insecure || addresses.iter().all(|address| address.ip().is_loopback()) {
            Ok(Trust::Anyone)
        } else {
            Ok(Trust::system_roots())
        }
    }
}

/// Any address, so that the socket follows the machine from one network to the next.
fn local_ip_for(server: SocketAddr) -> IpAddr {
    match server.ip() {
        ip if ip.is_loopback() => loopback_like(ip),
        IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
        IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
    }
}
