//! The components of a [`Body`].

use anyhow::Result;
use tickwire::schema::SchemaBuilder;
use tickwire::{Client, Entity, Replicate, Schema, Server};

use super::{Reader, reader};
use crate::worlds::circling::{Body, POSITION_STEP};

#[derive(Replicate)]
pub struct Position(#[replicate(step = POSITION_STEP)] pub [f32; 3]);

#[derive(Replicate)]
pub struct Rotation(#[replicate(quaternion, bits = 10)] pub [f32; 4]);

#[derive(Replicate)]
pub struct Health(pub u16);

pub fn schema() -> SchemaBuilder {
    Schema::builder().component::<Position>().component::<Rotation>().component::<Health>()
}

pub fn spawn(server: &mut Server, body: &Body) -> Result<Entity> {
    let entity = server.spawn();
    server.set(entity, &Position(body.position))?;
    server.set(entity, &Rotation(body.rotation))?;
    server.set(entity, &Health(body.health))?;
    Ok(entity)
}

pub fn readers(client: &Client) -> [Reader; 3] {
    [reader::<Position>(client), reader::<Rotation>(client), reader::<Health>(client)]
}

pub fn read(client: &Client, entity: Entity) -> Option<Body> {
    Some(Body {
        position: client.get::<Position>(entity)?.0,
        rotation: client.get::<Rotation>(entity)?.0,
        health: client.get::<Health>(entity)?.0,
    })
}
