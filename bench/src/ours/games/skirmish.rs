use anyhow::Result;
use tickwire::replication::{View, Visibility};
use tickwire::schema::Access;
use tickwire::{Client, Entity, PlayerId, Replicate, Server, ServerBuilder};

use super::body::{self, Health, Position, Rotation};
use super::{read_changes, reader};
use crate::ours::Game;
use crate::worlds::skirmish::{self, RATE_HZ, Skirmish, VIEW_RADIUS, owner, pawn, team, weapon};

#[derive(Replicate)]
struct Inventory(skirmish::Inventory);

pub fn visibility(index: usize) -> Visibility {
    owner(index).map_or(Visibility::NEARBY, |player| Visibility::NEARBY.or_team(team(player)))
}

pub struct SkirmishGame {
    world: Skirmish,
    entities: Vec<Entity>,
    players: Vec<PlayerId>,
}

impl SkirmishGame {
    pub fn new() -> Self {
        Self { world: Skirmish::new(), entities: Vec::new(), players: Vec::new() }
    }

    fn spawn(&self, index: usize, server: &mut Server) -> Result<Entity> {
        let entity = body::spawn(server, &self.world.bodies[index])?;
        server.set_visibility(entity, visibility(index))?;
        server.set_position(entity, self.world.bodies[index].position)?;
        server.set_owner(entity, owner(index).map(|player| self.players[player]))?;
        Ok(entity)
    }

    fn move_views(&self, server: &mut Server) {
        for (index, &player) in self.players.iter().enumerate() {
            let eyes = self.world.bodies[pawn(index)].position;
            server.set_view(player, View::new(eyes, VIEW_RADIUS));
        }
    }
}

impl Game for SkirmishGame {
    fn server(&self) -> Result<ServerBuilder> {
        let schema = body::schema().component_with::<Inventory>(Access::OwnerOnly);
        Ok(Server::builder(schema.build()?).tick_rate(RATE_HZ))
    }

    fn start(&mut self, server: &mut Server, players: &[PlayerId]) -> Result<()> {
        self.players = players.to_vec();
        let entities = (0..self.world.bodies.len()).map(|index| self.spawn(index, server));
        self.entities = entities.collect::<Result<_>>()?;
        for (index, &player) in players.iter().enumerate() {
            let (pawn, weapon) = (self.entities[pawn(index)], self.entities[weapon(index)]);
            server.set_team(player, Some(team(index)));
            server.set(pawn, &Inventory(self.world.inventories[index]))?;
            server.group(&[pawn, weapon])?;
        }
        self.move_views(server);
        Ok(())
    }

    fn advance(&mut self) {
        self.world.advance();
    }

    fn write(&mut self, server: &mut Server) -> Result<()> {
        let Skirmish { bodies, inventories, events, .. } = &self.world;
        for &index in &events.replaced {
            server.despawn(self.entities[index]);
            self.entities[index] = self.spawn(index, server)?;
        }
        for &index in &events.moved {
            let (entity, body) = (self.entities[index], &bodies[index]);
            server.set(entity, &Position(body.position))?;
            server.set(entity, &Rotation(body.rotation))?;
            server.set_position(entity, body.position)?;
        }
        for &index in &events.hurt {
            server.set(self.entities[index], &Health(bodies[index].health))?;
        }
        for &player in &events.looted {
            server.set(self.entities[pawn(player)], &Inventory(inventories[player]))?;
        }
        self.move_views(server);
        Ok(())
    }

    fn read(client: &mut Client) {
        let [position, rotation, health] = body::readers(client);
        read_changes(client, &[position, rotation, health, reader::<Inventory>(client)]);
    }

    fn check(&self, _: &Server, client_index: usize, client: &Client) -> Result<()> {
        let count = self.world.check(client_index, |index| {
            let entity = self.entities[index];
            Some((body::read(client, entity)?, client.get::<Inventory>(entity).map(|it| it.0)))
        })?;
        super::check_count(client, count)
    }
}
