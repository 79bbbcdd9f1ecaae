//! A circling world in which each player follows a moving entity and sees what is near it.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use tickwire::replication::{View, Visibility};
use tickwire::{Client, PlayerId, Server, ServerBuilder};

use super::circling::CirclingGame;
use crate::ours::Game;
use crate::worlds::distance;

const VIEW_MARGIN: f32 = 5.0;

pub struct Town {
    game: CirclingGame,
    view_radius: f32,
    players: Vec<PlayerId>,
}

impl Town {
    pub fn new(game: CirclingGame, view_radius: f32) -> Self {
        Self { game, view_radius, players: Vec::new() }
    }

    fn center(&self, client_index: usize) -> [f32; 3] {
        self.game.world.bodies[self.game.world.moving[client_index]].position
    }

    fn move_views(&self, server: &mut Server) {
        for (index, &player) in self.players.iter().enumerate() {
            let view = View::new(self.center(index), self.view_radius).margin(VIEW_MARGIN);
            server.set_view(player, view);
        }
    }
}

impl Game for Town {
    fn server(&self) -> Result<ServerBuilder> {
        self.game.server()
    }

    fn start(&mut self, server: &mut Server, players: &[PlayerId]) -> Result<()> {
        self.game.start(server, players)?;
        for (&entity, body) in self.game.entities.iter().zip(&self.game.world.bodies) {
            server.set_visibility(entity, Visibility::NEARBY)?;
            server.set_position(entity, body.position)?;
        }
        self.players = players.to_vec();
        self.move_views(server);
        Ok(())
    }

    fn advance(&mut self) {
        self.game.advance();
    }

    fn write(&mut self, server: &mut Server) -> Result<()> {
        self.game.write(server)?;
        let CirclingGame { world, entities } = &self.game;
        for &index in &world.moving {
            server.set_position(entities[index], world.bodies[index].position)?;
        }
        self.move_views(server);
        Ok(())
    }

    fn read(client: &mut Client) {
        CirclingGame::read(client);
    }

    /// What is within the radius must be there, and what is beyond the margin must not be.
    fn check(&self, _: &Server, client_index: usize, client: &Client) -> Result<()> {
        let (center, mut unexplained) = (self.center(client_index), HashSet::new());
        unexplained.extend(client.entities());
        for (index, body) in self.game.world.bodies.iter().enumerate() {
            let distance = distance(body.position, center);
            let may_see = distance < self.view_radius + VIEW_MARGIN + 0.01;
            let is_seen = may_see && unexplained.remove(&self.game.entities[index]);
            if is_seen || distance < self.view_radius - 0.01 {
                self.game.check_body(index, client)?;
            }
        }
        ensure!(unexplained.is_empty(), "it has {} entities out of view", unexplained.len());
        Ok(())
    }
}
