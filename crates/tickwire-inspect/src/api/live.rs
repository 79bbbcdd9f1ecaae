//! Answers about a running game, and the few things that a page may change in it.

use std::sync::{Arc, Mutex};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tickwire_core::link::LinkSimulation;
use tickwire_core::tick::TickRing;

use super::labels::Labels;
use super::{
    AlertsAnswer, Answer, Backend, Need, TickSource, metrics, no_ticks, parameter, stream,
};
use crate::alerts::{AlertError, Setting};
use crate::analysis;
use crate::hub::{Hub, Status, lock};
use crate::reading::{End, Reading, Snapshot, Tick, millis};
use crate::web::{Request, Response};

pub(crate) struct Live {
    hub: Arc<Hub>,
    labels: Mutex<Labels>,
}

impl Backend for Live {
    fn reading(&self, _: &Request, need: Need) -> Answer<Arc<Reading>> {
        let reading = match need {
            Need::Nothing => self.hub.latest(),
            Need::Tables => self.hub.detailed(|reading| reading.detailed),
        };
        reading.ok_or_else(|| self.no_reading())
    }

    fn snapshot(&self, _: &Request, player: Option<u64>) -> Answer<Option<Arc<Snapshot>>> {
        if let Some(player) = player {
            self.check_connected(player)?;
            self.hub.signals.watch_snapshots(player);
        }
        let reading = self.hub.detailed(|reading| {
            let expects_none = reading.links.links.is_empty() || reading.end == End::Client;
            expects_none || reading.snapshot_of(player).is_some()
        });
        Ok(reading.ok_or_else(|| self.no_reading())?.snapshot_of(player).cloned())
    }

    fn ticks(&self, _: &Request) -> Answer<TickSource> {
        let ring = self.ring()?;
        Ok(TickSource {
            base_ms: millis(ring.base_interval()),
            system_names: ring.system_names().map(String::from).collect(),
            ticks: Box::new(Tick::read_from(ring, 0)),
        })
    }

    fn tick(&self, _: &Request, number: u64) -> Answer<Tick> {
        let ring = self.ring()?;
        let tick = Tick::read(&ring, number).map_err(|error| Response::error(404, error))?;
        Ok(tick.with_names(&ring.system_names().map(String::from).collect::<Vec<_>>()))
    }

    fn alerts(&self, _: &Request) -> Answer<AlertsAnswer> {
        let state = (&self.hub.state().alerts).into();
        Ok(AlertsAnswer::new(state, self.hub.latest().as_deref()))
    }

    fn other(&self, request: &Request) -> Option<Answer> {
        Some(match (request.method(), request.path()) {
            ("GET", "/metrics") => Ok(metrics::respond(&self.hub, &mut lock(&self.labels))),
            ("GET", "/api/v1/stream") => {
                parameter(request, "player").and_then(|player| stream::open(&self.hub, player))
            }
            ("POST", "/api/v1/simulation") => self.simulate(request),
            ("POST", "/api/v1/snapshot") => self.choose_snapshot(request),
            ("POST", "/api/v1/alerts") => self.configure_alert(request),
            _ => return None,
        })
    }
}

impl Live {
    pub fn new(hub: Arc<Hub>) -> Self {
        Self { hub, labels: Mutex::default() }
    }

    fn no_reading(&self) -> Response {
        let why = match self.hub.signals.status() {
            Status::NoSession => "no session has been supplied: attach a server or a client",
            Status::NotRunning => "no session is running",
            _ => "the game has not ended a tick yet",
        };
        Response::error(503, why)
    }

    fn ring(&self) -> Answer<TickRing> {
        self.hub.latest().ok_or_else(|| self.no_reading())?;
        self.hub.state().ring.clone().ok_or_else(no_ticks)
    }

    fn check_connected(&self, player: u64) -> Answer<()> {
        let reading = self.hub.latest().ok_or_else(|| self.no_reading())?;
        if !reading.links.links.iter().any(|link| link.player == Some(player)) {
            let advice = "/api/v1/links lists those who are";
            return Err(Response::error(
                404,
                format!("player {player} is not connected: {advice}"),
            ));
        }
        Ok(())
    }

    fn choose_snapshot(&self, request: &Request) -> Answer {
        #[derive(Deserialize)]
        struct Choice {
            player: u64,
        }
        let Choice { player } = body(request)?;
        self.check_connected(player)?;
        lock(&self.hub.signals.wishes).default_player = Some(player);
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
        self.hub.latest().ok_or_else(|| self.no_reading())?;
        let answer = Response::json(&json!({ "description": simulation.to_string() }));
        lock(&self.hub.signals.wishes).simulation = Some(simulation);
        Ok(answer)
    }

    fn configure_alert(&self, request: &Request) -> Answer {
        #[derive(Deserialize)]
        struct Change {
            rule: String,
            subject: Option<String>,
            setting: Option<Parts>,
        }
        /// What is left out stays as it is, whoever set it.
        #[derive(Deserialize)]
        struct Parts {
            enabled: Option<bool>,
            threshold: Option<f64>,
            hold_ms: Option<u64>,
        }
        let Change { rule, subject, setting } = body(request)?;
        let refuse = |error| Response::error(400, error);
        let reading = self.hub.latest().unwrap_or_default();
        let mut state = self.hub.state();
        let known = state.alerts.rules().find(|known| known.name() == rule);
        let known = known.ok_or_else(|| refuse(AlertError::UnknownRule(rule.clone())))?;
        match (subject.as_deref(), setting) {
            (subject, Some(parts)) => {
                if let Some(subject) = subject.filter(|subject| !known.has_override(subject)) {
                    analysis::check_subject(&rule, subject, &reading)
                        .map_err(|error| Response::error(400, error))?;
                }
                let old = subject.map_or(known.setting(), |subject| known.setting_for(subject));
                let setting = Setting {
                    enabled: parts.enabled.unwrap_or(old.enabled),
                    threshold: parts.threshold.unwrap_or(old.threshold),
                    hold_ms: parts.hold_ms.unwrap_or(old.hold_ms),
                };
                state.alerts.configure(&rule, subject, setting)
            }
            (Some(subject), None) => state.alerts.remove_override(&rule, subject),
            (None, None) => return Err(Response::error(400, "give a `setting` or a `subject`")),
        }
        .map_err(refuse)?;
        drop(state);
        Ok(Response::json(&self.alerts(request)?))
    }
}

fn body<T: DeserializeOwned>(request: &Request) -> Answer<T> {
    serde_json::from_slice(request.body()).map_err(|cause| {
        Response::error(400, format!("the body is not the JSON expected: {cause}"))
    })
}
