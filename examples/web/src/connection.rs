//! What every page does with its client.

use std::time::Duration;

use serde_json::{Value, json};
use tickwire::web::WebClient;
use tickwire::{Client, ClientBuilder, ClientStatus, Time};
use wasm_bindgen::JsError;

pub fn connect(builder: ClientBuilder, join: &str) -> Result<Client, JsError> {
    Ok(builder.connect(WebClient::connect(join)?)?)
}

/// From `performance.now()`.
pub fn time(now_ms: f64) -> Time {
    Duration::try_from_secs_f64(now_ms / 1000.0).unwrap_or_default().into()
}

pub fn status(client: &Client) -> Value {
    let text = match (client.status(), client.disconnect_reason()) {
        (_, Some(reason)) => format!("Disconnected: {reason}"),
        (ClientStatus::Connected, _) => "Connected".to_owned(),
        (ClientStatus::Reconnecting, _) => "Reconnecting…".to_owned(),
        (ClientStatus::Disconnecting, _) => "Leaving…".to_owned(),
        _ => "Connecting…".to_owned(),
    };
    json!({
        "text": text,
        "isOver": client.status() == ClientStatus::Disconnected,
        "tick": client.newest_tick().map(|tick| tick.0),
        "rttMs": client.link_stats().and_then(|link| link.rtt).map(|rtt| rtt.as_secs_f64() * 1e3),
    })
}
