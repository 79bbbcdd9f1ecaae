use std::time::Duration;

use tickwire_core::prediction::{History, PredictionOptions, Restore, RollbackCause, Step};
use tickwire_core::replication::BaselineMode;
use tickwire_core::{Server, Tick};

use crate::game::{self, Body, Facing, Health, IDLE, JUMP, Match, Pad, STRIDE, WALK};

#[test]
fn an_input_shows_on_its_own_tick_and_quantizing_causes_no_rollback() {
    for snapshot_ticks in [1, 3] {
        let server = Server::builder(game::schema()).ticks_per_snapshot(snapshot_ticks);
        let mut game = Match::with(server, "rtt=200ms");
        let (mut rng, rollbacks) = (fastrand::Rng::with_seed(1), game.rollbacks());
        for _ in 0..400 {
            let (before, walk) = (game.predicted().x, rng.i8(-2..=2));
            let tick = game.client().predicted_tick().unwrap();
            game.play(1, Pad { walk, ..IDLE });
            let ticks = (game.client().predicted_tick().unwrap().0 - tick.0) as f32;
            let expected = before + f32::from(walk) * STRIDE * ticks;
            assert!((game.predicted().x - expected).abs() <= 0.005 * ticks);
        }
        game.play(30, IDLE);
        assert_eq!((game.predicted(), game.rollbacks()), (game.actual(), rollbacks));
    }
}

#[test]
fn a_rollback_names_its_tick_entity_field_and_both_values() {
    let mut game = Match::on("rtt=200ms");
    let (tick, avatar) = (game.server().tick(), game.avatar);
    game.shove(1.5);
    let rollback = game.next_rollback(WALK);
    let sentence =
        format!("tick {tick}: entity {avatar} had Body.x = 1.5 on the server, predicted 0");
    assert_eq!(rollback.to_string(), sentence);
    assert_eq!((rollback.cause, rollback.input_missed), (RollbackCause::Mispredicted, false));
    assert!((13..18).contains(&rollback.replayed_ticks));
    game.play(40, IDLE);
    assert_eq!(game.predicted(), game.actual());
    assert_eq!(game.client().rollbacks().by_field().collect::<Vec<_>>(), [("Body.x", 1)]);
}

#[test]
fn a_rollback_says_when_the_server_lacked_the_input() {
    let mut game = Match::on("rtt=100ms");
    game.set_link("rtt=100ms,up.loss=100%");
    game.play(12, WALK);
    game.set_link("rtt=100ms");
    game.play(40, IDLE);
    let last = game.client().rollbacks().recent().next_back().unwrap().clone();
    assert_eq!((last.cause, last.input_missed), (RollbackCause::InputMissed, true));
    assert!(last.to_string().ends_with("the server lacked an input"));
    assert_eq!(game.predicted(), game.actual());
}

#[test]
fn a_component_that_the_step_never_writes_changes_without_a_rollback() {
    let mut game = Match::on("rtt=100ms");
    let (avatar, rollbacks) = (game.avatar, game.rollbacks());
    game.server().set(avatar, &Health(3)).unwrap();
    game.play(30, WALK);
    assert_eq!((game.client().predicted(avatar), game.rollbacks()), (Some(Health(3)), rollbacks));
}

#[test]
fn an_effect_does_not_fire_again_in_a_replay() {
    let mut game = Match::on("rtt=200ms");
    for _ in 0..3 {
        game.shove(0.5);
        game.play(1, JUMP);
        game.play(2, IDLE);
    }
    game.play(40, IDLE);
    assert_eq!((game.sounds, game.actual().jumps), (3, 3));
    assert_eq!(game.client().rollbacks().by_field().collect::<Vec<_>>(), [("Body.x", 3)]);
}

#[test]
fn an_effect_that_a_correction_moves_or_reveals_fires_once() {
    for (walk_ticks, shove) in [(12, 0.3), (12, -0.1), (8, 0.5)] {
        let mut game = Match::on("rtt=200ms");
        let (avatar, mut bells) = (game.avatar, 0);
        let mut ring_at_one = |world: &mut Step<Pad>| {
            let before = world.get::<Body>(avatar).unwrap().x;
            game::step(world);
            let crosses = before < 0.95 && world.get::<Body>(avatar).unwrap().x >= 0.95;
            bells += u32::from(crosses && world.once("bell"));
        };
        for tick in 0..60 {
            if tick == 7 {
                game.shove(shove);
            }
            game.harness.step();
            game.server().simulate(game::step).unwrap();
            let pad = if tick < walk_ticks { WALK } else { IDLE };
            game.client().predict(&pad, &mut ring_at_one).unwrap();
        }
        assert_eq!(bells, 1, "after a shove of {shove}");
    }
}

#[test]
fn a_small_correction_fades_in_and_a_large_one_snaps() {
    let mut game = Match::on("rtt=100ms");
    game.shove(1.0);
    game.next_rollback(IDLE);
    assert_eq!((game.predicted().x, game.drawn_x(game.avatar)), (1.0, 0.0));
    game.play(3, IDLE);
    assert!((game.drawn_x(game.avatar) - 0.5).abs() < 0.02);
    game.play(30, IDLE);
    assert_eq!(game.drawn_x(game.avatar), 1.0);
    game.shove(20.0);
    game.next_rollback(IDLE);
    assert_eq!(game.drawn_x(game.avatar), 21.0);
}

#[test]
fn a_correction_on_every_tick_does_not_hold_the_drawing_back() {
    let mut game = Match::on("rtt=100ms");
    for _ in 0..100 {
        game.shove(0.04);
        game.play(1, IDLE);
    }
    assert!(game.predicted().x - game.drawn_x(game.avatar) < 0.25);
}

#[test]
fn a_correction_fades_to_nothing_while_other_rollbacks_go_on() {
    let mut game = Match::on("rtt=100ms");
    game.client()
        .set_prediction(PredictionOptions::default().smoothing(Duration::from_millis(300)));
    let facing = |radians: f32| {
        let axis = (radians / 2.0).sin() / 3f32.sqrt();
        Facing { yaw: radians, rotation: [axis, axis, axis, (radians / 2.0).cos()] }
    };
    let avatar = game.avatar;
    for tick in 0..300 {
        let (x, radians) = if tick < 30 { (0.0, 0.0) } else { (1.0, 0.3) };
        game.server().set(avatar, &Body { x, jumps: tick }).unwrap();
        game.server().set(avatar, &facing(radians)).unwrap();
        game.harness.step();
        game.server().simulate(game::step).unwrap();
        let step = |world: &mut Step<Pad>| {
            game::step(world);
            world.each(|world, entity, facing: Facing| world.set(entity, &facing));
        };
        game.client().predict(&IDLE, step).unwrap();
    }
    assert!(game.rollbacks() > 280);
    assert_eq!(game.drawn_x(avatar), 1.0);
    assert_eq!(game.client().drawn::<Facing>(avatar), game.server().get(avatar));
}

#[test]
fn replay_depth_is_bounded_while_inputs_still_arrive() {
    let mut game = Match::on("rtt=400ms");
    game.client().set_prediction(PredictionOptions::default().max_replay_ticks(10));
    game.play(60, WALK);
    game.shove(1.0);
    assert!(game.next_rollback(WALK).replayed_ticks <= 10);
    let client = game.client();
    assert_eq!(client.predicted_tick(), client.reconciled_tick().map(|tick| tick + 10));
    assert!(game.actual().x > 5.0);
}

#[test]
fn after_a_long_pause_prediction_starts_again_from_the_server() {
    let mut game = Match::on("rtt=100ms");
    game.play(10, WALK);
    game.harness.pause(0, Duration::from_secs(5));
    game.play(480, IDLE);
    assert!(
        game.client().rollbacks().by_cause().any(|(cause, _)| cause == RollbackCause::FellBehind)
    );
    let rollbacks = game.rollbacks();
    game.play(30, WALK);
    game.play(30, IDLE);
    assert_eq!((game.predicted(), game.rollbacks()), (game.actual(), rollbacks));
}

#[test]
fn an_entity_that_is_opted_in_runs_ahead_of_the_server() {
    let mut game = Match::on("rtt=200ms");
    let bolt = game.server().spawn();
    game.server().set(bolt, &game::Bolt { x: 0.0, ticks_left: 200 }).unwrap();
    game.play(20, IDLE);
    game.client().set_predicted(bolt, true);
    assert_eq!(game.next_rollback(IDLE).cause, RollbackCause::Appeared);
    let rollbacks = game.rollbacks();
    game.play(20, IDLE);
    let predicted: game::Bolt = game.client().predicted(bolt).unwrap();
    assert!(predicted.x > game.server().get::<game::Bolt>(bolt).unwrap().x);
    assert_eq!(game.rollbacks(), rollbacks);
}

#[test]
fn no_snapshot_relies_on_another_while_a_client_predicts_what_it_does_not_own() {
    let mut game = Match::on("rtt=60ms");
    let bolt = game.server().spawn();
    game.play(20, IDLE);
    for (is_predicted, mode) in [(true, BaselineMode::Acknowledged), (false, BaselineMode::OneBack)]
    {
        game.client().set_predicted(bolt, is_predicted);
        game.play(20, IDLE);
        assert_eq!(game.harness.server.replication_stats(game.player).unwrap().baseline_mode, mode);
    }
}

#[test]
fn outside_state_is_restored_to_the_tick_being_replayed() {
    struct Ticks(Vec<Tick>);
    impl Restore for Ticks {
        type Saved = usize;

        fn save(&self) -> usize {
            self.0.len()
        }

        fn restore(&mut self, saved: &usize) {
            self.0.truncate(*saved);
        }
    }

    let (mut game, mut history) = (Match::on("rtt=100ms"), History::new(Ticks(Vec::new())));
    for tick in 0..100 {
        if tick % 7 == 0 {
            game.shove(0.1);
        }
        game.harness.step();
        game.server().simulate(game::step).unwrap();
        let step = |ticks: &mut Ticks, world: &mut Step<Pad>| {
            ticks.0.push(world.tick());
            game::step(world);
        };
        game.client().predict_with(&WALK, &mut history, step).unwrap();
    }
    assert!(game.rollbacks() > 10 && history.0.len() >= 100);
    assert!(history.0.windows(2).all(|pair| pair[0] + 1 == pair[1]), "{:?}", history.0);
}

#[test]
fn an_engine_can_drive_the_replay_itself() {
    let mut game = Match::on("rtt=100ms");
    let (avatar, mut engine, mut replayed) = (game.avatar, game.predicted(), 0);
    game.shove(1.0);
    for tick in 0..60 {
        game.harness.step();
        game.server().simulate(game::step).unwrap();
        let client = game.client();
        client.set_input(&if tick < 30 { JUMP } else { IDLE }).unwrap();
        if client.reconcile().is_some() {
            engine = client.predicted(avatar).unwrap();
        }
        while client.advance().is_some() {
            let read = |world: &mut Step<Pad>| (world.input(avatar).unwrap(), world.is_replay());
            let (pad, is_replay) = client.simulate(read).unwrap();
            engine.jumps += u32::from(pad.jump);
            replayed += u32::from(is_replay);
            client.simulate(|world: &mut Step<Pad>| world.set(avatar, &engine)).unwrap();
        }
    }
    assert!(replayed > 5 && engine.jumps >= 29);
    assert_eq!(engine, game.actual());
}
