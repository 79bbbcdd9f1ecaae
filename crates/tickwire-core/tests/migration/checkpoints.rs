//! What a checkpoint holds, in a game that has every other feature on.

use std::time::Duration;

use tickwire_core::checkpoint::{Checkpoint, CheckpointError};
use tickwire_core::harness::Harness;
use tickwire_core::mirror::{MirrorOptions, MirrorServer};
use tickwire_core::replay::Spectating;
use tickwire_core::replication::Visibility;
use tickwire_core::{Client, Entity, PlayerId, Schema, Server, ServerEvent, Tick};

use crate::game::*;
use crate::town::Town;

const VERSION_1: &[u8] = include_bytes!("version_1.checkpoint");

/// With a room, a reveal, a base of a team, a flag that goes with the level, and a bullet.
fn played() -> (Match, [Entity; 4]) {
    let mut game = Match::new(server(), "rtt=80ms");
    game.harness.server.change_level("docks").unwrap();
    game.run(200);
    let (server, players) = (&mut game.harness.server, &game.players);
    let [cellar, secret, base] = [(); 3].map(|()| server.spawn());
    server.set_visibility(cellar, Visibility::room(4)).unwrap();
    server.join_room(players[1], 4);
    server.set_level_scoped(cellar, true).unwrap();
    server.set_visibility(secret, Visibility::OWNER).unwrap();
    server.set(secret, &Ammo(7)).unwrap();
    server.reveal(players[2], secret);
    server.reveal_component::<Ammo>(players[2], secret).unwrap();
    server.set(base, &Orders("defend".into())).unwrap();
    server.set_entity_team(base, Some(1)).unwrap();
    server.group(&[cellar, base]).unwrap();
    let bullet = server.spawn_from(secret).unwrap();
    server.set_game_bytes(b"round 3");
    game.harness.run(60);
    (game, [cellar, secret, base, bullet])
}

fn restored(bytes: &[u8]) -> Server {
    let mut server = server().restore(&Checkpoint::from_bytes(bytes).unwrap()).unwrap();
    server.follow_position(|it: &Place| [it.x, 0.0]).unwrap();
    server
}

#[test]
fn each_player_is_sent_by_the_new_server_just_what_they_were_by_the_old() {
    let (game, _) = played();
    let bytes = game.harness.server.checkpoint().to_bytes().unwrap();
    let mut new = Harness::new(restored(&bytes), 1);
    assert_eq!(of_server(&new.server), of_server(&game.harness.server));
    assert_eq!((new.server.tick(), new.server.level()), (game.harness.server.tick(), "docks"));
    for old in &game.harness.clients {
        let ticket = old.ticket().unwrap();
        assert!(!bytes.windows(8).any(|it| it == &ticket.to_bytes()[9..17]));
        new.add_client(Client::builder(schema()).resume(ticket)).unwrap();
    }
    new.run(30);
    let events = std::iter::from_fn(|| new.server.poll_event());
    assert_eq!(events.filter(|it| matches!(it, ServerEvent::Reconnected(..))).count(), 3);
    for (new, old) in new.clients.iter().zip(&game.harness.clients) {
        assert_eq!(without(of_client(new), &["Cloud"]), without(of_client(old), &["Cloud"]));
    }
    assert_eq!(new.join(), PlayerId(4));
}

#[test]
fn no_id_is_given_that_the_old_server_gave_before_or_soon_after() {
    let (mut game, _) = played();
    let mut new = restored(&game.harness.server.checkpoint().to_bytes().unwrap());
    game.run(60);
    for entity in (0..50).map(|_| new.spawn()) {
        assert!(game.truth.values().all(|it| !it.0.contains_key(&Some(entity))));
    }
}

#[test]
fn a_spectator_keeps_their_delay_and_a_seat_that_is_not_taken_is_given_up() {
    let (mut game, _) = played();
    let view =
        Spectating::player(game.players[0]).private_components(true).delay(Duration::from_secs(9));
    game.harness.server.spectate(game.players[1], view);
    let mut new = Harness::new(restored(&game.harness.server.checkpoint().to_bytes().unwrap()), 1);
    assert_eq!(new.server.spectating(game.players[1]), Some(view));
    new.run_for(Duration::from_secs(31));
    let events = std::iter::from_fn(|| new.server.poll_event());
    assert_eq!(events.filter(|it| matches!(it, ServerEvent::Left(..))).count(), 3);
}

/// The file is never changed.
#[test]
fn version_1_opens_whole() {
    let (checkpoint, mut server) =
        (Checkpoint::from_bytes(VERSION_1).unwrap(), restored(VERSION_1));
    assert_eq!((checkpoint.tick(), checkpoint.game_bytes()), (Tick(278), &b"round 3"[..]));
    let mirror =
        MirrorServer::restore(Town::default(), &checkpoint, MirrorOptions::default()).unwrap();
    assert_eq!(mirror.world().tick(), Tick(40));
    let secret = server.iter::<Ammo>().find(|it| it.1 == Ammo(7)).unwrap().0;
    assert_eq!(Vec::from_iter(server.revealed_to::<Ammo>(secret)), [PlayerId(3)]);
    let seen = |server: &Server, player| {
        server.entities().filter(|&it| server.is_visible(PlayerId(player), it)).count()
    };
    let counts = [1, 2, 3].map(|player| seen(&server, player));
    let before = server.entity_count();
    server.change_level("quay").unwrap();
    assert_eq!((counts, before, server.entity_count()), ([5, 9, 7], 15, 14));
}

#[test]
fn a_wrong_or_damaged_one_is_refused_with_the_cause() {
    let cause = |bytes: &[u8]| Checkpoint::from_bytes(bytes).unwrap_err().to_string();
    assert_eq!(cause(b"tickwire replay 1\n"), "this is not a Tickwire checkpoint");
    assert!(cause(b"tickwire checkpoint 2\n").contains("version \"2\""));
    for at in 22..VERSION_1.len() {
        let mut bytes = VERSION_1.to_vec();
        bytes[at] ^= 4;
        assert!([&bytes[..], &VERSION_1[..at]].iter().all(|it| cause(it).contains("damaged")));
    }
    let checkpoint = Checkpoint::from_bytes(VERSION_1).unwrap();
    let too_few = server().max_players(2).restore(&checkpoint).unwrap_err();
    assert!(too_few.to_string().contains("max_players"));
    let other_game = Server::builder(Schema::builder().build().unwrap()).restore(&checkpoint);
    assert!(matches!(other_game, Err(CheckpointError::Unusable(_))));
}
