//! Follows an app from one server or client to the next.

use bevy_ecs::prelude::*;

use crate::client;
use crate::ends::{NetClient, NetServer, Session};
use crate::ids::{NetId, NetIds};
use crate::markers::Simulated;
use crate::server::restoring::Restorer;
use crate::stage::Stage;
use crate::ticking::SimulationTick;

/// Clears up after a server or client that has been removed or replaced.
pub(crate) fn follow_session(world: &mut World) {
    let server = world.get_resource::<NetServer>().map(|it| Session::Server(it.session));
    let client = world.get_resource::<NetClient>().map(|it| Session::Client(it.session));
    let session = server.or(client).unwrap_or_default();
    let is_restored = world.get_resource::<NetServer>().is_some_and(|it| it.is_restored);
    match std::mem::replace(&mut *world.resource_mut::<Session>(), session) {
        ended if ended == session => return,
        Session::Client(_) if is_restored => client::hand_over(world),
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
    if is_restored {
        assert!(
            world.contains_resource::<Restorer>(),
            "`NetServer::restored` needs the `MigrationPlugin`"
        );
        world.run_schedule(Stage::ServerRestore);
    }
}
