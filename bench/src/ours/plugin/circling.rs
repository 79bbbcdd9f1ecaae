use anyhow::{Context, Result};
use bevy::prelude::{App, Component, Entity, QueryState, Transform};
use tickwire::{Client, PlayerId, ServerBuilder};

use crate::ours::Game;
use crate::ours::games::check_count;
use crate::worlds::circling::Circling;

/// Which body a moving entity is. It stays on the server.
#[derive(Component)]
struct Mover(usize);

pub struct CirclingApp {
    world: Circling,
    entities: Vec<Entity>,
    movers: Option<QueryState<(&'static Mover, &'static mut Transform)>>,
}

impl CirclingApp {
    pub fn new(world: Circling) -> Self {
        Self { world, entities: Vec::new(), movers: None }
    }
}

impl Game<App> for CirclingApp {
    fn server(&self) -> Result<ServerBuilder> {
        super::server(self.world.rate_hz)
    }

    fn start(&mut self, app: &mut App, _: &[PlayerId]) -> Result<()> {
        for (index, body) in self.world.bodies.iter().enumerate() {
            let mut entity = app.world_mut().spawn(super::bundle(body));
            self.entities.push(entity.id());
            if self.world.moving.binary_search(&index).is_ok() {
                entity.insert(Mover(index));
            }
        }
        Ok(())
    }

    fn advance(&mut self) {
        self.world.advance();
    }

    fn write(&mut self, app: &mut App) -> Result<()> {
        let movers = self.movers.get_or_insert_with(|| app.world_mut().query());
        for (mover, mut transform) in movers.iter_mut(app.world_mut()) {
            *transform = super::transform(&self.world.bodies[mover.0]);
        }
        Ok(())
    }

    fn read(client: &mut Client) {
        super::read(client);
    }

    fn check(&self, app: &App, _: usize, client: &Client) -> Result<()> {
        check_count(client, self.entities.len())?;
        for (index, (&entity, body)) in self.entities.iter().zip(&self.world.bodies).enumerate() {
            let seen = super::id(app, entity).and_then(|id| super::read_body(client, id));
            let seen = seen.context("it is missing, or lacks a component");
            seen.and_then(|seen| body.check(&seen)).with_context(|| format!("entity {index}"))?;
        }
        Ok(())
    }
}
