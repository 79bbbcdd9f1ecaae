//! The routes. A running game and a capture answer the same ones.

mod labels;
mod live;
mod metrics;
mod recorded;
mod replay;
mod stream;
mod trace;
#[cfg(test)]
mod typescript;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::str::FromStr;
use std::sync::{Arc, Mutex};

use serde::{Serialize, Serializer};
use serde_json::json;

pub(crate) use self::live::Live;
pub(crate) use self::recorded::Recorded;
pub use self::replay::ReplayPage;
use crate::analysis;
use crate::hub::lock;
use crate::reading::{AlertState, Reading, Snapshot, TableCutter, Tick};
use crate::web::{ListenError, Request, Response, WebServer};

const PAGE: &str = include_str!("../../assets/index.html");
const SCRIPT: &[u8] = include_bytes!("../../assets/panel.js");
const STYLE: &[u8] = include_bytes!("../../assets/panel.css");

/// The error is the response that says why not.
type Answer<T = Response> = Result<T, Response>;

/// What a request needs of a reading, beyond what every one has.
#[derive(Clone, Copy)]
pub(crate) enum Need {
    Nothing,
    Tables,
}

/// Ticks that are read one at a time, as the answer is written.
pub(crate) struct TickSource {
    base_ms: f64,
    system_names: Vec<String>,
    ticks: Box<dyn Iterator<Item = Tick>>,
}

/// The answer of `alerts`.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct AlertsAnswer {
    #[serde(flatten)]
    state: AlertState,
    /// For each rule, who or what it is watching.
    subjects: BTreeMap<String, Vec<String>>,
}

impl AlertsAnswer {
    fn new(state: AlertState, reading: Option<&Reading>) -> Self {
        let subjects = state.rules.iter().map(|rule| {
            let subjects = reading.map(|reading| analysis::subjects(rule.name(), reading));
            (rule.name().to_owned(), subjects.unwrap_or_default())
        });
        Self { subjects: subjects.collect(), state }
    }
}

/// Where the answers come from.
pub(crate) trait Backend: Send + Sync + 'static {
    fn reading(&self, request: &Request, need: Need) -> Answer<Arc<Reading>>;
    fn snapshot(&self, request: &Request, player: Option<u64>) -> Answer<Option<Arc<Snapshot>>>;
    fn ticks(&self, request: &Request) -> Answer<TickSource>;
    fn tick(&self, request: &Request, number: u64) -> Answer<Tick>;
    fn alerts(&self, request: &Request) -> Answer<AlertsAnswer>;
    /// The routes that are this backend's alone.
    fn other(&self, request: &Request) -> Option<Answer>;
}

pub(crate) fn serve(
    address: &str,
    token: Option<&str>,
    backend: impl Backend,
) -> Result<WebServer, ListenError> {
    let page = page(token);
    // Requests for one reading share its sorted tables.
    let cutter = Mutex::new(TableCutter::all_rows());
    WebServer::start(address, token, move |request| {
        let answer = backend.other(request).or_else(|| page_file(&page, request));
        let answer = answer.unwrap_or_else(|| route(&backend, &cutter, request));
        answer.unwrap_or_else(|refusal| refusal)
    })
}

fn page(token: Option<&str>) -> String {
    // The server refuses a token that would need escaping here.
    let query = token.map(|token| format!("?token={token}")).unwrap_or_default();
    PAGE.replace("?token=TOKEN", &query)
}

/// The page and its files. It refuses whatever is not a `GET`.
fn page_file(page: &str, request: &Request) -> Option<Answer> {
    Some(Ok(match (request.method(), request.path()) {
        ("GET", "/") => Response::ok("text/html; charset=utf-8", page.as_bytes().to_vec()),
        ("GET", "/panel.js") => Response::ok("text/javascript; charset=utf-8", SCRIPT),
        ("GET", "/panel.css") => Response::ok("text/css; charset=utf-8", STYLE),
        ("GET", _) => return None,
        (method, path) => {
            return Some(Err(Response::error(
                405,
                format!("`{path}` does not take {method} here"),
            )));
        }
    }))
}

fn route(backend: &impl Backend, cutter: &Mutex<TableCutter>, request: &Request) -> Answer {
    Ok(match request.path() {
        "/api/v1/ledger" => {
            let mut ledger = backend.reading(request, Need::Tables)?.ledger.clone();
            ledger.iter_mut().for_each(|ledger| lock(cutter).cut(ledger));
            streamed_json(move |out| Ok(serde_json::to_writer(out, &ledger)?))
        }
        "/api/v1/links" => Response::json(&backend.reading(request, Need::Nothing)?.links),
        "/api/v1/snapshot" => {
            Response::json(&backend.snapshot(request, parameter(request, "player")?)?)
        }
        "/api/v1/alerts" => Response::json(&backend.alerts(request)?),
        "/api/v1/trace" => {
            let source = backend.ticks(request)?;
            streamed_json(|out| trace::write(out, source))
        }
        "/api/v1/ticks" => {
            let source = backend.ticks(request)?;
            streamed_json(|out| write_ticks(out, source))
        }
        path => match path.strip_prefix("/api/v1/ticks/") {
            Some(number) => Response::json(&backend.tick(request, whole_number("tick", number)?)?),
            None => return Err(not_found(path)),
        },
    })
}

fn streamed_json(write: impl FnOnce(&mut dyn Write) -> io::Result<()> + 'static) -> Response {
    Response::streamed("application/json", write)
}

fn write_array(out: &mut dyn Write, items: impl Iterator<Item: Serialize>) -> io::Result<()> {
    Ok(serde_json::Serializer::new(out).collect_seq(items)?)
}

fn write_ticks(out: &mut dyn Write, source: TickSource) -> io::Result<()> {
    let (base_ms, names) = (json!(source.base_ms), json!(source.system_names));
    write!(out, r#"{{"base_ms":{base_ms},"system_names":{names},"ticks":"#)?;
    let (mut oldest, mut newest) = (None, None);
    let ticks = source.ticks.map(|tick| {
        (oldest, newest) = (oldest.or(Some(tick.tick)), Some(tick.tick));
        Tick { systems: None, ..tick }
    });
    write_array(out, ticks)?;
    write!(out, r#","oldest":{},"newest":{}}}"#, json!(oldest), json!(newest))
}

fn not_found(path: &str) -> Response {
    let known = "ledger, links, snapshot, ticks, ticks/N, alerts, trace and stream";
    Response::error(404, format!("there is nothing at `{path}`; /api/v1/ has {known}"))
}

fn no_ticks() -> Response {
    Response::error(404, "this end records no ticks")
}

fn whole_number<T: FromStr>(name: &str, text: &str) -> Answer<T> {
    text.parse().map_err(|_| Response::error(400, format!("{name} `{text}` is not a whole number")))
}

fn parameter<T: FromStr>(request: &Request, name: &str) -> Answer<Option<T>> {
    request.query(name).map(|text| whole_number(name, &text)).transpose()
}
