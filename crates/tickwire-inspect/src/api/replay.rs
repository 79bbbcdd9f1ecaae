//! Answers about a capture, as of the reading that `?at=` names, or else its last.

use std::sync::Arc;

use serde_json::json;

use super::{Answer, Backend, Need, no_ticks, parameter};
use crate::capture::Capture;
use crate::hub::Status;
use crate::reading::{AlertState, Reading, TableCutter, Tick, Ticks};
use crate::web::{Request, Response};

/// Thirty seconds, which fills the lanes.
const WINDOW_READINGS: usize = 120;

pub(crate) struct Replay(pub Capture);

impl Replay {
    fn window(&self, request: &Request, readings: usize) -> Answer<Vec<Reading>> {
        let last = self.0.readings() - 1;
        let at = parameter(request, "at")?.unwrap_or(last);
        if at > last {
            return Err(Response::error(404, format!("the capture has readings 0 to {last}")));
        }
        self.0.window(at, readings).map_err(|error| Response::error(500, error))
    }

    fn history(&self, request: &Request) -> Answer {
        let mut window = self.window(request, WINDOW_READINGS)?;
        for (age, reading) in window.iter_mut().rev().enumerate() {
            reading.ledger.iter_mut().for_each(|ledger| TableCutter::top_rows().cut(ledger));
            if age > 0 {
                (reading.world, reading.alerts) = (None, AlertState::default());
            }
        }
        Ok(Response::json(&window))
    }

    fn introduction(&self) -> Response {
        let capture = json!({
            "readings": self.0.readings(),
            "duration_ms": self.0.duration().as_millis() as u64,
            "cut_short": self.0.is_cut_short(),
        });
        let event =
            json!({ "status": Status::Capture, "title": self.0.name(), "capture": capture });
        Response::events(std::iter::once(event.to_string()))
    }
}

impl Backend for Replay {
    fn reading(&self, request: &Request, _: Need) -> Answer<Arc<Reading>> {
        Ok(Arc::new(self.window(request, 1)?.pop().unwrap_or_default()))
    }

    fn ticks(&self, request: &Request) -> Answer<Ticks> {
        let parts = self.window(request, WINDOW_READINGS)?.into_iter().filter_map(|it| it.ticks);
        let join = |mut earlier: Ticks, later: Ticks| {
            earlier.ticks.extend(later.ticks);
            Ticks { ticks: earlier.ticks, ..later }
        };
        parts.reduce(join).ok_or_else(no_ticks)
    }

    fn tick(&self, request: &Request, number: u64) -> Answer<Tick> {
        let Ticks { ticks, system_names, .. } = self.ticks(request)?;
        if let Some(tick) = ticks.iter().find(|tick| tick.tick == number) {
            return Ok(tick.clone().with_names(&system_names));
        }
        let (oldest, newest) = ticks.first().zip(ticks.last()).ok_or_else(no_ticks)?;
        let window = format!("which holds ticks {} to {}", oldest.tick, newest.tick);
        Err(Response::error(
            404,
            format!("tick {number} is outside this part of the capture, {window}"),
        ))
    }

    fn alerts(&self, request: &Request) -> Answer<AlertState> {
        Ok(self.reading(request, Need::Nothing)?.alerts.clone())
    }

    fn other(&self, request: &Request) -> Option<Answer> {
        match (request.method(), request.path()) {
            ("GET", "/api/v1/stream") => Some(Ok(self.introduction())),
            ("GET", "/api/v1/readings") => Some(self.history(request)),
            _ => None,
        }
    }
}
