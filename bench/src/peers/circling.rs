use anyhow::{Context, Result};
use bevy::prelude::{App, Component, DetectChangesMut, Entity, QueryState, World};

use super::body::{self, Position, Rotation};
use super::{Game, Library};
use crate::worlds::circling::Circling;

/// Which body a moving entity is. It stays on the server.
#[derive(Component)]
struct Mover(usize);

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
        body::register(app);
    }

    fn start<L: Library>(&mut self, server: &mut World) {
        for (index, body) in self.world.bodies.iter().enumerate() {
            let mut entity = server.spawn((L::marker(), body::bundle(body)));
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

    fn check(&self, _: usize, client: &mut World) -> Result<()> {
        super::check_count(client, self.entities.len())?;
        for (index, (&entity, body)) in self.entities.iter().zip(&self.world.bodies).enumerate() {
            let seen = super::copy_of(client, entity).and_then(body::read);
            let seen = seen.context("it is missing, or lacks a component");
            seen.and_then(|seen| body.check(&seen)).with_context(|| format!("entity {index}"))?;
        }
        Ok(())
    }
}
