//! A game's step, and a server, over a replay.

use std::collections::BTreeMap;

use tickwire_core::harness::Harness;
use tickwire_core::prediction::Step;
use tickwire_core::replay::{Recordable, ReplayError, Rerun};
use tickwire_core::schema::Value;
use tickwire_core::{Channel, Client, Recipients, Server, Tick};

use crate::game::*;

fn recorded(ticks_per_snapshot: u32) -> (Match, Vec<u8>) {
    let mut game = Match::new(server().ticks_per_snapshot(ticks_per_snapshot), "rtt=120ms,loss=5%");
    game.run(40);
    let writer = game.harness.server.record(Vec::new());
    game.run(1100);
    (game, writer.finish().unwrap())
}

#[test]
fn the_step_that_played_a_match_passes_with_its_rewinds_and_spawns() {
    for ticks_per_snapshot in [1, 3] {
        let mut steps = 0;
        let verdict = open(recorded(ticks_per_snapshot).1).check_step(&schema(), |world| {
            steps += 1;
            step(world)
        });
        assert_eq!(verdict.unwrap(), None);
        assert!(steps > 1095);
    }
}

#[test]
fn a_changed_step_is_caught_at_its_first_tick_and_field() {
    let (game, bytes) = recorded(3);
    let check = |fault: &dyn Fn(&mut Step<'_, Steer>)| {
        let changed = |world: &mut Step<'_, Steer>| {
            step(world);
            if world.tick() >= Tick(500) {
                fault(world);
            }
        };
        let found = open(bytes.clone()).check_step(&schema(), changed).unwrap().unwrap();
        assert_eq!(found.tick, Tick(500));
        found
    };
    let pawn = game.pawns[1];
    let turned =
        check(&|world| world.set(pawn, &Place { heading: 0.5, ..world.get(pawn).unwrap() }));
    assert_eq!(
        (turned.entity, &*turned.field, &turned.stepped),
        (pawn, "Place.heading", &Value::Float(0.5))
    );
    assert!(turned.to_string().ends_with("in the match, and the step gives 0.5"), "{turned}");
    assert_eq!(check(&|world| world.set(pawn, &Hits(u32::MAX))).field, "Hits.value");
    assert_eq!(check(&|world| world.remove::<Ammo>(pawn)).field, "Ammo");
    assert_eq!(check(&|world| world.set_owner(pawn, None)).field, "owner");
    assert_eq!(check(&|world| _ = world.spawn(None)).field, "exists");
}

#[test]
fn a_replay_without_inputs_cannot_pass() {
    let mut game = Match::new(server(), "off");
    let writer = game.harness.clients[0].record(Vec::new());
    game.run(20);
    let verdict = open(writer.finish().unwrap()).check_step(&schema(), step);
    assert!(matches!(verdict, Err(ReplayError::NoSteps(_))));
}

#[test]
fn a_rerun_sends_a_client_what_the_player_whom_it_stands_for_had() {
    let (mut game, writer) = Match::recorded(server(), "off");
    let mut had = BTreeMap::new();
    game.say(Recipients::Team(0), "team");
    game.say(game.players[2], "not you");
    game.harness.clients[1].send_message(Channel::ReliableOrdered, &Chat("up".into())).unwrap();
    for _ in 0..600 {
        game.tick();
        had.insert(game.harness.server.tick() - 1, of_client(&game.harness.clients[1]));
    }
    let mut again = Harness::new(Server::builder(schema()).build().unwrap(), 1);
    let mut rerun = Rerun::new(open(writer.finish().unwrap()), &schema()).unwrap();
    let player = again.join();
    rerun.cast(game.players[1], player);
    let values = |world| {
        Vec::from_iter(
            without(world, &["Cloud"]).into_iter().map(|(it, (_, parent, all))| (it, parent, all)),
        )
    };
    while let Some(tick) = rerun.play_tick(&mut again.server).unwrap() {
        again.step();
        assert_eq!(values(of_client(&again.clients[0])), values(had.remove(&tick).unwrap()));
    }
    assert!(had.is_empty() && again.clients[0].owner(game.pawns[1]) == Some(player));
    assert_eq!(chat(&mut again.clients[0]), ["team"]);
    assert_eq!(again.server.poll_message::<Chat>().unwrap().player, player);
}

#[test]
fn a_rerun_at_another_precision_gives_values_within_it() {
    let (game, bytes) = recorded(1);
    let coarse = schema().with_precision("Place", Some(2.0), None).unwrap();
    let mut again = Harness::new(Server::builder(coarse.clone()).build().unwrap(), 1);
    again.add_client(Client::without_schema()).unwrap();
    let (mut rerun, place) =
        (Rerun::new(open(bytes), &coarse).unwrap(), coarse.component_named("Place").unwrap());
    assert_eq!(coarse.components()[place.index()].fields()[1].wrap(), Some(360.0));
    while let Some(tick) = rerun.play_tick(&mut again.server).unwrap() {
        let x = again.server.values(game.pawns[0], place).unwrap()[0].as_f64().unwrap();
        let truth = game.truth[&tick].0[&Some(game.pawns[0])].2["Place"][0].as_f64().unwrap();
        assert!(x % 2.0 == 0.0 && (x - truth).abs() <= 1.0);
        again.step();
    }
    let refusal = schema().with_precision("Place.y", Some(1.0), None).unwrap_err();
    assert_eq!(refusal.to_string(), "`Place.y` names no number or rotation of the schema");
}
