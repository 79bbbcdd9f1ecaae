//! The circling world with one thing in it that not every client is sent alike.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use tickwire::schema::Access;
use tickwire::{Client, Entity, PlayerId, Replicate, Server, ServerBuilder};

use super::circling::CirclingGame;
use super::{body, read_changes, reader};
use crate::ours::Game;

#[derive(Replicate)]
struct Ammo(u16);

#[derive(Clone, Copy, PartialEq)]
pub enum Exception {
    /// Two moving entities, far apart in the order of spawning, are in a group.
    Group,
    /// Each player owns a moving entity, with an owner-only component. One of them changes a tick.
    Private,
    /// The same, but the component is sent to the player's team, which is one of two.
    Team,
    /// Each moving entity is the parent of the still one after it.
    Children,
}

pub struct ExceptionGame {
    game: CirclingGame,
    exception: Exception,
    /// Each player's pawn and its ammunition.
    pawns: Vec<(Entity, u16)>,
    tick: usize,
}

impl ExceptionGame {
    pub fn new(game: CirclingGame, exception: Exception) -> Self {
        Self { game, exception, pawns: Vec::new(), tick: 0 }
    }

    /// One of `count` moving entities that are spread evenly among them all.
    fn mover(&self, nth: usize, count: usize) -> Entity {
        let moving = &self.game.world.moving;
        self.game.entities[moving[nth * moving.len() / count]]
    }
}

impl Game for ExceptionGame {
    fn server(&self) -> Result<ServerBuilder> {
        let access =
            if self.exception == Exception::Team { Access::Team } else { Access::OwnerOnly };
        let schema = body::schema().component_with::<Ammo>(access);
        Ok(Server::builder(schema.build()?).tick_rate(self.game.world.rate_hz))
    }

    fn start(&mut self, server: &mut Server, players: &[PlayerId]) -> Result<()> {
        self.game.start(server, players)?;
        match self.exception {
            Exception::Group => server.group(&[self.mover(0, 2), self.mover(1, 2)])?,
            Exception::Children => {
                for &index in &self.game.world.moving {
                    let entities = &self.game.entities;
                    server.set_parent(entities[index + 1], Some(entities[index]))?;
                }
            }
            Exception::Private | Exception::Team => {
                for (index, &player) in players.iter().enumerate() {
                    let pawn = self.mover(index, players.len());
                    server.set_team(player, Some(index as u32 % 2));
                    server.set_owner(pawn, Some(player))?;
                    server.set(pawn, &Ammo(0))?;
                    self.pawns.push((pawn, 0));
                }
            }
        }
        Ok(())
    }

    fn advance(&mut self) {
        self.game.advance();
        self.tick += 1;
    }

    fn write(&mut self, server: &mut Server) -> Result<()> {
        if let Some(turn) = self.tick.checked_rem(self.pawns.len()) {
            let (pawn, ammo) = &mut self.pawns[turn];
            *ammo = ammo.wrapping_add(1);
            server.set(*pawn, &Ammo(*ammo))?;
        }
        self.game.write(server)
    }

    fn read(client: &mut Client) {
        let [position, rotation, health] = body::readers(client);
        read_changes(client, &[position, rotation, health, reader::<Ammo>(client)]);
    }

    fn check(&self, server: &Server, client_index: usize, client: &Client) -> Result<()> {
        let seen = HashMap::from_iter(client.iter::<Ammo>().map(|(pawn, ammo)| (pawn, ammo.0)));
        let is_sent = |owner: &usize| match self.exception {
            Exception::Team => owner % 2 == client_index % 2,
            _ => *owner == client_index,
        };
        let sent: HashMap<_, _> =
            (0..self.pawns.len()).filter(is_sent).map(|it| self.pawns[it]).collect();
        ensure!(seen == sent, "it has the ammunition {seen:?}, not {sent:?}");
        let has_its_parent = |entity| client.parent(entity) == server.parent(entity);
        ensure!(client.entities().all(has_its_parent), "an entity has the wrong parent");
        self.game.check(server, client_index, client)
    }
}
