//! Answers about a running game, and the few things that a page may change in it.

use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tickwire_core::link::LinkSimulation;
use tickwire_core::tick::TickRing;

use super::{Answer, Backend, Need, metrics, no_ticks, parameter, stream};
use crate::alerts::Setting;
use crate::hub::{Hub, Status, lock};
use crate::reading::{AlertState, End, Reading, Tick, Ticks};
use crate::web::{Request, Response};

pub(crate) struct Live(pub Arc<Hub>);

impl Backend for Live {
    fn reading(&self, request: &Request, need: Need) -> Answer<Arc<Reading>> {
        let reading = match need {
            Need::Nothing => self.0.latest(),
            Need::Tables => self.0.detailed(|reading| reading.detailed),
            Need::Snapshot => return self.snapshot_reading(parameter(request, "player")?),
        };
        reading.ok_or_else(|| self.no_reading())
    }

    fn ticks(&self, _: &Request) -> Answer<Ticks> {
        Ok(Ticks::read(&self.ring()?, 0))
    }

    fn tick(&self, _: &Request, number: u64) -> Answer<Tick> {
        let ring = self.ring()?;
        let tick = Tick::read(&ring, number).map_err(|error| Response::error(404, error))?;
        Ok(tick.with_names(&ring.system_names().map(String::from).collect::<Vec<_>>()))
    }

    fn alerts(&self, _: &Request) -> Answer<AlertState> {
        Ok((&self.0.state().alerts).into())
    }

    fn other(&self, request: &Request) -> Option<Answer> {
        Some(match (request.method(), request.path()) {
            ("GET", "/metrics") => Ok(metrics::respond(&self.0)),
            ("GET", "/api/v1/stream") => stream::open(&self.0),
            ("POST", "/api/v1/simulation") => self.simulate(request),
            ("POST", "/api/v1/snapshot") => self.choose_snapshot(request),
            ("POST", "/api/v1/alerts") => self.configure_alert(request),
            _ => return None,
        })
    }
}

impl Live {
    fn no_reading(&self) -> Response {
        let why = match self.0.signals.status() {
            Status::NoSession => "no session has been supplied: attach a server or a client",
            Status::NotRunning => "no session is running",
            _ => "the game has not ended a tick yet",
        };
        Response::error(503, why)
    }

    fn ring(&self) -> Answer<TickRing> {
        self.0.latest().ok_or_else(|| self.no_reading())?;
        self.0.state().ring.clone().ok_or_else(no_ticks)
    }

    fn snapshot_reading(&self, player: Option<u64>) -> Answer<Arc<Reading>> {
        player.map(|player| self.wish_snapshot(player)).transpose()?;
        let has_it = |reading: &Reading| {
            let snapshot = reading.snapshot.as_ref();
            snapshot.is_some_and(|snapshot| player.is_none() || snapshot.player == player)
        };
        let reading = self.0.detailed(|reading| {
            has_it(reading) || reading.links.links.is_empty() || reading.end == End::Client
        });
        let reading = reading.ok_or_else(|| self.no_reading())?;
        Ok(if has_it(&reading) { reading } else { Arc::default() })
    }

    fn wish_snapshot(&self, player: u64) -> Answer<()> {
        let reading = self.0.latest().ok_or_else(|| self.no_reading())?;
        if !reading.links.links.iter().any(|link| link.player == Some(player)) {
            let advice = "/api/v1/links lists those who are";
            return Err(Response::error(
                404,
                format!("player {player} is not connected: {advice}"),
            ));
        }
        lock(&self.0.signals.wishes).snapshot_player = Some(player);
        Ok(())
    }

    fn choose_snapshot(&self, request: &Request) -> Answer {
        #[derive(Deserialize)]
        struct Choice {
            player: u64,
        }
        let Choice { player } = body(request)?;
        self.wish_snapshot(player)?;
        Ok(Response::json(&json!({ "player": player })))
    }

    fn simulate(&self, request: &Request) -> Answer {
        #[derive(Deserialize)]
        struct Choice {
            spec: String,
        }
        let Choice { spec } = body(request)?;
        // Parsing from a string reads no files, so a request cannot name one.
        let simulation: LinkSimulation =
            spec.parse().map_err(|error| Response::error(400, error))?;
        simulation.check_available().map_err(|error| Response::error(409, error))?;
        self.0.latest().ok_or_else(|| self.no_reading())?;
        let answer = Response::json(&json!({ "description": simulation.to_string() }));
        lock(&self.0.signals.wishes).simulation = Some(simulation);
        Ok(answer)
    }

    fn configure_alert(&self, request: &Request) -> Answer {
        #[derive(Deserialize)]
        struct Change {
            rule: String,
            subject: Option<String>,
            setting: Option<Setting>,
        }
        let Change { rule, subject, setting } = body(request)?;
        let alerts = &mut self.0.state().alerts;
        match (subject.as_deref(), setting) {
            (subject, Some(setting)) => alerts.configure(&rule, subject, setting),
            (Some(subject), None) => alerts.remove_override(&rule, subject),
            (None, None) => return Err(Response::error(400, "give a `setting` or a `subject`")),
        }
        .map_err(|error| Response::error(400, error))?;
        Ok(Response::json(&AlertState::from(&*alerts)))
    }
}

fn body<T: DeserializeOwned>(request: &Request) -> Answer<T> {
    serde_json::from_slice(request.body()).map_err(|cause| {
        Response::error(400, format!("the body is not the JSON expected: {cause}"))
    })
}
