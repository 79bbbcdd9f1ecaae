//! Spectators, and a server that passes a feed on to many.

use std::collections::BTreeMap;
use std::time::Duration;

use tickwire_core::harness::Harness;
use tickwire_core::replay::Spectating;
use tickwire_core::{Client, ClientEvent, DisconnectReason, Recipients, Schema, Server, Tick};

use crate::game::*;

const LOSSY: &str = "rtt=100ms,loss=2%";
const DELAY: Duration = Duration::from_secs(10);

fn add_spectator(game: &mut Match) -> usize {
    game.harness.add_client(Client::builder(schema()).spectator(true)).unwrap()
}

/// Requires that a client has the world of its newest tick, and gives that tick.
fn check(client: &Client, truth: impl Fn(Tick) -> World) -> Option<Tick> {
    let tick = client.newest_tick()?;
    assert_eq!(of_client(client), truth(tick), "at tick {tick}");
    Some(tick)
}

#[test]
fn a_spectator_follows_a_players_sight_smoothly() {
    let mut game =
        Match::new(server().spectators(Spectating::player(tickwire_core::PlayerId(3))), LOSSY);
    game.run(50);
    let at = add_spectator(&mut game);
    game.run(60);
    let (mut told, mut stalls) = (BTreeMap::new(), 0);
    for _ in 0..1200 {
        let before = game.harness.clients[at].clock().unwrap().drawn_tick();
        game.tick();
        let tick = check(&game.harness.clients[at], |tick| game.public_view(2, tick)).unwrap();
        let client = &mut game.harness.clients[at];
        assert!(tick + 20 > game.harness.server.tick());
        stalls += u32::from(!(0.7..1.2).contains(&(client.clock().unwrap().drawn_tick() - before)));
        follow_changes(client, &mut told);
    }
    assert!(stalls < 6, "{stalls}");
    let client = &game.harness.clients[at];
    assert!(
        client.is_spectating()
            && client.has_world()
            && client.followed_player() == Some(game.players[2])
    );
    assert!(game.harness.server.spectating(client.player().unwrap()).is_some());
}

#[test]
fn private_components_and_messages_come_only_if_the_game_allows() {
    for is_private in [false, true] {
        let mut game = Match::new(server().spectators(Spectating::public()), "off");
        let at = add_spectator(&mut game);
        game.run(20);
        let spectator = game.harness.clients[at].player().unwrap();
        game.harness.server.spectate(
            spectator,
            Spectating::player(game.players[0]).private_components(is_private),
        );
        game.run(20);
        game.say(Recipients::Team(0), "team");
        game.say(Recipients::Team(1), "theirs");
        game.say(Recipients::All, "all");
        game.run(20);
        let client = &mut game.harness.clients[at];
        assert_eq!(client.get::<Ammo>(game.pawns[0]).is_some(), is_private);
        assert!(client.get::<Hits>(game.pawns[0]).is_none());
        assert_eq!(chat(client), ["team", "all"][usize::from(!is_private)..]);
    }
}

#[test]
fn nothing_reaches_a_delayed_spectator_early() {
    let server = server().relay_inputs(true).spectators(Spectating::everything().delay(DELAY));
    let mut game = Match::new(server, LOSSY);
    game.run(400);
    let at = add_spectator(&mut game);
    game.run(40);
    let said_on = game.harness.server.tick();
    game.say(Recipients::All, "late");
    game.harness.server.change_level("docks").unwrap();
    game.say(game.harness.clients[at].player().unwrap(), "to you");
    let mut news = Vec::new();
    for _ in 0..400 {
        game.tick();
        let now = game.harness.server.tick();
        let tick =
            check(&game.harness.clients[at], |tick| without(game.truth[&tick].0.clone(), PRIVATE));
        assert!((now - 330..=now - 300).contains(&tick.unwrap()));
        let client = &mut game.harness.clients[at];
        let levels = std::iter::from_fn(|| client.poll_event()).filter_map(|event| match event {
            ClientEvent::LevelChanged(name) => Some(name),
            _ => None,
        });
        let levels = Vec::from_iter(levels);
        let said =
            std::iter::from_fn(|| client.poll_drawn_message::<Chat>()).map(|it| it.message.0);
        news.extend(said.chain(levels).map(|it| (it, now >= said_on + 300)));
    }
    news.sort();
    assert_eq!(news, [("docks".into(), true), ("late".into(), true), ("to you".into(), false)]);
}

#[test]
fn the_bytes_of_a_feed_say_nothing_of_what_it_hides() {
    let bytes = |is_busy: bool| {
        let mut harness =
            Harness::new(server().spectators(Spectating::public()).build().unwrap(), 1);
        harness.add_client(Client::builder(schema()).spectator(true)).unwrap();
        let [shown, hidden] = [(); 2].map(|()| harness.server.spawn());
        harness
            .server
            .set_visibility(hidden, tickwire_core::replication::Visibility::OWNER)
            .unwrap();
        for tick in 0..2000 {
            let (server, secret) = (&mut harness.server, if is_busy { tick * tick } else { 0 });
            server.set(shown, &Shot((tick / 50) as u8)).unwrap();
            server.set(shown, &Ammo(secret)).unwrap();
            server.set(hidden, &Shot(secret as u8)).unwrap();
            harness.step();
        }
        assert_eq!(harness.clients[0].entities().count(), 1);
        harness.clients[0].link_stats().unwrap().received_bytes
    };
    assert_eq!(bytes(true), bytes(false));
}

#[test]
fn a_player_watches_a_teammate_and_comes_back_to_the_game() {
    let mut game = Match::new(server().keep_history(Duration::from_secs(3)), LOSSY);
    let (me, mut told) = (game.players[0], BTreeMap::new());
    game.run(100);
    for (watched_ticks, delay_seconds) in [(0, 0), (1, 0), (5, 0), (100, 0), (100, 2)] {
        let view = Spectating::player(game.players[2]).delay(Duration::from_secs(delay_seconds));
        game.harness.server.spectate(me, view);
        for waited in 0..watched_ticks {
            game.tick();
            follow_changes(&mut game.harness.clients[0], &mut told);
            if waited > 25 {
                check(&game.harness.clients[0], |tick| game.public_view(2, tick)).unwrap();
                assert_eq!(game.harness.clients[0].predicted_entities().count(), 0);
            }
        }
        game.harness.server.spectate(me, None);
        for _ in 0..60 {
            game.tick();
            follow_changes(&mut game.harness.clients[0], &mut told);
        }
        let client = &game.harness.clients[0];
        assert!(
            !client.is_spectating() && client.has_world() && client.followed_player().is_none()
        );
        assert!(
            client.get::<Ammo>(game.pawns[0]).is_some() && client.predicted_entities().count() > 0
        );
        assert!(client.newest_tick().unwrap() + 6 > game.harness.server.tick());
    }
}

#[test]
fn a_spectator_comes_back_even_to_an_empty_world_in_another_level() {
    let server = Server::builder(Schema::builder().build().unwrap());
    let mut harness = Harness::new(server.build().unwrap(), 1);
    let player = harness.join();
    harness.server.spectate(player, Spectating::everything().delay(Duration::from_secs(1)));
    harness.run(200);
    harness.server.change_level("docks").unwrap();
    harness.run(10);
    assert_eq!(harness.clients[0].level(), Some(""));
    harness.server.spectate(player, None);
    harness.run(30);
    let client = &harness.clients[0];
    assert!(!client.is_spectating() && client.has_world() && client.level() == Some("docks"));
}

#[test]
fn a_spectator_who_reconnects_is_still_one() {
    let mut game = Match::new(server().spectators(Spectating::public()), "off");
    let at = add_spectator(&mut game);
    game.run(30);
    let ticket = game.harness.clients.remove(at).ticket().unwrap();
    game.harness.add_client(Client::builder(schema()).resume(ticket)).unwrap();
    game.run(30);
    let client = &game.harness.clients[at];
    assert!(client.is_spectating() && client.entities().count() > 0);
    assert!(game.pawns.iter().all(|&pawn| !client.contains(pawn)));
}

#[test]
fn a_server_takes_no_spectators_unless_it_says_so() {
    let mut game = Match::new(server(), "off");
    let at = add_spectator(&mut game);
    game.run(10);
    let refusal = DisconnectReason::Refused("it takes no spectators".into());
    assert_eq!(game.harness.clients[at].disconnect_reason(), Some(&refusal));
}

#[test]
fn an_audience_costs_the_match_one_spectator() {
    let run = |audience: usize| {
        let mut game = Match::new(server().spectators(Spectating::everything()), "off");
        let at = add_spectator(&mut game);
        game.run(10);
        let relay = Server::builder(game.harness.clients[at].schema().unwrap().clone());
        let mut relay = Harness::new(relay.tick_rate(30).build().unwrap(), 2);
        relay.set_link(LOSSY.parse().unwrap()).unwrap();
        for tick in 0..1200 {
            game.tick();
            relay.server.broadcast(&game.harness.clients[at]);
            if tick % 50 == 0 && relay.clients.len() < audience {
                relay.add_client(Client::builder(schema())).unwrap();
            }
            relay.step();
            for client in &relay.clients {
                let shown = check(client, |tick| without(game.truth[&tick].0.clone(), PRIVATE));
                assert!(shown.is_none_or(|tick| tick + 30 > game.harness.server.tick()));
            }
        }
        assert!(
            relay.clients.iter().all(|client| client.has_world())
                && relay.clients.len() == audience
        );
        game.harness.server.ledger().unwrap().total_bits()
    };
    assert_eq!(run(20), run(0));
}
