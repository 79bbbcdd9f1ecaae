//! A [`Body`] as components that hold quantized values, so that sending them is a copy.

use bevy::prelude::{App, Component, EntityRef};
use bevy_replicon::prelude::AppRuleExt;
use serde::{Deserialize, Serialize};

use crate::worlds::circling::{Body, POSITION_STEP, ROTATION_STEP};

#[derive(Component, PartialEq, Serialize, Deserialize)]
pub struct Position([i32; 3]);

/// Bytes, since a `u32` would go as a varint of five.
#[derive(Component, PartialEq, Serialize, Deserialize)]
pub struct Rotation([u8; 4]);

#[derive(Component, Serialize, Deserialize)]
pub struct Health(pub u16);

impl Position {
    pub fn new(position: [f32; 3]) -> Self {
        Self(position.map(|part| round(part / POSITION_STEP)))
    }
}

impl Rotation {
    pub fn new(parts: [f32; 4]) -> Self {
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

pub fn register(app: &mut App) {
    app.replicate::<Position>().replicate::<Rotation>().replicate::<Health>();
}

pub fn bundle(body: &Body) -> (Position, Rotation, Health) {
    (Position::new(body.position), Rotation::new(body.rotation), Health(body.health))
}

pub fn read(entity: EntityRef) -> Option<Body> {
    Some(Body {
        position: entity.get::<Position>()?.0.map(|steps| steps as f32 * POSITION_STEP),
        rotation: entity.get::<Rotation>()?.parts(),
        health: entity.get::<Health>()?.0,
    })
}
