//! A mirrored simulation beside the ECS.

use std::marker::PhantomData;

use bevy_app::{App, Plugin};
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use tickwire::mirror::{
    self, EditId, MirrorClient, MirrorError, MirrorEvent, MirrorServer, Simulation,
};

use crate::ends::{NetClient, NetServer};
#[cfg(feature = "inspect")]
use crate::inspector::NetInspector;
use crate::stage::{Part, Stage};

/// Keeps a [`NetMirrorServer`] or [`NetMirrorClient`] of `S` running, once the game inserts one.
///
/// The mirrored objects stay in the mirror's own world, which has to be exact; systems read it and
/// submit edits through [`Mirrored`].
pub struct MirrorPlugin<S>(PhantomData<fn() -> S>);

impl<S> Default for MirrorPlugin<S> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

/// The server's mirror, which runs once a tick, after the fixed schedule.
#[derive(Resource)]
pub struct NetMirrorServer<S: Simulation<Edit: Send + Sync> + Send + Sync + 'static>(
    pub MirrorServer<S>,
);

/// A client's mirror, which runs once a frame, before `Update`.
#[derive(Resource)]
pub struct NetMirrorClient<S: Simulation<Edit: Send + Sync> + Send + Sync + 'static>(
    pub MirrorClient<S>,
);

/// Something that happened to this app's mirror, such as the verdict on an edit.
#[derive(Message, Debug)]
pub struct NetMirrorEvent(pub MirrorEvent);

/// The mirror of whichever end this app is. A host that has both uses its client's, so that its
/// edits are checked as any player's are.
#[derive(SystemParam)]
pub struct Mirrored<'w, S: Simulation<Edit: Send + Sync> + Send + Sync + 'static> {
    server: Option<ResMut<'w, NetMirrorServer<S>>>,
    client: Option<ResMut<'w, NetMirrorClient<S>>>,
}

impl<S: Simulation<Edit: Send + Sync> + Send + Sync + 'static> Mirrored<'_, S> {
    /// The mirrored world. `None` until a client has its copy.
    pub fn world(&self) -> Option<&mirror::World> {
        match &self.client {
            Some(client) => client.0.world(),
            None => Some(self.server.as_ref()?.0.world()),
        }
    }

    /// Submits an edit, whose verdict comes as a [`NetMirrorEvent`]. `None` without a mirror.
    pub fn submit(&mut self, edit: &S::Edit) -> Option<Result<EditId, MirrorError>> {
        match &mut self.client {
            Some(client) => Some(client.0.submit(edit)),
            None => Some(self.server.as_mut()?.0.submit(edit)),
        }
    }
}

impl<S: Simulation<Edit: Send + Sync> + Send + Sync + 'static> Plugin for MirrorPlugin<S> {
    fn build(&self, app: &mut App) {
        app.add_message::<NetMirrorEvent>();
        app.add_systems(Stage::ServerSend, run_on_server::<S>.in_set(Part::Messages));
        app.add_systems(Stage::ClientDeliver, run_on_client::<S>.in_set(Part::Messages));
        #[cfg(feature = "inspect")]
        app.add_systems(bevy_app::Last, show::<S>);
    }
}

fn run_on_server<S: Simulation<Edit: Send + Sync> + Send + Sync + 'static>(
    mut mirror: If<ResMut<NetMirrorServer<S>>>,
    mut server: ResMut<NetServer>,
    mut events: MessageWriter<NetMirrorEvent>,
) {
    let NetMirrorServer(mirror) = &mut **mirror;
    mirror.update(&mut server);
    events.write_batch(std::iter::from_fn(|| mirror.poll_event()).map(NetMirrorEvent));
}

fn run_on_client<S: Simulation<Edit: Send + Sync> + Send + Sync + 'static>(
    mut mirror: If<ResMut<NetMirrorClient<S>>>,
    mut client: ResMut<NetClient>,
    mut events: MessageWriter<NetMirrorEvent>,
) {
    let NetMirrorClient(mirror) = &mut **mirror;
    mirror.update(&mut client);
    events.write_batch(std::iter::from_fn(|| mirror.poll_event()).map(NetMirrorEvent));
}

#[cfg(feature = "inspect")]
fn show<S: Simulation<Edit: Send + Sync> + Send + Sync + 'static>(
    inspector: If<Res<NetInspector>>,
    mirrored: Mirrored<S>,
) {
    let on_server = mirrored.server.as_ref().map(|server| server.0.status());
    if let Some(status) = on_server.or(mirrored.client.as_ref().map(|client| client.0.status())) {
        let NetInspector(inspector) = &**inspector;
        inspector.observe_mirror(status);
    }
}
