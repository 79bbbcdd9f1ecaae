//! A player without a screen. It sees the same scene as a person and uses the same controls.

use tickwire::Entity;

use crate::geometry::{Ray, Vec2, vec2};
use crate::map;
use crate::protocol::Controls;
use crate::rules::{FIGHTER_RADIUS, ROCKET_SPEED};
use crate::scene::{Fighter, Scene};

const NAMES: [&str; 8] = ["Bolt", "Cog", "Diode", "Flux", "Gasket", "Piston", "Relay", "Servo"];

/// Bots hold fire on anyone slower, in metres per frame. That spares a player who is typing.
const MIN_TARGET_STEP: f32 = 0.04;

const MAX_RANGE: f32 = 18.0;

/// What the bot of this number is called.
pub fn name(number: usize) -> String {
    match (NAMES[number % NAMES.len()], number / NAMES.len()) {
        (name, 0) => name.to_owned(),
        (name, round) => format!("{name} {}", round + 1),
    }
}

/// Decides a bot's controls, one frame at a time.
#[derive(Debug)]
pub struct Bot {
    rng: fastrand::Rng,
    heading: (i8, i8),
    frames_to_turn: u32,
    /// Who is being followed, and where they were in the last frame.
    target: Option<(Entity, Vec2)>,
    /// How far the aim is off, in fighter radii, so that some shots graze and some miss.
    aim_error: f32,
}

impl Bot {
    /// The same seed plays the same way.
    pub fn new(seed: u64) -> Self {
        let rng = fastrand::Rng::with_seed(seed);
        Self { rng, heading: (1, 0), frames_to_turn: 0, target: None, aim_error: 0.0 }
    }

    /// What to do in this frame.
    pub fn decide(&mut self, scene: &Scene) -> Controls {
        let Some(own) = scene.own() else { return Controls::default() };
        self.wander(own.position);
        let mut controls = Controls {
            walk_x: self.heading.0,
            walk_y: self.heading.1,
            aim_radians: self.direction().angle(),
            dash: self.rng.u32(..300) == 0,
            rocket: self.rng.u32(..400) == 0,
            ..Controls::default()
        };
        let target = nearest_in_sight(scene, own.position);
        let last = std::mem::replace(&mut self.target, target.map(|t| (t.entity, t.position)));
        if let (Some(target), Some((entity, last_position))) = (target, last)
            && entity == target.entity
        {
            self.attack(
                target.position - own.position,
                target.position - last_position,
                &mut controls,
            );
        }
        controls
    }

    fn direction(&self) -> Vec2 {
        vec2(self.heading.0.into(), self.heading.1.into()).at_most(1.0)
    }

    fn wander(&mut self, origin: Vec2) {
        self.frames_to_turn = self.frames_to_turn.saturating_sub(1);
        for _ in 0..8 {
            let is_blocked = self.heading == (0, 0)
                || map::clear_distance(Ray { origin, direction: self.direction() }) < 1.8;
            if self.frames_to_turn > 0 && !is_blocked {
                break;
            }
            self.heading = (self.rng.i8(-1..=1), self.rng.i8(-1..=1));
            self.frames_to_turn = self.rng.u32(25..90);
            self.aim_error = (self.rng.f32() * 2.0 - 1.0) * 2.0;
        }
    }

    fn attack(&mut self, offset: Vec2, step_per_frame: Vec2, controls: &mut Controls) {
        let is_moving = step_per_frame.length() > MIN_TARGET_STEP;
        controls.rocket = is_moving && self.rng.u32(..150) == 0;
        if controls.rocket {
            let frames = offset.length() / ROCKET_SPEED * 60.0;
            controls.aim_radians = (offset + step_per_frame * frames).angle();
        } else {
            let error_radians = (self.aim_error * FIGHTER_RADIUS).atan2(offset.length());
            controls.aim_radians = offset.angle() + error_radians;
            controls.rifle = is_moving && self.frames_to_turn > 8;
        }
    }
}

fn nearest_in_sight(scene: &Scene, origin: Vec2) -> Option<&Fighter> {
    let distance = |fighter: &Fighter| (fighter.position - origin).length();
    let in_sight = scene.targets().filter(|fighter| {
        let direction = Vec2::from_angle((fighter.position - origin).angle());
        distance(fighter) < map::clear_distance(Ray { origin, direction }).min(MAX_RANGE)
    });
    in_sight.min_by(|a, b| distance(a).total_cmp(&distance(b)))
}
