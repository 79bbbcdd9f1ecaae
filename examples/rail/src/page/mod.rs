//! A player's web page. Its requests are answered on the game's thread, between frames.

mod commands;
mod views;

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use anyhow::{Result, bail};
use serde_json::Value;
use tickwire::inspect::web::{Request, Response, WebServer};

use crate::player::Player;

const MAX_WAITING_REQUESTS: usize = 64;

struct Question {
    route: String,
    body: Vec<u8>,
    answer: SyncSender<Result<Value>>,
}

pub(crate) struct Page {
    // Dropped first, which releases the requests that the server would otherwise wait for.
    questions: Receiver<Question>,
    web: WebServer,
}

impl Page {
    pub(crate) fn start(address: &str) -> Result<Self> {
        let (ask, questions) = sync_channel(MAX_WAITING_REQUESTS);
        let web = WebServer::start(address, None, move |request| respond(request, &ask))?;
        Ok(Self { questions, web })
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
        "GET /api/accounts" => Ok(player.mirror.world().map(views::accounts).into()),
        "POST /api/command" => {
            commands::obey(player, serde_json::from_slice(body)?).map(|()| Value::Null)
        }
        _ => bail!("there is no `{route}`"),
    }
}

fn respond(request: &Request, ask: &SyncSender<Question>) -> Response {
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
        path => {
            let (answer, answered) = sync_channel(1);
            let route = format!("{} {path}", request.method());
            let asked =
                ask.try_send(Question { route, body: request.body().to_vec(), answer }).ok();
            match asked.and_then(|()| answered.recv().ok()) {
                Some(Ok(value)) => Response::json(&value),
                Some(Err(error)) => Response::error(400, error),
                None => Response::error(503, "the game is busy or has stopped"),
            }
        }
    }
}
