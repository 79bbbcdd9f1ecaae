//! Entities with position, rotation and health, of which a fixed share runs in circles.

use std::f32::consts::{FRAC_1_SQRT_2, TAU};

use anyhow::{Result, ensure};

pub const POSITION_STEP: f32 = 1.0 / 128.0;

/// Of each of a rotation's three smallest components, in 10 bits.
pub const ROTATION_STEP: f32 = FRAC_1_SQRT_2 / 511.0;

/// Where the moving entities are in the order of spawning.
#[derive(Clone, Copy)]
pub enum Movers {
    First,
    Interleaved,
}

#[derive(Clone, Copy)]
pub struct Body {
    pub position: [f32; 3],
    pub rotation: [f32; 4],
    pub health: u16,
}

#[derive(Clone)]
struct Orbit {
    center: [f32; 3],
    radius: f32,
    phase: f64,
    radians_per_second: f64,
}

#[derive(Clone)]
pub struct Circling {
    pub bodies: Vec<Body>,
    /// The indices of the bodies that move.
    pub moving: Vec<usize>,
    pub rate_hz: f64,
    orbits: Vec<Orbit>,
    tick: u64,
}

impl Circling {
    /// A square 200 m wide, at 60 Hz.
    pub fn new(entities: usize, moving: usize, movers: Movers) -> Self {
        Self::in_square(200.0, 60.0, entities, moving, movers)
    }

    /// The moving entities are the same however many idle ones there are.
    pub fn in_square(
        width: f32,
        rate_hz: f64,
        entities: usize,
        moving: usize,
        movers: Movers,
    ) -> Self {
        let mut rng = fastrand::Rng::with_seed(1);
        let orbits: Vec<Orbit> = (0..moving).map(|_| Orbit::random(&mut rng, width)).collect();
        let bodies = (0..entities).map(|_| Orbit::random(&mut rng, width).body(0.0)).collect();
        let index = |mover| match movers {
            Movers::First => mover,
            Movers::Interleaved => mover * entities / moving,
        };
        let moving = (0..moving).map(index).collect();
        let mut world = Self { bodies, moving, rate_hz, orbits, tick: 0 };
        world.advance();
        world
    }

    pub fn advance(&mut self) {
        self.tick += 1;
        for (&index, orbit) in self.moving.iter().zip(&self.orbits) {
            self.bodies[index] = orbit.body(self.tick as f64 / self.rate_hz);
        }
    }
}

impl Orbit {
    fn random(rng: &mut fastrand::Rng, width: f32) -> Self {
        let center = [(rng.f32() - 0.5) * width, rng.f32() * 4.0, (rng.f32() - 0.5) * width];
        let (radius, speed) = (5.0 + 15.0 * rng.f32(), 2.0 + 6.0 * rng.f32());
        let phase = f64::from(rng.f32() * TAU);
        Self { center, radius, phase, radians_per_second: f64::from(speed / radius) }
    }

    /// It faces the way that it goes.
    fn body(&self, seconds: f64) -> Body {
        let angle = self.phase + self.radians_per_second * seconds;
        let ([x, y, z], (sine, cosine)) = (self.center, angle.sin_cos());
        let (half_sine, half_cosine) = (-angle / 2.0).sin_cos();
        Body {
            position: [x + self.radius * cosine as f32, y, z + self.radius * sine as f32],
            rotation: [0.0, half_sine as f32, 0.0, half_cosine as f32],
            health: 1 + (self.phase * 15.0) as u16,
        }
    }
}

impl Body {
    /// Checks that a client's copy of this body is as close as quantizing allows.
    pub fn check(&self, seen: &Self) -> Result<()> {
        super::check_position(seen.position, self.position, POSITION_STEP)?;
        let pairs = || seen.rotation.iter().zip(self.rotation);
        let sign = pairs().map(|(seen, real)| seen * real).sum::<f32>().signum();
        // The component that is left out takes on the error of the others.
        let is_near = pairs().all(|(seen, real)| (seen * sign - real).abs() <= ROTATION_STEP * 0.6);
        ensure!(is_near, "the rotation is {:?}, not {:?}", seen.rotation, self.rotation);
        ensure!(seen.health == self.health, "the health is {}, not {}", seen.health, self.health);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_that_is_one_tick_old_fails_the_check() {
        let mut world = Circling::new(10, 2, Movers::Interleaved);
        let before = world.bodies.clone();
        world.advance();
        let stale = (0..10).filter(|&index| world.bodies[index].check(&before[index]).is_err());
        assert_eq!(stale.collect::<Vec<_>>(), [0, 5]);
    }
}
