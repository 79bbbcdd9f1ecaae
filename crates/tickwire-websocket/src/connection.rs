//! One TCP connection, from its first byte to an open WebSocket.

use std::io::{self, Read, Write};
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use mio::net::TcpStream;
use tickwire_core::Time;
use tungstenite::handshake::{HandshakeError, HandshakeRole, MidHandshake};
use tungstenite::{Error, WebSocket};

use crate::socket::{Socket, Stream};

/// TCP payload, of one connection or of all.
#[derive(Debug, Default)]
pub(crate) struct Meter {
    pub(crate) sent_bytes: AtomicU64,
    pub(crate) received_bytes: AtomicU64,
}

pub(crate) struct Metered {
    pub(crate) tcp: TcpStream,
    pub(crate) meters: [Arc<Meter>; 2],
}

impl Metered {
    fn count(&self, bytes: usize, counter: fn(&Meter) -> &AtomicU64) -> usize {
        self.meters
            .iter()
            .for_each(|it| _ = counter(it).fetch_add(bytes as u64, Ordering::Relaxed));
        bytes
    }
}

impl Read for Metered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.tcp.read(buffer).map(|bytes| self.count(bytes, |it| &it.received_bytes))
    }
}

impl Write for Metered {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.tcp.write(bytes).map(|bytes| self.count(bytes, |it| &it.sent_bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The rest of a handshake, to run when the socket is ready.
pub(crate) type Step = Box<dyn FnOnce(Time) -> Result<Phase, String> + Send + Sync>;

pub(crate) enum Phase {
    Opening(Step),
    Open(Box<Socket>),
}

pub(crate) struct Connection {
    pub(crate) address: SocketAddr,
    pub(crate) meter: Arc<Meter>,
    /// `None` once it is over.
    pub(crate) phase: Option<Phase>,
}

impl Connection {
    pub(crate) fn socket(&mut self) -> Option<&mut Socket> {
        match &mut self.phase {
            Some(Phase::Open(socket)) => Some(socket),
            _ => None,
        }
    }
}

/// Goes on with the WebSocket handshake of either side.
pub(crate) fn shake<Role>(
    result: Result<Role::FinalResult, HandshakeError<Role>>,
    socket: fn(Role::FinalResult) -> WebSocket<Box<dyn Stream>>,
    now: Time,
) -> Result<Phase, String>
where
    Role: HandshakeRole + 'static,
    MidHandshake<Role>: Send + Sync,
{
    match result {
        Ok(done) => Ok(Phase::Open(Box::new(Socket::new(socket(done), now)))),
        Err(HandshakeError::Interrupted(rest)) => {
            Ok(Phase::Opening(Box::new(move |now| shake(rest.handshake(), socket, now))))
        }
        Err(HandshakeError::Failure(Error::Http(response))) => {
            let body = response.body().as_deref().unwrap_or_default();
            let words = String::from_utf8_lossy(&body[..body.len().min(200)]);
            Err(format!("the server answered {}: {words}", response.status()))
        }
        Err(HandshakeError::Failure(error)) => Err(error.to_string()),
    }
}
