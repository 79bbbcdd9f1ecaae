use anyhow::Result;
use tickwire::replication::{View, Visibility};
use tickwire::schema::Access;
use tickwire::{Client, Entity, PlayerId, Replicate, Server, ServerBuilder};

use super::body::{self, Health, Position, Rotation};
use super::{read_changes, reader};
use crate::ours::Game;
use crate::worlds::skirmish::{
    self, RATE_HZ, Seen, Skirmish, VIEW_RADIUS, owner, parent, pawn, team, weapon,
};

#[derive(Replicate)]
struct Inventory(skirmish::Inventory);

#[derive(Replicate)]
#[replicate(access = Team)]
struct Stamina(u16);

/// For a body that has no parent.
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
        match parent(index) {
            Some(pawn) => server.set_parent(entity, Some(self.entities[pawn]))?,
            None => server.set_visibility(entity, visibility(index))?,
        }
        match owner(index) {
            Some(player) => server.set_owner(entity, Some(self.players[player]))?,
            None => server.set_level_scoped(entity, true)?,
        }
        Ok(entity)
    }

    fn write_staminas(&self, server: &mut Server) -> Result<()> {
        let mut staminas = self.world.staminas.iter().enumerate();
        Ok(staminas.try_for_each(|(at, &it)| server.set(self.entities[pawn(at)], &Stamina(it)))?)
    }
}

impl Game for SkirmishGame {
    fn server(&self) -> Result<ServerBuilder> {
        let schema =
            body::schema().component_with::<Inventory>(Access::OwnerOnly).component::<Stamina>();
        Ok(Server::builder(schema.build()?).tick_rate(RATE_HZ))
    }

    fn start(&mut self, server: &mut Server, players: &[PlayerId]) -> Result<()> {
        self.players = players.to_vec();
        server.follow_position(|it: &Position| it.0)?;
        for index in 0..self.world.bodies.len() {
            self.entities.push(self.spawn(index, server)?);
        }
        for (index, &player) in players.iter().enumerate() {
            let (pawn, weapon) = (self.entities[pawn(index)], self.entities[weapon(index)]);
            server.set_team(player, Some(team(index)));
            server.set(pawn, &Inventory(self.world.inventories[index]))?;
            server.set_view(player, View::around(pawn, VIEW_RADIUS));
            server.group(&[pawn, weapon])?;
        }
        self.write_staminas(server)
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
        }
        for &index in &events.hurt {
            server.set(self.entities[index], &Health(bodies[index].health))?;
        }
        for &player in &events.looted {
            server.set(self.entities[pawn(player)], &Inventory(inventories[player]))?;
        }
        self.write_staminas(server)
    }

    fn read(client: &mut Client) {
        let [position, rotation, health] = body::readers(client);
        let (inventory, stamina) = (reader::<Inventory>(client), reader::<Stamina>(client));
        read_changes(client, &[position, rotation, health, inventory, stamina]);
    }

    fn check(&self, _: &Server, client_index: usize, client: &Client) -> Result<()> {
        let count = self.world.check(client_index, |index| {
            let entity = self.entities[index];
            Some(Seen {
                body: body::read(client, entity)?,
                inventory: client.get::<Inventory>(entity).map(|it| it.0),
                stamina: client.get::<Stamina>(entity).map(|it| it.0),
                is_carried: client.parent(entity).is_some_and(|it| it == self.entities[index - 1]),
            })
        })?;
        super::check_count(client, count)
    }
}
