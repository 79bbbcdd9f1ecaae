use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use tickwire::schema::{ComponentId, Field, Value};
use tickwire::{Client, Entity, PlayerId, Schema, Server, ServerBuilder};

use crate::ours::Game;
use crate::worlds::asteroids::{Asteroid, COUNT, RATE_HZ};

const POSITION_STEP: f64 = 0.01;

/// The fewest that make a quaternion's step no longer than 0.001. It is 0.00069.
const ROTATION_BITS: u32 = 11;

/// With each of its three components a step off, a rotation is up to this many radians off.
const ROTATION_STEP_RADIANS: f64 = 0.0048;

/// What is sent of each asteroid, besides its size.
#[derive(Clone, Copy, PartialEq)]
pub enum Sent {
    Transforms,
    /// They may be a step further off than rounding leaves them.
    LooseTransforms,
    /// With their velocities, declared as their rates.
    TransformsAndRates,
}

/// How far a client's copy is off: along an axis, and as an angle.
#[derive(Clone, Copy, Default)]
pub struct Error {
    pub metres: f64,
    pub radians: f64,
}

pub struct AsteroidsGame {
    ticks: Rc<[Vec<Asteroid>]>,
    played_ticks: usize,
    sent: Sent,
    entities: Vec<Entity>,
}

impl AsteroidsGame {
    pub fn new(ticks: Rc<[Vec<Asteroid>]>, sent: Sent) -> Self {
        Self { ticks, played_ticks: 0, sent, entities: Vec::new() }
    }

    fn now(&self) -> impl Iterator<Item = (Entity, &Asteroid)> {
        self.entities.iter().copied().zip(&self.ticks[self.played_ticks - 1])
    }

    /// The larger of `worst` and the errors in the last tick that was played.
    pub fn worst_error(&self, server: &Server, client: &Client, mut worst: Error) -> Result<Error> {
        let [transform, ..] = components(server);
        for (entity, real) in self.now() {
            let seen = client.values(entity, transform).context("an asteroid is missing")?;
            for (seen, real) in seen.iter().filter_map(Value::as_f64).zip(real.position) {
                worst.metres = worst.metres.max((seen - f64::from(real)).abs());
            }
            if let Value::Rotation(seen) = seen[3] {
                let real = real.rotation.map(f64::from);
                let sign = seen.iter().zip(real).map(|(a, b)| a * b).sum::<f64>().signum();
                let chord: f64 = seen.iter().zip(real).map(|(a, b)| (a - sign * b).powi(2)).sum();
                worst.radians = worst.radians.max(4.0 * (chord.sqrt() / 2.0).asin());
            }
        }
        Ok(worst)
    }

    fn slack_steps(&self) -> f64 {
        if self.sent == Sent::LooseTransforms { 1.5 } else { 0.5 }
    }

    pub fn check_error(&self, Error { metres, radians }: Error) -> Result<()> {
        // The rest is the rounding of an `f32`.
        ensure!(
            metres <= self.slack_steps() * POSITION_STEP + 1e-5,
            "a position is {metres} m off"
        );
        ensure!(
            radians <= self.slack_steps() * ROTATION_STEP_RADIANS,
            "a rotation is {radians} off"
        );
        Ok(())
    }
}

fn components(server: &Server) -> [ComponentId; 3] {
    std::array::from_fn(|at| server.schema().components()[at].id())
}

fn floats<const N: usize>(values: [f32; N]) -> [Value; N] {
    values.map(|value| Value::Float(value.into()))
}

impl Game for AsteroidsGame {
    fn server(&self) -> Result<ServerBuilder> {
        let vector = |name: &str, step| {
            ["x", "y", "z"].map(|axis| Field::float(format!("{name}.{axis}")).step(step))
        };
        let position = vector("position", POSITION_STEP)
            .map(|field| field.tolerance(self.slack_steps() * POSITION_STEP));
        let rotation = Field::rotation("rotation")
            .bits(ROTATION_BITS)
            .tolerance(self.slack_steps() * ROTATION_STEP_RADIANS);
        let schema = Schema::builder()
            .dynamic_component("Transform", position.into_iter().chain([rotation]))
            .dynamic_component("Size", [Field::float("scale").step(0.01)])
            .dynamic_component(
                "Velocity",
                [vector("linear", 0.01), vector("angular", 0.005)].concat(),
            )
            .rate_of(["Transform.position"], ["Velocity.linear"], 1.0 / RATE_HZ)
            .rate_of(["Transform.rotation"], ["Velocity.angular"], 1.0 / RATE_HZ);
        Ok(Server::builder(schema.build()?).tick_rate(RATE_HZ))
    }

    /// The asteroids are spawned on the first tick that counts.
    fn start(&mut self, _: &mut Server, _: &[PlayerId]) -> Result<()> {
        Ok(())
    }

    fn advance(&mut self) {
        self.played_ticks += 1;
    }

    fn write(&mut self, server: &mut Server) -> Result<()> {
        self.entities.resize_with(COUNT, || server.spawn());
        let [transform, size, velocity] = components(server);
        for (entity, real) in self.now() {
            let ([x, y, z], rotation) = (floats(real.position), real.rotation.map(f64::from));
            server.set_values(entity, transform, &[x, y, z, Value::Rotation(rotation)])?;
            if self.played_ticks == 1 {
                server.set_values(entity, size, &floats([real.scale]))?;
            }
            if self.sent == Sent::TransformsAndRates {
                let rates = [floats(real.velocity), floats(real.spin)];
                server.set_values(entity, velocity, rates.as_flattened())?;
            }
        }
        Ok(())
    }

    fn read(client: &mut Client) {
        super::read_values(client);
    }

    fn check(&self, server: &Server, _: usize, client: &Client) -> Result<()> {
        super::check_count(client, COUNT)?;
        self.check_error(self.worst_error(server, client, Error::default())?)
    }
}
