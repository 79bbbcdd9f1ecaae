//! Hosting and joining by every transport that the build has, with one join string.
//!
//! ```
//! # use tickwire::{Client, Schema, Server, net, quic::QuicServer};
//! # let schema = Schema::builder().build()?;
//! # let mut server = Server::builder(schema.clone()).build()?;
//! let join = net::listen(&mut server, QuicServer::bind("127.0.0.1:0")?, None)?;
//! let client = Client::builder(schema).connect(net::connect(&join)?)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::error::Error;
use std::net::IpAddr;

use crate::Server;
use crate::migration::Rendezvous;
use crate::quic::{QuicClientBuilder, QuicError, QuicServer};
use crate::transport::Transport;

/// Why a transport could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum NetError {
    /// It needs this cargo feature.
    #[error("this build lacks the cargo feature `{0}`, which that needs")]
    Feature(&'static str),
    /// From QUIC.
    #[error(transparent)]
    Quic(#[from] QuicError),
    /// From WebSocket.
    #[cfg(feature = "websocket")]
    #[error(transparent)]
    WebSocket(#[from] crate::websocket::WebSocketError),
    /// From the way through routers.
    #[cfg(feature = "p2p")]
    #[error(transparent)]
    P2p(#[from] crate::p2p::P2pError),
}

/// Has `server` listen on `quic`, and gives the join string for players.
///
/// With the feature `websocket` it listens on the TCP port of the same number too. With a relay
/// string, which needs the feature `p2p`, the join string works from behind any router.
pub fn listen(
    server: &mut Server,
    quic: QuicServer,
    relay: Option<&str>,
) -> Result<String, NetError> {
    #[cfg(feature = "websocket")]
    let websocket = crate::websocket::WebSocketServer::beside(&quic)?;
    let join = match relay {
        None => quic.join_address().to_string(),
        #[cfg(feature = "p2p")]
        Some(relay) => {
            let p2p = crate::p2p::P2pServer::bind(relay, &quic.identity_slot().current())?;
            let join = p2p.join_string();
            server.listen(p2p);
            join
        }
        #[cfg(not(feature = "p2p"))]
        Some(_) => return Err(NetError::Feature("p2p")),
    };
    server.listen(quic);
    #[cfg(feature = "websocket")]
    server.listen(websocket);
    Ok(join)
}

/// The transport for a join string of any kind: `HOST:PORT`, `wss://…` or `p2p:…`.
pub fn connect(join: &str) -> Result<Box<dyn Transport>, NetError> {
    connect_trusting(join, QuicClientBuilder::default())
}

/// The same, with a say in whose certificate is trusted. A `p2p:` string names its host's key itself.
pub fn connect_trusting(
    join: &str,
    trust: QuicClientBuilder,
) -> Result<Box<dyn Transport>, NetError> {
    // A host may be called `ws` or `p2p` too.
    match join.trim().split_once(':').filter(|(_, rest)| !is_port(rest)).map(|it| it.0) {
        #[cfg(feature = "websocket")]
        Some("ws" | "wss") => {
            Ok(Box::new(crate::websocket::WebSocketClient::connect_trusting(join, &trust)?))
        }
        #[cfg(not(feature = "websocket"))]
        Some("ws" | "wss") => Err(NetError::Feature("websocket")),
        #[cfg(feature = "p2p")]
        Some("p2p") => Ok(Box::new(crate::p2p::P2pClient::connect(join)?)),
        #[cfg(not(feature = "p2p"))]
        Some("p2p") => Err(NetError::Feature("p2p")),
        _ => Ok(Box::new(trust.connect(join)?)),
    }
}

fn is_port(text: &str) -> bool {
    text.split('#').next().is_some_and(|port| port.parse::<u16>().is_ok())
}

/// How players reach each other for [host migration](crate::migration).
#[derive(Clone)]
pub struct Peers(Way);

#[derive(Clone)]
enum Way {
    Direct(IpAddr),
    #[cfg_attr(not(feature = "p2p"), allow(dead_code))]
    Through(String),
    Nowhere,
}

impl Peers {
    /// By QUIC, on free ports of this address. That is for a LAN, or for public addresses.
    pub fn direct(ip: impl Into<IpAddr>) -> Self {
        Self(Way::Direct(ip.into()))
    }

    /// From behind any router, with a relay string. It needs the feature `p2p`.
    pub fn through(relay: &str) -> Self {
        Self(Way::Through(relay.into()))
    }

    /// For a player whom nobody can reach. They vote and follow.
    pub fn never_hosting() -> Self {
        Self(Way::Nowhere)
    }
}

impl Rendezvous for Peers {
    fn listen(&mut self) -> Result<(Box<dyn Transport>, String), Box<dyn Error>> {
        let (join, transport): (_, Box<dyn Transport>) = match &self.0 {
            Way::Nowhere => return Err("this player has no address to host at".into()),
            &Way::Direct(ip) => QuicServer::bind((ip, 0))
                .map(|it| (it.join_address().to_string(), Box::new(it) as _))?,
            #[cfg(feature = "p2p")]
            Way::Through(relay) => {
                crate::p2p::P2pServer::bind(relay, &crate::quic::Identity::generate()?)
                    .map(|it| (it.join_string(), Box::new(it) as _))?
            }
            #[cfg(not(feature = "p2p"))]
            Way::Through(_) => return Err(NetError::Feature("p2p").into()),
        };
        Ok((transport, join))
    }

    fn connect(&mut self, join: &str) -> Result<Box<dyn Transport>, Box<dyn Error>> {
        Ok(connect(join)?)
    }
}

// Written out so that a relay's token stays out of logs.
impl std::fmt::Debug for Peers {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Peers").finish_non_exhaustive()
    }
}
