//! Draws the arena and what is in it.

use arena::geometry::{Block, Vec2, vec2};
use arena::host::FULL_HEALTH;
use arena::map;
use arena::player::{Flash, FlashKind};
use arena::rules::{BLAST_RADIUS, FIGHTER_RADIUS};
use arena::scene::{Fighter, Scene};
use macroquad::color::Color;
use macroquad::shapes::{draw_line, draw_poly, draw_poly_lines, draw_rectangle};
use macroquad::text::{draw_text, measure_text};
use macroquad::window::{clear_background, screen_height, screen_width};

/// The width of the column at the right that the overlay takes.
pub const PANEL_PIXELS: f32 = 290.0;

pub const TEXT: Color = Color::from_hex(0xe6e9ef);
pub const DIM: Color = Color::from_hex(0x8b93a7);
pub const OWN: Color = Color::from_hex(0x4fd6be);
pub const WARM: Color = Color::from_hex(0xffb454);
pub const WALL: Color = Color::from_hex(0x39415a);
const BACKGROUND: Color = Color::from_hex(0x10131c);
const GROUND: Color = Color::from_hex(0x1a1f2e);
const GRID: Color = Color::from_hex(0x222839);
const OTHERS: [u32; 6] = [0xff757f, 0x82aaff, 0xc099ff, 0xffc777, 0xc3e88d, 0xfca7ea];

pub fn colour_of(fighter: &Fighter) -> Color {
    let other = OTHERS[fighter.entity.index() as usize % OTHERS.len()];
    if fighter.is_own { OWN } else { Color::from_hex(other) }
}

fn faded(colour: Color, a: f32) -> Color {
    Color { a, ..colour }
}

/// Maps metres to pixels, so that the floor fills the window beside the overlay.
#[derive(Clone, Copy)]
pub struct Camera {
    corner: Vec2,
    pixels_per_metre: f32,
}

impl Camera {
    pub fn fitted() -> Self {
        let room = vec2(screen_width() - PANEL_PIXELS, screen_height());
        let floor = map::FLOOR.max;
        let pixels_per_metre = (room.x / (floor.x + 1.0)).min(room.y / (floor.y + 1.0)).max(1.0);
        Self { corner: (room - floor * pixels_per_metre) * 0.5, pixels_per_metre }
    }

    pub fn to_metres(self, (x, y): (f32, f32)) -> Vec2 {
        (vec2(x, y) - self.corner) * (1.0 / self.pixels_per_metre)
    }

    fn to_pixels(self, point: Vec2) -> Vec2 {
        self.corner + point * self.pixels_per_metre
    }

    fn block(self, block: Block, colour: Color) {
        let (min, max) = (self.to_pixels(block.min), self.to_pixels(block.max));
        draw_rectangle(min.x, min.y, max.x - min.x, max.y - min.y, colour);
    }

    fn line(self, from: Vec2, to: Vec2, width: f32, colour: Color) {
        let (from, to) = (self.to_pixels(from), self.to_pixels(to));
        draw_line(from.x, from.y, to.x, to.y, (width * self.pixels_per_metre).max(1.0), colour);
    }

    fn disc(self, centre: Vec2, radius: f32, colour: Color) {
        let centre = self.to_pixels(centre);
        draw_poly(centre.x, centre.y, 32, radius * self.pixels_per_metre, 0.0, colour);
    }

    fn ring(self, centre: Vec2, radius: f32, colour: Color) {
        let centre = self.to_pixels(centre);
        draw_poly_lines(centre.x, centre.y, 32, radius * self.pixels_per_metre, 0.0, 1.5, colour);
    }

    fn label(self, at: Vec2, text: &str, colour: Color) {
        let at = self.to_pixels(at);
        let left = at.x - measure_text(text, None, 16, 1.0).width / 2.0;
        draw_text(text, left.round(), at.y.round(), 16.0, colour);
    }

    pub fn paint(self, scene: &Scene, flashes: &[Flash]) {
        clear_background(BACKGROUND);
        self.floor();
        if let (Some(ghost), Some(false)) = (scene.ghost, scene.own().map(|own| own.is_down)) {
            self.ring(ghost, FIGHTER_RADIUS, faded(OWN, 0.6));
            self.label(ghost + vec2(0.0, 1.2), "server", faded(OWN, 0.6));
        }
        flashes.iter().for_each(|flash| self.flash(flash));
        for &(position, radians) in &scene.rockets {
            self.line(
                position,
                position - Vec2::from_angle(radians) * 1.1,
                0.16,
                faded(WARM, 0.35),
            );
            self.disc(position, 0.22, WARM);
        }
        scene.fighters.iter().filter(|fighter| !fighter.is_down).for_each(|one| self.fighter(one));
        if scene.own().is_some_and(|own| own.is_down) {
            self.label(map::FLOOR.max * 0.5 - vec2(0.0, 3.0), "Beaten. Back in a moment.", TEXT);
        }
    }

    fn floor(self) {
        let size = map::FLOOR.max;
        self.block(map::FLOOR, GROUND);
        for metres in (2..size.x as u32).step_by(2).map(|metres| metres as f32) {
            self.line(vec2(metres, 0.0), vec2(metres, size.y), 0.0, GRID);
            if metres < size.y {
                self.line(vec2(0.0, metres), vec2(size.x, metres), 0.0, GRID);
            }
        }
        map::OBSTACLES.iter().for_each(|&obstacle| self.block(obstacle, WALL));
    }

    fn fighter(self, fighter: &Fighter) {
        let (at, colour) = (fighter.position, colour_of(fighter));
        self.line(at, at + Vec2::from_angle(fighter.aim_radians) * 1.0, 0.2, TEXT);
        self.disc(at, FIGHTER_RADIUS, if fighter.health > 0 { colour } else { WALL });
        self.ring(at, FIGHTER_RADIUS, colour);
        let bar = |share: f32| {
            let min = at + vec2(-0.7, -1.0);
            Block { min, max: min + vec2(1.4 * share, 0.15) }
        };
        self.block(bar(1.0), WALL);
        self.block(bar(f32::from(fighter.health) / f32::from(FULL_HEALTH)), colour);
        self.label(at + vec2(0.0, -1.2), &fighter.profile.name, TEXT);
    }

    fn flash(self, flash: &Flash) {
        let (at, strength) = (flash.at, 1.0 - flash.progress);
        match flash.kind {
            FlashKind::Tracer { from } => self.line(from, at, 0.07, faded(TEXT, strength)),
            FlashKind::Hit => self.ring(at, 0.6 + flash.progress * 0.7, faded(WARM, strength)),
            FlashKind::Blast => {
                self.disc(at, BLAST_RADIUS * flash.progress.sqrt(), faded(WARM, strength * 0.6));
            }
        }
    }
}
