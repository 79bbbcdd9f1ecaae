//! Colours, and shapes that are measured in metres.

use football::Vector;
use football::protocol::Body;
use macroquad::color::Color;
use macroquad::math::{Vec2, vec2};
use macroquad::shapes::{draw_arc, draw_line, draw_poly, draw_triangle};
use macroquad::text::{draw_text, measure_text};
use macroquad::window::{screen_height, screen_width};

pub const NIGHT: Color = Color::from_hex(0x0d1320);
pub const CHALK: Color = Color::from_hex(0xf2f5f7);
pub const GOLD: Color = Color::from_hex(0xffd23f);
pub const TEAMS: [Color; 2] = [Color::from_hex(0x2f8cff), Color::from_hex(0xff7a29)];

/// What the window shows, whatever its size.
pub const VIEW: Vector = Vector::new(86.0, 54.0);

/// Draws in the coordinates of the pitch, or of something on it.
#[derive(Clone, Copy)]
pub struct Brush {
    origin: Vec2,
    /// One metre along x, in pixels.
    unit: Vec2,
}

impl Brush {
    pub fn pitch() -> Self {
        let screen = vec2(screen_width(), screen_height());
        Self { origin: screen / 2.0, unit: Vec2::X * (screen / vec2(VIEW.x, VIEW.y)).min_element() }
    }

    pub fn on(body: &Body) -> Self {
        Self::pitch().moved(body.position, body.radians)
    }

    pub fn moved(self, to: impl Into<[f32; 2]>, radians: f32) -> Self {
        Self { origin: self.pixel(to), unit: self.unit.rotate(Vec2::from_angle(radians)) }
    }

    fn pixel(self, point: impl Into<[f32; 2]>) -> Vec2 {
        self.origin + self.unit.rotate(point.into().into())
    }

    fn pixels(self, metres: f32) -> f32 {
        metres * self.unit.length()
    }

    /// It must be convex.
    pub fn polygon(self, corners: &[[f32; 2]], colour: Color) {
        for pair in corners[1..].windows(2) {
            draw_triangle(self.pixel(corners[0]), self.pixel(pair[0]), self.pixel(pair[1]), colour);
        }
    }

    /// A rectangle with `cut` taken off each corner.
    pub fn plate(self, [x, y]: [f32; 2], [w, h]: [f32; 2], cut: f32, colour: Color) {
        self.moved([x, y], 0.0).polygon(&octagon([w, h], cut), colour);
    }

    pub fn line(self, points: &[[f32; 2]], width: f32, colour: Color) {
        for pair in points.windows(2) {
            let (from, to) = (self.pixel(pair[0]), self.pixel(pair[1]));
            draw_line(from.x, from.y, to.x, to.y, self.pixels(width), colour);
        }
    }

    pub fn disc(self, centre: impl Into<[f32; 2]>, radius: f32, colour: Color) {
        let (at, radius) = (self.pixel(centre), self.pixels(radius));
        draw_poly(at.x, at.y, (radius as u8).clamp(6, 40), radius, 0.0, colour);
    }

    /// That `share` of a ring about the origin, clockwise from the top.
    pub fn ring(self, radius: f32, width: f32, share: f32, colour: Color) {
        let (Vec2 { x, y }, radius) = (self.origin, self.pixels(radius));
        draw_arc(x, y, 60, radius, -90.0, self.pixels(width), 360.0 * share, colour);
    }

    /// Centred. The font is sharp at multiples of 16 pixels.
    pub fn text(self, text: &str, centre: [f32; 2], height: f32, colour: Color) {
        let (at, size) = (self.pixel(centre), (self.pixels(height) / 16.0).round().max(1.0) * 16.0);
        let width = measure_text(text, None, size as u16, 1.0).width;
        draw_text(text, (at.x - width / 2.0).round(), (at.y + size / 4.0).round(), size, colour);
    }
}

/// The outline of a rectangle of half this size, with its corners cut. It ends where it starts.
pub fn octagon([w, h]: [f32; 2], cut: f32) -> [[f32; 2]; 9] {
    let (x, y) = (w - cut, h - cut);
    [[w, y], [x, h], [-x, h], [-w, y], [-w, -y], [-x, -h], [x, -h], [w, -y], [w, y]]
}
