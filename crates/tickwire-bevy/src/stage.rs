//! The schedules and sets in which the plugin's parts run.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{ScheduleLabel, SingleThreadedExecutor};

/// Where Tickwire runs in a frame.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TickwireSystems {
    /// In `RunFixedMainLoop`, where Bevy's own fixed loop is: takes in packets, runs the ticks that
    /// are due, and on a client writes what is to be drawn.
    Tick,
    /// In `PostUpdate`: a client sends the frame's input and messages.
    Send,
}

/// The plugin's own schedules. Each registered type adds its systems to them.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Stage {
    /// Makes the ECS what a restored server has, before its first tick.
    ServerRestore,
    /// A server's tick, before the game's systems.
    ServerReceive,
    /// And after them.
    ServerSend,
    /// The start of a client's or a host's frame.
    ClientReceive,
    /// Brings a client's entities up to date with the server's.
    ClientApply,
    /// Hands over the messages, which may name those entities.
    ClientDeliver,
    /// Puts back what is not replicated, when a frame's ticks are a replay.
    ClientRollback,
    /// Puts the predicted state in the components, before a frame's ticks.
    ClientRestore,
    /// One predicted tick, before the game's systems.
    ClientBeforeTick,
    /// And after them.
    ClientAfterTick,
    /// Puts the state to be drawn in the components.
    ClientDraw,
    ClientSend,
}

/// The order within a [`Stage`].
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Part {
    Entities,
    Components,
    Messages,
    Finish,
}

pub(crate) fn add_stages(app: &mut App) {
    use Stage::*;
    let client = [ClientReceive, ClientApply, ClientDeliver, ClientDraw, ClientSend];
    let prediction = [ClientRollback, ClientRestore, ClientBeforeTick, ClientAfterTick];
    for stage in
        [ServerRestore, ServerReceive, ServerSend].into_iter().chain(client).chain(prediction)
    {
        let mut schedule = Schedule::new(stage);
        // Nearly all of their systems need the one server or client. This executor's `default`
        // would leave the last commands unapplied.
        schedule.set_executor(SingleThreadedExecutor::new());
        schedule.configure_sets(
            (Part::Entities, Part::Components, Part::Messages, Part::Finish).chain(),
        );
        app.add_schedule(schedule);
    }
}
