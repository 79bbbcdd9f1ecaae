//! Answers about a capture, as of the reading that `?at=` names, or else its last.

use std::sync::{Arc, OnceLock};

use serde_json::json;

use super::stream::{CaptureSummary, Heading};
use super::{
    AlertsAnswer, Answer, Backend, Need, TickSource, no_ticks, parameter, streamed_json,
    write_array,
};
use crate::capture::{Capture, Timeline};
use crate::hub::Status;
use crate::reading::{AlertState, Reading, Snapshot, TableCutter, Tick, Ticks};
use crate::web::{Request, Response};

/// Thirty seconds, which fills the lanes.
const WINDOW_READINGS: usize = 120;

pub(crate) struct Recorded {
    capture: Arc<Capture>,
    opening: OnceLock<usize>,
    timeline: OnceLock<Timeline>,
}

impl Recorded {
    pub fn new(capture: Capture) -> Self {
        Self { capture: Arc::new(capture), opening: OnceLock::new(), timeline: OnceLock::new() }
    }

    /// The reading asked for, with its number.
    fn at(&self, request: &Request) -> Answer<(usize, Reading)> {
        let last = self.capture.readings() - 1;
        let at = parameter(request, "at")?.unwrap_or(last);
        if at > last {
            return Err(Response::error(404, format!("the capture has readings 0 to {last}")));
        }
        Ok((at, self.capture.reading(at).map_err(|error| Response::error(500, error))?))
    }

    /// The window's readings of `session` before number `at`. A damaged one leaves a gap.
    fn before(&self, at: usize, session: u64) -> impl Iterator<Item = Reading> + use<> {
        let capture = self.capture.clone();
        let numbers = at.saturating_sub(WINDOW_READINGS - 1)..at;
        let readings = numbers.filter_map(move |number| capture.reading(number).ok());
        readings.filter(move |reading| reading.session == session)
    }

    fn history(&self, request: &Request) -> Answer {
        let (at, newest) = self.at(request)?;
        let earlier = self.before(at, newest.session);
        let earlier =
            earlier.map(|it| Reading { world: None, alerts: AlertState::default(), ..it });
        let window = earlier.chain([newest]).map(|mut reading| {
            reading.ledger.iter_mut().for_each(|ledger| TableCutter::top_rows().cut(ledger));
            reading
        });
        Ok(streamed_json(|out| write_array(out, window)))
    }

    fn introduction(&self) -> Response {
        let capture = Some(CaptureSummary {
            readings: self.capture.readings(),
            duration_ms: self.capture.duration().as_millis() as u64,
            cut_short: self.capture.is_cut_short(),
            opening: *self.opening.get_or_init(|| self.capture.opening()),
        });
        let (status, title) = (Status::Capture, self.capture.name());
        let heading = Heading { status, title, run: 0, session: 0, capture_error: None, capture };
        Response::events(std::iter::once(json!(heading).to_string()))
    }
}

impl Backend for Recorded {
    fn reading(&self, request: &Request, _: Need) -> Answer<Arc<Reading>> {
        Ok(Arc::new(self.at(request)?.1))
    }

    fn snapshot(&self, request: &Request, player: Option<u64>) -> Answer<Option<Arc<Snapshot>>> {
        Ok(self.at(request)?.1.snapshot_of(player).cloned())
    }

    fn ticks(&self, request: &Request) -> Answer<TickSource> {
        let (at, newest) = self.at(request)?;
        let Ticks { base_ms, system_names, ticks } = newest.ticks.ok_or_else(no_ticks)?;
        let earlier = self.before(at, newest.session).filter_map(|reading| reading.ticks);
        let ticks = Box::new(earlier.flat_map(|part| part.ticks).chain(ticks));
        Ok(TickSource { base_ms, system_names, ticks })
    }

    fn tick(&self, request: &Request, number: u64) -> Answer<Tick> {
        let TickSource { ticks, system_names, .. } = self.ticks(request)?;
        let (mut oldest, mut newest) = (None, 0);
        for tick in ticks {
            if tick.tick == number {
                return Ok(tick.with_names(&system_names));
            }
            (oldest, newest) = (oldest.or(Some(tick.tick)), tick.tick);
        }
        let window = format!("which holds ticks {} to {newest}", oldest.ok_or_else(no_ticks)?);
        Err(Response::error(
            404,
            format!("tick {number} is outside this part of the capture, {window}"),
        ))
    }

    fn alerts(&self, request: &Request) -> Answer<AlertsAnswer> {
        let (_, reading) = self.at(request)?;
        Ok(AlertsAnswer::new(reading.alerts.clone(), Some(&reading)))
    }

    fn other(&self, request: &Request) -> Option<Answer> {
        Some(match (request.method(), request.path()) {
            ("GET", "/api/v1/stream") => Ok(self.introduction()),
            ("GET", "/api/v1/readings") => self.history(request),
            ("GET", "/api/v1/timeline") => {
                Ok(Response::json(self.timeline.get_or_init(|| self.capture.timeline())))
            }
            _ => return None,
        })
    }
}
