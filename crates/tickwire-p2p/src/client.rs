//! A guest's transport.

use std::fmt;

use iroh::{Endpoint, EndpointAddr};
use tokio::sync::mpsc;
use tokio::task::AbortHandle;
use tokio::time::{sleep, timeout};

use crate::P2pError;
use crate::address::{JoinString, guest_token};
use crate::endpoint::{self, ALPN, TIMEOUT, innermost};
use crate::hub::{Arrival, Hub};
use crate::runtime::Runtime;

/// Connects to one [`P2pServer`](crate::P2pServer). Dropping it closes the connection.
pub struct P2pClient(Hub);

impl P2pClient {
    /// Takes the host's [join string](crate::P2pServer::join_string), and starts to connect.
    pub fn connect(join: &str) -> Result<Self, P2pError> {
        let (join, runtime) = (join.parse::<JoinString>()?, Runtime::new(1)?);
        let relay = (join.relay.clone(), guest_token(join.host));
        let bind = async move {
            endpoint::builder(Some(&relay.0), Some(relay.1))?.bind().await.map_err(P2pError::start)
        };
        let mut hub = Hub::new(runtime.wait(bind)?, runtime);
        let dialer = hub.dialer.insert(Dialer { join, attempt: None });
        dialer.dial(&hub.endpoint, &hub.runtime, hub.sender.clone());
        Ok(Self(hub))
    }
}

impl fmt::Debug for P2pClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("P2pClient").finish_non_exhaustive()
    }
}

tickwire_core::forward_transport!(P2pClient, |it| it.0);

pub(crate) struct Dialer {
    join: JoinString,
    attempt: Option<AbortHandle>,
}

impl Dialer {
    pub(crate) fn dial(
        &mut self,
        endpoint: &Endpoint,
        runtime: &Runtime,
        out: mpsc::UnboundedSender<Arrival>,
    ) {
        let attempt = attempt(endpoint.clone(), self.join.clone(), self.attempt.is_none());
        let task = runtime.handle().spawn(async move { out.send(attempt.await).ok() });
        self.attempt.replace(task.abort_handle()).inspect(|old| old.abort());
    }
}

/// Only the first needs the relay. A later one may find the direct path that is known.
async fn attempt(
    endpoint: Endpoint,
    JoinString { host, relay }: JoinString,
    is_first: bool,
) -> Arrival {
    let address = EndpointAddr::new(host).with_relay_url(relay.url.clone());
    let relay_fault = async {
        sleep(TIMEOUT / 10).await;
        endpoint::try_relay(&endpoint, &relay, Some(guest_token(host))).await
    };
    tokio::select! {
        Err(error) = relay_fault, if is_first => Err(error.to_string()),
        result = timeout(TIMEOUT, endpoint.connect(address, ALPN)) => match result {
            Ok(result) => result.map(|it| (it, None)).map_err(|error| innermost(&error)),
            Err(_) => Err("no answer from the host (is the match running, and its join string the newest?)".into()),
        },
    }
}
