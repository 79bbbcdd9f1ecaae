//! The client in an app: one frame, from packets to what is drawn.

mod components;
mod entities;
mod level;
mod prediction;

use std::ops::{Deref, DerefMut};

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_time::{Real, Time};
use tickwire::{Client, ClientEvent};

pub(crate) use self::components::{add_component, add_resource};
pub(crate) use self::entities::clear;
use crate::plugin::{Part, Stage};
use crate::{NetServer, Protocol, lifetime, ticking};

/// Makes an app a client, from when it is inserted. It dereferences to the [`Client`].
///
/// Removing or replacing it despawns what it replicated. Beside a [`NetServer`] it is the host's
/// own player, who shares the server's entities.
#[derive(Resource, Debug)]
pub struct NetClient {
    client: Client,
    pub(crate) session: u64,
}

impl NetClient {
    /// Takes a client that was built with the [`Protocol`]'s schema.
    pub fn new(client: Client) -> Self {
        Self { client, session: lifetime::new_session() }
    }
}

impl Deref for NetClient {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl DerefMut for NetClient {
    fn deref_mut(&mut self) -> &mut Client {
        &mut self.client
    }
}

/// Something that has happened to the session. It is written before `Update`.
#[derive(Message, Clone, Debug)]
pub struct NetClientEvent(pub ClientEvent);

pub(crate) fn plugin(app: &mut App) {
    app.add_message::<NetClientEvent>();
    app.add_plugins((entities::plugin, level::plugin, prediction::plugin));
    app.add_systems(Stage::ClientReceive, receive.in_set(Part::Entities));
    app.add_systems(Stage::ClientSend, flush.in_set(Part::Finish));
}

/// The game's observers and fixed systems may remove the client at any point in a frame.
fn run(world: &mut World, stage: Stage) {
    if world.contains_resource::<NetClient>() {
        world.run_schedule(stage);
    }
}

pub(crate) fn run_frame(world: &mut World) {
    run(world, Stage::ClientReceive);
    if world.contains_resource::<NetServer>() {
        return run(world, Stage::ClientDeliver);
    }
    run(world, Stage::ClientApply);
    run(world, Stage::ClientDeliver);
    if world.resource::<Protocol>().input.is_some() {
        prediction::run_due_ticks(world);
    }
    run(world, Stage::ClientDraw);
}

pub(crate) fn send(world: &mut World) {
    run(world, Stage::ClientSend);
}

fn receive(
    mut client: ResMut<NetClient>,
    time: Res<Time<Real>>,
    mut events: MessageWriter<NetClientEvent>,
) {
    client.receive(ticking::now(&time));
    events.write_batch(std::iter::from_fn(|| client.poll_event()).map(NetClientEvent));
}

fn flush(mut client: ResMut<NetClient>, time: Res<Time<Real>>) {
    client.send(ticking::now(&time));
}
