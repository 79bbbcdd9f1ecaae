//! What every page does with its client.

use std::time::Duration;

use serde_json::{Value, json};
use tickwire::session::ReconnectTicket;
use tickwire::web::WebClient;
use tickwire::{Client, ClientBuilder, ClientStatus, DisconnectReason, Time};
use wasm_bindgen::JsError;

/// With the ticket of an earlier visit, it takes that seat again.
pub fn connect(builder: ClientBuilder, join: &str, ticket: &[u8]) -> Result<Client, JsError> {
    let builder =
        ReconnectTicket::from_bytes(ticket).into_iter().fold(builder, ClientBuilder::resume);
    Ok(builder.connect(WebClient::connect(join)?)?)
}

/// For a player. The reason's own words are for a programmer.
fn explain(reason: &DisconnectReason, has_joined: bool) -> String {
    use DisconnectReason::*;
    match reason {
        ServerClosed(_) | Kicked(_) | Refused(_) | ServerFull => return reason.to_string(),
        Left => "you left",
        Replaced => "you are playing in another tab",
        SeatExpired => "the match went on without you",
        ProtocolMismatch { .. } | BuildMismatch { .. } | SchemaConflict(_) => {
            "that server has another game, or another version of this one"
        }
        _ if has_joined => "the connection to the server was lost",
        _ => "the server cannot be reached. Check that it is running, and that the fingerprint is its own: a restart changes its join string",
    }
    .into()
}

/// From `performance.now()`.
pub fn time(now_ms: f64) -> Time {
    Duration::try_from_secs_f64(now_ms / 1000.0).unwrap_or_default().into()
}

pub fn status(client: &Client) -> Value {
    let text = match (client.status(), client.disconnect_reason()) {
        (_, Some(reason)) => {
            format!("Disconnected: {}", explain(reason, client.player().is_some()))
        }
        (ClientStatus::Connected, _) => "Connected".to_owned(),
        (ClientStatus::Reconnecting, _) => "Reconnecting…".to_owned(),
        (ClientStatus::Disconnecting, _) => "Leaving…".to_owned(),
        _ => "Connecting…".to_owned(),
    };
    json!({
        "text": text,
        "detail": client.disconnect_reason().map(ToString::to_string),
        "hasLostSeat": client.disconnect_reason() == Some(&DisconnectReason::SeatExpired),
        "isWebSocket": client.address().is_some_and(|it| it.starts_with("ws")),
        "isOver": client.status() == ClientStatus::Disconnected,
        "tick": client.newest_tick().map(|tick| tick.0),
        "rttMs": client.link_stats().and_then(|link| link.rtt).map(|rtt| rtt.as_secs_f64() * 1e3),
    })
}
