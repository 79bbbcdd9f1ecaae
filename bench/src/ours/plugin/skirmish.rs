use anyhow::{Context, Result};
use bevy::prelude::{App, ChildOf, DespawnOnExit, DetectChangesMut, Entity, Transform, World};
use tickwire::{Client, PlayerId, ServerBuilder};
use tickwire_bevy::{Interest, NetServer, Owner, Viewer};

use super::{Health, Inventory, Stamina};
use crate::ours::Game;
use crate::ours::games::check_count;
use crate::ours::games::skirmish::visibility;
use crate::worlds::skirmish::{
    Level, RATE_HZ, Seen, Skirmish, VIEW_RADIUS, owner, parent, pawn, team, weapon,
};

pub struct SkirmishApp {
    world: Skirmish,
    entities: Vec<Entity>,
}

impl SkirmishApp {
    pub fn new() -> Self {
        Self { world: Skirmish::new(), entities: Vec::new() }
    }

    fn spawn(&self, index: usize, ecs: &mut World) -> Entity {
        let body = super::bundle(&self.world.bodies[index]);
        let interest = Interest(visibility(index));
        match (parent(index), owner(index)) {
            (Some(pawn), _) => ecs.spawn((body, ChildOf(self.entities[pawn]))).id(),
            (None, Some(_)) => ecs.spawn((body, interest)).id(),
            (None, None) => ecs.spawn((body, interest, DespawnOnExit(Level))).id(),
        }
    }
}

impl Game<App> for SkirmishApp {
    fn server(&self) -> Result<ServerBuilder> {
        super::server(RATE_HZ)
    }

    fn start(&mut self, app: &mut App, players: &[PlayerId]) -> Result<()> {
        let ecs = app.world_mut();
        for index in 0..self.world.bodies.len() {
            self.entities.push(self.spawn(index, ecs));
        }
        for (index, &player) in players.iter().enumerate() {
            let inventory = Inventory(self.world.inventories[index]);
            let stamina = Stamina(self.world.staminas[index]);
            let own = (Owner(player), Viewer::new(player, VIEW_RADIUS), inventory, stamina);
            ecs.entity_mut(self.entities[pawn(index)]).insert(own);
            ecs.entity_mut(self.entities[weapon(index)]).insert(Owner(player));
        }
        // A group is made of ids, which a tick gives.
        app.update();
        for (index, &player) in players.iter().enumerate() {
            let id = |body: usize| super::id(app, self.entities[body]).context("it has no id");
            let group = [id(pawn(index))?, id(weapon(index))?];
            let mut server = app.world_mut().resource_mut::<NetServer>();
            server.set_team(player, Some(team(index)));
            server.group(&group)?;
        }
        Ok(())
    }

    fn advance(&mut self) {
        self.world.advance();
    }

    fn write(&mut self, app: &mut App) -> Result<()> {
        let (Skirmish { bodies, inventories, events, .. }, ecs) = (&self.world, app.world_mut());
        for &index in &events.replaced {
            ecs.despawn(self.entities[index]);
            self.entities[index] = self.spawn(index, ecs);
        }
        for &index in &events.moved {
            let mut transform =
                ecs.get_mut::<Transform>(self.entities[index]).context("it is gone")?;
            *transform = super::transform(&bodies[index]);
        }
        for &index in &events.hurt {
            ecs.entity_mut(self.entities[index]).insert(Health(bodies[index].health));
        }
        for &player in &events.looted {
            ecs.entity_mut(self.entities[pawn(player)]).insert(Inventory(inventories[player]));
        }
        for (player, &stamina) in self.world.staminas.iter().enumerate() {
            let old = ecs.get_mut::<Stamina>(self.entities[pawn(player)]);
            old.context("it is gone")?.set_if_neq(Stamina(stamina));
        }
        Ok(())
    }

    fn read(client: &mut Client) {
        super::read(client);
    }

    fn check(&self, app: &App, client_index: usize, client: &Client) -> Result<()> {
        let count = self.world.check(client_index, |index| {
            let id = super::id(app, self.entities[index])?;
            let is_before = |parent| Some(parent) == super::id(app, self.entities[index - 1]);
            Some(Seen {
                body: super::read_body(client, id)?,
                inventory: client.get::<Inventory>(id).map(|it| it.0),
                stamina: client.get::<Stamina>(id).map(|it| it.0),
                is_carried: client.parent(id).is_some_and(is_before),
            })
        })?;
        check_count(client, count)
    }
}
