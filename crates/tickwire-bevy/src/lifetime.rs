//! Which server or client the ids belong to, and which entities a tick has spawned.

use std::sync::atomic::{AtomicU64, Ordering};

use bevy_app::App;
use bevy_ecs::prelude::*;

use crate::{NetClient, NetId, NetIds, NetServer, Replicated, Simulated, SimulationTick, client};

/// Tells a server or client from the one that it replaces, which change detection cannot.
pub(crate) fn new_session() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// The end that [`NetIds`] is of. A host's is its server.
#[derive(Resource, Clone, Copy, Default, PartialEq)]
pub(crate) enum Session {
    #[default]
    None,
    Server(u64),
    Client(u64),
}

impl Session {
    pub(crate) fn is(self, server_session: u64) -> bool {
        self == Self::Server(server_session)
    }
}

/// The entities that became [`Replicated`] in the last run of the fixed schedule, in order.
#[derive(Resource, Default)]
pub(crate) struct SpawnedInTick {
    entities: Vec<Entity>,
    pub is_ticking: bool,
}

impl SpawnedInTick {
    pub(crate) fn iter(&self) -> impl Iterator<Item = Entity> {
        self.entities.iter().copied()
    }

    pub(crate) fn during(world: &mut World, tick: impl FnOnce(&mut World)) {
        *world.resource_mut::<Self>() = Self { entities: Vec::new(), is_ticking: true };
        tick(world);
        world.resource_mut::<Self>().is_ticking = false;
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Session>().init_resource::<SpawnedInTick>();
    app.add_observer(|add: On<Add, Replicated>, mut spawned: ResMut<SpawnedInTick>| {
        if spawned.is_ticking {
            spawned.entities.push(add.entity);
        }
    });
}

/// Clears up after a server or client that has been removed or replaced.
pub(crate) fn follow_session(world: &mut World) {
    let server = world.get_resource::<NetServer>().map(|it| Session::Server(it.session));
    let client = world.get_resource::<NetClient>().map(|it| Session::Client(it.session));
    let session = server.or(client).unwrap_or_default();
    match std::mem::replace(&mut *world.resource_mut::<Session>(), session) {
        ended if ended == session => return,
        Session::Client(_) => client::clear(world),
        _ => {
            for entity in world.resource::<NetIds>().entities() {
                world.resource::<NetIds>().unbind(entity);
                world
                    .get_entity_mut(entity)
                    .map(|mut it| _ = it.remove::<(NetId, Simulated)>())
                    .ok();
            }
        }
    }
    world.resource::<NetIds>().forget_departed();
    world.remove_resource::<SimulationTick>();
}
