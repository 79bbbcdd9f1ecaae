//! Several input types, several local players, and when an input shows.

use std::time::Duration;

use bevy_app::{App, FixedUpdate};
use bevy_ecs::prelude::*;
use bevy_ecs::system::RunSystemOnce;
use bevy_transform::components::Transform;
use tickwire_bevy::prediction::{InputDelay, PredictionOptions};
use tickwire_bevy::prelude::*;
use tickwire_bevy::{LocalInputs, LocalPlayer};

use crate::game::{Game, Relays, count};
use crate::prediction::{self, Bullet, Controls, mispredictions, press, seen_x};

#[derive(Replicate, Clone, Default)]
struct Jetpack {
    #[replicate(range = 0.0..=1.0, bits = 3)]
    thrust: f32,
    secret: u8,
}

impl Input for Jetpack {
    fn public(&self) -> Self {
        Self { secret: 0, ..*self }
    }
}

fn register(app: &mut App) {
    prediction::register(app.insert_resource(Relays));
    let rise = |mut avatars: Query<(&mut Transform, &PlayerInput<Jetpack>), With<Simulated>>| {
        avatars.iter_mut().for_each(|(mut it, input)| it.translation.y += input.0.thrust);
    };
    app.add_input::<Jetpack>().add_systems(FixedUpdate, rise);
}

fn place(game: &Game, avatar: Entity) -> [f32; 2] {
    let real = game.server.world().get::<Transform>(avatar).unwrap();
    assert_eq!(game.seen(avatar), Some(real));
    [real.translation.x, real.translation.y]
}

#[test]
fn two_input_types_are_predicted_and_a_press_happens_once() {
    let mut game = Game::new(register);
    let avatar = game.spawn((Transform::default(), Owner(game.player(0))));
    game.run(200);
    press(&mut game, 1, true);
    game.clients[0].insert_resource(LocalInput(Jetpack { thrust: 1.0, secret: 0 }));
    game.run(20);
    press(&mut game, 0, false);
    game.clients[0].insert_resource(LocalInput(Jetpack::default()));
    game.settle();
    assert_eq!(place(&game, avatar), [680.0 / 1024.0, 10.0]);
    assert_eq!((count::<With<Bullet>>(&mut game.server), mispredictions(&game)), (1, 0));
}

#[test]
fn a_guest_predicts_a_hosts_analog_input_exactly_and_lacks_its_private_part() {
    let mut game = Game::new(register);
    let host = game.host();
    let avatar = game.spawn((Transform::default(), Owner(host), PredictedByAll));
    game.run(200);
    game.server.insert_resource(LocalInput(Jetpack { thrust: 0.5, secret: 9 }));
    game.settle();
    let before = mispredictions(&game);
    game.run(200);
    assert_eq!(mispredictions(&game), before);
    let real = &game.server.world().get::<PlayerInput<Jetpack>>(avatar).unwrap().0;
    let relayed = &game.seen::<PlayerInput<Jetpack>>(avatar).unwrap().0;
    assert!(relayed.thrust > 0.4 && relayed.thrust == real.thrust);
    assert_eq!((real.secret, relayed.secret), (9, 0));
}

#[test]
fn each_local_player_of_a_guest_or_a_host_drives_their_own_avatar() {
    let mut game = Game::with_plugin(TickwirePlugin::default().local_players(2), register);
    let owners = [game.player(0), game.host()].map(Owner);
    let [first, second, beyond] = [0, 1, 2]
        .map(|at| owners.map(|owner| game.spawn((Transform::default(), owner, LocalPlayer(at)))));
    game.run(200);
    for speed in [1, 0] {
        let walk = move |mut inputs: LocalInputs<Controls>| {
            inputs.iter_mut().for_each(|(at, it)| it.walk = [speed, -2 * speed][usize::from(at.0)]);
        };
        game.clients[0].world_mut().run_system_once(walk).unwrap();
        game.server.world_mut().run_system_once(walk).unwrap();
        game.settle();
    }
    for (avatars, x) in [(first, 1.32), (second, -2.64), (beyond, 0.0)] {
        assert!(avatars.iter().all(|&it| (place(&game, it)[0] - x).abs() < 0.02));
    }
    assert_eq!(mispredictions(&game), 0);
}

#[test]
fn an_input_waits_for_the_delay_that_the_app_asks_for() {
    let (mut game, avatar) = prediction::with_avatar();
    let delay = InputDelay::Fixed(Duration::from_millis(100));
    game.clients[0].insert_resource(NetPrediction(PredictionOptions::default().input_delay(delay)));
    game.run(200);
    press(&mut game, 1, false);
    let waited = (1..).find(|_| {
        game.run(1);
        seen_x(&game, avatar) > 0.0
    });
    assert!(matches!(waited, Some(10..=13)), "{waited:?} frames");
}

#[test]
fn a_protocol_can_be_used_under_catch_unwind() {
    let protocol = tickwire_bevy::Protocol::default();
    assert!(std::panic::catch_unwind(|| protocol.schema().is_ok()).unwrap());
    assert!(std::panic::catch_unwind(move || protocol.schema().is_ok()).unwrap());
}
