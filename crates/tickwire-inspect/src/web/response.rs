//! Writing one response.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, BufWriter, Write};

use serde::Serialize;

/// A page may load nothing from elsewhere, run no inline script, and sit in no frame.
const FIXED_HEADERS: &str = "Connection: close\r\n\
    Cache-Control: no-store\r\n\
    X-Content-Type-Options: nosniff\r\n\
    Referrer-Policy: same-origin\r\n\
    Content-Security-Policy: default-src 'self'; img-src 'self' data:; frame-ancestors 'none'\r\n";

type Writer = Box<dyn FnOnce(&mut dyn Write) -> io::Result<()>>;

/// What a handler answers.
pub struct Response {
    status: u16,
    content_type: &'static str,
    body: Body,
}

enum Body {
    Whole(Cow<'static, [u8]>),
    Streamed(Writer),
}

impl Response {
    /// Status 200 with this body.
    pub fn ok(content_type: &'static str, body: impl Into<Cow<'static, [u8]>>) -> Self {
        Self { status: 200, content_type, body: Body::Whole(body.into()) }
    }

    /// Status 200 with a value as JSON.
    pub fn json(value: &impl Serialize) -> Self {
        match serde_json::to_vec(value) {
            Ok(body) => Self::ok("application/json", body),
            Err(cause) => Self::error(500, cause),
        }
    }

    /// A failure, as `{"error": message}`.
    pub fn error(status: u16, message: impl fmt::Display) -> Self {
        Self { status, ..Self::json(&serde_json::json!({ "error": message.to_string() })) }
    }

    /// Server-sent events, one for each line that `events` gives, until it ends or the reader
    /// stops reading. Give an empty line now and then: only a write notices a reader that left.
    pub fn events(events: impl Iterator<Item = String> + 'static) -> Self {
        Self::streamed("text/event-stream", |out| {
            for line in events {
                match line.is_empty() {
                    true => out.write_all(b":\n\n")?,
                    false => write!(out, "data: {line}\n\n")?,
                }
                out.flush()?;
            }
            Ok(())
        })
    }

    /// Status 200 with a body that is never in memory whole. Closing the connection ends it.
    pub(crate) fn streamed(
        content_type: &'static str,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()> + 'static,
    ) -> Self {
        Self { status: 200, content_type, body: Body::Streamed(Box::new(write)) }
    }

    pub(super) fn is_streamed(&self) -> bool {
        matches!(self.body, Body::Streamed(_))
    }

    pub(super) fn write(self, mut stream: impl Write, head_only: bool) -> io::Result<()> {
        let Self { status, content_type, body } = self;
        let mut head = format!("HTTP/1.1 {status} {}\r\n{FIXED_HEADERS}", reason(status));
        if status == 401 {
            head += "WWW-Authenticate: Bearer\r\n";
        }
        if let Body::Whole(bytes) = &body {
            head += &format!("Content-Length: {}\r\n", bytes.len());
        }
        stream.write_all(format!("{head}Content-Type: {content_type}\r\n\r\n").as_bytes())?;
        match body {
            _ if head_only => Ok(()),
            Body::Whole(bytes) => stream.write_all(&bytes),
            Body::Streamed(write) => {
                let mut buffered = BufWriter::new(stream);
                let written = write(&mut buffered).and_then(|()| buffered.flush());
                // Dropped whole, it would wait for a stalled reader a second time.
                drop(buffered.into_parts());
                written
            }
        }
    }
}

fn reason(status: u16) -> &'static str {
    match status {
        200 => "OK",
        400 => "Bad Request",
        401 => "Unauthorized",
        403 => "Forbidden",
        404 => "Not Found",
        405 => "Method Not Allowed",
        408 => "Request Timeout",
        409 => "Conflict",
        411 => "Length Required",
        413 => "Content Too Large",
        431 => "Request Header Fields Too Large",
        503 => "Service Unavailable",
        _ => "Error",
    }
}

impl fmt::Debug for Response {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Response").field("status", &self.status).finish_non_exhaustive()
    }
}
