//! The listener and its connections.

use std::fmt;
use std::io::{self, Read};
use std::net::{Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::lobby::Lobby;
use super::{Request, Response, guard};

const MAX_CONNECTIONS: usize = 256;
/// Slow readers of long answers leave room for short ones, such as metrics.
const MAX_STREAMED: usize = 96;
const MIN_TOKEN_LENGTH: usize = 8;
/// A reader that takes nothing for this long is dropped.
const WRITE_LIMIT: Duration = Duration::from_secs(10);
const LINGER: Duration = Duration::from_millis(250);

/// Why the server could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ListenError {
    /// The address is not one.
    #[error("cannot listen on `{0}`: give an address and a port, such as 127.0.0.1:7878")]
    Address(String),
    /// Other machines could reach the address, and there is no token.
    #[error("{0} can be reached from other machines: set a token, or listen on 127.0.0.1")]
    NeedsToken(SocketAddr),
    /// The token is too short, or would not survive in a URL.
    #[error("a token is {MIN_TOKEN_LENGTH} or more letters, digits and characters of `-._~`")]
    Token,
    /// The system refused.
    #[error("cannot listen on {0}: {1}; choose another address, or port 0 for any that is free")]
    Bind(SocketAddr, io::Error),
}

/// A running server. Dropping it stops it and frees the port.
pub struct WebServer {
    address: SocketAddr,
    token: Option<String>,
    stop: Arc<AtomicBool>,
    acceptor: Option<JoinHandle<()>>,
}

impl fmt::Debug for WebServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WebServer").field("address", &self.address).finish_non_exhaustive()
    }
}

struct Site<F> {
    token: Option<String>,
    lobby: Lobby,
    /// Each answer that is being streamed holds a clone.
    streamed: Arc<()>,
    handler: F,
}

impl WebServer {
    /// Listens on `address`, such as `127.0.0.1:7878`; a port alone means loopback. Any address
    /// but loopback needs a token, and with a token every request must carry it.
    pub fn start(
        address: &str,
        token: Option<&str>,
        handler: impl Fn(&Request) -> Response + Send + Sync + 'static,
    ) -> Result<Self, ListenError> {
        let wanted = resolve(address).ok_or_else(|| ListenError::Address(address.into()))?;
        match token {
            None if !wanted.ip().is_loopback() => return Err(ListenError::NeedsToken(wanted)),
            Some(token) if !is_usable(token) => return Err(ListenError::Token),
            _ => {}
        }
        let refused = |cause| ListenError::Bind(wanted, cause);
        let listener = TcpListener::bind(wanted).map_err(refused)?;
        let address = listener.local_addr().map_err(refused)?;
        let (token, stop) = (token.map(String::from), Arc::new(AtomicBool::new(false)));
        let (lobby, streamed) = Default::default();
        let site = Arc::new(Site { token: token.clone(), lobby, streamed, handler });
        let stopped = stop.clone();
        let acceptor = thread::Builder::new()
            .name("tickwire-http".into())
            .spawn(move || accept(&listener, &site, &stopped))
            .map_err(refused)?;
        Ok(Self { address, token, stop, acceptor: Some(acceptor) })
    }

    /// The address that it listens on.
    pub fn local_addr(&self) -> SocketAddr {
        self.address
    }

    /// What to open in a browser on this machine, with the token if there is one.
    pub fn url(&self) -> String {
        let query = self.token.as_ref().map(|token| format!("?token={token}"));
        format!("http://{}/{}", self.reachable_addr(), query.unwrap_or_default())
    }

    fn reachable_addr(&self) -> SocketAddr {
        match self.address {
            address if !address.ip().is_unspecified() => address,
            SocketAddr::V4(any) => (Ipv4Addr::LOCALHOST, any.port()).into(),
            SocketAddr::V6(any) => (Ipv6Addr::LOCALHOST, any.port()).into(),
        }
    }
}

impl Drop for WebServer {
    fn drop(&mut self) {
        self.stop.store(true, SeqCst);
        // A blocked `accept` wakes only for a connection.
        if TcpStream::connect_timeout(&self.reachable_addr(), LINGER).is_ok() {
            self.acceptor.take().map(JoinHandle::join);
        }
    }
}

fn resolve(address: &str) -> Option<SocketAddr> {
    match address.trim_start_matches(':').parse::<u16>() {
        Ok(port) => Some((Ipv4Addr::LOCALHOST, port).into()),
        Err(_) => address.to_socket_addrs().ok()?.min_by_key(SocketAddr::is_ipv6),
    }
}

fn is_usable(token: &str) -> bool {
    token.len() >= MIN_TOKEN_LENGTH
        && token.chars().all(|c| c.is_ascii_alphanumeric() || "-._~".contains(c))
}

fn accept<F>(listener: &TcpListener, site: &Arc<Site<F>>, stop: &AtomicBool)
where
    F: Fn(&Request) -> Response + Send + Sync + 'static,
{
    for stream in listener.incoming().take_while(|_| !stop.load(SeqCst)) {
        let Ok(stream) = stream.map(Arc::new) else {
            // Out of file descriptors, most likely: do not spin.
            thread::sleep(LINGER);
            continue;
        };
        // Each connection holds one reference, and this thread one more.
        if Arc::strong_count(site) > MAX_CONNECTIONS {
            let full = format!("there are already {MAX_CONNECTIONS} connections: try again");
            let _gone = Response::error(503, full).write(&*stream, false);
            continue;
        }
        site.lobby.enter(stream.clone());
        let site = site.clone();
        let serve = move || {
            if let Err(error) = site.serve(&stream) {
                tracing::debug!(%error, "an HTTP connection ended early");
            }
        };
        if let Err(error) = thread::Builder::new().name("tickwire-http".into()).spawn(serve) {
            tracing::warn!(%error, "no thread for an HTTP connection");
        }
    }
}

impl<F: Fn(&Request) -> Response> Site<F> {
    fn serve(&self, connection: &Arc<TcpStream>) -> io::Result<()> {
        let stream = &**connection;
        let request = Request::read(stream);
        let stayed = self.lobby.leave(connection);
        stream.set_write_timeout(Some(WRITE_LIMIT))?;
        stream.set_nodelay(true)?;
        let request = match request.or_else(|refusal| stayed.and(Err(refusal))) {
            Ok(request) => request,
            Err(refusal) => return refusal.write(stream, false).and_then(|()| linger(stream)),
        };
        let mut response = guard::admit(&request, self.token.as_deref())
            .map_or_else(|refusal| refusal, |()| (self.handler)(&request));
        let place = response.is_streamed().then(|| self.streamed.clone());
        if place.as_ref().is_some_and(|place| Arc::strong_count(place) > MAX_STREAMED + 1) {
            let full = format!("{MAX_STREAMED} long answers are being sent: try again");
            response = Response::error(503, full);
        }
        response.write(stream, request.is_head())
    }
}

/// Closing with bytes unread resets the connection, and the peer would lose the refusal.
fn linger(mut stream: &TcpStream) -> io::Result<()> {
    stream.shutdown(Shutdown::Write)?;
    stream.set_read_timeout(Some(LINGER))?;
    let started = Instant::now();
    while started.elapsed() < LINGER && stream.read(&mut [0; 4096])? > 0 {}
    Ok(())
}
