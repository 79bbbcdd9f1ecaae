//! The arena, with its own rules and prediction compiled to WebAssembly.

use arena::geometry::{Block, Vec2, vec2};
use arena::player::{self, Flash, FlashKind, Player};
use arena::protocol::Controls;
use arena::scene::{Fighter, Scene};
use arena::{host, map, rules};
use serde_json::{Value, json};
use tickwire::Client;
use wasm_bindgen::prelude::*;

use crate::connection::{connect, status, time};

#[wasm_bindgen]
pub struct Arena {
    client: Client,
    player: Player,
    controls: Controls,
    is_rifle_held: bool,
    scene: Scene,
    updated_ms: Option<f64>,
}

#[wasm_bindgen]
impl Arena {
    #[wasm_bindgen(constructor)]
    pub fn new(join: &str, name: &str, ticket: &[u8]) -> Result<Self, JsError> {
        Ok(Self {
            client: connect(player::client(), join, ticket)?,
            player: Player::new(name),
            controls: Controls::default(),
            is_rifle_held: false,
            scene: Scene::default(),
            updated_ms: None,
        })
    }

    /// What never changes, in metres, as JSON.
    pub fn map() -> String {
        json!({
            "floor": rectangle(map::FLOOR),
            "obstacles": map::OBSTACLES.map(rectangle),
            "fighterRadius": rules::FIGHTER_RADIUS,
            "blastRadius": rules::BLAST_RADIUS,
        })
        .to_string()
    }

    /// Sets which way to walk, each from -1 to 1, and the point to aim at.
    pub fn steer(&mut self, walk_x: i8, walk_y: i8, aim_x: f32, aim_y: f32) {
        let origin = self.scene.own().map(|own| own.position).unwrap_or_default();
        let aim_radians = (vec2(aim_x, aim_y) - origin).angle();
        self.controls = Controls { walk_x, walk_y, aim_radians, ..self.controls };
    }

    /// A click that is over within a frame still fires.
    pub fn trigger(&mut self, is_held: bool) {
        self.is_rifle_held = is_held;
        self.controls.rifle |= is_held;
    }

    pub fn rocket(&mut self) {
        self.controls.rocket = true;
    }

    pub fn dash(&mut self) {
        self.controls.dash = true;
    }

    /// Whether it was sent. If not, the log says why.
    pub fn say(&mut self, text: &str) -> bool {
        self.player.say(&mut self.client, text)
    }

    /// Adds a simulated link, as a spec such as `rtt=200ms`.
    pub fn simulate(&mut self, spec: &str) -> Result<(), JsError> {
        Ok(self.client.set_link_simulation(spec.parse()?)?)
    }

    pub fn predict(&mut self, is_on: bool) {
        self.player.set_predicting(&mut self.client, is_on);
    }

    pub fn update(&mut self, now_ms: f64) -> Result<(), JsError> {
        let elapsed_ms = now_ms - self.updated_ms.replace(now_ms).unwrap_or(now_ms);
        self.client.receive(time(now_ms));
        let played = self.player.frame(&mut self.client, &self.controls, (elapsed_ms / 1e3) as f32);
        self.client.send(time(now_ms));
        self.controls =
            Controls { rifle: self.is_rifle_held, rocket: false, dash: false, ..self.controls };
        self.scene = Scene::of(&self.client);
        played.map_err(|error| JsError::new(&error.to_string()))
    }

    /// All that there is to draw, as JSON.
    pub fn frame(&self) -> String {
        let kill_cam = self.player.kill_cam();
        let (scene, flashes) = match &kill_cam {
            Some((past, flashes)) => (past, *flashes),
            None => (&self.scene, self.player.flashes()),
        };
        json!({
            "status": status(&self.client),
            "isKillCam": kill_cam.is_some(),
            "fighters": scene.fighters.iter().map(fighter).collect::<Value>(),
            "rockets": scene.rockets.iter().map(|&(at, _)| json!(point(at))).collect::<Value>(),
            "flashes": flashes.iter().map(flash).collect::<Value>(),
            "ghost": scene.ghost.map(point),
            "rocketCharge": scene.rocket_charge,
            "dashCharge": scene.dash_charge,
            "log": self.player.log().collect::<Value>(),
        })
        .to_string()
    }

    pub fn ticket(&self) -> Option<Vec<u8>> {
        self.client
            .ticket()
            .filter(|_| self.client.disconnect_reason().is_none())
            .map(|it| it.to_bytes())
    }

    pub fn leave(&mut self) {
        self.client.disconnect();
    }
}

fn point(at: Vec2) -> [f32; 2] {
    [at.x, at.y]
}

fn rectangle(Block { min, max }: Block) -> [f32; 4] {
    [min.x, min.y, max.x - min.x, max.y - min.y]
}

fn fighter(fighter: &Fighter) -> Value {
    json!({
        "index": fighter.entity.index(),
        "at": point(fighter.position),
        "aim": fighter.aim_radians,
        "health": f32::from(fighter.health) / f32::from(host::FULL_HEALTH),
        "isDown": fighter.is_down,
        "isOwn": fighter.is_own,
        "name": fighter.profile.name,
        "score": fighter.profile.score,
    })
}

fn flash(flash: &Flash) -> Value {
    let (kind, from) = match flash.kind {
        FlashKind::Tracer { from } => ("tracer", from),
        FlashKind::Hit => ("hit", flash.at),
        FlashKind::Blast => ("blast", flash.at),
    };
    json!({ "kind": kind, "from": point(from), "at": point(flash.at), "progress": flash.progress })
}
