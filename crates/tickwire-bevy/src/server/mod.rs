//! The server in an app: its ticks, and what it is told of the ECS.

mod components;
mod entities;
mod interest;
mod level;
mod private;
mod references;
pub(crate) mod restoring;

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_time::{Real, Time};

pub(crate) use self::components::{add_component, add_resource};
pub use self::interest::{Interest, Priority, Viewer};
pub use self::private::{NetTeam, RevealedTo};
use crate::ends::{NetServer, NetServerEvent};
use crate::stage::{Part, Stage};
use crate::ticking::{self, SimulationTick};

pub(crate) fn plugin(app: &mut App) {
    app.add_message::<NetServerEvent>();
    app.add_plugins((entities::plugin, interest::plugin, level::plugin, private::plugin));
    app.add_systems(Stage::ServerReceive, receive.in_set(Part::Entities));
    app.add_systems(Stage::ServerSend, send.in_set(Part::Finish));
}

pub(crate) fn run_due_ticks(world: &mut World) {
    let now = world.resource::<Time<Real>>().elapsed();
    while let Some(mut server) = world.get_resource_mut::<NetServer>() {
        let (tick, rate_hz, session) = (server.tick(), server.tick_rate_hz(), server.session);
        if !server.take_due_tick(now) {
            let wait = server.due.unwrap_or(now) - now;
            let share = 1.0 - wait.div_duration_f64(server.tick_interval());
            return ticking::set_overstep(world, share);
        }
        world.run_schedule(Stage::ServerReceive);
        ticking::run_tick(world, SimulationTick { tick, is_replay: false }, rate_hz);
        if world.get_resource::<NetServer>().is_none_or(|server| server.session != session) {
            return;
        }
        world.run_schedule(Stage::ServerSend);
    }
}

fn receive(
    mut server: ResMut<NetServer>,
    time: Res<Time<Real>>,
    mut events: MessageWriter<NetServerEvent>,
) {
    server.receive(ticking::now(&time));
    events.write_batch(std::iter::from_fn(|| server.poll_event()).map(NetServerEvent));
}

fn send(mut server: ResMut<NetServer>, time: Res<Time<Real>>) {
    server.send(ticking::now(&time));
}
