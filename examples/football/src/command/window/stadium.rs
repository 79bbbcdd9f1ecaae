//! The stands, the grass, the goals and the pads.

use fastrand::Rng;
use football::pitch::{self, CORNER, GOAL, HALF_SIZE, PAD_RADIUS};
use football::player::Scene;
use football::rules::{COUNTDOWN_TICKS, PAD_TICKS};
use macroquad::color::Color;
use macroquad::window::clear_background;

use super::brush::{Brush, CHALK, GOLD, NIGHT, TEAMS, octagon};

const STAND: Color = Color::from_hex(0x1a2438);
const BOARDS: Color = Color::from_hex(0x46546e);
const GRASS: [Color; 2] = [Color::from_hex(0x2b7a3d), Color::from_hex(0x318a45)];
const MARKING: Color = Color { a: 0.7, ..CHALK };

pub fn paint(scene: &Scene) {
    let (brush, [w, h]) = (Brush::pitch(), HALF_SIZE.into());
    clear_background(NIGHT);
    brush.plate([0.0, 0.0], [w + 7.5, h + 4.2], CORNER, STAND);
    crowd(brush, scene);
    brush.plate([0.0, 0.0], [w + 0.6, h + 0.6], CORNER + 0.35, BOARDS);
    brush.plate([0.0, 0.0], [w, h], CORNER, GRASS[0]);
    for stripe in -3..=3 {
        brush.plate([stripe as f32 * 8.0, 0.0], [2.0, h], 0.0, GRASS[1]);
    }
    brush.line(&octagon([w, h], CORNER), 0.2, MARKING);
    brush.line(&[[0.0, -h], [0.0, h]], 0.2, MARKING);
    brush.ring(6.0, 0.2, 1.0, MARKING);
    brush.disc([0.0, 0.0], 0.4, MARKING);
    for team in 0..2 {
        let line = -pitch::attack(team) * w;
        goal(brush.moved([line, 0.0], f32::from(1 - team) * std::f32::consts::PI), team);
    }
    for &(place, ticks_left) in &scene.pads {
        let pad = brush.moved(place, 0.0);
        pad.disc([0.0, 0.0], PAD_RADIUS * 0.6, NIGHT.with_alpha(0.4));
        pad.ring(PAD_RADIUS * 0.6, 0.15, 1.0 - ticks_left as f32 / PAD_TICKS as f32, GOLD);
        if ticks_left == 0 {
            pad.polygon(&[[0.3, -1.0], [-0.55, 0.2], [0.1, 0.2]], GOLD);
            pad.polygon(&[[-0.3, 1.0], [0.55, -0.2], [-0.1, -0.2]], GOLD);
        }
    }
}

/// Each team's supporters are at its end, and jump when it has scored.
fn crowd(brush: Brush, scene: &Scene) {
    let is_cheering = scene.tick + COUNTDOWN_TICKS < scene.score.kick_off;
    let mut rng = Rng::with_seed(1);
    for (column, row) in (-40..=40).flat_map(|column| (-23..=23).map(move |row| (column, row))) {
        let (x, y) = ((column as f32).abs(), (row as f32).abs());
        let beyond_corner = x + y - (HALF_SIZE.x + HALF_SIZE.y - CORNER);
        let is_by_goal = y < GOAL.y + 1.5 && x < HALF_SIZE.x + GOAL.x + 1.5;
        let is_outside = x > HALF_SIZE.x + 1.0 || y > HALF_SIZE.y + 0.5 || beyond_corner > 1.0;
        if is_outside && !is_by_goal && beyond_corner < 11.0 && rng.u8(..6) > 0 {
            let team = u8::from(column + rng.i32(-12..=12) > 0);
            let phase = scene.tick % 600 + rng.u64(..30);
            let jumps = is_cheering && scene.score.scorer == Some(team);
            let lift = if jumps { (phase as f32 * 0.3).sin() * 0.25 } else { 0.0 };
            let colour = if rng.u8(..5) == 0 { CHALK } else { TEAMS[usize::from(team)] };
            let alpha = rng.f32() * 0.3 + if jumps { 0.7 } else { 0.25 };
            brush.disc([column as f32, row as f32 + lift], 0.33, colour.with_alpha(alpha));
        }
    }
}

/// The brush is on the middle of the goal line, and x leads into the net.
fn goal(brush: Brush, team: u8) {
    let (colour, [depth, half]) = (TEAMS[usize::from(team)], GOAL.into());
    brush.plate([-4.5, 0.0], [4.5, 11.0], 0.0, colour.with_alpha(0.16));
    brush.line(&[[0.0, -11.0], [-9.0, -11.0], [-9.0, 11.0], [0.0, 11.0]], 0.2, MARKING);
    brush.plate([depth / 2.0, 0.0], [depth / 2.0, half], 0.0, NIGHT);
    for at in 1..13 {
        let (x, y) = ((at as f32).min(depth), at as f32 - half);
        brush.line(&[[0.0, y], [depth, y]], 0.07, colour.with_alpha(0.6));
        brush.line(&[[x, -half], [x, half]], 0.07, colour.with_alpha(0.6));
    }
    brush.line(&[[0.0, -half], [depth, -half], [depth, half], [0.0, half]], 0.4, colour);
    [-half, half].into_iter().for_each(|y| brush.disc([0.0, y], 0.4, CHALK));
}
