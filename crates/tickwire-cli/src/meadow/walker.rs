//! Something that wanders.

use std::f32::consts::{PI, TAU};
use std::ops::Range;

use anyhow::Result;
use fastrand::Rng;
use tickwire::{Entity, Server};

use super::protocol::{Heading, Position};

pub struct Walker {
    pub entity: Entity,
    pub position: Position,
    heading: f32,
    /// Per second.
    metres: f32,
    turn_radians: f32,
}

impl Walker {
    pub fn new(entity: Entity, position: Position, rng: &mut Rng) -> Self {
        let mut walker =
            Self { entity, position, heading: rng.f32() * TAU, metres: 0.0, turn_radians: 0.0 };
        walker.change_course(rng);
        walker
    }

    pub fn change_course(&mut self, rng: &mut Rng) {
        (self.metres, self.turn_radians) = (1.0 + rng.f32() * 4.0, rng.f32() * 1.6 - 0.8);
    }

    pub fn veer(&mut self, radians: f32) {
        self.heading += radians;
    }

    /// Moves on, and turns back at the edges of the square that `bounds` spans.
    pub fn step(&mut self, server: &mut Server, seconds: f32, bounds: &Range<f32>) -> Result<()> {
        self.heading += self.turn_radians * seconds;
        let (sin, cos) = self.heading.sin_cos();
        let distance = self.metres * seconds;
        let (x, y) = (self.position.x + cos * distance, self.position.y + sin * distance);
        match (bounds.contains(&x), bounds.contains(&y)) {
            (true, true) => self.position = Position { x, y },
            (false, _) => self.heading = PI - self.heading,
            (_, false) => self.heading = -self.heading,
        }
        if self.heading.abs() > TAU {
            self.heading %= TAU;
        }
        server.set(self.entity, &self.position)?;
        server.set(self.entity, &Heading { radians: self.heading })?;
        Ok(server.set_position(self.entity, [self.position.x, self.position.y])?)
    }
}
