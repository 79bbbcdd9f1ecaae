use tickwire_core::link::Budget;
use tickwire_core::session::Refusal;

use crate::game::*;

const ROUGH: &str = "rtt=100ms,jitter=40ms,loss=10%";

#[test]
fn a_message_on_an_entity_that_goes_on_the_same_tick_arrives() {
    for link in ["rtt=100ms,jitter=40ms", "4g", "rtt=300ms,loss=30%"] {
        let (mut game, _) = start(server(), link, 1);
        for number in 0..100 {
            let rocket = spawn(&mut game.server, Place(0.0));
            game.run(30);
            // In either order, as a game might write it.
            let is_gone_first = number % 2 == 0 && game.server.despawn(rocket);
            let to = Recipients::Observers(rocket);
            game.server.send_on(rocket, to, ORDERED, &Note(number)).unwrap();
            assert_eq!(game.server.despawn(rocket), !is_gone_first);
        }
        game.run(900);
        assert_eq!(messages::<Note>(&mut game.clients[0]), Vec::from_iter((0..100).map(Note)));
    }
}

#[test]
fn a_message_that_outlasts_the_clients_history_still_finds_its_entity() {
    let (mut game, player) = start(server().budget(Budget::BytesPerSecond(6000)), "rtt=40ms", 1);
    let rocket = spawn(&mut game.server, Place(0.0));
    game.run(30);
    // These take seconds to send, and the message waits behind them.
    for number in 0..3000 {
        game.server.send_message(player, ORDERED, &Note(number << 20)).unwrap();
    }
    game.server.send_on(rocket, player, ORDERED, &About(Some(rocket))).unwrap();
    game.server.despawn(rocket);
    spawn(&mut game.server, Place(0.0));
    game.run(180);
    assert!(!game.clients[0].contains(rocket));
    assert_eq!(messages::<About>(&mut game.clients[0]), []);
    game.run(720);
    assert_eq!(messages::<About>(&mut game.clients[0]), [About(Some(rocket))]);
}

#[test]
fn a_message_that_an_outage_holds_up_still_finds_its_entity() {
    let (mut game, player) = start(server().tick_rate(128), "rtt=40ms", 1);
    let [rocket, _] = [(); 2].map(|()| spawn(&mut game.server, Place(0.0)));
    game.run(30);
    game.server.send_on(rocket, player, ORDERED, &About(Some(rocket))).unwrap();
    game.server.despawn(rocket);
    // The packet with the message is lost, the next with the removal is not, and then all are.
    for (link, ticks) in [("loss=100%", 1), ("rtt=40ms", 2), ("loss=100%", 1500), ("rtt=40ms", 200)]
    {
        set_link(&mut game, link);
        game.run(ticks);
    }
    assert_eq!(messages::<About>(&mut game.clients[0]), [About(Some(rocket))]);
}

#[test]
fn a_message_on_an_entity_that_the_client_never_had_is_dropped_and_counted() {
    let (mut game, player) = start(server(), ROUGH, 1);
    for _ in 0..100 {
        let rocket = spawn(&mut game.server, Place(0.0));
        game.server.send_on(rocket, player, ORDERED, &Note(0)).unwrap();
        game.server.despawn(rocket);
        game.step();
    }
    game.run(120);
    assert_eq!(messages::<Note>(&mut game.clients[0]), []);
    assert_eq!(game.clients[0].refusals().count(Refusal::EntityGone), 100);
}

#[test]
fn a_reference_means_what_it_did_on_its_tick() {
    let (mut game, player) = start(server(), ROUGH, 2);
    for _ in 0..60 {
        let [dead, victim] = [(); 2].map(|()| spawn(&mut game.server, Place(0.0)));
        game.run(20);
        game.server.despawn(dead);
        game.step();
        for entity in [dead, victim] {
            game.server.send_message(player, ORDERED, &About(Some(entity))).unwrap();
        }
        game.step();
        game.server.despawn(victim);
        let mut read = Vec::new();
        game.run_until(Duration::from_secs(5), |game| {
            read.extend(game.clients[0].poll_drawn_message::<About>().map(|it| it.message.0));
            read.len() == 2
        });
        assert_eq!(read, [None, Some(victim)]);
    }
}

#[test]
fn a_reference_to_what_has_just_spawned_is_never_absent() {
    for link in ["rtt=100ms", ROUGH] {
        let (mut game, player) = start(server().ticks_per_snapshot(3), link, 1);
        let mut read = 0;
        for tick in 0..200 {
            if tick < 60 {
                let entity = spawn(&mut game.server, Place(0.0));
                game.server.send_message(player, ORDERED, &About(Some(entity))).unwrap();
            }
            game.step();
            for About(entity) in messages(&mut game.clients[0]) {
                assert!(game.clients[0].contains(entity.unwrap()));
                read += 1;
            }
        }
        assert_eq!(read, 60);
    }
}

#[test]
fn a_reply_waits_for_its_world_too() {
    let (mut game, _) = start(server().ticks_per_snapshot(6), "rtt=50ms", 1);
    for _ in 0..12 {
        let call = game.clients[0].call(&Note(0), Duration::from_secs(1)).unwrap();
        let mut item = None;
        game.run_until(Duration::from_secs(2), |game| {
            if let Some(request) = game.server.poll_message::<Note>() {
                item = Some(spawn(&mut game.server, Health(1)));
                game.server.reply(request.reply_to.unwrap(), &About(item)).unwrap();
            }
            let reply = game.clients[0].poll_reply::<About>(call);
            reply.inspect(|reply| assert_eq!(*reply, Ok(About(item)))).is_some()
        });
        assert!(game.clients[0].contains(item.unwrap()));
        game.step();
    }
}

/// Sets an entity's health and sends that number on it, 60 times. Gives the most ticks that a
/// message took.
fn read_beside_state(game: &mut Harness, is_drawn: bool, mut stir: impl FnMut(&mut Server)) -> u64 {
    let entity = spawn(&mut game.server, Health(0));
    game.server.set_priority(entity, 0.01).unwrap();
    let (mut read, mut longest) = (0, 0);
    for tick in 0..900 {
        stir(&mut game.server);
        if tick % 7 == 0 && (300..720).contains(&tick) {
            game.server.set(entity, &Health(tick)).unwrap();
            game.server.send_on(entity, Recipients::All, ORDERED, &Note(tick)).unwrap();
        }
        game.step();
        let client = &mut game.clients[0];
        while let Some(note) =
            if is_drawn { client.poll_drawn_message::<Note>() } else { client.poll_message() }
        {
            let health = if is_drawn { client.drawn(entity) } else { client.get(entity) };
            assert!(health.is_some_and(|Health(it)| it >= note.message.0), "{health:?}, {note:?}");
            (read, longest) = (read + 1, longest.max(game.server.tick().0 - note.tick.0));
        }
    }
    assert_eq!(read, 60);
    longest
}

#[test]
fn a_message_is_never_read_before_the_state_of_its_tick() {
    for (link, is_drawn) in
        [("rtt=100ms", false), ("rtt=100ms", true), (ROUGH, false), (ROUGH, true)]
    {
        let (mut game, _) = start(server().ticks_per_snapshot(3), link, 1);
        read_beside_state(&mut game, is_drawn, |_| {});
    }
}

/// A match whose budget is far too small for its world, and what keeps that world moving.
fn rationed() -> (Harness, PlayerId, impl FnMut(&mut Server)) {
    let (mut game, player) = start(server().budget(Budget::BytesPerSecond(8000)), "rtt=100ms", 1);
    let crowd: Vec<_> = (0..400).map(|_| game.server.spawn()).collect();
    let mut rng = fastrand::Rng::with_seed(1);
    let stir = move |server: &mut Server| {
        crowd.iter().for_each(|&it| server.set(it, &Health(rng.u32(..1000))).unwrap());
    };
    (game, player, stir)
}

#[test]
fn what_a_message_names_goes_first_when_the_budget_is_short() {
    let (mut game, player, stir) = rationed();
    assert!(read_beside_state(&mut game, false, stir) <= 10);
    assert!(game.server.replication_stats(player).unwrap().held_back > 200);
}

#[test]
fn a_reference_to_what_the_player_may_not_see_holds_nothing_up() {
    let (mut game, player, mut stir) = rationed();
    let (secret, still) = (game.server.spawn(), game.server.spawn());
    game.server.set_visibility(secret, Visibility::OWNER).unwrap();
    for is_rationed in [false, true] {
        for tick in 0..306 {
            if is_rationed {
                stir(&mut game.server);
            }
            for entity in [secret, still].into_iter().filter(|_| tick == 300) {
                game.server.send_message(player, ORDERED, &About(Some(entity))).unwrap();
            }
            game.step();
        }
        assert_eq!(messages::<About>(&mut game.clients[0]), [About(None), About(Some(still))]);
    }
}

#[test]
fn a_message_waits_only_so_long_and_keeps_its_place() {
    let (mut game, player) = start(server().budget(Budget::BytesPerSecond(20_000)), "rtt=40ms", 1);
    let slow = spawn(&mut game.server, Cargo(noise(200_000)));
    game.server.send_message(player, ORDERED, &About(Some(slow))).unwrap();
    game.server.send_message(player, ORDERED, &Note(1)).unwrap();
    game.server.send_message(player, Channel::ReliableUnordered, &Note(2)).unwrap();
    game.run(100);
    assert_eq!(messages::<Note>(&mut game.clients[0]), [Note(2)]);
    game.run(40);
    assert_eq!(messages::<About>(&mut game.clients[0]), [About(None)]);
    assert_eq!(messages::<Note>(&mut game.clients[0]), [Note(1)]);
}

#[test]
fn messages_flow_while_a_client_loads_and_when_it_is_kicked() {
    let mut game = Harness::new(server().ticks_per_snapshot(50).build().unwrap(), 1);
    spawn(&mut game.server, Place(0.0));
    game.add_client(Client::builder(schema()).manual_loading(true)).unwrap();
    game.run(10);
    let player = game.clients[0].player().unwrap();
    game.server.send_message(player, ORDERED, &Note(1)).unwrap();
    game.step();
    assert_eq!(messages::<Note>(&mut game.clients[0]), [Note(1)]);

    game.clients[0].loaded();
    game.run(5);
    game.server.send_message(player, ORDERED, &Note(2)).unwrap();
    game.server.kick(player, "idle");
    game.run_until(Duration::from_secs(1), |game| game.clients[0].disconnect_reason().is_some());
    assert_eq!(messages::<Note>(&mut game.clients[0]), [Note(2)]);
}

#[test]
fn a_flood_between_two_snapshots_loses_nothing() {
    let builder = server().ticks_per_snapshot(60).budget(Budget::Unlimited);
    let (mut game, player) = start(builder, "off", 1);
    spawn(&mut game.server, Place(0.0));
    for number in 0..10_000 {
        game.server.send_message(player, ORDERED, &Note(number)).unwrap();
    }
    game.run(120);
    assert_eq!(messages::<Note>(&mut game.clients[0]), Vec::from_iter((0..10_000).map(Note)));
}
