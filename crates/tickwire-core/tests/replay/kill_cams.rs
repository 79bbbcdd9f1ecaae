//! A kill-cam beside the live game.

use std::time::Duration;

use tickwire_core::harness::Harness;
use tickwire_core::link::Budget;
use tickwire_core::replay::{KillCamError, Replay};
use tickwire_core::replication::Visibility;
use tickwire_core::{Client, Entity, PlayerId};

use crate::game::*;

const LENGTH: Duration = Duration::from_secs(6);

/// Player 0 is sent player 2's view, from a time when each saw things that the other did not.
fn kill_cam(budget: Budget, reveals: fn(Entity, Option<PlayerId>) -> bool) -> (Match, Replay, u64) {
    let server = server().keep_history(LENGTH).budget(budget);
    let mut game = Match::new(server, "rtt=100ms,loss=2%");
    game.run(400);
    let (victim, killer, tick) = (game.players[0], game.players[2], game.harness.server.tick());
    game.harness.server.send_kill_cam(victim, killer, LENGTH, reveals).unwrap();
    for waited in 1.. {
        game.tick();
        let client = &mut game.harness.clients[0];
        assert!(client.newest_tick().unwrap() + 8 > game.harness.server.tick(), "the game stalled");
        if let Some(replay) = client.poll_kill_cam() {
            assert_eq!(replay.ticks(), tick - 180..=tick);
            return (game, replay, waited);
        }
    }
    unreachable!()
}

#[test]
fn it_has_every_tick_as_the_killer_saw_it_and_nothing_private() {
    let (mut game, replay, waited) = kill_cam(Budget::Adaptive, |_, _| true);
    assert!(waited < 25, "{waited}");
    let (mut client, mut seen) = (Client::builder(schema()).play(replay).unwrap(), 0);
    assert_eq!(client.player(), Some(game.players[2]));
    each_snapshot(&mut client, |client, tick| {
        assert_eq!(of_client(client), game.public_view(2, tick));
        seen += 1;
    });
    assert_eq!(seen, 181);
    game.run(30);
    assert!(game.harness.clients.iter_mut().all(|client| client.poll_kill_cam().is_none()));
}

#[test]
fn what_the_victim_did_not_see_stays_hidden_unless_the_game_reveals_it() {
    let (game, replay, _) = kill_cam(Budget::Adaptive, |entity, _| entity.index() == 3);
    let (mut hidden, mut revealed) = (0, 0);
    each_snapshot(&mut Client::builder(schema()).play(replay).unwrap(), |client, tick| {
        let sights = &game.truth[&tick].1;
        assert!(client.contains(game.pawns[2]));
        for &entity in sights[2].difference(&sights[0]) {
            assert_eq!(client.contains(entity), entity == game.pawns[2]);
            *(if client.contains(entity) { &mut revealed } else { &mut hidden }) += 1;
        }
    });
    assert!(hidden > 0 && revealed > 0, "{hidden} and {revealed}");
}

#[test]
fn it_keeps_within_a_small_budget() {
    let (game, _, waited) = kill_cam(Budget::BytesPerSecond(2500), |_, _| true);
    let bytes = game.ledger_bytes("kill-cams");
    assert!(bytes > 1000 && bytes < 2500 * waited / 30 * 2 / 3, "{bytes} bytes in {waited} ticks");
}

#[test]
fn one_past_the_history_is_refused_with_the_way_out() {
    let mut game = Match::new(server(), "off");
    let sent =
        game.harness.server.send_kill_cam(game.players[0], game.players[1], LENGTH, |_, _| true);
    assert_eq!(sent, Err(KillCamError::PastHistory(LENGTH)));
    assert!(sent.unwrap_err().to_string().ends_with("(raise `keep_history`)"));
}

#[test]
fn a_revealed_passenger_brings_their_hidden_vehicle() {
    let mut game = Harness::new(server().keep_history(LENGTH).build().unwrap(), 1);
    let ([victim, killer], [boat, gunner]) =
        ([game.join(), game.join()], [game.server.spawn(), game.server.spawn()]);
    game.server.set_visibility(boat, Visibility::OWNER).unwrap();
    game.server.set_parent(gunner, Some(boat)).unwrap();
    game.server.set_owner(gunner, Some(killer)).unwrap();
    game.run(10);
    game.server.send_kill_cam(victim, killer, LENGTH, move |it, _| it == gunner).unwrap();
    game.run(30);
    let replay = game.clients[0].poll_kill_cam().unwrap();
    let mut parent = None;
    each_snapshot(&mut Client::builder(schema()).play(replay).unwrap(), |client, _| {
        parent = client.parent(gunner).filter(|&it| client.contains(it));
    });
    assert_eq!((parent, game.clients[0].contains(boat)), (Some(boat), false));
}
