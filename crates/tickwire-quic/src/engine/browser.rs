//! WebTransport: as much HTTP/3 as a browser needs before it sends datagrams.

use quinn_proto::crypto::rustls::HandshakeData;
use quinn_proto::{Connection, Dir, ReadError, Side, StreamId, TransportConfig, VarInt};
use web_transport_proto::{ConnectError, ConnectRequest, ConnectResponse, Settings};

use super::tunnel::Tunnel;
use crate::origins::Origins;

pub(crate) const ALPN: &[u8] = b"h3";

/// Nothing that a browser writes to a stream needs more, so flow control allows no more.
const MAX_STREAM_BYTES: u32 = 8 << 10;

const CLOSED: &str = "the browser closed the session";
const BAD_REQUEST: &str = "the request is not for a WebTransport session";

/// One stream for the request, and HTTP/3's own few (RFC 9114, 6.2). The protocol is not known
/// when these are announced, so native clients get them too, and leave them unused.
pub(crate) fn allow_streams(config: &mut TransportConfig) {
    config
        .max_concurrent_bidi_streams(VarInt::from_u32(1))
        .max_concurrent_uni_streams(VarInt::from_u32(6))
        .stream_receive_window(VarInt::from_u32(MAX_STREAM_BYTES))
        .receive_window(VarInt::from_u32(2 * MAX_STREAM_BYTES));
}

pub(super) fn negotiated(connection: &Connection) -> Option<Box<dyn Tunnel>> {
    let data = connection.crypto_session().handshake_data()?.downcast::<HandshakeData>().ok()?;
    (data.protocol.as_deref() == Some(ALPN)).then(|| Box::new(Session::New) as _)
}

/// The browser's own settings are not read: one that cannot do WebTransport never asks for it.
enum Session {
    New,
    AwaitingRequest,
    ReadingRequest(Vec<u8>),
    Open,
}

fn request_stream() -> StreamId {
    StreamId::new(Side::Client, Dir::Bi, 0)
}

impl Tunnel for Session {
    fn advance(
        &mut self,
        connection: &mut Connection,
        origins: &Origins,
    ) -> Result<bool, &'static str> {
        if matches!(self, Self::New) {
            send_settings(connection)?;
            *self = Self::AwaitingRequest;
        }
        if matches!(self, Self::AwaitingRequest) && connection.streams().accept(Dir::Bi).is_some() {
            *self = Self::ReadingRequest(Vec::new());
        }
        match self {
            Self::ReadingRequest(request) => {
                read(connection, |bytes| request.extend_from_slice(bytes))?;
                match ConnectRequest::decode(&mut &request[..]) {
                    Ok(request) => {
                        if !origins.allow(request.headers.get("origin").map(|it| it.as_bytes())) {
                            return Err("the page's origin is not one that may join");
                        }
                        accept(connection)?;
                        *self = Self::Open;
                    }
                    Err(ConnectError::UnexpectedEnd)
                        if request.len() < MAX_STREAM_BYTES as usize => {}
                    Err(_) => return Err(BAD_REQUEST),
                }
            }
            // All that a browser still writes is a reason for closing, and then the stream ends.
            Self::Open => read(connection, |_| {})?,
            Self::New | Self::AwaitingRequest => {}
        }
        Ok(matches!(self, Self::Open))
    }

    /// A quarter of the request stream's id (RFC 9297, 2.1).
    fn prefix(&self) -> &'static [u8] {
        &[0]
    }
}

fn send_settings(connection: &mut Connection) -> Result<(), &'static str> {
    let (mut settings, mut bytes) = (Settings::default(), Vec::new());
    settings.enable_webtransport(1);
    settings.encode(&mut bytes);
    let stream = connection.streams().open(Dir::Uni).ok_or(BAD_REQUEST)?;
    write(connection, stream, &bytes)
}

fn accept(connection: &mut Connection) -> Result<(), &'static str> {
    let mut bytes = Vec::new();
    ConnectResponse::OK.encode(&mut bytes).map_err(|_| BAD_REQUEST)?;
    write(connection, request_stream(), &bytes)
}

/// Any real browser has room for these few bytes at once.
fn write(connection: &mut Connection, stream: StreamId, bytes: &[u8]) -> Result<(), &'static str> {
    let written = connection.send_stream(stream).write(bytes);
    if written == Ok(bytes.len()) { Ok(()) } else { Err(BAD_REQUEST) }
}

fn read(connection: &mut Connection, mut on_bytes: impl FnMut(&[u8])) -> Result<(), &'static str> {
    let mut stream = connection.recv_stream(request_stream());
    let mut chunks = stream.read(true).map_err(|_| CLOSED)?;
    let result = loop {
        match chunks.next(usize::MAX) {
            Ok(Some(chunk)) => on_bytes(&chunk.bytes),
            Err(ReadError::Blocked) => break Ok(()),
            Ok(None) | Err(ReadError::Reset(_)) => break Err(CLOSED),
        }
    };
    // Whatever this wants sent rides on the next datagram.
    _ = chunks.finalize();
    result
}
