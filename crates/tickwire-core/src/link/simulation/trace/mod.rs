//! Recordings of real links. A trace repeats when it ends.

mod capacity;
mod round_trips;

use std::fmt;

pub(super) use self::capacity::{Capacity, Cursor};
pub(super) use self::round_trips::RoundTrips;
use super::{LinkSimulation, LinkSimulationError, csv};

/// A week. It keeps every sum of trace times far from overflow.
const MAX_TRACE_MS: u64 = 7 * 24 * 3600 * 1000;

#[derive(PartialEq)]
pub(super) struct Trace {
    name: String,
    pub(super) recording: Recording,
}

#[derive(PartialEq)]
pub(super) enum Recording {
    Capacity(Capacity),
    RoundTrips(RoundTrips),
}

/// What is wrong, and on which line.
type Fault = (Option<usize>, String);

/// The lines that hold something, with their numbers. A comment needs its space, since `#DIV/0!`
/// is a bad cell.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_blank = |line: &str| line.chars().all(|c| c.is_whitespace() || ",;|\"".contains(c));
    (1..).zip(text.lines()).filter(move |(_, line)| !is_blank(line) && !line.starts_with("# "))
}

/// A cell as an error shows it: quoted, escaped and short.
fn quoted(cell: &str) -> String {
    format!("{:?}", cell.chars().take(40).collect::<String>())
}

impl Trace {
    pub(super) fn parse(file: &str, bytes: &[u8]) -> Result<Self, LinkSimulationError> {
        let name = file.rsplit(['/', '\\']).next().unwrap_or(file).to_owned();
        match Recording::parse(file, bytes) {
            Ok(recording) => Ok(Self { name, recording }),
            Err((line, cause)) => {
                Err(LinkSimulationError::Trace { file: file.to_owned(), line, cause })
            }
        }
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }
}

impl Recording {
    fn parse(file: &str, bytes: &[u8]) -> Result<Self, Fault> {
        if bytes.len() > LinkSimulation::MAX_TRACE_BYTES {
            let limit_mib = LinkSimulation::MAX_TRACE_BYTES >> 20;
            return Err((None, format!("a trace may be {limit_mib} MiB at most (cut it shorter)")));
        }
        if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\x1f\x8b") {
            return Err((None, "this is an archive or a workbook (save it as plain text)".into()));
        }
        let text = csv::decode(bytes);
        match round_trips::Header::find(&text) {
            Some(header) => RoundTrips::parse(&text, header).map(Self::RoundTrips),
            None if file.to_ascii_lowercase().ends_with(".csv") => {
                Err((None, "no header row names the columns `send_ms` and `rtt_ms`".into()))
            }
            None => Capacity::parse(&text).map(Self::Capacity),
        }
    }
}

impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Trace").field(&self.name).finish()
    }
}
