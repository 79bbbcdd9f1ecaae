//! The cars, the ball, and what flies off them.

use std::f32::consts::TAU;

use fastrand::Rng;
use football::Vector;
use football::pitch::{BALL_RADIUS, CAR};
use football::player::{Driver, Scene};
use football::protocol::{Ball, Body, Car};
use football::rules::FULL_BOOST;
use macroquad::color::Color;
use tickwire::Client;

use super::brush::{Brush, CHALK, GOLD, NIGHT, TEAMS, octagon};

const SHADOW: Color = Color::new(0.0, 0.0, 0.0, 0.3);
const SHADOW_OFFSET: Vector = Vector::new(0.25, 0.35);

pub fn paint(scene: &Scene) {
    scene.drivers.iter().for_each(|driver| car(driver, scene.tick));
    Brush::pitch().disc(scene.ball.place() + SHADOW_OFFSET, BALL_RADIUS, SHADOW);
    let ball = Brush::on(&scene.ball);
    ball.disc([0.0, 0.0], BALL_RADIUS, CHALK);
    ball.disc([0.0, 0.0], 0.4, NIGHT);
    for patch in 0..5 {
        let patch = ball.moved([0.0, 0.0], patch as f32 * TAU / 5.0);
        patch.line(&[[0.3, 0.0], [0.8, 0.0]], 0.07, NIGHT);
        patch
            .polygon(&[[0.72, 0.0], [0.95, 0.33], [1.15, 0.2], [1.15, -0.2], [0.95, -0.33]], NIGHT);
    }
}

fn car(&Driver { car, body, boost, is_own, .. }: &Driver, tick: u64) {
    let (brush, colour) = (Brush::on(&body), TEAMS[usize::from(car.team())]);
    let upright = Brush::pitch().moved(body.position, 0.0);
    upright.moved(SHADOW_OFFSET, body.radians).plate([0.0, 0.0], CAR.into(), 0.3, SHADOW);
    if car.is_boosting {
        let tip = -CAR.x - 2.2 - (tick % 3) as f32 * 0.4;
        brush.polygon(&[[-CAR.x, 0.55], [tip, 0.0], [-CAR.x, -0.55]], GOLD);
        brush.polygon(&[[-CAR.x, 0.3], [tip + 1.2, 0.0], [-CAR.x, -0.3]], CHALK);
    }
    for (x, radians) in [(1.0, car.wheels * 0.5), (-1.0, 0.0)] {
        for y in [-0.9, 0.9] {
            brush.moved([x, y], radians).plate([0.0, 0.0], [0.42, 0.2], 0.08, NIGHT);
        }
    }
    brush.plate([0.0, 0.0], [CAR.x, CAR.y - 0.12], 0.35, colour);
    brush.plate([0.0, 0.0], [CAR.x, 0.14], 0.0, CHALK.with_alpha(0.8));
    brush.plate([-0.15, 0.0], [0.85, 0.62], 0.25, NIGHT);
    brush.plate([-0.3, 0.0], [0.45, 0.52], 0.1, if is_own { CHALK } else { colour });
    brush.plate([-1.55, 0.0], [0.14, CAR.y], 0.0, NIGHT);
    [-0.5, 0.5].into_iter().for_each(|y| brush.disc([1.5, y], 0.15, GOLD));
    if let Some(boost) = boost {
        let half = 1.4 * f32::from(boost.0) / f32::from(FULL_BOOST.0);
        upright.plate([0.0, -2.5], [1.5, 0.25], 0.0, NIGHT.with_alpha(0.7));
        upright.plate([half - 1.4, -2.5], [half, 0.15], 0.0, GOLD);
    }
    if is_own {
        upright.polygon(&[[-0.6, -3.9], [0.6, -3.9], [0.0, -3.1]], CHALK);
    }
}

/// Where the newest snapshot has them.
pub fn outline(client: &Client) {
    for (entity, body) in client.iter::<Body>() {
        if client.get::<Car>(entity).is_some() {
            Brush::on(&body).line(&octagon(CAR.into(), 0.35), 0.1, CHALK);
        } else if client.get::<Ball>(entity).is_some() {
            Brush::on(&body).ring(BALL_RADIUS, 0.1, 1.0, CHALK);
        }
    }
}

struct Spark {
    place: Vector,
    velocity: Vector,
    colour: Color,
    radius: f32,
}

/// Exhaust, the ball's trail and a goal's confetti.
#[derive(Default)]
pub struct Sparks {
    all: Vec<Spark>,
    tick: u64,
    kick_off: u64,
}

impl Sparks {
    pub fn paint(&mut self, scene: &Scene) {
        if std::mem::replace(&mut self.tick, scene.tick) != scene.tick {
            self.emit(scene);
        }
        let seconds = macroquad::time::get_frame_time();
        self.all.retain_mut(|spark| {
            spark.place += spark.velocity * seconds;
            spark.colour.a -= 0.8 * seconds;
            Brush::pitch().disc(spark.place, spark.radius, spark.colour);
            spark.colour.a > 0.0
        });
    }

    fn emit(&mut self, scene: &Scene) {
        let mut rng = Rng::with_seed(scene.tick);
        let mut add = |place, speed: f32, colour, radius| {
            let velocity = Vector::from_angle(rng.f32() * TAU) * speed * rng.f32();
            self.all.push(Spark { place, velocity, colour, radius });
        };
        for Driver { body, .. } in scene.drivers.iter().filter(|it| it.car.is_boosting) {
            add(body.place() - body.forward() * 3.0, 2.0, GOLD.with_alpha(0.45), 0.4);
        }
        if Vector::from(scene.ball.velocity).length() > 12.0 {
            add(scene.ball.place(), 0.0, CHALK.with_alpha(0.18), 0.8);
        }
        let is_news = self.kick_off != scene.score.kick_off;
        if let Some(team) = scene.score.scorer.filter(|_| is_news) {
            for colour in [TEAMS[usize::from(team % 2)], GOLD, CHALK].repeat(60) {
                add(scene.ball.place(), 25.0, colour, 0.25);
            }
        }
        self.kick_off = scene.score.kick_off;
    }
}
