//! iroh's relay server, with limits on who may use it and how much.

use std::collections::HashMap;
use std::fmt;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, ToSocketAddrs};
use std::num::NonZeroU32;
use std::sync::{Arc, Mutex, PoisonError};

use iroh::EndpointId;
use iroh_relay::server::{
    Access, AccessControl, CertConfig, ClientRateLimit, ClientRequest, ConnectionId, QuicConfig,
    RelayConfig, Server, ServerConfig, TlsConfig,
};
use subtle::ConstantTimeEq;
use tickwire_quic::shared::{first_address, outward_address, server_config};
use tickwire_quic::{Identity, JoinAddress};

use crate::P2pError;
use crate::address::{TOKEN_LABEL, guest_token};
use crate::runtime::Runtime;

/// Introduces guests to hosts, and carries the packets of those who find no direct path. It cannot
/// read them. It runs on threads of its own until it is dropped.
pub struct Relay {
    address: JoinAddress,
    token: String,
    _server: Server,
    _runtime: Runtime,
}

/// The options of a [`Relay`].
#[derive(Clone, Debug)]
#[must_use]
pub struct RelayBuilder {
    identity: Option<Identity>,
    public_host: Option<String>,
    max_hosts: usize,
    max_guests: usize,
    bytes_per_second: u32,
}

impl RelayBuilder {
    /// The certificate, from whose key the token is made too. So the same identity gives the same
    /// relay string. Without one, the relay makes its own for this run.
    pub fn identity(mut self, identity: Identity) -> Self {
        self.identity = Some(identity);
        self
    }

    /// The name or address that players reach it by. The default is its first network interface's.
    pub fn public_host(mut self, host: impl Into<String>) -> Self {
        self.public_host = Some(host.into());
        self
    }

    /// How many may host at once. The default is 100.
    pub fn max_hosts(mut self, count: usize) -> Self {
        self.max_hosts = count;
        self
    }

    /// How many guests each host may have. The default is 64.
    pub fn max_guests(mut self, count: usize) -> Self {
        self.max_guests = count;
        self
    }

    /// How fast each host or guest may send through it. The default is 1,000,000.
    pub fn bytes_per_second(mut self, bytes: u32) -> Self {
        self.bytes_per_second = bytes;
        self
    }

    /// Opens this port, for both TCP and UDP.
    pub fn bind(self, address: impl ToSocketAddrs + fmt::Debug) -> Result<Relay, P2pError> {
        let identity =
            self.identity.map_or_else(Identity::generate, Ok).map_err(P2pError::start)?;
        let token = String::from_iter(
            identity.secret("relay token")[..16].iter().map(|it| format!("{it:02x}")),
        );
        let fingerprint = Some(identity.fingerprint());
        let server_config = server_config(&identity.into()).map_err(P2pError::start)?;
        let wanted = first_address(address).map_err(P2pError::start)?;
        // Both ports need one number, so a free one is found first.
        let bound = TcpListener::bind(wanted).and_then(|probe| probe.local_addr());
        let bound = bound.map_err(|error| P2pError::start(format!("TCP {wanted}: {error}")))?;
        let tls = TlsConfig::new(bound, CertConfig::Manual { server_config });
        let address = match self.public_host {
            Some(host) => JoinAddress::new(host, bound.port(), fingerprint),
            None => outward_address(bound, fingerprint),
        };
        address.to_string().parse::<JoinAddress>().map_err(P2pError::start)?;

        // iroh always opens a plain HTTP port, for a check that Tickwire's players do not make.
        let mut relay = RelayConfig::new(SocketAddr::from((Ipv4Addr::LOCALHOST, 0)));
        let rate = NonZeroU32::new(self.bytes_per_second).unwrap_or(NonZeroU32::MIN);
        let (max_hosts, max_guests, users) = (self.max_hosts, self.max_guests, Mutex::default());
        relay.access = Arc::new(Doorman { token: token.clone(), max_hosts, max_guests, users });
        (relay.tls, relay.limits.client_rx) = (Some(tls), Some(ClientRateLimit::new(rate)));
        relay.key_cache_capacity = Some(1 << 14);
        let mut config = ServerConfig::default();
        (config.relay, config.quic) = (Some(relay), Some(QuicConfig::new(bound)));
        let runtime = Runtime::new(std::thread::available_parallelism().map_or(1, usize::from))?;
        let server =
            runtime.wait(async { Server::spawn(config).await.map_err(P2pError::start) })?;
        Ok(Relay { address, token, _server: server, _runtime: runtime })
    }
}

impl Relay {
    /// Starts from the defaults.
    pub fn builder() -> RelayBuilder {
        RelayBuilder {
            identity: None,
            public_host: None,
            max_hosts: 100,
            max_guests: 64,
            bytes_per_second: 1_000_000,
        }
    }

    /// What hosts are given. It holds the token that lets them host.
    pub fn relay_string(&self) -> String {
        format!("{}{TOKEN_LABEL}{}", self.address, self.token)
    }
}

impl fmt::Debug for Relay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Relay").field("address", &self.address).finish_non_exhaustive()
    }
}

struct Doorman {
    token: String,
    max_hosts: usize,
    max_guests: usize,
    users: Mutex<HashMap<ConnectionId, User>>,
}

/// Each has the token of a host's guests.
#[derive(PartialEq)]
enum User {
    Host(String),
    Guest(String),
}

impl Doorman {
    fn admit(&self, request: &ClientRequest) -> Result<(), &'static str> {
        let mut users = self.users.lock().unwrap_or_else(PoisonError::into_inner);
        let count = |wanted: &User| users.values().filter(|&user| user == wanted).count();
        let token = request.auth_token().unwrap_or_default();
        let user = if token.as_bytes().ct_eq(self.token.as_bytes()).into() {
            let hosts = users.values().filter(|user| matches!(user, User::Host(_))).count();
            let user = User::Host(guest_token(request.endpoint_id()));
            // A host whose address has changed is back before its old connection has ended.
            (hosts < self.max_hosts || count(&user) == 1)
                .then_some(user)
                .ok_or("it has all the hosts that it takes")?
        } else if !token.starts_with("guest-") {
            return Err("the token is wrong; use the whole relay string");
        } else if count(&User::Host(token.clone())) == 0 {
            return Err(
                "the host is not there; is the match running, and its join string the newest?",
            );
        } else {
            let user = User::Guest(token);
            (count(&user) < self.max_guests)
                .then_some(user)
                .ok_or("the host has all the guests that it may")?
        };
        users.insert(request.connection_id(), user);
        Ok(())
    }
}

impl AccessControl for Doorman {
    async fn on_connect(&self, request: &ClientRequest) -> Access {
        self.admit(request)
            .map_or_else(|cause| Access::Deny { reason: Some(cause.into()) }, |()| Access::Allow)
    }

    fn on_disconnect(&self, _: EndpointId, connection: ConnectionId) {
        self.users.lock().unwrap_or_else(PoisonError::into_inner).remove(&connection);
    }
}

impl fmt::Debug for Doorman {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Doorman").finish_non_exhaustive()
    }
}
