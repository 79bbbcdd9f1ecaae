//! A player that drives by what its client draws, with a thumb on an analogue stick.

use fastrand::Rng;

use crate::Vector;
use crate::pitch::{self, BALL_RADIUS, CAR, HALF_SIZE};
use crate::player::{Driver, Scene};
use crate::protocol::Controls;

/// A thumb takes eight frames to push a stick from the middle to its edge.
const THUMB_SPEED: i8 = 2;

/// After this many frames of getting nowhere it backs off, for about as long.
const PATIENCE_FRAMES: u32 = 35;

/// Chooses the controls for one car. It expects 60 frames a second.
#[derive(Debug)]
pub struct Bot {
    rng: Rng,
    controls: Controls,
    /// How far from the goal's middle it aims.
    aim: f32,
    stuck_frames: u32,
    reversing_frames: u32,
}

impl Bot {
    /// The same seed makes the same choices.
    pub fn new(seed: u64) -> Self {
        let (rng, controls) = (Rng::with_seed(seed), Controls::default());
        Self { rng, controls, aim: 0.0, stuck_frames: 0, reversing_frames: 0 }
    }

    /// This frame's controls.
    pub fn decide(&mut self, scene: &Scene) -> Controls {
        let Some(own) = scene.own() else { return Controls::default() };
        if self.rng.u8(..60) == 0 {
            self.aim = (self.rng.f32() - 0.5) * 10.0;
        }
        let is_slow = Vector::from(own.body.velocity).length() < 2.0;
        let is_stuck = is_slow && scene.tick > scene.score.kick_off && self.reversing_frames == 0;
        self.stuck_frames = if is_stuck { self.stuck_frames + 1 } else { 0 };
        self.reversing_frames = match self.stuck_frames > PATIENCE_FRAMES {
            true => self.rng.u32(PATIENCE_FRAMES..2 * PATIENCE_FRAMES),
            false => self.reversing_frames.saturating_sub(1),
        };

        let way = self.target(scene, own) - own.body.place();
        let turn = own.body.forward().perp_dot(way).atan2(own.body.forward().dot(way));
        let steer = (2.0 * turn - 0.25 * own.body.spin).clamp(-1.0, 1.0);
        // A tight turn needs less speed.
        let throttle = if turn.abs() > 0.9 && way.length() < 10.0 { 0.5 } else { 1.0 };
        let (throttle, steer) =
            if self.reversing_frames > 0 { (-1.0, -steer) } else { (throttle, steer) };
        let slack = if self.controls.boost { 0.5 } else { 0.15 };
        let has_boost = own.boost.is_some_and(|boost| boost.0 > 0) || self.controls.boost;
        self.controls = Controls {
            throttle: push(self.controls.throttle, throttle),
            steer: push(self.controls.steer, steer),
            boost: has_boost && throttle > 0.0 && turn.abs() < slack && way.length() > 6.0,
        };
        self.controls
    }

    /// Of two team-mates, the better placed goes for the ball. The other fetches boost, or covers.
    fn target(&self, scene: &Scene, own: &Driver) -> Vector {
        let (place, attack) = (own.body.place(), pitch::attack(own.car.team()));
        let seconds = (place.distance(scene.ball.place()) / 20.0).min(0.7);
        let ball = scene.ball.place() + Vector::from(scene.ball.velocity) * seconds;
        let ball = ball.clamp(BALL_RADIUS - HALF_SIZE, HALF_SIZE - BALL_RADIUS);
        let effort = |driver: &Driver| {
            let way = ball - driver.body.place();
            way.length() + (-way.x * attack).max(0.0)
        };
        let mut team = scene.drivers.iter().filter(|it| it.car.team() == own.car.team());
        if team.any(|mate| effort(mate) < effort(own)) {
            let is_low = own.boost.is_some_and(|boost| boost.0 < 30);
            let pads = scene.pads.iter().filter(|pad| is_low && pad.1 == 0).map(|pad| pad.0);
            let nearest = pads.min_by(|a, b| a.distance(place).total_cmp(&b.distance(place)));
            return nearest.unwrap_or(ball.lerp(Vector::X * -attack * HALF_SIZE.x, 0.6));
        }
        let shot = (Vector::new(attack * (HALF_SIZE.x + 2.0), self.aim) - ball).normalize_or_zero();
        let (approach, distance) = ((ball - place).normalize_or_zero(), ball.distance(place));
        let run_up = BALL_RADIUS + (1.0 - approach.dot(shot)).min(1.0) * (0.5 * distance).min(7.0);
        // From the wrong side it goes round the ball.
        let side = shot.perp() * -approach.dot(shot.perp()).signum();
        let detour = side * (-approach.dot(shot)).max(0.0) * 4.0;
        (ball - shot * run_up + detour).clamp(CAR.y - HALF_SIZE, HALF_SIZE - CAR.y)
    }
}

fn push(stick: i8, wanted: f32) -> i8 {
    let wanted = (wanted * f32::from(Controls::FULL)).round() as i8;
    stick + (wanted - stick).clamp(-THUMB_SPEED, THUMB_SPEED)
}
