//! The windowed client: keys and the frame loop.

mod actors;
mod brush;
mod overlay;
mod stadium;

use std::sync::mpsc;
use std::time::{Duration, Instant};

use football::bot::Bot;
use football::player::Scene;
use football::protocol::Controls;
use football::{Error, rules};
use macroquad::input::{self, KeyCode, is_key_down, is_key_pressed};
use macroquad::window::{Conf, next_frame};
use tickwire::{Client, DisconnectReason, Time};

use self::actors::Sparks;

/// The links that the number keys choose.
const LINKS: [(KeyCode, &str); 5] = [
    (KeyCode::Key1, "off"),
    (KeyCode::Key2, "rtt=50ms"),
    (KeyCode::Key3, "rtt=150ms"),
    (KeyCode::Key4, "rtt=250ms"),
    (KeyCode::Key5, "rtt=150ms,jitter=30ms,loss=10%"),
];

/// How long a closing window waits for the server to hear that the player left.
const GOODBYE: Duration = Duration::from_secs(1);

struct Game {
    client: Client,
    /// Drives in the player's place.
    autopilot: Option<Bot>,
    /// Outlines where the server last said everything was.
    shows_server: bool,
}

pub fn open(client: Client) -> Result<(), Error> {
    let conf = Conf {
        window_title: "Tickwire football".to_owned(),
        window_width: 1280,
        window_height: 800,
        sample_count: 4,
        ..Conf::default()
    };
    let (game, (sender, outcome)) =
        (Game { client, autopilot: None, shows_server: false }, mpsc::channel());
    macroquad::Window::from_config(conf, async move { drop(sender.send(game.run().await)) });
    outcome.try_recv().unwrap_or(Ok(()))
}

impl Game {
    async fn run(mut self) -> Result<(), Error> {
        let (start, mut closes_at) = (Instant::now(), None);
        let now = || Time::from(start.elapsed());
        let (mut scene, mut sparks) = (Scene::default(), Sparks::default());
        input::prevent_quit();
        while closes_at.is_none_or(|time| now() < time) {
            match self.client.disconnect_reason() {
                Some(DisconnectReason::Left) => break,
                Some(reason) => return Err(reason.to_string().into()),
                None if input::is_quit_requested() || is_key_pressed(KeyCode::Escape) => {
                    self.client.disconnect();
                    closes_at.get_or_insert(now() + GOODBYE);
                }
                None => self.read_switches()?,
            }
            self.client.receive(now());
            let controls = self.autopilot.as_mut().map_or_else(keys, |bot| bot.decide(&scene));
            self.client.predict(&controls, rules::step)?;
            self.client.send(now());

            scene = Scene::of(&self.client);
            stadium::paint(&scene);
            sparks.paint(&scene);
            actors::paint(&scene);
            if self.shows_server {
                actors::outline(&self.client);
            }
            overlay::paint(&self, &scene);
            next_frame().await;
        }
        Ok(())
    }

    fn read_switches(&mut self) -> Result<(), Error> {
        for (_, spec) in LINKS.iter().filter(|(key, _)| is_key_pressed(*key)) {
            self.client.set_link_simulation(spec.parse()?)?;
        }
        if is_key_pressed(KeyCode::B) {
            self.autopilot = self.autopilot.is_none().then(|| Bot::new(0));
        }
        self.shows_server ^= is_key_pressed(KeyCode::G);
        Ok(())
    }
}

fn keys() -> Controls {
    let held = |letter, arrow| Controls::FULL * i8::from(is_key_down(letter) || is_key_down(arrow));
    Controls {
        throttle: held(KeyCode::W, KeyCode::Up) - held(KeyCode::S, KeyCode::Down),
        steer: held(KeyCode::D, KeyCode::Right) - held(KeyCode::A, KeyCode::Left),
        boost: is_key_down(KeyCode::Space),
    }
}
