//! Reading one request, within limits.

use std::borrow::Cow;
use std::fmt;
use std::io::{ErrorKind, Read};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use super::Response;

const MAX_HEAD_BYTES: usize = 16 << 10;
const MAX_HEADERS: usize = 64;
const MAX_BODY_BYTES: usize = 16 << 10;
/// For the whole request, so that a byte a second cannot hold a connection.
const TIME_LIMIT: Duration = Duration::from_secs(5);

/// A request that has passed the server's checks.
pub struct Request {
    method: String,
    path: String,
    query: String,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
}

/// The query and the headers are left out, as either may hold the token.
impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { method, path, .. } = self;
        f.debug_struct("Request")
            .field("method", method)
            .field("path", path)
            .finish_non_exhaustive()
    }
}

impl Request {
    /// `GET`, `POST` and so on. A `HEAD` request reads as `GET`.
    pub fn method(&self) -> &str {
        if self.is_head() { "GET" } else { &self.method }
    }

    /// The path, without the query.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// A parameter of the query, decoded.
    pub fn query(&self, name: &str) -> Option<Cow<'_, str>> {
        let mut parameters = form_urlencoded::parse(self.query.as_bytes());
        parameters.find(|(key, _)| key == name).map(|(_, value)| value)
    }

    /// The body, which is at most 16 KiB.
    pub fn body(&self) -> &[u8] {
        &self.body
    }

    pub(super) fn is_head(&self) -> bool {
        self.method == "HEAD"
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.trim())
    }

    pub(super) fn read(stream: &TcpStream) -> Result<Self, Response> {
        let deadline = Instant::now() + TIME_LIMIT;
        let mut bytes = Vec::new();
        let mut request = loop {
            read_more(stream, &mut bytes, deadline)?;
            match Self::parse_head(&bytes)? {
                Some(request) => break request,
                None if bytes.len() > MAX_HEAD_BYTES => return Err(head_too_large()),
                None => {}
            }
        };
        let length = request.body_length()?;
        while request.body.len() < length {
            read_more(stream, &mut request.body, deadline)?;
        }
        request.body.truncate(length);
        Ok(request)
    }

    fn parse_head(bytes: &[u8]) -> Result<Option<Self>, Response> {
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut head = httparse::Request::new(&mut headers);
        let length = match head.parse(bytes) {
            Ok(httparse::Status::Complete(length)) if length <= MAX_HEAD_BYTES => length,
            Ok(httparse::Status::Partial) => return Ok(None),
            Ok(_) | Err(httparse::Error::TooManyHeaders) => return Err(head_too_large()),
            Err(cause) => return Err(Response::error(400, format!("not plain HTTP/1: {cause}"))),
        };
        let target = head.path.unwrap_or_default();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let text = |header: &httparse::Header| {
            (header.name.to_owned(), String::from_utf8_lossy(header.value).into_owned())
        };
        Ok(Some(Self {
            method: head.method.unwrap_or_default().into(),
            path: path.into(),
            query: query.into(),
            headers: head.headers.iter().map(text).collect(),
            body: bytes[length..].into(),
        }))
    }

    fn body_length(&self) -> Result<usize, Response> {
        if self.header("transfer-encoding").is_some() {
            return Err(Response::error(411, "send the body with a Content-Length"));
        }
        match self.header("content-length").map_or(Ok(0), str::parse) {
            Ok(length @ ..=MAX_BODY_BYTES) => Ok(length),
            Ok(_) => Err(Response::error(413, format!("a body is at most {MAX_BODY_BYTES} bytes"))),
            Err(_) => Err(Response::error(400, "Content-Length is not a number")),
        }
    }
}

fn head_too_large() -> Response {
    let limits = format!("headers are at most {MAX_HEADERS} and {MAX_HEAD_BYTES} bytes");
    Response::error(431, limits)
}

fn read_more(mut stream: &TcpStream, bytes: &mut Vec<u8>, until: Instant) -> Result<(), Response> {
    let mut chunk = [0; 4096];
    // A time-out of zero is an error, which is the answer wanted once the deadline has passed.
    let left = until.saturating_duration_since(Instant::now());
    match stream.set_read_timeout(Some(left)).and_then(|()| stream.read(&mut chunk)) {
        Ok(0) => return Err(Response::error(400, "the request was cut short")),
        Ok(count) => bytes.extend_from_slice(&chunk[..count]),
        Err(error) if error.kind() == ErrorKind::Interrupted => {}
        Err(_) => return Err(Response::error(408, format!("no whole request in {TIME_LIMIT:?}"))),
    }
    Ok(())
}
