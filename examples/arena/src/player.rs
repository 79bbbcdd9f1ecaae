//! The client's part of the game, for a window, a page or a bot.

use std::collections::VecDeque;
use std::time::Duration;

use tickwire::prediction::PredictionOptions;
use tickwire::{Channel, Client, ClientBuilder, ClientEvent, Time};

use crate::Error;
use crate::geometry::{Ray, Vec2};
use crate::protocol::{
    self, Blast, Controls, MAX_CHAT_BYTES, MAX_NAME_BYTES, Notice, Position, Rename, Say, Shot,
};
use crate::rules::{self, Effect};
use crate::scene::Scene;

const FLASH_SECONDS: f32 = 0.3;
const LOG_LINES: usize = 6;
const REMEMBERED_BLASTS: usize = 4;

/// A client with the arena's schema.
pub fn client() -> ClientBuilder {
    Client::builder(protocol::schema())
}

/// Something that is drawn for a moment.
#[derive(Clone, Copy, Debug)]
pub struct Flash {
    /// What it is.
    pub kind: FlashKind,
    /// Where it is, or ends.
    pub at: Vec2,
    /// From 0 when it appears to 1 when it is gone.
    pub progress: f32,
}

/// What a [`Flash`] shows.
#[derive(Clone, Copy, Debug)]
pub enum FlashKind {
    /// The line of a rifle shot.
    Tracer {
        /// Where the shot began.
        from: Vec2,
    },
    /// A hit that the server has confirmed.
    Hit,
    /// A rocket's explosion.
    Blast,
}

/// Plays the match on a client. Draw it from a [`Scene`] and the flashes.
#[derive(Debug, Default)]
pub struct Player {
    name: String,
    is_predicting: bool,
    effects: Vec<Effect>,
    flashes: Vec<Flash>,
    /// Explosions that were predicted, and are not to be shown again when the server reports them.
    predicted_blasts: VecDeque<Vec2>,
    log: VecDeque<String>,
    kill_cam: Option<Box<KillCam>>,
}

/// A second client, which plays a replay through the same code as the first plays the game.
#[derive(Debug)]
struct KillCam {
    client: Client,
    player: Player,
    /// It stands still until the fighter is down.
    time: Time,
}

impl Player {
    /// A player of this name. If that is cut to [`MAX_NAME_BYTES`], the log says so.
    pub fn new(name: &str) -> Self {
        let short = name[..name.floor_char_boundary(MAX_NAME_BYTES)].to_owned();
        let log = (short != name).then(|| format!("That name is too long, so you are {short}"));
        Self { name: short, is_predicting: true, log: log.into_iter().collect(), ..Self::default() }
    }

    /// Plays one frame. Call it between the client's `receive` and `send`.
    pub fn frame(
        &mut self,
        client: &mut Client,
        controls: &Controls,
        elapsed_seconds: f32,
    ) -> Result<(), Error> {
        if client.schema().is_some_and(|it| !it.messages().iter().any(|it| it.name() == "Controls"))
        {
            client.disconnect();
            return Err("that join string is another game's, not the arena's".into());
        }
        while let Some(event) = client.poll_event() {
            let is_live = client.is_connected() && client.playback().is_none();
            if matches!(event, ClientEvent::Joined { .. }) && is_live {
                client
                    .send_message(Channel::ReliableOrdered, &Rename { name: self.name.clone() })?;
            }
        }
        self.flashes.retain_mut(|flash| {
            flash.progress += elapsed_seconds / FLASH_SECONDS;
            flash.progress < 1.0
        });
        self.effects.clear();
        client.predict(controls, |world| rules::step(world, &mut self.effects))?;
        self.show_predicted_effects();
        self.show_news(client);
        self.play_kill_cam(client, elapsed_seconds)
    }

    fn play_kill_cam(&mut self, live: &mut Client, elapsed_seconds: f32) -> Result<(), Error> {
        if let Some(replay) = live.poll_kill_cam() {
            let (client, player) = (client().play(replay)?, Self::default());
            self.kill_cam = Some(Box::new(KillCam { client, player, time: Time::ZERO }));
        }
        let Some(KillCam { client, player, time }) = self.kill_cam.as_deref_mut() else {
            return Ok(());
        };
        match Scene::of(live).own() {
            Some(own) if own.is_down => {
                client.receive(*time);
                *time += Duration::from_secs_f32(elapsed_seconds);
                player.frame(client, &Controls::default(), elapsed_seconds)?;
            }
            Some(own) if own.health == 0 && *time == Time::ZERO => {}
            _ => self.kill_cam = None,
        }
        Ok(())
    }

    /// What to draw in place of the game while this player is down: how they were beaten, with the
    /// winner as the scene's own fighter.
    pub fn kill_cam(&self) -> Option<(Scene, &[Flash])> {
        let it = self.kill_cam.as_ref().filter(|it| it.time > Time::ZERO)?;
        Some((Scene { ghost: None, ..Scene::of(&it.client) }, it.player.flashes()))
    }

    fn show_predicted_effects(&mut self) {
        for &effect in &self.effects {
            self.flashes.push(match effect {
                Effect::Shot(_, shot) => tracer(&shot),
                Effect::Blast(_, at) => {
                    self.predicted_blasts.truncate(REMEMBERED_BLASTS - 1);
                    self.predicted_blasts.push_front(at);
                    flash(FlashKind::Blast, at)
                }
            });
        }
    }

    fn show_news(&mut self, client: &mut Client) {
        while let Some(shot) = client.poll_drawn_message::<Shot>().map(|letter| letter.message) {
            let is_own = shot.shooter.and_then(|shooter| client.owner(shooter)) == client.player();
            self.flashes.extend((!is_own || !self.is_predicting).then(|| tracer(&shot)));
            let target = shot.target.and_then(|target| client.drawn::<Position>(target));
            self.flashes.extend(target.map(|at| flash(FlashKind::Hit, at.into())));
        }
        while let Some(letter) = client.poll_drawn_message::<Blast>() {
            let at = Vec2::from(letter.message.at);
            match self.predicted_blasts.iter().position(|&own| (own - at).length() < 0.1) {
                Some(index) => drop(self.predicted_blasts.remove(index)),
                None => self.flashes.push(flash(FlashKind::Blast, at)),
            }
        }
        while let Some(letter) = client.poll_message::<Notice>() {
            self.note(letter.message.text);
        }
    }

    fn note(&mut self, line: String) {
        if self.log.len() == LOG_LINES {
            self.log.pop_front();
        }
        self.log.push_back(line);
    }

    /// Sends a line of chat of up to [`MAX_CHAT_BYTES`]. If it cannot, the log says why.
    pub fn say(&mut self, client: &mut Client, text: &str) -> bool {
        let cause = if text.len() > MAX_CHAT_BYTES {
            "That is too long to send"
        } else if client.send_message(Channel::ReliableOrdered, &Say { text: text.into() }).is_err()
        {
            "You are not connected, so that was not sent"
        } else {
            return true;
        };
        self.note(cause.into());
        false
    }

    /// Whether this player's fighter and rockets are predicted.
    pub fn is_predicting(&self) -> bool {
        self.is_predicting
    }

    /// Switches prediction on or off, to feel the difference.
    pub fn set_predicting(&mut self, client: &mut Client, is_predicting: bool) {
        self.is_predicting = is_predicting;
        client.set_prediction(PredictionOptions::default().enabled(is_predicting));
    }

    /// What this player's step newly predicted in the last frame.
    pub fn effects(&self) -> &[Effect] {
        &self.effects
    }

    /// The tracers, hits and explosions to draw.
    pub fn flashes(&self) -> &[Flash] {
        &self.flashes
    }

    /// The last lines of chat and news, oldest first.
    pub fn log(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.log.iter().map(String::as_str)
    }
}

fn flash(kind: FlashKind, at: Vec2) -> Flash {
    Flash { kind, at, progress: 0.0 }
}

fn tracer(shot: &Shot) -> Flash {
    let ray = Ray { origin: shot.from.into(), direction: Vec2::from_angle(shot.radians) };
    flash(FlashKind::Tracer { from: ray.origin }, ray.at(shot.length))
}
