//! Recordings of real links. A trace repeats when it ends.

mod capacity;
mod round_trips;

use std::fmt;

use tickwire_table::{Cause, Table};

pub(super) use self::capacity::{Capacity, Cursor};
pub(super) use self::round_trips::RoundTrips;
use super::{LinkSimulation, LinkSimulationError};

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

fn fault(error: tickwire_table::Error) -> Fault {
    (usize::try_from(error.line).ok(), error.cause.to_string())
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
        let text = tickwire_table::read_text(bytes, LinkSimulation::MAX_TRACE_BYTES as u64 >> 20);
        let text = text.map_err(|error| (None, format!("{error} (cut it shorter)")))?;
        // A comment needs its space, since `#DIV/0!` is a bad cell.
        let lines = text.lines().map(|line| if line.starts_with("# ") { "" } else { line });
        let text: String = lines.flat_map(|line| [line, "\n"]).collect();
        match Table::open(text.as_bytes(), &round_trips::COLUMNS) {
            Ok(table) => RoundTrips::parse(table).map(Self::RoundTrips),
            Err(error) if matches!(error.cause, Cause::NotText) => Err(fault(error)),
            Err(_) if file.to_ascii_lowercase().ends_with(".csv") => {
                Err((None, "no header row names the columns `send_ms` and `rtt_ms`".into()))
            }
            Err(_) => Capacity::parse(&text).map(Self::Capacity),
        }
    }
}

impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Trace").field(&self.name).finish()
    }
}
