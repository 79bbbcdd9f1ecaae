//! The column of figures, switches and scores, and the chat.

use arena::scene::Scene;
use macroquad::color::Color;
use macroquad::shapes::draw_rectangle;
use macroquad::text::{draw_text, measure_text};
use macroquad::window::{screen_height, screen_width};
use tickwire::{Client, ClientStatus};

use super::Game;
use super::paint::{DIM, OWN, PANEL_PIXELS, TEXT, WALL, WARM, colour_of};

const FONT_PIXELS: u16 = 16;
const LINE_PIXELS: f32 = 17.0;
const WIDTH_PIXELS: f32 = PANEL_PIXELS - 24.0;
const SCORE_LINES: usize = 8;

/// Writes lines down the column.
struct Pen {
    left: f32,
    baseline: f32,
}

fn write(text: &str, x: f32, y: f32, colour: Color) {
    draw_text(text, x.round(), y.round(), FONT_PIXELS.into(), colour);
}

fn width(text: &str) -> f32 {
    measure_text(text, None, FONT_PIXELS, 1.0).width
}

impl Pen {
    fn row(&mut self, name: &str, colour: Color, value: &str) {
        self.baseline += LINE_PIXELS;
        write(name, self.left, self.baseline, colour);
        write(value, self.left + WIDTH_PIXELS - width(value), self.baseline, TEXT);
    }

    fn heading(&mut self, text: &str) {
        self.baseline += 8.0;
        self.row(text, WARM, "");
    }

    fn paragraph(&mut self, text: &str) {
        let mut line = String::new();
        for word in text.split_inclusive(' ') {
            if width(&format!("{line}{word}")) > WIDTH_PIXELS {
                self.row(&std::mem::take(&mut line), DIM, "");
            }
            line.push_str(word);
        }
        self.row(&line, DIM, "");
    }

    fn gauge(&mut self, name: &str, share: f32) {
        self.row(name, DIM, "");
        let (x, y) = (self.left + WIDTH_PIXELS - 90.0, self.baseline - 8.0);
        draw_rectangle(x, y, 90.0, 7.0, WALL);
        draw_rectangle(x, y, 90.0 * share, 7.0, if share < 1.0 { DIM } else { OWN });
    }
}

pub fn paint(game: &Game, scene: &Scene) {
    let mut pen = Pen { left: screen_width() - PANEL_PIXELS + 6.0, baseline: 4.0 };
    pen.heading("SCORE");
    let shown = scene.fighters.iter().enumerate().filter(|(at, it)| *at < SCORE_LINES || it.is_own);
    for (_, fighter) in shown {
        let score = format!("{} / {}", fighter.profile.score, fighter.profile.falls);
        pen.row(&fighter.profile.name, colour_of(fighter), &score);
    }
    pen.heading("CONTROLS");
    pen.row("WASD move, click fire, Enter chat", DIM, "");
    pen.gauge("right click: rocket", scene.rocket_charge);
    pen.gauge("space: dash", scene.dash_charge);
    pen.row("P: prediction", DIM, if game.player.is_predicting() { "on" } else { "OFF" });
    pen.row("R: rewind", DIM, if game.rewinds { "on" } else { "OFF" });
    pen.paragraph(&format!("1-5: simulated link, now {}", game.peer.client.link_simulation()));
    link(&mut pen, &game.peer.client);
    rollbacks(&mut pen, &game.peer.client);
    chat(game);
}

pub fn kill_cam(scene: &Scene) {
    let winner = scene.own().map_or("", |own| &own.profile.name);
    draw_text(format!("KILL-CAM: {winner}").as_str(), 24.0, 60.0, 32.0, WARM);
}

fn link(pen: &mut Pen, client: &Client) {
    pen.heading(match client.status() {
        ClientStatus::Connecting => "LINK: connecting",
        ClientStatus::Reconnecting => "LINK: reconnecting",
        _ => "LINK",
    });
    let stats = client.link_stats().unwrap_or_default();
    let percent = |share: f32| format!("{:.1}%", share * 100.0);
    let ticks = |ticks: f64| format!("{ticks:.1} ticks");
    let rows = [
        ("round trip", stats.rtt.map(|rtt| format!("{} ms", rtt.as_millis()))),
        ("lost coming in", stats.recent_inbound_loss.map(percent)),
        ("lost going out", stats.recent_outbound_loss.map(percent)),
        ("others drawn behind", client.clock().map(|it| ticks(it.interpolation_delay_ticks()))),
    ];
    for (name, value) in rows {
        pen.row(name, DIM, value.as_deref().unwrap_or("-"));
    }
}

fn rollbacks(pen: &mut Pen, client: &Client) {
    let rollbacks = client.rollbacks();
    pen.heading(&format!("ROLLBACKS: {}", rollbacks.count()));
    for (cause, count) in rollbacks.by_cause() {
        pen.row(&cause.to_string(), DIM, &count.to_string());
    }
    if let Some(last) = rollbacks.recent().next_back() {
        pen.paragraph(&format!("Last at {last}"));
    }
}

fn chat(game: &Game) {
    let (left, bottom) = (24.0, screen_height() - 34.0);
    if let Some(draft) = &game.draft {
        write(&format!("say: {draft}_"), left, bottom, OWN);
    }
    for (line, age) in game.player.log().rev().zip(1u8..) {
        write(line, left, bottom - LINE_PIXELS * f32::from(age), TEXT);
    }
}
