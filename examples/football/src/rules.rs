//! The step, which the server runs for each tick and every client runs ahead of it.

use tickwire::Entity;
use tickwire::prediction::Step;

use crate::pitch::{self, PAD_RADIUS};
use crate::protocol::{Ball, Body, Boost, Car, Controls, Pad, Score};
use crate::{Vector, physics};

/// A full tank.
pub const FULL_BOOST: Boost = Boost(120);
/// For how long the cars stand ready before a kick-off.
pub const COUNTDOWN_TICKS: u64 = 90;
/// For how long a pad is spent.
pub const PAD_TICKS: u64 = 360;

const KICK_OFF_BOOST: Boost = Boost(45);

/// In metres a second, each second.
const ENGINE: f32 = 20.0;
const ROCKET: f32 = 16.0;

/// How fast each of these dies away, as a share in a second: speed, a sideways slide, and the
/// difference between the car's spin and what its wheels ask for.
const DRAG: f32 = 1.2;
const GRIP: f32 = 7.0;
const YAW_GRIP: f32 = 10.0;

/// From straight to full lock takes an eighth of a second.
const WHEEL_SPEED: f32 = 8.0;
const TURNING_RADIUS: f32 = 3.5;
const MAX_SPIN: f32 = 2.8;

/// Plays one tick.
pub fn step(world: &mut Step<Controls>) {
    let kick_off = world.singleton::<Score>().unwrap_or_default().kick_off;
    let is_lining_up = (1..=COUNTDOWN_TICKS).contains(&kick_off.saturating_sub(world.tick().0));
    if is_lining_up {
        return line_up(world);
    }
    let mut cars = Vec::new();
    world.each(|world, entity, mut car: Car| {
        let mut body = world.get(entity).unwrap_or_default();
        let controls = world.input(entity).unwrap_or_default();
        burn(world, entity, &mut car, controls.boost);
        drive(&mut car, &mut body, controls, world.delta_seconds());
        cars.push((entity, car, body));
    });
    cars.sort_by_key(|(_, car, _)| car.seat);
    world.each(|world, entity, Ball| {
        let mut ball = world.get(entity).unwrap_or_default();
        physics::step(&mut ball, cars.iter_mut().map(|it| &mut it.2), world.delta_seconds());
        world.set(entity, &ball);
    });
    world.each(|world, entity, pad: Pad| {
        let (tick, place) = (world.tick().0, world.get::<Body>(entity).unwrap_or_default().place());
        let taker = cars.iter_mut().find(|it| it.2.place().distance(place) < PAD_RADIUS);
        if let Some((taker, car, _)) = taker.filter(|_| pad.ready_on <= tick) {
            car.is_dry = false;
            world.set(*taker, &FULL_BOOST);
            world.set(entity, &Pad { ready_on: tick + PAD_TICKS });
        } else {
            // What the step does not write is not predicted, and would be drawn late.
            world.set(entity, &pad);
        }
    });
    for (entity, car, body) in cars {
        world.set(entity, &car);
        world.set(entity, &body);
    }
}

fn line_up(world: &mut Step<Controls>) {
    world.each(|world, entity, car: Car| {
        world.set(entity, &Car { seat: car.seat, ..Car::default() });
        world.set(entity, &pitch::start(car));
        world.set(entity, &KICK_OFF_BOOST);
    });
    world.each(|world, entity, Ball| world.set(entity, &Body::default()));
    world.each(|world, entity, _: Pad| world.set(entity, &Pad::default()));
}

/// A client does not have an opponent's tank, and takes it to hold something until the car coughs.
fn burn(world: &mut Step<Controls>, entity: Entity, car: &mut Car, is_held: bool) {
    let tank = world.get::<Boost>(entity);
    car.is_dry |= is_held && tank == Some(Boost(0));
    car.is_boosting = is_held && !car.is_dry;
    if let Some(Boost(ticks)) = tank {
        world.set(entity, &Boost(ticks - u8::from(car.is_boosting)));
    }
}

/// The engine and the tyres. Rapier does the rest.
fn drive(car: &mut Car, body: &mut Body, controls: Controls, seconds: f32) {
    let share = |stick: i8| (f32::from(stick) / f32::from(Controls::FULL)).clamp(-1.0, 1.0);
    let turn = WHEEL_SPEED * seconds;
    car.wheels += (share(controls.steer) - car.wheels).clamp(-turn, turn);

    let (forward, velocity) = (body.forward(), Vector::from(body.velocity));
    let (speed, slide) = (velocity.dot(forward), velocity.dot(forward.perp()));
    let thrust = if car.is_boosting { ENGINE + ROCKET } else { ENGINE * share(controls.throttle) };
    let push = forward * (thrust - DRAG * speed) - forward.perp() * GRIP * slide;
    body.velocity = (velocity + push * seconds).into();
    let spin = car.wheels * (speed / TURNING_RADIUS).clamp(-MAX_SPIN, MAX_SPIN);
    body.spin += (spin - body.spin) * YAW_GRIP * seconds;
}
