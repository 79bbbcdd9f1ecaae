use std::time::Duration;

use tickwire_core::prediction::{Input, InputStats, PredictionError, PredictionOptions, Step};
use tickwire_core::{Client, Replicate, Schema};

use crate::game::{self, Body, IDLE, JUMP, Match, Pad, WALK};

fn stats(game: &Match) -> InputStats {
    game.harness.server.input_stats(game.player).unwrap()
}

fn mean_in_hand(game: &mut Match) -> f32 {
    let readings = (0..300).map(|_| {
        game.play(1, WALK);
        stats(game).in_hand_ticks.unwrap()
    });
    readings.sum::<f32>() / 300.0
}

#[test]
fn steering_keeps_two_to_four_inputs_in_hand_and_more_on_a_rough_link() {
    let [clean, rough] = ["rtt=150ms", "rtt=150ms,jitter=30ms,loss=10%"].map(|link| {
        let mut game = Match::on(link);
        game.play(400, WALK);
        mean_in_hand(&mut game)
    });
    assert!((2.0..=3.0).contains(&clean) && (3.2..=4.0).contains(&rough), "{clean}, {rough}");
}

#[test]
fn inputs_are_in_time_again_soon_after_the_link_slows() {
    let mut game = Match::on("rtt=40ms");
    game.set_link("rtt=300ms");
    game.play(360, WALK);
    let before = stats(&game);
    assert!(before.starved > 0);
    assert!((2.0..=4.0).contains(&mean_in_hand(&mut game)));
    assert_eq!(stats(&game).starved, before.starved);
}

#[test]
fn a_press_between_two_ticks_happens_once() {
    let mut game = Match::on("rtt=100ms");
    for pad in [JUMP, IDLE] {
        game.client().predict(&pad, |_| panic!("no tick is due")).unwrap();
    }
    game.play(40, IDLE);
    assert_eq!((game.actual().jumps, game.sounds), (1, 1));
}

#[test]
fn at_ten_frames_a_second_each_press_happens_once_and_inputs_are_in_time() {
    let mut game = Match::on("rtt=100ms");
    let mut starved_early = 0;
    for frame in 0..150 {
        game.harness.pause(0, Duration::ZERO);
        game.play(1, JUMP);
        let now = game.harness.now();
        game.client().send(now);
        game.harness.pause(0, Duration::from_secs(1));
        game.play(5, IDLE);
        starved_early = if frame < 75 { stats(&game).starved } else { starved_early };
    }
    assert_eq!(stats(&game).starved, starved_early);
    game.harness.pause(0, Duration::ZERO);
    game.play(60, IDLE);
    assert_eq!(game.actual().jumps, 150);
}

#[test]
fn an_input_drives_only_what_its_player_owns_at_that_tick() {
    let mut game = Match::on("rtt=100ms");
    let (other_player, avatar) = (game.harness.join(), game.avatar);
    game.play(30, WALK);
    game.server().set_owner(avatar, Some(other_player)).unwrap();
    let at_handover = game.actual();
    game.play(60, WALK);
    assert!(at_handover.x > 1.0);
    assert_eq!((game.actual(), game.predicted()), (at_handover, at_handover));
    assert_eq!(game.client().predicted_entities().count(), 0);
}

#[test]
fn the_acknowledgement_advances_when_nothing_is_predicted() {
    for has_prediction in [true, false] {
        let mut game = Match::on("rtt=100ms");
        let avatar = game.avatar;
        game.server().despawn(avatar);
        game.client().set_prediction(PredictionOptions::default().enabled(has_prediction));
        game.play(600, WALK);
        let reconciled = game.client().reconciled_tick().unwrap();
        assert!(reconciled + 20 > game.server().tick());
        assert_eq!(stats(&game).starved, 0);
    }
}

#[test]
fn a_reconnected_player_is_predicted_again_and_old_inputs_are_not_played() {
    let mut game = Match::on("rtt=100ms");
    game.play(10, WALK);
    game.set_link("rtt=100ms,loss=100%");
    game.play(17 * 60, WALK);
    let stopped = game.actual();
    game.play(30, JUMP);
    game.set_link("rtt=100ms");
    game.play(6 * 60, IDLE);
    assert_eq!((game.actual(), game.predicted()), (stopped, stopped));
    let rollbacks = game.rollbacks();
    game.play(1, JUMP);
    game.play(40, IDLE);
    assert_eq!((game.actual().jumps, game.rollbacks()), (1, rollbacks));
}

#[test]
fn an_older_client_sends_the_fields_that_it_knows() {
    #[derive(Replicate, Clone, Default)]
    #[replicate(rename = "Pad")]
    struct OldPad {
        jump: bool,
    }
    impl Input for OldPad {}

    let mut game = Match::on("rtt=50ms");
    let old = Schema::builder().component::<Body>().message::<OldPad>().build().unwrap();
    game.harness.add_client(Client::builder(old)).unwrap();
    for _ in 0..90 {
        game.play(1, IDLE);
        game.harness.clients[1].predict(&OldPad { jump: true }, |_| {}).unwrap();
    }
    let player = game.harness.clients[1].player().unwrap();
    let input = game.server().simulate(|world: &mut Step<Pad>| world.input_of(player));
    assert_eq!(input.unwrap(), Some(JUMP));
}

#[test]
fn a_type_that_is_not_in_the_schema_is_named_on_both_ends() {
    #[derive(Replicate, Clone, Default)]
    struct Forgotten;
    impl Input for Forgotten {}

    let mut game = Match::on("rtt=50ms");
    game.harness.step();
    let avatar = game.avatar;
    let write = |world: &mut Step<Pad>| world.set(avatar, &Forgotten);
    let results = [
        game.server().simulate(|_: &mut Step<Forgotten>| {}),
        game.client().predict(&Forgotten, |_| {}),
        game.server().simulate(write),
        game.client().predict(&IDLE, write),
    ];
    for (result, way_out) in results.into_iter().zip([".message", ".message", ".comp", ".comp"]) {
        let text = result.unwrap_err().to_string();
        assert!(text.contains("Forgotten") && text.contains(way_out), "{text}");
    }
    game.client().set_prediction(PredictionOptions::default().enabled(false));
    game.play(1, IDLE);
    assert!(matches!(game.client().simulate(game::step), Err(PredictionError::NoTick)));
}
