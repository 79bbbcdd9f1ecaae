//! A player's input, from the frame that reads it to the ticks that play it.

#[cfg(feature = "leafwing")]
pub(crate) mod leafwing;

use bevy_app::{App, RunFixedMainLoop};
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use tickwire::PlayerId;
use tickwire::prediction::Input;

use crate::carrier::{Carrier, Inputs, Played};
use crate::ends::{NetClient, NetServer};
use crate::ids::NetIds;
use crate::markers::{LocalPlayer, Owner, Simulated};
use crate::protocol::Protocol;
use crate::server;
use crate::stage::{Part, Stage, TickwireSystems};

/// What this app's player is doing. Write it in `PreUpdate`, after Bevy's `InputSystems`.
///
/// Once a frame has taken it, it becomes its own [`repeat`](Input::repeat).
#[derive(Resource, Clone, Debug, Default)]
pub struct LocalInput<I: Input + Send + Sync>(pub I);

/// The inputs of the local players after the first.
#[derive(Resource)]
struct OtherInputs<I: Input + Send + Sync>(Vec<I>);

/// The [`LocalInput`] of each [`LocalPlayer`], for a split screen.
#[derive(SystemParam)]
pub struct LocalInputs<'w, I: Input + Send + Sync> {
    first: ResMut<'w, LocalInput<I>>,
    others: ResMut<'w, OtherInputs<I>>,
}

impl<I: Input + Send + Sync> LocalInputs<'_, I> {
    /// One for each of the plugin's [`local_players`](crate::TickwirePlugin::local_players).
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (LocalPlayer, &mut I)> {
        let inputs = std::iter::once(&mut self.first.0).chain(&mut self.others.0);
        (0..).map(LocalPlayer).zip(inputs)
    }
}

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

/// What the last frame took. A host's waits here for the next tick.
#[derive(Resource)]
struct Taken {
    inputs: Inputs,
    is_unplayed: bool,
}

/// The inputs of the tick being run.
#[derive(Resource, Default)]
struct Playing {
    played: Played,
    /// On a client, whose entities need their input even if they are not predicted.
    own: Option<PlayerId>,
}

impl Playing {
    /// On a client, an input that has been read causes a rollback whenever it was guessed wrongly.
    fn needs(&self, owner: &Owner, is_simulated: bool) -> bool {
        is_simulated || self.own.is_none_or(|own| own == owner.0)
    }

    fn start(&mut self, own: Option<PlayerId>, owners: &Owners) {
        self.own = own;
        let needed = owners.iter().filter(|&(owner, is_simulated)| self.needs(owner, is_simulated));
        self.played = needed.map(|(owner, _)| (owner.0, None)).collect();
    }
}

type Owners<'w, 's> = Query<'w, 's, (&'static Owner, Has<Simulated>)>;

#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
enum InputSystems {
    Take,
    Play,
}

pub(crate) fn add<I: Input + Send + Sync>(app: &mut App) {
    if app.world().contains_resource::<OtherInputs<I>>() {
        return;
    }
    let mut protocol = Protocol::of(app);
    let (is_first, local_players) = (protocol.input.is_none(), protocol.local_players);
    let carrier = Carrier::adding::<I>(protocol.input.take(), local_players);
    let taken = Taken { inputs: carrier.neutral(), is_unplayed: false };
    protocol.input = Some(carrier);
    if is_first {
        add_carrying(app);
    }
    app.insert_resource(taken).init_resource::<LocalInput<I>>();
    app.insert_resource(OtherInputs((1..local_players).map(|_| I::default()).collect()));
    app.add_systems(RunFixedMainLoop, take::<I>.in_set(InputSystems::Take).before(mark_unplayed));
    for stage in [Stage::ServerReceive, Stage::ClientBeforeTick] {
        app.add_systems(stage, hand_out::<I>.after(InputSystems::Play).in_set(Part::Components));
    }
}

fn add_carrying(app: &mut App) {
    let take = InputSystems::Take.in_set(TickwireSystems::Tick).before(server::run_due_ticks);
    let in_session = resource_exists::<NetServer>.or_else(resource_exists::<NetClient>);
    app.init_resource::<Playing>().configure_sets(RunFixedMainLoop, take.run_if(in_session));
    app.add_systems(RunFixedMainLoop, mark_unplayed.in_set(InputSystems::Take));
    let on_guest = send.run_if(not(resource_exists::<NetServer>));
    app.add_systems(Stage::ClientReceive, on_guest.in_set(Part::Components));
    let on_server = play_on_server.in_set(InputSystems::Play).in_set(Part::Components);
    app.add_systems(Stage::ServerReceive, on_server);
    app.add_systems(Stage::ClientBeforeTick, play_on_client.in_set(InputSystems::Play));
}

fn take<I: Input + Send + Sync>(mut local: LocalInputs<I>, taken: ResMut<Taken>) {
    let Taken { inputs, is_unplayed } = taken.into_inner();
    for ((_, local), taken) in local.iter_mut().zip(inputs.all_mut::<I>()) {
        let mut input = std::mem::replace(local, local.repeat());
        if *is_unplayed {
            input.merge(taken);
        }
        *taken = input;
    }
}

fn mark_unplayed(mut taken: ResMut<Taken>) {
    taken.is_unplayed = true;
}

fn send(
    mut client: ResMut<NetClient>,
    mut taken: ResMut<Taken>,
    (protocol, ids): (Res<Protocol>, Res<NetIds>),
) {
    let Some(carrier) = &protocol.input else { return };
    ids.mapping(|| carrier.send(&mut client, &taken.inputs));
    taken.is_unplayed = false;
}

/// A host's input goes through the server too, which rounds it as the guests are relayed it.
fn play_on_server(
    mut server: ResMut<NetServer>,
    client: Option<Res<NetClient>>,
    (mut taken, mut playing): (ResMut<Taken>, ResMut<Playing>),
    (protocol, ids): (Res<Protocol>, Res<NetIds>),
    owners: Owners,
) {
    let Some(carrier) = &protocol.input else { return };
    playing.start(None, &owners);
    ids.mapping(|| {
        if let Some(host) = client.and_then(|client| client.player()) {
            carrier.set_hosts(&mut server, host, &taken.inputs);
        }
        carrier.play_on_server(&mut server, &mut playing.played);
    });
    *taken = Taken { inputs: taken.inputs.repeat(), is_unplayed: false };
}

fn play_on_client(
    mut client: ResMut<NetClient>,
    mut playing: ResMut<Playing>,
    (protocol, ids): (Res<Protocol>, Res<NetIds>),
    owners: Owners,
) {
    let Some(carrier) = &protocol.input else { return };
    playing.start(client.player(), &owners);
    ids.mapping(|| carrier.play_on_client(&mut client, &mut playing.played));
}

type Driven<'w, 's, I> = Query<
    'w,
    's,
    (
        (Entity, Has<Simulated>),
        (Option<&'static Owner>, Option<&'static LocalPlayer>),
        Option<(&'static mut PlayerInput<I>, &'static mut InputAge)>,
    ),
    Or<(With<Owner>, With<PlayerInput<I>>)>,
>;

fn hand_out<I: Input + Send + Sync>(
    playing: Res<Playing>,
    mut driven: Driven<I>,
    mut commands: Commands,
) {
    for ((entity, is_simulated), (owner, local_player), present) in &mut driven {
        let input = owner.filter(|owner| playing.needs(owner, is_simulated)).and_then(|owner| {
            let (inputs, age) = playing.played.get(&owner.0)?.as_ref()?;
            let input = inputs.all::<I>().nth(local_player.map_or(0, |it| it.0.into()))?;
            Some((input.clone(), InputAge(*age)))
        });
        match (input, present) {
            (Some((input, age)), Some((mut present, mut present_age))) => {
                present.0 = input;
                present_age.set_if_neq(age);
            }
            (Some((input, age)), None) => {
                commands.entity(entity).try_insert((PlayerInput(input), age));
            }
            (None, Some(_)) => {
                commands.entity(entity).try_remove::<(PlayerInput<I>, InputAge)>();
            }
            (None, None) => {}
        }
    }
}
