//! The server in an app: its ticks, and what it is told of the ECS.

mod components;
mod entities;
mod interest;

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_time::{Real, Time};
use tickwire::{Server, ServerEvent};

pub(crate) use self::components::{add_component, add_resource};
pub use self::interest::{Interest, Priority, Viewer};
use crate::plugin::{Part, Stage};
use crate::ticking::{self, SimulationTick};

/// After a longer stall the missed ticks are left out, as Bevy's own fixed loop does.
const MAX_CATCH_UP: Duration = Duration::from_millis(250);

/// Makes an app the server, from when it is inserted until it is removed. It dereferences to the
/// [`Server`].
///
/// The fixed schedule then runs once for each of the server's ticks, on real time.
#[derive(Resource, Debug)]
pub struct NetServer {
    server: Server,
    pub(crate) session: u64,
    /// When the next tick is.
    due: Option<Duration>,
}

impl NetServer {
    /// Takes a server that was built with the [`Protocol`](crate::Protocol)'s schema.
    pub fn new(server: Server) -> Self {
        Self { server, session: crate::lifetime::new_session(), due: None }
    }

    fn take_due_tick(&mut self, now: Duration) -> bool {
        let due = self.due.unwrap_or(now).max(now.saturating_sub(MAX_CATCH_UP));
        self.due = Some(if due <= now { due + self.tick_interval() } else { due });
        due <= now
    }
}

impl Deref for NetServer {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

impl DerefMut for NetServer {
    fn deref_mut(&mut self) -> &mut Server {
        &mut self.server
    }
}

/// Something that has happened to a player. It is written before the tick's fixed systems run.
#[derive(Message, Clone, Debug)]
pub struct NetServerEvent(pub ServerEvent);

pub(crate) fn plugin(app: &mut App) {
    app.add_message::<NetServerEvent>().add_plugins((entities::plugin, interest::plugin));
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
