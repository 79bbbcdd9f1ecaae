//! The transport of a native client.

use std::fmt;
use std::io::ErrorKind;
use std::net::SocketAddr;
use std::sync::Arc;

use mio::net::TcpStream;
use rustls::pki_types::ServerName;
use rustls::{ClientConfig, ClientConnection, StreamOwned};
use tickwire_core::Time;
use tickwire_quic::{JoinAddress, QuicClientBuilder};
use tungstenite::http::Uri;

use crate::WebSocketError;
use crate::connection::{Metered, Phase, Step, shake};
use crate::hub::{Hub, Peers, Source};
use crate::socket::{self, Stream};

/// Connects to one [`WebSocketServer`](crate::WebSocketServer). Dropping it closes the connection.
pub struct WebSocketClient(Hub<Dialer>);

impl WebSocketClient {
    /// Takes `wss://HOST:PORT`, which may go on with a path and `#FINGERPRINT`, or `ws://` for
    /// loopback. It blocks only to look a name up.
    pub fn connect(join: &str) -> Result<Self, WebSocketError> {
        Self::connect_trusting(join, &QuicClientBuilder::default())
    }

    /// The same, and trusts whom a QUIC client with these options would.
    pub fn connect_trusting(join: &str, trust: &QuicClientBuilder) -> Result<Self, WebSocketError> {
        let (url, fingerprint) = match join.trim().split_once('#') {
            Some((url, hex)) => (url, Some(hex.parse()?)),
            None => (join.trim(), None),
        };
        let url: Uri = url.parse().map_err(|_| WebSocketError::Url)?;
        let (host, is_secure) = match (url.host(), url.scheme_str()) {
            (Some(host), Some(scheme @ ("ws" | "wss"))) => (host, scheme == "wss"),
            _ => return Err(WebSocketError::Url),
        };
        let port = url.port_u16().unwrap_or(if is_secure { 443 } else { 80 });
        let (addresses, name, config) = trust.plan(&JoinAddress::new(host, port, fingerprint))?;
        if !is_secure
            && (fingerprint.is_some() || addresses.iter().any(|it| !it.ip().is_loopback()))
        {
            return Err(WebSocketError::Unencrypted);
        }
        let (address, tls) = (addresses[0], is_secure.then(|| (name, Arc::new(config))));
        let hub =
            Hub::new(Dialer { target: Target { url, tls }, addresses, next: 0, is_due: true });
        hub.map(Self).map_err(|cause| WebSocketError::Bind { address, cause })
    }
}

impl fmt::Debug for WebSocketClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WebSocketClient")
            .field("server", &self.0.source.addresses)
            .finish_non_exhaustive()
    }
}

tickwire_core::forward_transport!(WebSocketClient, |it| it.0);

#[derive(Clone)]
struct Target {
    url: Uri,
    tls: Option<(ServerName<'static>, Arc<ClientConfig>)>,
}

struct Dialer {
    target: Target,
    /// Never empty. Each is tried when the one before has failed.
    addresses: Vec<SocketAddr>,
    next: usize,
    is_due: bool,
}

impl Source for Dialer {
    fn poll(&mut self, peers: &mut Peers, now: Time) {
        if std::mem::take(&mut self.is_due) {
            let address = self.addresses[self.next];
            peers.add((TcpStream::connect(address), address), now, |it| {
                ask(it, self.target.clone())
            });
        }
    }

    fn failed(&mut self, cause: String) -> Option<String> {
        let address = self.addresses[self.next];
        self.next = (self.next + 1) % self.addresses.len();
        self.is_due = self.next > 0;
        (!self.is_due).then(|| format!("no WebSocket to {address}: {cause}"))
    }

    fn redial(&mut self, peers: &mut Peers) -> bool {
        peers.clear();
        self.is_due = true;
        true
    }
}

fn ask(stream: Metered, target: Target) -> Step {
    Box::new(move |now| {
        let tcp = &stream.tcp;
        match tcp.take_error().and_then(|error| error.map_or_else(|| tcp.peer_addr(), Err)) {
            Ok(_) => tcp.set_nodelay(true).map_err(|it| it.to_string())?,
            Err(error) if error.kind() == ErrorKind::NotConnected => {
                return Ok(Phase::Opening(ask(stream, target)));
            }
            Err(error) => return Err(error.to_string()),
        }
        let stream: Box<dyn Stream> = match target.tls {
            Some((name, config)) => {
                let tls = ClientConnection::new(config, name).map_err(|it| it.to_string())?;
                Box::new(StreamOwned::new(tls, stream))
            }
            None => Box::new(stream),
        };
        let result = tungstenite::client::client_with_config(target.url, stream, socket::config());
        shake(result, |it| it.0, now)
    })
}
