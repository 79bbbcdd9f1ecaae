//! The step function, which the server runs for everyone and a client for what it owns.

use tickwire::prediction::Step;
use tickwire::{Entity, PlayerId, Tick};

use crate::geometry::{Ray, Vec2, vec2};
use crate::map;
use crate::protocol::{Aim, Controls, Gear, Life, Position, Rocket, Shot};

/// A fighter's size, in metres.
pub const FIGHTER_RADIUS: f32 = 0.55;

/// How far an explosion hurts, in metres.
pub const BLAST_RADIUS: f32 = 2.4;

/// The wait between two rockets.
pub const ROCKET_RELOAD_TICKS: u64 = 90;

/// The wait between two dashes.
pub const DASH_RELOAD_TICKS: u64 = 75;

/// In metres per second.
pub const ROCKET_SPEED: f32 = 17.0;

const RIFLE_RELOAD_TICKS: u64 = 6;
const WALK_SPEED: f32 = 7.0;
const DASH_SPEED: f32 = 24.0;

/// The share of the gap to the wanted velocity that one tick closes.
const GRIP: f32 = 0.16;

/// A one-off outcome of a step. A replay does not report it again.
#[derive(Clone, Copy, Debug)]
pub enum Effect {
    /// A rifle was fired in this tick.
    Shot(Tick, Shot),
    /// This player's rocket exploded here.
    Blast(PlayerId, Vec2),
}

/// Simulates one tick.
pub fn step(world: &mut Step<Controls>, effects: &mut Vec<Effect>) {
    world.each(|world, entity, rocket: Rocket| fly(world, entity, rocket, effects));
    world.each(|world, fighter, mut gear: Gear| {
        let life: Life = world.get(fighter).unwrap_or_default();
        if world.tick().0 == life.respawns {
            let place = map::spawn_point(life.respawns + u64::from(fighter.index()));
            world.set(fighter, &Position::from(place));
            world.set(fighter, &Gear::default());
        } else if let Some(controls) = world.input(fighter)
            && !life.is_down(world.tick())
        {
            walk(world, fighter, &controls, &mut gear);
            use_weapons(world, fighter, &controls, &mut gear, effects);
            world.set(fighter, &gear);
        }
    });
}

fn position(world: &Step<Controls>, entity: Entity) -> Vec2 {
    world.get::<Position>(entity).unwrap_or_default().into()
}

/// Whether something that takes `reload_ticks` is ready, in which case the wait starts again.
fn trigger(ready: &mut u64, now: Tick, reload_ticks: u64) -> bool {
    let is_ready = now.0 >= *ready;
    if is_ready {
        *ready = now.0 + reload_ticks;
    }
    is_ready
}

fn walk(world: &mut Step<Controls>, fighter: Entity, controls: &Controls, gear: &mut Gear) {
    let heading = vec2(controls.walk_x.into(), controls.walk_y.into()).at_most(1.0);
    let mut velocity = vec2(gear.velocity_x, gear.velocity_y);
    velocity = velocity + (heading * WALK_SPEED - velocity) * GRIP;
    if heading == Vec2::default() {
        // A velocity of a few steps would otherwise round back to itself for ever.
        velocity = velocity.at_most((velocity.length() - 0.05).max(0.0));
    } else if controls.dash && trigger(&mut gear.dash_ready, world.tick(), DASH_RELOAD_TICKS) {
        velocity = heading * DASH_SPEED;
    }
    (gear.velocity_x, gear.velocity_y) = (velocity.x, velocity.y);
    let wanted = position(world, fighter) + velocity * world.delta_seconds();
    world.set(fighter, &Position::from(map::push_clear(wanted, FIGHTER_RADIUS)));
    world.set(fighter, &Aim { radians: controls.aim_radians });
}

fn use_weapons(
    world: &mut Step<Controls>,
    fighter: Entity,
    controls: &Controls,
    gear: &mut Gear,
    effects: &mut Vec<Effect>,
) {
    let Some(player) = world.owner(fighter) else { return };
    let (origin, radians) = (position(world, fighter), controls.aim_radians);
    if controls.rocket && trigger(&mut gear.rocket_ready, world.tick(), ROCKET_RELOAD_TICKS) {
        let rocket = world.spawn_from(fighter, player);
        world.set(rocket, &Position::from(origin));
        world.set(rocket, &Rocket { radians });
    }
    if controls.rifle
        && trigger(&mut gear.rifle_ready, world.tick(), RIFLE_RELOAD_TICKS)
        && world.once(("shot", fighter))
    {
        let others = world.iter::<Life>().filter(|&(other, _)| other != fighter);
        let targets = others.filter_map(|(other, life)| {
            let place: Position = match controls.without_rewind {
                false => world.seen_by(player, other)?,
                true => world.get(other)?,
            };
            (life.health > 0).then_some((other, place.into()))
        });
        let (length, target) = trace(Ray { origin, direction: Vec2::from_angle(radians) }, targets);
        let shot = Shot { shooter: Some(fighter), target, from: origin.into(), radians, length };
        effects.push(Effect::Shot(world.tick(), shot));
    }
}

/// How far a shot goes, and which of the fighters it hits.
pub fn trace(ray: Ray, fighters: impl Iterator<Item = (Entity, Vec2)>) -> (f32, Option<Entity>) {
    fighters.fold((map::clear_distance(ray), None), |nearest, (fighter, centre)| {
        match ray.meets_circle(centre, FIGHTER_RADIUS) {
            Some(distance) if distance < nearest.0 => (distance, Some(fighter)),
            _ => nearest,
        }
    })
}

fn fly(world: &mut Step<Controls>, entity: Entity, rocket: Rocket, effects: &mut Vec<Effect>) {
    let Some(owner) = world.owner(entity) else { return world.despawn(entity) };
    let ray = Ray { origin: position(world, entity), direction: Vec2::from_angle(rocket.radians) };
    let reach = ROCKET_SPEED * world.delta_seconds();
    let clear = map::clear_distance(ray);
    let end = ray.at(reach.min(clear - 0.05));
    // A client does not know where the others will be, so it leaves that hit to the server.
    let meets_fighter = world.is_server()
        && world.iter::<Life>().any(|(fighter, life)| {
            let is_near = (position(world, fighter) - end).length() < FIGHTER_RADIUS + 0.25;
            is_near && life.health > 0 && world.owner(fighter) != Some(owner)
        });
    if clear > reach + 0.05 && !meets_fighter {
        return world.set(entity, &Position::from(end));
    }
    world.despawn(entity);
    if world.once("blast") {
        effects.push(Effect::Blast(owner, end));
    }
}
