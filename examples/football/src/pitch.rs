//! The pitch's measurements, in metres from the centre spot.

use std::f32::consts::PI;

use crate::Vector;
use crate::protocol::{Body, Car};

/// To a goal line, and to a side.
pub const HALF_SIZE: Vector = Vector::new(34.0, 20.0);
/// How deep a goal is, and half its width.
pub const GOAL: Vector = Vector::new(4.0, 6.5);
/// How much of each side a corner cuts off, so that the ball rolls out of it.
pub const CORNER: f32 = 6.0;

/// Half a car's length and width.
pub const CAR: Vector = Vector::new(1.7, 0.95);
/// The ball's radius.
pub const BALL_RADIUS: f32 = 1.2;
/// How near a car's centre must come to a pad's.
pub const PAD_RADIUS: f32 = 2.2;

/// Where the boost pads are.
pub const PADS: [[f32; 2]; 6] =
    [[-25.0, -14.0], [-25.0, 14.0], [0.0, -16.0], [0.0, 16.0], [25.0, -14.0], [25.0, 14.0]];

/// The way along the pitch in which a team attacks.
pub fn attack(team: u8) -> f32 {
    if team == 0 { 1.0 } else { -1.0 }
}

/// Where a car waits for the kick-off.
pub fn start(car: Car) -> Body {
    let place = if car.seat < 2 { Vector::new(-15.0, -5.0) } else { Vector::new(-26.0, 3.0) };
    Body::at(place * attack(car.team()), f32::from(car.team()) * PI)
}

/// The team that has scored, if the whole ball is over a goal line.
pub fn scorer(ball: Vector) -> Option<u8> {
    (ball.x.abs() > HALF_SIZE.x + BALL_RADIUS).then_some((ball.x < 0.0).into())
}
