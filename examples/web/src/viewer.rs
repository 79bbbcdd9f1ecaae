//! A client with no game code. It draws any world from the schema that the server sends.

use serde_json::{Value as Json, json};
use tickwire::schema::{ComponentId, Schema, Value};
use tickwire::{Client, Entity};
use wasm_bindgen::prelude::*;

use crate::connection::{connect, status, time};

#[wasm_bindgen]
pub struct Viewer {
    client: Client,
}

/// The first component with fields named `x` and `y`, and where those are in it.
fn place_fields(schema: &Schema) -> Option<(ComponentId, usize, usize)> {
    schema.components().iter().find_map(|component| {
        let index = |axis| {
            component
                .fields()
                .iter()
                .position(|field| field.name().rsplit('.').next() == Some(axis))
        };
        Some((component.id(), index("x")?, index("y")?))
    })
}

#[wasm_bindgen]
impl Viewer {
    #[wasm_bindgen(constructor)]
    pub fn new(join: &str) -> Result<Self, JsError> {
        Ok(Self { client: connect(Client::without_schema(), join, &[])? })
    }

    pub fn update(&mut self, now_ms: f64) {
        self.client.receive(time(now_ms));
        while self.client.poll_event().is_some() || self.client.poll_change().is_some() {}
        self.client.send(time(now_ms));
    }

    /// The connection's status and everything that has a place, as JSON.
    pub fn frame(&self) -> String {
        let place = self.client.schema().and_then(place_fields);
        let dots: Vec<_> =
            self.client.entities().filter_map(|entity| self.dot(entity, place?)).collect();
        let entities = self.client.entities().count();
        json!({ "status": status(&self.client), "entities": entities, "dots": dots }).to_string()
    }

    pub fn leave(&mut self) {
        self.client.disconnect();
    }
}

impl Viewer {
    /// An entity's first enum is taken for its kind, and its first text for its name.
    fn dot(&self, entity: Entity, (place, x, y): (ComponentId, usize, usize)) -> Option<Json> {
        let client = &self.client;
        let at = client.values(entity, place)?;
        let (mut kind, mut name) = (None, None);
        for value in client.components(entity).filter_map(|id| client.values(entity, id)).flatten()
        {
            match value {
                Value::Variant(variant, _) => kind = kind.or(Some(variant.to_string())),
                Value::Text(text) => name = name.or(Some(text)),
                _ => {}
            }
        }
        let is_own = client.player().is_some() && client.owner(entity) == client.player();
        let (x, y) =
            (at[x].as_f64().filter(|x| x.is_finite())?, at[y].as_f64().filter(|y| y.is_finite())?);
        Some(json!({ "x": x, "y": y, "kind": kind, "name": name, "isOwn": is_own }))
    }
}
