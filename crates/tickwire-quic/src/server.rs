//! The server's transport.

use std::fmt;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::sync::Arc;

use quinn_proto::TransportConfig;

use crate::batch::Batching;
use crate::engine::{Admission, Engine, settings};
use crate::join::loopback_like;
use crate::origins::Origins;
use crate::socket::{Network, Socket};
use crate::{Fingerprint, Identity, IdentitySlot, JoinAddress, QuicError, Waiter, tls};

/// Holds a few ticks' packets from a thousand clients, or all of their first packets at once.
const DEFAULT_BUFFER_BYTES: usize = 4 << 20;

/// Far more than a process can serve, and small enough for a peer's id to hold its handle.
const MOST_CONNECTIONS: usize = 1 << 20;

/// Listens for clients on one UDP socket. Dropping it closes their connections.
///
/// ```
/// # use tickwire_quic::QuicServer;
/// let transport = QuicServer::bind("127.0.0.1:0")?;
/// println!("join with {}", transport.join_address());
/// # Ok::<(), tickwire_quic::QuicError>(())
/// ```
pub struct QuicServer {
    engine: Engine,
    address: SocketAddr,
    identity: IdentitySlot,
    origins: Origins,
    waiter: Waiter,
}

/// The options of a [`QuicServer`].
#[derive(Clone, Debug)]
#[must_use]
pub struct QuicServerBuilder {
    identity: Option<Identity>,
    admission: Admission,
    buffer_bytes: usize,
    origins: Origins,
    #[cfg(feature = "webtransport")]
    takes_browsers: bool,
}

impl QuicServerBuilder {
    /// The certificate to present. Without one, the server makes its own for this run.
    pub fn identity(mut self, identity: Identity) -> Self {
        self.identity = Some(identity);
        self
    }

    /// Refuses connections past this many, handshakes included. The default is 4,096.
    ///
    /// This guards memory. The limit on players is the server's, and tells them why.
    pub fn max_connections(mut self, count: usize) -> Self {
        self.admission.max_connections = count.min(MOST_CONNECTIONS);
        self
    }

    /// How fast waiting clients are let in. The default is 500, and the least is 1.
    pub fn handshakes_per_second(mut self, count: u32) -> Self {
        self.admission.handshakes_per_second = count;
        self
    }

    /// The size to ask for each of the socket's two buffers. The default is 4 MiB.
    pub fn socket_buffer_bytes(mut self, bytes: usize) -> Self {
        self.buffer_bytes = bytes.min(1 << 30);
        self
    }

    /// Whether browsers may join, over WebTransport on the same port. The default is `true`.
    #[cfg(feature = "webtransport")]
    pub fn browsers(mut self, may_join: bool) -> Self {
        self.takes_browsers = may_join;
        self
    }

    /// Lets only pages from these origins join, such as `https://play.example`. The default is any.
    ///
    /// It stops another site from showing the game as its own. It does not stop a program.
    pub fn origins(mut self, origins: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.origins = Origins::only(origins);
        self
    }

    /// Opens the socket. Port 0 picks a free port, and `[::]` takes both IPv6 and IPv4.
    pub fn bind(self, address: impl ToSocketAddrs + fmt::Debug) -> Result<QuicServer, QuicError> {
        self.origins.check()?;
        let socket = Arc::new(Socket::listen(first_address(address)?, self.buffer_bytes)?);
        if let Some(granted_bytes) =
            socket.receive_buffer_bytes().filter(|&b| b < self.buffer_bytes)
        {
            tracing::info!(
                granted_bytes,
                "the socket's buffer is smaller than asked, which matters with hundreds of \
                 clients (on Linux, raise net.core.rmem_max and net.core.wmem_max)"
            );
        }
        let identity = self.identity.clone().map_or_else(Identity::generate, Ok)?.into();
        let waiter = Waiter::default();
        waiter.watch(&socket);
        let address = socket.address;
        let engine = self.engine(&identity, Arc::new(Batching::new(socket)))?;
        Ok(QuicServer { engine, address, identity, origins: self.origins, waiter })
    }

    pub(crate) fn engine(
        &self,
        identity: &IdentitySlot,
        network: Arc<dyn Network>,
    ) -> Result<Engine, QuicError> {
        let (alpns, transport) = self.protocols();
        let config = settings::server(tls::server(identity, alpns)?, transport);
        Ok(Engine::server(network, config, self.admission, self.origins.clone()))
    }

    fn protocols(&self) -> (&'static [&'static [u8]], TransportConfig) {
        #[cfg(feature = "webtransport")]
        if self.takes_browsers {
            use crate::engine::browser;
            let mut transport = settings::transport();
            browser::allow_streams(&mut transport);
            return (&[tls::NATIVE_ALPN, browser::ALPN], transport);
        }
        (&[tls::NATIVE_ALPN], settings::transport())
    }
}

/// IPv4 first, as clients try it.
pub fn first_address(address: impl ToSocketAddrs + fmt::Debug) -> Result<SocketAddr, QuicError> {
    let refuse = |cause: &dyn fmt::Display| {
        let cause = format!("{cause} (expected ADDRESS:PORT, such as 0.0.0.0:7777)");
        QuicError::address(format!("{address:?}").trim_matches('"'), cause)
    };
    let found = address.to_socket_addrs().map_err(|error| refuse(&error))?;
    found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| refuse(&"the host has no address"))
}

/// Where others can reach a socket that is bound to `bound`.
pub fn outward_address(bound: SocketAddr, fingerprint: Option<Fingerprint>) -> JoinAddress {
    let ip = if bound.ip().is_unspecified() { outward_ip(bound.ip()) } else { bound.ip() };
    JoinAddress::new(ip.to_string(), bound.port(), fingerprint)
}

/// An address of this machine at which others can reach a socket that is bound to `any`.
fn outward_ip(any: IpAddr) -> IpAddr {
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default().into_iter();
    let usable = interfaces.filter(|interface| {
        let is_served = any.is_ipv6() || interface.ip().is_ipv4();
        is_served
            && interface.is_oper_up()
            && !interface.is_loopback()
            && !interface.is_link_local()
    });
    usable.map(|interface| interface.ip()).min_by_key(IpAddr::is_ipv6).unwrap_or(loopback_like(any))
}

impl QuicServer {
    /// Starts from the defaults.
    pub fn builder() -> QuicServerBuilder {
        let admission = Admission { max_connections: 4096, handshakes_per_second: 500 };
        QuicServerBuilder {
            identity: None,
            admission,
            buffer_bytes: DEFAULT_BUFFER_BYTES,
            origins: Origins::default(),
            #[cfg(feature = "webtransport")]
            takes_browsers: true,
        }
    }

    /// Listens on `address` with the defaults and a new certificate.
    pub fn bind(address: impl ToSocketAddrs + fmt::Debug) -> Result<Self, QuicError> {
        Self::builder().bind(address)
    }

    /// Where the socket is bound.
    pub fn local_addr(&self) -> SocketAddr {
        self.address
    }

    /// The fingerprint of the server's certificate.
    pub fn fingerprint(&self) -> Fingerprint {
        self.identity.current().fingerprint()
    }

    /// A way to change the certificate after the transport has been handed to a server.
    pub fn identity_slot(&self) -> IdentitySlot {
        self.identity.clone()
    }

    #[doc(hidden)]
    pub fn origins(&self) -> &Origins {
        &self.origins
    }

    /// What to hand to players.
    ///
    /// A server that listens on every address names its first network interface. Behind a NAT,
    /// make the public one with [`JoinAddress::new`].
    pub fn join_address(&self) -> JoinAddress {
        outward_address(self.address, Some(self.fingerprint()))
    }

    /// A way to sleep until a packet arrives.
    pub fn waiter(&self) -> Waiter {
        self.waiter.clone()
    }
}

impl fmt::Debug for QuicServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QuicServer").field("address", &self.address).finish_non_exhaustive()
    }
}

tickwire_core::forward_transport!(QuicServer, |it| it.engine);
