//! One tick of Rapier.
//!
//! Its world is made anew from the replicated bodies on each tick. So Rapier remembers nothing that
//! the schema lacks, a rollback has nothing else to restore, and the same inputs give the server's
//! result to the last bit. A world that is too large for that goes in a `History` instead.

use std::f32::consts::{FRAC_PI_4, SQRT_2};
use std::sync::LazyLock;

use rapier2d::prelude::*;

use crate::pitch::{BALL_RADIUS, CAR, CORNER, GOAL, HALF_SIZE};
use crate::protocol::Body;

/// Half a wall's thickness. Nothing is squeezed through this much.
const WALL: f32 = 5.0;

/// A side, an end beside the goal, the goal's back and a corner, in each quarter of the pitch.
static WALLS: LazyLock<SharedShape> = LazyLock::new(|| {
    let mut parts = Vec::new();
    let mut add = |centre: Vector, radians, half: Vector| {
        parts.push((Pose::new(centre, radians), SharedShape::cuboid(half.x, half.y)));
    };
    for side in [-1.0, 1.0] {
        add(Vector::Y * side * (HALF_SIZE.y + WALL), 0.0, Vector::new(HALF_SIZE.x, WALL));
        add(Vector::X * side * (HALF_SIZE.x + GOAL.x + WALL), 0.0, Vector::new(WALL, HALF_SIZE.y));
        for quarter in [Vector::new(side, -1.0), Vector::new(side, 1.0)] {
            let end = Vector::new(WALL, HALF_SIZE.y / 2.0);
            add((Vector::new(HALF_SIZE.x, GOAL.y) + end) * quarter, 0.0, end);
            let corner = HALF_SIZE - CORNER / 2.0 + WALL / SQRT_2;
            add(corner * quarter, FRAC_PI_4, Vector::splat(WALL));
        }
    }
    SharedShape::compound(parts)
});

fn moving(body: &Body) -> RigidBodyBuilder {
    let pose = Pose::new(body.place(), body.radians);
    RigidBodyBuilder::dynamic().pose(pose).linvel(body.velocity.into()).angvel(body.spin)
}

/// Moves the ball and the cars on by `seconds`. Both ends must give the cars in the same order.
pub fn step<'a>(ball: &'a mut Body, cars: impl Iterator<Item = &'a mut Body>, seconds: f32) {
    let mut world = PhysicsWorld { gravity: Vector::ZERO, ..PhysicsWorld::default() };
    world.integration_parameters.dt = seconds;
    let walls = ColliderBuilder::new(WALLS.clone()).friction(0.0).restitution(0.4);
    world.insert(RigidBodyBuilder::fixed(), walls);

    let sphere = ColliderBuilder::ball(BALL_RADIUS).mass(0.25).friction(0.2).restitution(0.9);
    let rolling = moving(ball).linear_damping(0.55).angular_damping(1.0);
    let mut bodies = vec![(world.insert(rolling, sphere).0, ball)];
    for car in cars {
        let shell = ColliderBuilder::cuboid(CAR.x, CAR.y).mass(1.0).friction(0.1).restitution(0.3);
        bodies.push((world.insert(moving(car), shell).0, car));
    }
    world.step();
    for (handle, body) in bodies {
        let moved = &world.bodies[handle];
        *body = Body {
            position: moved.translation().into(),
            radians: moved.rotation().angle(),
            velocity: moved.linvel().into(),
            spin: moved.angvel(),
        };
    }
}
