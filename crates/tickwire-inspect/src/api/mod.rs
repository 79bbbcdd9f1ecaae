//! The routes. A running game and a capture answer the same ones.

mod live;
mod metrics;
mod replay;
mod stream;
mod trace;

use std::str::FromStr;
use std::sync::Arc;

use serde_json::json;

pub(crate) use self::live::Live;
pub(crate) use self::replay::Replay;
use crate::reading::{AlertState, Reading, TableCutter, Tick, Ticks};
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
    Snapshot,
}

/// Where the answers come from.
pub(crate) trait Backend: Send + Sync + 'static {
    fn reading(&self, request: &Request, need: Need) -> Answer<Arc<Reading>>;
    fn ticks(&self, request: &Request) -> Answer<Ticks>;
    fn tick(&self, request: &Request, number: u64) -> Answer<Tick>;
    fn alerts(&self, request: &Request) -> Answer<AlertState>;
    /// The routes that are this backend's alone.
    fn other(&self, request: &Request) -> Option<Answer>;
}

pub(crate) fn serve(
    address: &str,
    token: Option<&str>,
    backend: impl Backend,
) -> Result<WebServer, ListenError> {
    // The server refuses a token that would need escaping here.
    let query = token.map(|token| format!("?token={token}")).unwrap_or_default();
    let page = PAGE.replace("?token=TOKEN", &query);
    WebServer::start(address, token, move |request| {
        let answer = backend.other(request).unwrap_or_else(|| route(&backend, &page, request));
        answer.unwrap_or_else(|refusal| refusal)
    })
}

fn route(backend: &impl Backend, page: &str, request: &Request) -> Answer {
    if request.method() != "GET" {
        let (method, path) = (request.method(), request.path());
        return Err(Response::error(405, format!("`{path}` does not take {method} here")));
    }
    Ok(match request.path() {
        "/" => Response::ok("text/html; charset=utf-8", page.as_bytes().to_vec()),
        "/panel.js" => Response::ok("text/javascript; charset=utf-8", SCRIPT),
        "/panel.css" => Response::ok("text/css; charset=utf-8", STYLE),
        "/api/v1/ledger" => {
            let mut ledger = backend.reading(request, Need::Tables)?.ledger.clone();
            ledger.iter_mut().for_each(|ledger| TableCutter::all_rows().cut(ledger));
            Response::json(&ledger)
        }
        "/api/v1/links" => Response::json(&backend.reading(request, Need::Nothing)?.links),
        "/api/v1/snapshot" => Response::json(&backend.reading(request, Need::Snapshot)?.snapshot),
        "/api/v1/alerts" => Response::json(&backend.alerts(request)?),
        "/api/v1/trace" => Response::json(&trace::events(&backend.ticks(request)?)),
        "/api/v1/ticks" => {
            let mut ticks = backend.ticks(request)?;
            ticks.ticks.iter_mut().for_each(|tick| tick.systems = None);
            let number = |tick: Option<&Tick>| json!(tick.map(|tick| tick.tick));
            let mut answer = json!(ticks);
            answer["oldest"] = number(ticks.ticks.first());
            answer["newest"] = number(ticks.ticks.last());
            Response::json(&answer)
        }
        path => match path.strip_prefix("/api/v1/ticks/") {
            Some(number) => Response::json(&backend.tick(request, whole_number("tick", number)?)?),
            None => return Err(not_found(path)),
        },
    })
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
