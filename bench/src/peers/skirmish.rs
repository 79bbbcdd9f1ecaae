//! The skirmish on bevy_replicon's own visibility masks and related entities.
//!
//! It has no search by distance, so a game brings its own. This one's is outside the time.

use anyhow::{Context, Result};
use bevy::prelude::{App, ChildOf, Component, DespawnOnExit, DetectChangesMut, Entity, Mut, World};
use bevy_replicon::prelude::{AppRuleExt, ServerPlugin, SyncRelatedAppExt};
use bevy_replicon::server::visibility::client_visibility::ClientVisibility;
use bevy_replicon::server::visibility::filters_mask::FilterBit;
use bevy_replicon::server::visibility::registry::FilterRegistry;
use bevy_replicon::shared::replication::registry::ReplicationRegistry;
use bevy_replicon::shared::replication::visibility::{FilterScope, ScopeLifetime, SingleComponent};
use serde::{Deserialize, Serialize};

use super::body::{self, Health, Position, Rotation};
use super::replicon::ClientIndex;
use super::{Game, Library};
use crate::worlds::skirmish::{
    self, Level, PLAYERS, RATE_HZ, Seen, Skirmish, owner, pawn, team, weapon,
};

#[derive(Component, Serialize, Deserialize)]
struct Inventory(skirmish::Inventory);

#[derive(Component, Serialize, Deserialize, PartialEq)]
struct Stamina(u16);

/// How `ChildOf` is sent, without Bevy's feature `serialize`.
#[derive(Serialize, Deserialize)]
struct Parent(#[serde(with = "bevy_replicon::compact_entity")] Entity);

impl From<ChildOf> for Parent {
    fn from(ChildOf(parent): ChildOf) -> Self {
        Self(parent)
    }
}

impl From<Parent> for ChildOf {
    fn from(Parent(parent): Parent) -> Self {
        Self(parent)
    }
}

struct Player {
    connection: Entity,
    /// By body.
    sees: Vec<bool>,
    /// The bodies for which the library has yet to be told what `sees` says.
    untold: Vec<usize>,
}

pub struct SkirmishGame {
    world: Skirmish,
    entities: Vec<Entity>,
    players: Vec<Player>,
    in_view: Option<FilterBit>,
}

impl SkirmishGame {
    pub fn new() -> Self {
        Self { world: Skirmish::new(), entities: Vec::new(), players: Vec::new(), in_view: None }
    }

    fn spawn<L: Library>(&self, index: usize, server: &mut World) -> Entity {
        let body = (L::marker(), body::bundle(&self.world.bodies[index]));
        match owner(index) {
            Some(_) => server.spawn(body).id(),
            None => server.spawn((body, DespawnOnExit(Level))).id(),
        }
    }

    /// The library shows a new entity to every client that it is not hidden from.
    fn look(&mut self, is_new: impl Fn(&Skirmish, usize) -> bool) {
        for index in 0..self.world.bodies.len() {
            let is_new = is_new(&self.world, index);
            for (player, Player { sees, untold, .. }) in self.players.iter_mut().enumerate() {
                let is_shown = is_new || sees[index];
                sees[index] = self.world.sees(player, index, !is_new && sees[index]);
                untold.extend((sees[index] != is_shown).then_some(index));
            }
        }
    }

    fn tell_visibility(&mut self, server: &mut World) {
        let in_view = self.in_view.expect("the game has started");
        for Player { connection, sees, untold } in &mut self.players {
            let mut visibility = visibility(server, *connection);
            untold.drain(..).for_each(|it| visibility.set(self.entities[it], in_view, sees[it]));
        }
    }
}

fn visibility(server: &mut World, connection: Entity) -> Mut<'_, ClientVisibility> {
    server.get_mut(connection).expect("every client is authorized")
}

fn filter_bit<S: FilterScope>(server: &mut World) -> FilterBit {
    server.resource_scope(|server, mut filters: Mut<FilterRegistry>| {
        server.resource_scope(|server, mut registry: Mut<ReplicationRegistry>| {
            filters.register_scope::<S>(server, &mut registry, ScopeLifetime::WhileVisible)
        })
    })
}

impl Game for SkirmishGame {
    fn rate_hz(&self) -> f64 {
        RATE_HZ
    }

    fn register(&self, app: &mut App) {
        body::register(app);
        app.replicate::<Inventory>().replicate::<Stamina>().replicate_as::<ChildOf, Parent>();
        if app.is_plugin_added::<ServerPlugin>() {
            app.sync_related_entities::<ChildOf>();
        }
    }

    fn start<L: Library>(&mut self, server: &mut World) {
        let bodies = self.world.bodies.len();
        let private = filter_bit::<SingleComponent<Inventory>>(server);
        let for_team = filter_bit::<SingleComponent<Stamina>>(server);
        self.in_view = Some(filter_bit::<Entity>(server));
        self.entities = (0..bodies).map(|index| self.spawn::<L>(index, server)).collect();
        let mut connections = server.query::<(&ClientIndex, Entity)>();
        let mut connections: Vec<_> = connections.iter(server).map(|it| (it.0.0, it.1)).collect();
        connections.sort();
        for (player, connection) in connections {
            let own = self.entities[pawn(player)];
            let stamina = Stamina(self.world.staminas[player]);
            server.entity_mut(own).insert((Inventory(self.world.inventories[player]), stamina));
            server.entity_mut(self.entities[weapon(player)]).insert(ChildOf(own));
            for other in (0..PLAYERS).filter(|&other| other != player) {
                let mut visibility = visibility(server, connection);
                visibility.set(self.entities[pawn(other)], private, false);
                visibility.set(self.entities[pawn(other)], for_team, team(other) == team(player));
            }
            self.players.push(Player { connection, sees: vec![false; bodies], untold: Vec::new() });
        }
        self.look(|_, _| true);
        self.tell_visibility(server);
    }

    fn advance(&mut self) {
        self.world.advance();
        self.look(|world, index| world.events.replaced.contains(&index));
    }

    fn write<L: Library>(&mut self, server: &mut World) {
        let Skirmish { bodies, inventories, events, .. } = &self.world;
        for &index in &events.replaced {
            server.despawn(self.entities[index]);
            self.entities[index] = self.spawn::<L>(index, server);
        }
        for &index in &events.moved {
            let (mut entity, body) = (server.entity_mut(self.entities[index]), &bodies[index]);
            entity
                .get_mut()
                .map(|mut it: Mut<Position>| it.set_if_neq(Position::new(body.position)));
            entity
                .get_mut()
                .map(|mut it: Mut<Rotation>| it.set_if_neq(Rotation::new(body.rotation)));
        }
        for &index in &events.hurt {
            server.entity_mut(self.entities[index]).insert(Health(bodies[index].health));
        }
        for &player in &events.looted {
            server.entity_mut(self.entities[pawn(player)]).insert(Inventory(inventories[player]));
        }
        for (player, &stamina) in self.world.staminas.iter().enumerate() {
            let old = server.get_mut::<Stamina>(self.entities[pawn(player)]);
            old.map(|mut it| it.set_if_neq(Stamina(stamina)));
        }
        self.tell_visibility(server);
    }

    fn check(&self, client_index: usize, client: &mut World) -> Result<()> {
        let count = self.world.check(client_index, |index| {
            let copy = super::copy_of(client, self.entities[index])?;
            let before = || Some(super::copy_of(client, self.entities[index - 1])?.id());
            Some(Seen {
                body: body::read(copy)?,
                inventory: copy.get::<Inventory>().map(|it| it.0),
                stamina: copy.get::<Stamina>().map(|it| it.0),
                is_carried: copy.get::<ChildOf>().is_some_and(|it| Some(it.parent()) == before()),
            })
        });
        super::check_count(client, count.context("its view is wrong")?)
    }
}
