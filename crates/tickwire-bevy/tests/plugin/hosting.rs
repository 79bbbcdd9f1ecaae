use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use tickwire_bevy::prelude::*;

use crate::game::{Game, Relays, count, heard};
use crate::messages::{self, Point};
use crate::prediction::{self, Bullet, Controls};

fn with_host(register: fn(&mut bevy_app::App)) -> (Game, PlayerId) {
    let mut game = Game::new(register);
    let host = game.host();
    (game, host)
}

#[test]
fn a_host_plays_in_the_servers_own_entities() {
    let (mut game, host) = with_host(prediction::register);
    let avatar = game.spawn((Transform::default(), Owner(host)));
    game.run(2);
    game.server.insert_resource(LocalInput(Controls { walk: 1, fire: true }));
    game.settle();
    assert_eq!(count::<(With<Transform>, With<Controlled>)>(&mut game.server), 1);
    assert_eq!(count::<With<Transform>>(&mut game.server), 1);
    assert_eq!(count::<With<Bullet>>(&mut game.server), 1);
    assert!(game.seen::<Transform>(avatar).unwrap().translation.x > 0.5);
}

/// The guest's rollbacks while the host starts to walk, and goes on for 100 ticks.
fn guests_rollbacks(register: fn(&mut bevy_app::App), hosts_avatar: impl Bundle) -> u64 {
    let (mut game, host) = with_host(register);
    game.spawn((Transform::default(), Owner(game.player(0))));
    let avatar = game.spawn((Transform::default(), Owner(host), hosts_avatar));
    game.run(200);
    let before = prediction::mispredictions(&game);
    game.server.insert_resource(LocalInput(Controls { walk: 1, fire: false }));
    game.run(200);
    assert!(game.seen::<Transform>(avatar).unwrap().translation.x > 5.0);
    prediction::mispredictions(&game) - before
}

#[test]
fn a_guest_is_relayed_the_hosts_input_for_what_it_predicts() {
    let relaying = |app: &mut bevy_app::App| prediction::register(app.insert_resource(Relays));
    assert!(guests_rollbacks(prediction::register, PredictedByAll) > 80);
    assert_eq!(guests_rollbacks(relaying, PredictedByAll), 1);
    assert_eq!(guests_rollbacks(relaying, ()), 0);
}

#[test]
fn a_host_sends_and_gets_messages_as_any_player() {
    let (mut game, host) = with_host(messages::register);
    let flag = game.spawn(());
    game.settle();
    game.server.world_mut().write_message(ToServer::new(Point(flag)));
    game.server.world_mut().write_message(ToClients::new(Recipients::All, Point(flag)));
    game.settle();
    assert_eq!(heard::<FromClient<Point>>(&game.server)[0].player, host);
    assert_eq!(heard::<FromServer<Point>>(&game.server)[0].message, Point(flag));
}
