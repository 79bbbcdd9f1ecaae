//! The server's transport.

use std::fmt;
use std::io::{self, ErrorKind};
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;

use mio::net::TcpListener;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use tickwire_core::Time;
use tickwire_quic::shared::{Origins, first_address, outward_address, server_config};
use tickwire_quic::{IdentitySlot, QuicServer};
use tungstenite::handshake::server::{Callback, ErrorResponse, Request, Response};
use tungstenite::http::StatusCode;

use crate::WebSocketError;
use crate::connection::{Metered, Phase, Step, shake};
use crate::hub::{Hub, Peers, Source};
use crate::socket::{self, Stream};

const MAX_CONNECTIONS: usize = 4096;
/// Each may cost a signature.
const MAX_ACCEPTS_PER_POLL: usize = 16;
const TLS_HANDSHAKE: u8 = 22;

/// Listens for clients on one TCP port. Dropping it closes their connections.
pub struct WebSocketServer {
    hub: Hub<Door>,
    address: SocketAddr,
}

/// The options of a [`WebSocketServer`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct WebSocketServerBuilder {
    identity: Option<IdentitySlot>,
    origins: Origins,
    is_behind_proxy: bool,
}

impl WebSocketServerBuilder {
    /// The certificate for `wss`. A browser takes only one from an authority that it trusts.
    pub fn identity(mut self, identity: impl Into<IdentitySlot>) -> Self {
        self.identity = Some(identity.into());
        self
    }

    /// Declares that a proxy in front has done the encryption, so that plain `ws` is taken from
    /// any address. Otherwise it is taken only from this machine.
    pub fn behind_tls_proxy(mut self, is_behind_proxy: bool) -> Self {
        self.is_behind_proxy = is_behind_proxy;
        self
    }

    /// As [`QuicServerBuilder::origins`](tickwire_quic::QuicServerBuilder::origins).
    pub fn origins(mut self, origins: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.origins = Origins::only(origins);
        self
    }

    /// Opens the port. Any address but loopback needs an identity or a declared proxy.
    pub fn bind(
        self,
        address: impl ToSocketAddrs + fmt::Debug,
    ) -> Result<WebSocketServer, WebSocketError> {
        let address = first_address(address)?;
        if self.identity.is_none() && !self.is_behind_proxy && !address.ip().is_loopback() {
            return Err(WebSocketError::Unencrypted);
        }
        self.origins.check()?;
        let tls = self.identity.as_ref().map(server_config).transpose()?.map(Arc::new);
        let open = || {
            let listener = TcpListener::bind(address)?;
            let address = listener.local_addr()?;
            io::Result::Ok(WebSocketServer {
                hub: Hub::new(Door { listener, tls, options: self })?,
                address,
            })
        };
        open().map_err(|cause| WebSocketError::Bind { address, cause })
    }
}

impl WebSocketServer {
    /// Starts from the defaults, which are for loopback.
    pub fn builder() -> WebSocketServerBuilder {
        WebSocketServerBuilder::default()
    }

    /// Listens on the TCP port of the same number as `quic`, with its certificate and origins. A
    /// browser that is given that server's join string falls back to this one by itself.
    pub fn beside(quic: &QuicServer) -> Result<Self, WebSocketError> {
        let builder = WebSocketServerBuilder { origins: quic.origins().clone(), ..Self::builder() };
        builder.identity(quic.identity_slot()).bind(quic.local_addr())
    }

    /// Where the port is bound.
    pub fn local_addr(&self) -> SocketAddr {
        self.address
    }

    /// What to hand to players who are to use WebSocket alone. Behind a proxy, hand them its address.
    pub fn join_string(&self) -> String {
        let fingerprint =
            self.hub.source.options.identity.as_ref().map(|it| it.current().fingerprint());
        let scheme = if fingerprint.is_some() { "wss" } else { "ws" };
        format!("{scheme}://{}", outward_address(self.address, fingerprint))
    }
}

impl fmt::Debug for WebSocketServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WebSocketServer").field("address", &self.address).finish_non_exhaustive()
    }
}

tickwire_core::forward_transport!(WebSocketServer, |it| it.hub);

struct Door {
    listener: TcpListener,
    tls: Option<Arc<ServerConfig>>,
    options: WebSocketServerBuilder,
}

impl Source for Door {
    fn poll(&mut self, peers: &mut Peers, now: Time) {
        for _ in 0..MAX_ACCEPTS_PER_POLL {
            let Ok((tcp, address)) = self.listener.accept() else { return };
            let is_safe = self.options.is_behind_proxy || address.ip().to_canonical().is_loopback();
            let guard = Guard { options: self.options.clone(), is_safe };
            if peers.len() < MAX_CONNECTIONS {
                let tcp = tcp.set_nodelay(true).map(|()| tcp);
                peers.add((tcp, address), now, |stream| greet(stream, self.tls.clone(), guard));
            }
        }
    }
}

/// The first byte says whether the client speaks TLS.
fn greet(stream: Metered, tls: Option<Arc<ServerConfig>>, mut guard: Guard) -> Step {
    Box::new(move |now| {
        let mut first = [0];
        let stream: Box<dyn Stream> = match (stream.tcp.peek(&mut first), tls) {
            (Err(error), tls) if error.kind() == ErrorKind::WouldBlock => {
                return Ok(Phase::Opening(greet(stream, tls, guard)));
            }
            (_, Some(tls)) if first == [TLS_HANDSHAKE] => {
                guard.is_safe = true;
                Box::new(StreamOwned::new(
                    ServerConnection::new(tls).map_err(|it| it.to_string())?,
                    stream,
                ))
            }
            _ => Box::new(stream),
        };
        shake(tungstenite::accept_hdr_with_config(stream, guard, socket::config()), |it| it, now)
    })
}

struct Guard {
    options: WebSocketServerBuilder,
    /// Whether the request has crossed no network unencrypted.
    is_safe: bool,
}

impl Callback for Guard {
    fn on_request(self, request: &Request, response: Response) -> Result<Response, ErrorResponse> {
        // A page cannot check a fingerprint here, so it says which it was given.
        let wanted = request.uri().query().and_then(|it| it.strip_prefix("fingerprint="));
        let is_other =
            |(slot, wanted): (IdentitySlot, &str)| !wanted.parse().is_ok_and(|it| slot.holds(it));
        let origin = request.headers().get("origin").map(|it| it.as_bytes());
        let cause = if !self.is_safe {
            "this server takes only wss"
        } else if !self.options.origins.allow(origin) {
            "the page's origin is not one that may join"
        } else if self.options.identity.zip(wanted).is_some_and(is_other) {
            "the fingerprint is not this server's; ask for its join string again"
        } else {
            return Ok(response);
        };
        let mut refusal = ErrorResponse::new(Some(cause.into()));
        *refusal.status_mut() = StatusCode::FORBIDDEN;
        Err(refusal)
    }
}
