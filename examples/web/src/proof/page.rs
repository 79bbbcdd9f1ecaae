//! The browser's end of the comparison.

use serde_json::json;
use tickwire::Client;
use tickwire::mirror::{MirrorClient, MirrorOptions};
use wasm_bindgen::prelude::*;

use super::orbits::{Launch, Orbits};
use super::{digest_line, schema, state_line};
use crate::connection::{connect, status, time};

#[wasm_bindgen]
pub struct Proof {
    client: Client,
    mirror: MirrorClient<Orbits>,
    lines: Vec<String>,
}

#[wasm_bindgen]
impl Proof {
    #[wasm_bindgen(constructor)]
    pub fn new(join: &str) -> Result<Self, JsError> {
        let client = connect(Client::builder(schema()?), join, &[])?;
        let mirror = MirrorClient::new(Orbits, MirrorOptions::default())?;
        Ok(Self { client, mirror, lines: Vec::new() })
    }

    /// `false` once the connection is over.
    pub fn update(&mut self, now_ms: f64) -> bool {
        let client = &mut self.client;
        client.receive(time(now_ms));
        self.mirror.update(client);
        self.lines.extend(self.mirror.world().map(digest_line));
        while let Some(tick) = client.poll_snapshot() {
            let line = |entity| {
                state_line(tick, entity, client.get_at(entity, tick), client.get_at(entity, tick))
            };
            self.lines.extend(client.entities_at(tick).map(line));
        }
        client.send(time(now_ms));
        client.disconnect_reason().is_none()
    }

    /// Whether there was a world to launch a moon into.
    pub fn launch(&mut self) -> bool {
        self.mirror.world().is_some() && self.mirror.submit(&Launch).is_ok()
    }

    /// As JSON.
    pub fn report(&self) -> String {
        let stats = &self.mirror.status().stats;
        let mirror = json!({ "desyncs": stats.desyncs, "digests": stats.digests });
        json!({ "status": status(&self.client), "mirror": mirror, "lines": self.lines }).to_string()
    }
}
