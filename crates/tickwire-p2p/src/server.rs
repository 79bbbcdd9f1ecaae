//! The host's transport.

use std::fmt;
use std::sync::Arc;

use iroh::{Endpoint, SecretKey};
use tickwire_quic::Identity;
use tokio::sync::{Semaphore, mpsc};
use tokio::time::timeout;

use crate::P2pError;
use crate::address::{JoinString, RelayAddress};
use crate::endpoint::{self, ALPN, TIMEOUT};
use crate::hub::{Arrival, Hub};
use crate::runtime::Runtime;

/// With handshakes.
const MAX_CONNECTIONS: usize = 256;

/// Takes guests wherever they and the host are. Dropping it closes their connections.
pub struct P2pServer {
    hub: Hub,
    join: JoinString,
}

impl P2pServer {
    /// Signs in at a relay, and blocks until that has answered, for 15 s at most.
    ///
    /// `relay` is what `tickwire relay` prints, the `https://` address of any iroh relay, or
    /// `public` for those of iroh's makers. The same identity and relay give the same join string.
    pub fn bind(relay: &str, identity: &Identity) -> Result<Self, P2pError> {
        let (relay, token) = match relay.trim() {
            "public" => (None, None),
            text => RelayAddress::with_token(text).map(|(relay, token)| (Some(relay), token))?,
        };
        let (key, runtime) =
            (SecretKey::from_bytes(&identity.secret("p2p host")), Runtime::new(1)?);
        let (endpoint, relay) = runtime.wait(sign_in(key, relay, token))?;
        let (join, hub) = (JoinString { host: endpoint.id(), relay }, Hub::new(endpoint, runtime));
        hub.runtime.handle().spawn(accept(hub.endpoint.clone(), hub.sender.clone()));
        Ok(Self { hub, join })
    }

    /// What to send to a friend. It does not let them host on the relay.
    pub fn join_string(&self) -> String {
        self.join.to_string()
    }
}

async fn sign_in(
    key: SecretKey,
    relay: Option<RelayAddress>,
    token: Option<String>,
) -> Result<(Endpoint, RelayAddress), P2pError> {
    let builder = endpoint::builder(relay.as_ref(), token.clone())?.secret_key(key);
    let endpoint = builder.alpns(vec![ALPN.into()]).bind().await.map_err(P2pError::start)?;
    if timeout(TIMEOUT / 10, endpoint.online()).await.is_err() {
        if let Some(relay) = &relay {
            endpoint::try_relay(&endpoint, relay, token).await?;
        }
        timeout(TIMEOUT - TIMEOUT / 10, endpoint.online()).await.map_err(|_| P2pError::Relay {
            relay: relay.as_ref().map_or("`public`".into(), |it| it.url.to_string()),
            cause: "no answer".into(),
        })?;
    }
    let home = || endpoint.addr().relay_urls().next().cloned().map(RelayAddress::standard);
    let relay = relay.or_else(home).ok_or_else(|| P2pError::start("the relay has gone"))?;
    Ok((endpoint, relay))
}

async fn accept(endpoint: Endpoint, arrivals: mpsc::UnboundedSender<Arrival>) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Some(incoming) = endpoint.accept().await {
        let (Ok(place), arrivals) = (places.clone().try_acquire_owned(), arrivals.clone()) else {
            incoming.refuse();
            continue;
        };
        tokio::spawn(async move {
            let connection = timeout(TIMEOUT, incoming).await.ok()?.ok()?;
            arrivals.send(Ok((connection, Some(place)))).ok()
        });
    }
}

impl fmt::Debug for P2pServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("P2pServer").field("key", &self.join.host).finish_non_exhaustive()
    }
}

tickwire_core::forward_transport!(P2pServer, |it| it.hub);
