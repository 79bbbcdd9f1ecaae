//! Host migration, in which an app changes its role and keeps its entities.

use std::ops::Deref;

use bevy_app::{App, Plugin, PostUpdate};
use bevy_ecs::prelude::*;
use bevy_time::{Real, Time};
use tickwire::migration::{Migration, MigrationEvent};

use crate::ends::{NetClient, NetServer, Session};
use crate::markers::{LevelScoped, SeenWith};
use crate::registration::{add_server_half, add_server_only};
use crate::rule::Rule;
use crate::server::restoring::Source;
use crate::server::{NetTeam, Priority, Viewer};
use crate::stage::TickwireSystems;
use crate::{client, server, ticking};

/// Lets an app go on from a checkpoint: after a restart with [`NetServer::restored`], or as a new
/// host with a [`NetMigration`]. Add it on every end, after the `TickwirePlugin`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct MigrationPlugin;

/// Has the app take part in host migration, beside its [`NetClient`]. It dereferences to the
/// [`Migration`].
///
/// The plugin inserts and removes the [`NetServer`] as the app's role changes.
#[derive(Resource, Debug)]
pub struct NetMigration {
    migration: Migration,
    is_to_leave: bool,
}

impl NetMigration {
    /// Takes one whose server is built with the [`Protocol`](crate::Protocol)'s schema.
    pub fn new(migration: Migration) -> Self {
        Self { migration, is_to_leave: false }
    }

    /// Leaves the match at the end of this frame. A host passes it on, so keep the app running
    /// while [`is_leaving`](Self::is_leaving).
    pub fn leave(&mut self) {
        self.is_to_leave = true;
    }

    /// Whether [`leave`](Self::leave) is still under way.
    pub fn is_leaving(&self) -> bool {
        self.is_to_leave || self.migration.is_leaving()
    }
}

impl Deref for NetMigration {
    type Target = Migration;

    fn deref(&self) -> &Migration {
        &self.migration
    }
}

/// Something that has happened to the hosting. It is written in `PostUpdate`, so a reader in
/// `PreUpdate` acts before a new host's first tick.
#[derive(Message, Clone, Debug)]
pub struct NetMigrationEvent(pub MigrationEvent);

impl Plugin for MigrationPlugin {
    fn build(&self, app: &mut App) {
        // The rest of what the server's markers say is read back from the server itself.
        add_server_only::<LevelScoped>(app);
        add_server_only::<NetTeam>(app);
        add_server_only::<Priority>(app);
        add_server_half(app, Rule::<SeenWith, Source>::adapted());
        add_server_only::<Viewer>(app);
        app.add_plugins(server::restoring::plugin).add_message::<NetMigrationEvent>();
        let systems = (leave, update).chain().after(client::send);
        app.add_systems(PostUpdate, systems.in_set(TickwireSystems::Send));
    }
}

fn leave(world: &mut World) {
    if world.get_resource::<NetMigration>().is_none_or(|it| !it.is_to_leave) {
        return;
    }
    let server = step_down(world);
    world.resource_scope(|world, mut net: Mut<NetMigration>| {
        net.is_to_leave = false;
        match (server, world.get_resource_mut::<NetClient>()) {
            (Some(server), Some(mut client)) => {
                net.migration.leave(server.into_server(), &mut client)
            }
            (None, Some(mut client)) => client.disconnect(),
            (_, None) => {}
        }
    });
}

fn update(
    (mut net, mut client): (If<ResMut<NetMigration>>, If<ResMut<NetClient>>),
    mut server: Option<ResMut<NetServer>>,
    time: Res<Time<Real>>,
    mut events: MessageWriter<NetMigrationEvent>,
    mut commands: Commands,
) {
    let server = server.as_mut().map(|it| &mut ***it);
    if let Some(new) = net.migration.update(ticking::now(&time), server, &mut client) {
        commands.insert_resource(NetServer::restored(new));
    }
    while let Some(event) = net.migration.poll_event() {
        if let MigrationEvent::Deposed = event {
            commands.queue(|world: &mut World| drop(step_down(world)));
        }
        events.write(NetMigrationEvent(event));
    }
}

/// Makes a host's entities the copies that its client will have of the next host's.
fn step_down(world: &mut World) -> Option<NetServer> {
    let session = Session::Client(world.get_resource::<NetClient>()?.session);
    let server = world.remove_resource::<NetServer>()?;
    world.insert_resource(session);
    client::take_over(world);
    Some(server)
}
