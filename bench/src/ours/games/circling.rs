use anyhow::{Context, Result};
use tickwire::{Client, Entity, PlayerId, Server, ServerBuilder};

use super::body::{self, Position, Rotation};
use crate::ours::Game;
use crate::worlds::circling::Circling;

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
        let seen = body::read(client, entity).context("it is missing, or lacks a component");
        seen.and_then(|seen| self.world.bodies[index].check(&seen))
            .with_context(|| format!("entity {index}"))
    }
}

impl Game for CirclingGame {
    fn server(&self) -> Result<ServerBuilder> {
        Ok(Server::builder(body::schema().build()?).tick_rate(self.world.rate_hz))
    }

    fn start(&mut self, server: &mut Server, _: &[PlayerId]) -> Result<()> {
        for body in &self.world.bodies {
            self.entities.push(body::spawn(server, body)?);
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

    fn read(client: &mut Client) {
        super::read_changes(client, &body::readers(client));
    }

    fn check(&self, _: &Server, _: usize, client: &Client) -> Result<()> {
        super::check_count(client, self.entities.len())?;
        (0..self.entities.len()).try_for_each(|index| self.check_body(index, client))
    }
}
