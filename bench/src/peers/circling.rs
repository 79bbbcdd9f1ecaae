//! The circling world as components that hold quantized values, so that sending them is a copy.

use anyhow::{Context, Result};
use bevy::prelude::{App, Component, DetectChangesMut, Entity, EntityRef, QueryState, World};
use bevy_replicon::prelude::AppRuleExt;
use serde::{Deserialize, Serialize};

use super::{Game, Library};
use crate::worlds::circling::{Body, Circling, POSITION_STEP, ROTATION_STEP};

#[derive(Component, PartialEq, Serialize, Deserialize)]
struct Position([i32; 3]);

/// Bytes, since a `u32` would go as a varint of five.
#[derive(Component, PartialEq, Serialize, Deserialize)]
struct Rotation([u8; 4]);

#[derive(Component, Serialize, Deserialize)]
struct Health(u16);

/// Which body a moving entity is. It stays on the server.
#[derive(Component)]
struct Mover(usize);

impl Position {
    fn new(position: [f32; 3]) -> Self {
        Self(position.map(|part| round(part / POSITION_STEP)))
    }
}

impl Rotation {
    fn new(parts: [f32; 4]) -> Self {
        let larger = |a: usize, b: usize| if parts[a].abs() > parts[b].abs() { a } else { b };
        let largest = larger(larger(0, 1), larger(2, 3));
        let scale = ROTATION_STEP.recip().copysign(parts[largest]);
        let part = |after| (round(parts[(largest + after) % 4] * scale) + 511) as u32;
        Self(((largest as u32) << 30 | part(1) << 20 | part(2) << 10 | part(3)).to_le_bytes())
    }

    fn parts(&self) -> [f32; 4] {
        let (packed, mut parts) = (u32::from_le_bytes(self.0), [0.0; 4]);
        let largest = (packed >> 30) as usize;
        for after in 1..4 {
            let steps = (packed >> (30 - 10 * after) & 1023) as f32 - 511.0;
            parts[(largest + after) % 4] = steps * ROTATION_STEP;
        }
        parts[largest] = (1.0 - parts.iter().map(|part| part * part).sum::<f32>()).sqrt();
        parts
    }
}

/// `f32::round` is a library call on a plain x86-64, which would slow the peer for nothing.
fn round(value: f32) -> i32 {
    (value + 0.5f32.copysign(value)) as i32
}

pub struct CirclingGame {
    world: Circling,
    entities: Vec<Entity>,
    movers: Option<QueryState<(&'static Mover, &'static mut Position, &'static mut Rotation)>>,
}

impl CirclingGame {
    pub fn new(world: Circling) -> Self {
        Self { world, entities: Vec::new(), movers: None }
    }
}

impl Game for CirclingGame {
    fn rate_hz(&self) -> f64 {
        self.world.rate_hz
    }

    fn register(&self, app: &mut App) {
        app.replicate::<Position>().replicate::<Rotation>().replicate::<Health>();
    }

    fn start<L: Library>(&mut self, server: &mut World) {
        for (index, body) in self.world.bodies.iter().enumerate() {
            let pose = (Position::new(body.position), Rotation::new(body.rotation));
            let mut entity = server.spawn((L::marker(), pose, Health(body.health)));
            self.entities.push(entity.id());
            if self.world.moving.binary_search(&index).is_ok() {
                entity.insert(Mover(index));
            }
        }
    }

    fn advance(&mut self) {
        self.world.advance();
    }

    fn write<L: Library>(&mut self, server: &mut World) {
        let movers = self.movers.get_or_insert_with(|| server.query());
        for (mover, mut position, mut rotation) in movers.iter_mut(server) {
            let body = &self.world.bodies[mover.0];
            position.set_if_neq(Position::new(body.position));
            rotation.set_if_neq(Rotation::new(body.rotation));
        }
    }

    fn check(&self, client: &mut World) -> Result<()> {
        super::check_count(client, self.entities.len())?;
        for (index, (&entity, body)) in self.entities.iter().zip(&self.world.bodies).enumerate() {
            let seen = read(super::copy_of(client, entity)?).context("it lacks a component");
            seen.and_then(|seen| body.check(&seen)).with_context(|| format!("entity {index}"))?;
        }
        Ok(())
    }
}

fn read(entity: EntityRef) -> Option<Body> {
    Some(Body {
        position: entity.get::<Position>()?.0.map(|steps| steps as f32 * POSITION_STEP),
        rotation: entity.get::<Rotation>()?.parts(),
        health: entity.get::<Health>()?.0,
    })
}
