//! The client in an app: one frame, from packets to what is drawn.

mod choice;
mod components;
mod copies;
mod despawning;
mod entities;
mod hierarchy;
mod history;
mod level;
mod moving;
mod prediction;

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_time::{Real, Time};

pub(crate) use self::components::{add_component, add_resource};
use self::copies::{News, release, revive};
pub use self::despawning::TickwireCommandsExt;
pub(crate) use self::history::add_rollback;
use self::moving::Hold;
use crate::ends::{NetClient, NetClientEvent, NetPrediction, NetServer, run_on_client};
use crate::ids::NetIds;
use crate::markers::Simulated;
use crate::protocol::Protocol;
use crate::stage::{Part, Stage};
use crate::ticking::{self, SimulationTick};

pub(crate) fn plugin(app: &mut App) {
    app.add_message::<NetClientEvent>().init_resource::<Hold>();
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
    if world.contains_resource::<NetServer>() || *world.resource::<Hold>() != Hold::Off {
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
    start_over(world, Hold::Off);
    world.resource::<NetIds>().entities().into_iter().for_each(|entity| release(world, entity));
}

/// Leaves the app's new server the copies of the entities that it has.
pub(crate) fn hand_over(world: &mut World) {
    start_over(world, Hold::Off);
    entities::show_hidden(world);
    for entity in world.resource::<NetIds>().entities() {
        match world.resource::<NetIds>().id(entity) {
            Some(id) if world.resource::<NetServer>().contains(id) => revive(world, entity),
            _ => release(world, entity),
        }
    }
}

/// Takes the entities of a server that the app had as copies, until the next one's world is there.
pub(crate) fn take_over(world: &mut World) {
    start_over(world, Hold::Leaving);
    world.resource_mut::<News>().is_afresh = true;
    world.remove_resource::<SimulationTick>();
    for entity in world.resource::<NetIds>().entities() {
        world.get_entity_mut(entity).map(|mut it| _ = it.remove::<Simulated>()).ok();
    }
}

fn start_over(world: &mut World, hold: Hold) {
    world.resource_mut::<history::Histories>().clear();
    world.resource_mut::<level::Level>().forget_all();
    world.insert_resource(News::default());
    world.insert_resource(hold);
}

pub(crate) fn send(world: &mut World) {
    run_on_client(world, Stage::ClientSend);
}

fn receive(
    mut client: ResMut<NetClient>,
    time: Res<Time<Real>>,
    prediction: Option<Res<NetPrediction>>,
    mut hold: ResMut<Hold>,
    mut events: MessageWriter<NetClientEvent>,
) {
    if let Some(prediction) = prediction {
        client.set_prediction(prediction.0);
    }
    client.receive(ticking::now(&time));
    let news = std::iter::from_fn(|| client.poll_event()).inspect(|event| hold.note(event));
    events.write_batch(news.map(NetClientEvent));
    hold.end_on_arrival(&client);
}

fn flush(mut client: ResMut<NetClient>, time: Res<Time<Real>>) {
    client.send(ticking::now(&time));
}
