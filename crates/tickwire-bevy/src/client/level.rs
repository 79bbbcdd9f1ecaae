//! Matches the entities that a client spawned from its level with the server's.

use std::collections::HashMap;

use bevy_app::App;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use tickwire::ClientEvent;

use super::copies::{FromLevel, News, release};
use crate::ends::{NetClient, NetClientEvent};
use crate::ids::NetIds;
use crate::markers::{LevelScoped, Placed};
use crate::stage::{Part, Stage};

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Standing,
    Razed,
}

/// The level and the server's word of it may come in either order.
#[derive(Resource, Default)]
pub(super) struct Level {
    local: HashMap<Placed, Entity>,
    told: HashMap<Placed, (tickwire::Entity, Fate)>,
    numbers: HashMap<tickwire::Entity, Placed>,
    /// Numbers on which one side has news for the other.
    unsettled: Vec<Placed>,
}

impl Level {
    pub(super) fn entity(&self, placed: Placed) -> Option<Entity> {
        self.local.get(&placed).copied()
    }

    pub(super) fn note(&mut self, placed: Option<Placed>, id: tickwire::Entity) {
        placed.into_iter().for_each(|placed| self.tell(placed, id, Fate::Standing));
    }

    pub(super) fn raze(&mut self, number: u64, id: tickwire::Entity) {
        self.tell(Placed(number), id, Fate::Razed);
    }

    fn tell(&mut self, placed: Placed, id: tickwire::Entity, fate: Fate) {
        self.told.insert(placed, (id, fate));
        self.numbers.insert(id, placed);
        self.unsettled.push(placed);
    }

    pub(super) fn forget(&mut self, id: tickwire::Entity) {
        if let Some(placed) = self.numbers.remove(&id)
            && self.told.get(&placed).is_some_and(|told| told.0 == id)
        {
            self.told.remove(&placed);
        }
    }

    pub(super) fn forget_all(&mut self) {
        *self = Self { local: std::mem::take(&mut self.local), ..Self::default() };
    }
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Level>().add_observer(add).add_observer(remove);
    app.add_systems(Stage::ClientApply, despawn_old_level.before(Part::Entities));
}

fn despawn_old_level(
    mut events: MessageReader<NetClientEvent>,
    scoped: Query<Entity, (With<LevelScoped>, Allow<Disabled>)>,
    mut commands: Commands,
) {
    if events.read().filter(|it| matches!(it.0, ClientEvent::LevelChanged(_))).count() > 0 {
        scoped.iter().for_each(|entity| commands.entity(entity).try_despawn());
    }
}

fn add(
    add: On<Add, Placed>,
    placed: Query<&Placed>,
    mut level: ResMut<Level>,
    mut commands: Commands,
) {
    let Ok(&placed) = placed.get(add.entity) else { return };
    if level.local.insert(placed, add.entity).is_some() {
        tracing::warn!("two entities are {placed:?}; give each in a level a number of its own");
    }
    if level.told.contains_key(&placed) {
        level.unsettled.push(placed);
    }
    commands.entity(add.entity).try_insert(FromLevel);
}

fn remove(removal: On<Remove, Placed>, placed: Query<&Placed>, mut level: ResMut<Level>) {
    if let Ok(placed) = placed.get(removal.entity)
        && level.entity(*placed) == Some(removal.entity)
    {
        level.local.remove(placed);
    }
}

pub(super) fn settle(
    client: Res<NetClient>,
    (mut news, mut level): (ResMut<News>, ResMut<Level>),
    ids: Res<NetIds>,
    mut commands: Commands,
) {
    for placed in std::mem::take(&mut level.unsettled) {
        let Some((entity, &(id, fate))) = level.entity(placed).zip(level.told.get(&placed)) else {
            continue;
        };
        if fate == Fate::Razed && !client.has_world() {
            // That may be word of the level before, which this one has built again.
            level.unsettled.push(placed);
        } else if fate == Fate::Razed {
            commands.entity(entity).try_remove::<FromLevel>();
            commands.queue(move |world: &mut World| release(world, entity));
        } else if client.contains(id) && ids.entity(id) != Some(entity) {
            news.adopt(entity, id, &ids, &mut commands);
        }
    }
}
