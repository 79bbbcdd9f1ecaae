//! Rocks that drift, spin and collide inside a sphere, as Rapier moves them.

use std::f32::consts::FRAC_PI_4;

use fastrand::Rng;
use rapier3d::prelude::*;

pub const COUNT: usize = 250;
pub const RATE_HZ: f64 = 30.0;

const STEPS_PER_TICK: usize = 2;
const STEP_SECONDS: f32 = 1.0 / (RATE_HZ as f32 * STEPS_PER_TICK as f32);
const BOUNDS_M: f32 = 31.5;
const PLANETOID_M: f32 = 3.0;
const LARGEST_M: f32 = 2.0;
const MAX_SPIN_RADIANS_PER_SECOND: f32 = FRAC_PI_4;

/// In m/s²: toward the middle for a rock that is out of bounds, and else toward its own speed.
const PULL: f32 = 10.0;
const THRUST: f32 = 5.0;

#[derive(Clone, Copy)]
pub struct Asteroid {
    pub scale: f32,
    pub position: [f32; 3],
    pub rotation: [f32; 4],
    /// In metres and radians per second.
    pub velocity: [f32; 3],
    pub spin: [f32; 3],
}

/// The asteroids after each tick.
pub fn simulate(ticks: usize) -> Vec<Vec<Asteroid>> {
    let mut world = Asteroids::new();
    let tick = |_| {
        (0..STEPS_PER_TICK).for_each(|_| world.step());
        world.all()
    };
    (0..ticks).map(tick).collect()
}

struct Asteroids {
    physics: PhysicsWorld,
    /// Each with its scale, and the speed that it keeps.
    bodies: Vec<(RigidBodyHandle, f32, f32)>,
}

impl Asteroids {
    fn new() -> Self {
        let (mut physics, mut rng) = (PhysicsWorld::new(), Rng::with_seed(1));
        physics.gravity = Vector::ZERO;
        physics.integration_parameters.dt = STEP_SECONDS;
        physics.insert(RigidBodyBuilder::fixed(), ColliderBuilder::ball(PLANETOID_M));
        let bodies = (0..COUNT).map(|_| {
            let (scale, speed) = (0.25 + 0.75 * rng.f32(), 1.0 + 3.0 * rng.f32());
            let distance = (BOUNDS_M * rng.f32().cbrt()).max(PLANETOID_M + LARGEST_M);
            let body = RigidBodyBuilder::dynamic()
                .translation(direction(&mut rng) * distance)
                .rotation(direction(&mut rng) * 3.0 * rng.f32())
                .linvel(direction(&mut rng) * speed)
                .angvel(direction(&mut rng) * MAX_SPIN_RADIANS_PER_SECOND * rng.f32())
                .gyroscopic_forces_enabled(false)
                .can_sleep(false);
            let corner = |_| direction(&mut rng) * LARGEST_M * scale * (0.8 + 0.2 * rng.f32());
            let corners: Vec<_> = (0..24).map(corner).collect();
            let rock = ColliderBuilder::convex_hull(&corners).expect("the corners span a volume");
            (physics.insert(body, rock.mass(scale.powi(3))).0, scale, speed)
        });
        Self { bodies: bodies.collect(), physics }
    }

    fn step(&mut self) {
        self.physics.step();
        for &(handle, _, speed) in &self.bodies {
            let body = &mut self.physics.bodies[handle];
            let (place, velocity) = (body.translation(), body.linvel());
            let own = velocity.normalize_or(Vector::X) * speed;
            let steered = match place.length() > BOUNDS_M {
                true => velocity - place.normalize() * PULL * STEP_SECONDS,
                false => velocity.move_towards(own, THRUST * STEP_SECONDS),
            };
            body.set_linvel(steered, false);
            body.set_angvel(body.angvel().clamp_length_max(MAX_SPIN_RADIANS_PER_SECOND), false);
        }
    }

    fn all(&self) -> Vec<Asteroid> {
        let asteroid = |&(handle, scale, _): &(RigidBodyHandle, f32, f32)| {
            let body = &self.physics.bodies[handle];
            Asteroid {
                scale,
                position: body.translation().into(),
                rotation: body.rotation().to_array(),
                velocity: body.linvel().into(),
                spin: body.angvel().into(),
            }
        };
        self.bodies.iter().map(asteroid).collect()
    }
}

fn direction(rng: &mut Rng) -> Vector {
    let (z, (sine, cosine)) =
        (2.0 * rng.f32() - 1.0, (std::f32::consts::TAU * rng.f32()).sin_cos());
    let across = (1.0 - z * z).sqrt();
    Vector::new(across * cosine, across * sine, z)
}
