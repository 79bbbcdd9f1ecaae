//! Running the game's fixed schedule on the network's clock.

use std::time::Duration;

use bevy_app::{App, FixedMain, RunFixedMainLoop, RunFixedMainLoopSystems};
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Real, Time, Virtual};
use tickwire::Tick;

use crate::ends::{NetClient, NetServer};
use crate::markers::Replicated;
use crate::protocol::Protocol;

/// The tick that the fixed schedule is running, or last ran. It is absent before the first.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SimulationTick {
    /// The same number on the server and on a client that predicts it.
    pub tick: Tick,
    /// Whether a client has run this tick before, and is running it again after a rollback.
    pub is_replay: bool,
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

    fn during(world: &mut World, tick: impl FnOnce(&mut World)) {
        *world.resource_mut::<Self>() = Self { entities: Vec::new(), is_ticking: true };
        tick(world);
        world.resource_mut::<Self>().is_ticking = false;
    }
}

/// The game's own `Time<Fixed>`, while that resource follows the network's ticks.
#[derive(Resource)]
struct OwnClock {
    clock: Time<Fixed>,
    /// The network's timestep. Any other is one that the game has set meanwhile.
    step: Duration,
}

impl OwnClock {
    fn take(world: &mut World) -> Time<Fixed> {
        let present = *world.resource::<Time<Fixed>>();
        let Some(Self { mut clock, step }) = world.remove_resource() else { return present };
        if present.timestep() != step {
            clock.set_timestep(present.timestep());
        }
        clock
    }

    fn give_back(world: &mut World) {
        *world.resource_mut::<Time<Fixed>>() = Self::take(world);
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<SpawnedInTick>();
    let give_back =
        OwnClock::give_back.run_if(resource_exists::<OwnClock>.and_then(not(is_driven)));
    app.add_systems(RunFixedMainLoop, give_back.before(RunFixedMainLoopSystems::FixedMainLoop));
    app.add_observer(|add: On<Add, Replicated>, mut spawned: ResMut<SpawnedInTick>| {
        if spawned.is_ticking {
            spawned.entities.push(add.entity);
        }
    });
}

/// A run condition: this app is a server, a host, or plays alone with no [`NetClient`].
pub fn is_authority(server: Option<Res<NetServer>>, client: Option<Res<NetClient>>) -> bool {
    server.is_some() || client.is_none()
}

/// A run condition for the fixed schedule. Keep sounds and messages out of replays with it.
pub fn is_replay(tick: Option<Res<SimulationTick>>) -> bool {
    tick.is_some_and(|tick| tick.is_replay)
}

/// Whether Tickwire runs the fixed schedule, in place of Bevy's own loop.
pub(crate) fn is_driven(
    server: Option<Res<NetServer>>,
    client: Option<Res<NetClient>>,
    protocol: Res<Protocol>,
) -> bool {
    let predicts =
        |client: Res<NetClient>| client.is_connected() && client.predicted_tick().is_some();
    server.is_some() || (protocol.input.is_some() && client.is_some_and(predicts))
}

/// Real time, since pausing a game must not silence its connection.
pub(crate) fn now(time: &Time<Real>) -> tickwire::Time {
    time.elapsed().into()
}

/// `Time` is worked out from the tick, so that both ends and every replay read the same.
pub(crate) fn run_tick(world: &mut World, tick: SimulationTick, rate_hz: f64) {
    let step = Duration::from_secs_f64(rate_hz.recip());
    let clock = OwnClock::take(world);
    world.insert_resource(OwnClock { clock, step });
    let mut fixed = Time::<Fixed>::from_duration(step);
    fixed.set_wrap_period(clock.wrap_period());
    fixed.advance_to(Duration::from_secs_f64(tick.tick.0 as f64 / rate_hz));
    fixed.advance_by(step);
    *world.resource_mut::<Time>() = fixed.as_generic();
    *world.resource_mut::<Time<Fixed>>() = fixed;
    world.insert_resource(tick);
    SpawnedInTick::during(world, |world| world.run_schedule(FixedMain));
    *world.resource_mut::<Time>() = world.resource::<Time<Virtual>>().as_generic();
}

/// Says how far the next tick has come, for what smooths between ticks.
pub(crate) fn set_overstep(world: &mut World, share: f64) {
    let mut fixed = world.resource_mut::<Time<Fixed>>();
    let overstep = fixed.timestep().mul_f64(share.clamp(0.0, 1.0));
    fixed.discard_overstep(Duration::MAX);
    fixed.accumulate_overstep(overstep);
}
