//! A player's web page. Its requests are answered on the game's thread, between frames.

mod accounts;
mod commands;
mod ids;
mod views;

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use anyhow::{Result, bail};
use serde_json::Value;
use tickwire::inspect::web::{Request, Response, WebServer};

use crate::player::Player;

const MAX_WAITING_REQUESTS: usize = 64;

/// A request for the game's last words is held for this long, and the page then asks again.
const ENDING_WAIT: Duration = Duration::from_secs(10);

/// How long those requests get to carry the words away.
const FAREWELL: Duration = Duration::from_millis(500);

/// A hidden tab polls too seldom to catch the end, so it keeps a request waiting here.
#[derive(Default)]
struct Ending {
    words: Mutex<Option<String>>,
    came: Condvar,
}

impl Ending {
    fn wait(&self) -> Option<String> {
        let words = self.words.lock().ok()?;
        self.came.wait_timeout_while(words, ENDING_WAIT, |words| words.is_none()).ok()?.0.clone()
    }
}

struct Question {
    route: String,
    body: Vec<u8>,
    answer: SyncSender<Result<Value>>,
}

pub(crate) struct Page {
    // Dropped first, which releases the requests that the server would otherwise wait for.
    questions: Receiver<Question>,
    web: WebServer,
    ending: Arc<Ending>,
}

impl Page {
    pub(crate) fn start(address: &str) -> Result<Self> {
        let (ask, questions) = sync_channel(MAX_WAITING_REQUESTS);
        let ending = Arc::new(Ending::default());
        let theirs = Arc::clone(&ending);
        let web = WebServer::start(address, None, move |request| respond(request, &ask, &theirs))?;
        Ok(Self { questions, web, ending })
    }

    /// Tells the open pages how the game ended.
    pub(crate) fn end(self, words: String) {
        if let Ok(mut slot) = self.ending.words.lock() {
            *slot = Some(words);
        }
        self.ending.came.notify_all();
        std::thread::sleep(FAREWELL);
    }

    pub(crate) fn url(&self) -> String {
        self.web.url()
    }

    pub(crate) fn answer(&self, player: &mut Player) {
        for Question { route, body, answer } in self.questions.try_iter().take(MAX_WAITING_REQUESTS)
        {
            // The browser may have gone meanwhile.
            answer.send(route_to(player, &route, &body)).ok();
        }
    }
}

fn route_to(player: &mut Player, route: &str, body: &[u8]) -> Result<Value> {
    match route {
        "GET /api/live" => Ok(views::live(player)),
        "GET /api/map" => Ok(views::map(player)),
        "GET /api/accounts" => {
            Ok(player.mirror.world().map(|world| accounts::books(world, &player.labels)).into())
        }
        "POST /api/quote" => Ok(views::quote(player, serde_json::from_slice(body)?)),
        "POST /api/details" => Ok(views::details(player, serde_json::from_slice(body)?)),
        "POST /api/command" => {
            commands::obey(player, serde_json::from_slice(body)?).map(|()| Value::Null)
        }
        _ => bail!("there is no `{route}`"),
    }
}

fn respond(request: &Request, ask: &SyncSender<Question>, ending: &Ending) -> Response {
    match request.path() {
        "/" => {
            Response::ok("text/html; charset=utf-8", &include_bytes!("../../assets/index.html")[..])
        }
        "/page.js" => Response::ok(
            "text/javascript; charset=utf-8",
            &include_bytes!("../../assets/page.js")[..],
        ),
        "/page.css" => {
            Response::ok("text/css; charset=utf-8", &include_bytes!("../../assets/page.css")[..])
        }
        "/api/ending" => Response::json(&ending.wait()),
        path => {
            let (answer, answered) = sync_channel(1);
            let route = format!("{} {path}", request.method());
            let asked =
                ask.try_send(Question { route, body: request.body().to_vec(), answer }).ok();
            match asked.and_then(|()| answered.recv().ok()) {
                Some(Ok(value)) => Response::json(&value),
                Some(Err(error)) => Response::error(400, format!("{error:#}")),
                None => Response::error(503, "the game is busy or has stopped"),
            }
        }
    }
}
