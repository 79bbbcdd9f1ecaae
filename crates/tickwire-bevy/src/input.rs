//! A player's input, from the frame that reads it to the ticks that play it.

use bevy_app::{App, RunFixedMainLoop};
use bevy_ecs::prelude::*;
use tickwire::PlayerId;
use tickwire::prediction::{Input, Step};

use crate::ends::{NetClient, NetServer};
use crate::ids::NetIds;
use crate::markers::{Owner, Simulated};
use crate::report::report;
use crate::server;
use crate::stage::{Part, Stage, TickwireSystems};

/// What this app's player is doing. Write it in `PreUpdate`, after Bevy's `InputSystems`.
///
/// Once a frame has taken it, it becomes its own [`repeat`](Input::repeat).
#[derive(Resource, Clone, Debug, Default)]
pub struct LocalInput<I: Input + Send + Sync>(pub I);

/// The input of an entity's [`Owner`] for the tick being run.
///
/// A client has its own player's, and on the entities that it predicts any that the server
/// [relays](tickwire::ServerBuilder::relay_inputs).
#[derive(Component, Clone, Debug)]
#[require(InputAge)]
pub struct PlayerInput<I: Input + Send + Sync>(pub I);

/// How many ticks old an entity's [`PlayerInput`] is: zero if it was made for this tick.
///
/// Past the server's [time-out](tickwire::ServerBuilder::input_timeout) the input is the default.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct InputAge(pub u64);

/// A host's input, which goes straight to the next tick.
#[derive(Resource, Default)]
struct HostInput<I: Input + Send + Sync> {
    input: I,
    is_unplayed: bool,
}

pub(crate) fn add<I: Input + Send + Sync>(app: &mut App) {
    app.init_resource::<LocalInput<I>>().init_resource::<HostInput<I>>();
    let on_host = take_host_input::<I>.run_if(resource_exists::<NetServer>);
    let on_host = on_host.in_set(TickwireSystems::Tick).before(server::run_due_ticks);
    app.add_systems(RunFixedMainLoop, on_host);
    app.add_systems(Stage::ServerReceive, play_on_server::<I>.in_set(Part::Components));
    let on_client = send::<I>.run_if(not(resource_exists::<NetServer>));
    app.add_systems(Stage::ClientReceive, on_client.in_set(Part::Components));
    app.add_systems(Stage::ClientBeforeTick, play_on_client::<I>);
}

fn take<I: Input + Send + Sync>(local: &mut LocalInput<I>) -> I {
    let next = local.0.repeat();
    std::mem::replace(&mut local.0, next)
}

fn take_host_input<I: Input + Send + Sync>(
    mut local: ResMut<LocalInput<I>>,
    mut host: ResMut<HostInput<I>>,
) {
    let mut input = take(&mut local);
    if host.is_unplayed {
        input.merge(&host.input);
    }
    *host = HostInput { input, is_unplayed: true };
}

fn send<I: Input + Send + Sync>(
    mut client: ResMut<NetClient>,
    mut local: ResMut<LocalInput<I>>,
    ids: Res<NetIds>,
) {
    report(ids.mapping(|| client.set_input(&take(&mut local))));
}

type Driven<'w, 's, I> = Query<
    'w,
    's,
    (
        (Entity, Has<Simulated>),
        Option<&'static Owner>,
        Option<(&'static mut PlayerInput<I>, &'static mut InputAge)>,
    ),
    Or<(With<Owner>, With<PlayerInput<I>>)>,
>;

fn play_on_server<I: Input + Send + Sync>(
    mut server: ResMut<NetServer>,
    client: Option<Res<NetClient>>,
    mut host: ResMut<HostInput<I>>,
    ids: Res<NetIds>,
    driven: Driven<I>,
    commands: Commands,
) {
    let host_player = client.and_then(|client| client.player());
    // So that the guests can be relayed it.
    report(ids.mapping(|| host_player.map_or(Ok(()), |it| server.set_input(it, &host.input))));
    let play = |step: &mut Step<I>| {
        hand_out(driven, commands, |player, _| match Some(player) == host_player {
            true => Some((host.input.clone(), 0)),
            false => step.input_of(player).zip(step.input_age_of(player)),
        });
    };
    report(ids.mapping(|| server.simulate(play)));
    *host = HostInput { input: host.input.repeat(), is_unplayed: false };
}

fn play_on_client<I: Input + Send + Sync>(
    mut client: ResMut<NetClient>,
    ids: Res<NetIds>,
    driven: Driven<I>,
    commands: Commands,
) {
    let own = client.player();
    let play = |step: &mut Step<I>| {
        // An input that has been read causes a rollback whenever it was guessed wrongly.
        hand_out(driven, commands, |player, is_simulated| {
            let is_needed = is_simulated || Some(player) == own;
            Some((is_needed.then(|| step.input_of(player))??, 0))
        });
    };
    report(ids.mapping(|| client.simulate(play)));
}

fn hand_out<I: Input + Send + Sync>(
    mut driven: Driven<I>,
    mut commands: Commands,
    input_of: impl Fn(PlayerId, bool) -> Option<(I, u64)>,
) {
    for ((entity, is_simulated), owner, present) in &mut driven {
        match (owner.and_then(|owner| input_of(owner.0, is_simulated)), present) {
            (Some((input, age)), Some((mut present, mut present_age))) => {
                present.0 = input;
                present_age.set_if_neq(InputAge(age));
            }
            (Some((input, age)), None) => {
                commands.entity(entity).try_insert((PlayerInput(input), InputAge(age)));
            }
            (None, Some(_)) => {
                commands.entity(entity).try_remove::<(PlayerInput<I>, InputAge)>();
            }
            (None, None) => {}
        }
    }
}
