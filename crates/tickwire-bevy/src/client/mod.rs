//! The client in an app: one frame, from packets to what is drawn.

mod choice;
mod components;
mod copies;
mod despawning;
mod entities;
mod hierarchy;
mod history;
mod level;
mod prediction;

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_time::{Real, Time};

pub(crate) use self::components::{add_component, add_resource};
pub use self::despawning::TickwireCommandsExt;
pub(crate) use self::history::add_rollback;
use crate::ends::{NetClient, NetClientEvent, NetPrediction, NetServer, run_on_client};
use crate::protocol::Protocol;
use crate::stage::{Part, Stage};
use crate::ticking;

pub(crate) fn plugin(app: &mut App) {
    app.add_message::<NetClientEvent>();
    app.add_plugins((
        entities::plugin,
        hierarchy::plugin,
        history::plugin,
        level::plugin,
        prediction::plugin,
    ));
    app.add_systems(Stage::ClientReceive, receive.in_set(Part::Entities));
    app.add_systems(Stage::ClientSend, flush.in_set(Part::Finish));
}

pub(crate) fn run_frame(world: &mut World) {
    run_on_client(world, Stage::ClientReceive);
    if world.contains_resource::<NetServer>() {
        return run_on_client(world, Stage::ClientDeliver);
    }
    run_on_client(world, Stage::ClientApply);
    run_on_client(world, Stage::ClientDeliver);
    if world.resource::<Protocol>().input.is_some() {
        prediction::run_due_ticks(world);
    }
    run_on_client(world, Stage::ClientDraw);
}

pub(crate) fn clear(world: &mut World) {
    world.resource_mut::<history::Histories>().clear();
    entities::clear(world);
}

pub(crate) fn send(world: &mut World) {
    run_on_client(world, Stage::ClientSend);
}

fn receive(
    mut client: ResMut<NetClient>,
    time: Res<Time<Real>>,
    prediction: Option<Res<NetPrediction>>,
    mut events: MessageWriter<NetClientEvent>,
) {
    if let Some(prediction) = prediction {
        client.set_prediction(prediction.0);
    }
    client.receive(ticking::now(&time));
    events.write_batch(std::iter::from_fn(|| client.poll_event()).map(NetClientEvent));
}

fn flush(mut client: ResMut<NetClient>, time: Res<Time<Real>>) {
    client.send(ticking::now(&time));
}
