//! The windowed client: keys, mouse and the frame loop.

mod overlay;
mod paint;

use std::sync::mpsc;
use std::time::{Duration, Instant};

use arena::Error;
use arena::peer::Peer;
use arena::player::Player;
use arena::protocol::{Controls, MAX_CHAT_BYTES, TICK_RATE};
use arena::scene::Scene;
use macroquad::input::{self, KeyCode, MouseButton, is_key_down, is_key_pressed};
use macroquad::window::{Conf, next_frame};
use tickwire::{Tick, Time};

use self::paint::Camera;
use crate::live;

/// The links that the number keys choose.
const LINKS: [(KeyCode, &str); 5] = [
    (KeyCode::Key1, "off"),
    (KeyCode::Key2, "rtt=60ms,jitter=10ms"),
    (KeyCode::Key3, "rtt=200ms"),
    (KeyCode::Key4, "rtt=150ms,jitter=30ms,loss=10%"),
    (KeyCode::Key5, "rtt=400ms,jitter=100ms,loss=25%"),
];

/// How long a closing window waits for the server to hear that the player left.
const GOODBYE: Duration = Duration::from_secs(1);

struct Game {
    peer: Peer,
    player: Player,
    rewinds: bool,
    /// The line of chat being typed.
    draft: Option<String>,
}

pub fn open(peer: Peer, name: &str) -> Result<(), Error> {
    if cfg!(target_os = "linux") && std::env::var_os("DISPLAY").is_none() {
        return Err("there is no display for a window (set DISPLAY, or try `arena trial`)".into());
    }
    let game = Game { peer, player: Player::new(name), rewinds: true, draft: None };
    let window_title = "Tickwire arena".to_owned();
    let conf = Conf { window_title, window_width: 1280, window_height: 640, ..Conf::default() };
    let (sender, outcome) = mpsc::channel();
    macroquad::Window::from_config(conf, async move { drop(sender.send(game.run().await)) });
    outcome.try_recv().unwrap_or(Ok(()))
}

impl Game {
    async fn run(mut self) -> Result<(), Error> {
        let (start, mut deadline) = (Instant::now(), None);
        let now = || Time::from(start.elapsed());
        let mut scene = Scene::default();
        input::prevent_quit();
        while !live::is_over(&self.peer.client)? && deadline.is_none_or(|deadline| now() < deadline)
            || self.peer.migration.is_leaving()
        {
            if input::is_quit_requested() || self.draft.is_none() && is_key_pressed(KeyCode::Escape)
            {
                self.peer.leave();
                deadline.get_or_insert(now() + GOODBYE);
            }
            let camera = Camera::fitted();
            self.peer.receive(now())?;
            self.type_chat();
            let controls = self.read_controls(camera, &scene)?;
            self.player.frame(
                &mut self.peer.client,
                &controls,
                macroquad::time::get_frame_time(),
            )?;
            live::send(&mut self.peer, now());
            scene = Scene::of(&self.peer.client);
            match self.player.kill_cam() {
                Some((past, flashes)) => {
                    camera.paint(&past, flashes);
                    overlay::kill_cam(&past);
                }
                None => camera.paint(&scene, self.player.flashes()),
            }
            overlay::paint(&self, &scene);
            next_frame().await;
        }
        Ok(())
    }

    fn type_chat(&mut self) {
        let mut typed: Vec<char> = std::iter::from_fn(input::get_char_pressed).collect();
        typed.retain(|letter| !letter.is_control());
        let Some(draft) = &mut self.draft else {
            self.draft = is_key_pressed(KeyCode::Enter).then(String::new);
            return;
        };
        draft.extend(typed);
        draft.truncate(draft.floor_char_boundary(MAX_CHAT_BYTES));
        if is_key_pressed(KeyCode::Backspace) {
            draft.pop();
        }
        if is_key_pressed(KeyCode::Enter) && !draft.trim().is_empty() {
            self.player.say(&mut self.peer.client, draft);
        }
        if is_key_pressed(KeyCode::Enter) || is_key_pressed(KeyCode::Escape) {
            self.draft = None;
        }
    }

    fn read_controls(&mut self, camera: Camera, scene: &Scene) -> Result<Controls, Error> {
        let origin = scene.own().map(|own| own.position).unwrap_or_default();
        let aim_radians = (camera.to_metres(input::mouse_position()) - origin).angle();
        if self.draft.is_some() {
            return Ok(Controls { aim_radians, ..Controls::default() });
        }
        self.read_switches()?;
        let held = |keys: [KeyCode; 2]| i8::from(keys.into_iter().any(is_key_down));
        Ok(Controls {
            walk_x: held([KeyCode::D, KeyCode::Right]) - held([KeyCode::A, KeyCode::Left]),
            walk_y: held([KeyCode::S, KeyCode::Down]) - held([KeyCode::W, KeyCode::Up]),
            aim_radians,
            rifle: input::is_mouse_button_down(MouseButton::Left)
                || input::is_mouse_button_pressed(MouseButton::Left),
            rocket: input::is_mouse_button_pressed(MouseButton::Right),
            dash: is_key_pressed(KeyCode::Space),
            without_rewind: !self.rewinds,
        })
    }

    fn read_switches(&mut self) -> Result<(), Error> {
        if let Some(mut playback) = self.peer.client.playback() {
            let (here, leap) = (Tick(playback.position() as u64), u64::from(5 * TICK_RATE));
            match input::get_last_key_pressed() {
                Some(KeyCode::Space) => playback.set_paused(!playback.is_paused()),
                Some(KeyCode::Left) => playback.seek(here - leap),
                Some(KeyCode::Right) => playback.seek(here + leap),
                Some(KeyCode::Up) => playback.set_speed(playback.speed() * 2.0),
                Some(KeyCode::Down) => playback.set_speed(playback.speed() / 2.0),
                _ => {}
            }
        }
        if let Some((_, spec)) = LINKS.iter().find(|(key, _)| is_key_pressed(*key)) {
            self.peer.client.set_link_simulation(spec.parse()?)?;
        }
        if is_key_pressed(KeyCode::P) {
            self.player.set_predicting(&mut self.peer.client, !self.player.is_predicting());
        }
        self.rewinds ^= is_key_pressed(KeyCode::R);
        Ok(())
    }
}
