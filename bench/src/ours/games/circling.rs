use anyhow::{Context, Result};
use tickwire::{Client, Entity, PlayerId, Replicate, Schema, Server, ServerBuilder};

use crate::ours::Game;
use crate::worlds::circling::{Body, Circling, POSITION_STEP};

#[derive(Replicate)]
struct Position(#[replicate(step = POSITION_STEP)] [f32; 3]);

#[derive(Replicate)]
pub struct Rotation(#[replicate(quaternion, bits = 10)] pub [f32; 4]);

#[derive(Replicate)]
struct Health(u16);

pub struct CirclingGame {
    pub world: Circling,
    pub entities: Vec<Entity>,
}

impl CirclingGame {
    pub fn new(world: Circling) -> Self {
        Self { world, entities: Vec::new() }
    }

    /// Checks a client's copy of one body.
    pub fn check_body(&self, index: usize, client: &Client) -> Result<()> {
        let entity = self.entities[index];
        let seen = read(client, entity).context("it is missing, or lacks a component");
        seen.and_then(|seen| self.world.bodies[index].check(&seen))
            .with_context(|| format!("entity {index}"))
    }
}

fn read(client: &Client, entity: Entity) -> Option<Body> {
    Some(Body {
        position: client.get::<Position>(entity)?.0,
        rotation: client.get::<Rotation>(entity)?.0,
        health: client.get::<Health>(entity)?.0,
    })
}

impl Game for CirclingGame {
    fn server(&self) -> Result<ServerBuilder> {
        let schema = Schema::builder().component::<Position>().component::<Rotation>();
        Ok(Server::builder(schema.component::<Health>().build()?).tick_rate(self.world.rate_hz))
    }

    fn start(&mut self, server: &mut Server, _: &[PlayerId]) -> Result<()> {
        for body in &self.world.bodies {
            let entity = server.spawn();
            server.set(entity, &Position(body.position))?;
            server.set(entity, &Rotation(body.rotation))?;
            server.set(entity, &Health(body.health))?;
            self.entities.push(entity);
        }
        Ok(())
    }

    fn advance(&mut self) {
        self.world.advance();
    }

    fn write(&mut self, server: &mut Server) -> Result<()> {
        for &index in &self.world.moving {
            let (entity, body) = (self.entities[index], &self.world.bodies[index]);
            server.set(entity, &Position(body.position))?;
            server.set(entity, &Rotation(body.rotation))?;
        }
        Ok(())
    }

    fn check(&self, _: usize, client: &Client) -> Result<()> {
        super::check_count(client, self.entities.len())?;
        (0..self.entities.len()).try_for_each(|index| self.check_body(index, client))
    }
}
