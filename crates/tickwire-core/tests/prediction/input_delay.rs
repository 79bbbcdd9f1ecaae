use std::time::Duration;

use tickwire_core::prediction::{InputDelay, PredictionOptions};

use crate::game::{IDLE, Match, WALK};
use crate::yard::{self, Stick, Yard};

fn delayed(delay: InputDelay) -> PredictionOptions {
    PredictionOptions::default().input_delay(delay)
}

fn up_to(millis: u64) -> InputDelay {
    InputDelay::RoundTripUpTo(Duration::from_millis(millis))
}

/// How many ticks pass before a step shows.
fn ticks_waited(link: &str, delay: InputDelay) -> u64 {
    let mut game = Match::on(link);
    game.client().set_prediction(delayed(delay));
    let rollbacks = game.rollbacks();
    game.play(400, IDLE);
    let start = game.client().predicted_tick().unwrap();
    game.play(60, WALK);
    let ticks = game.client().predicted_tick().unwrap().0 - start.0;
    let walked_ticks = (game.predicted().x / 0.1).round() as u64;
    game.play(60, IDLE);
    assert_eq!((game.predicted(), game.rollbacks()), (game.actual(), rollbacks));
    ticks - walked_ticks
}

#[test]
fn a_fixed_delay_is_the_same_on_any_link() {
    for link in ["off", "rtt=50ms", "rtt=250ms"] {
        assert_eq!(ticks_waited(link, InputDelay::Fixed(Duration::from_millis(100))), 6, "{link}");
    }
    assert_eq!(ticks_waited("off", InputDelay::Fixed(Duration::MAX)), 30);
}

#[test]
fn a_chosen_delay_follows_the_round_trip_up_to_its_limit() {
    let ticks = ["rtt=50ms", "rtt=100ms", "rtt=250ms"].map(|it| ticks_waited(it, up_to(150)));
    assert!(matches!(ticks, [4..=5, 7..=8, 9]), "{ticks:?}");
}

#[test]
fn a_slow_client_with_a_long_delay_still_predicts_every_tick() {
    let mut game = Match::on("off");
    game.client().set_prediction(delayed(InputDelay::Fixed(Duration::from_millis(100))));
    let mut rollbacks_in = |frames| {
        let before = game.rollbacks();
        for _ in 0..frames {
            game.play(1, WALK);
            game.harness.step();
            game.harness.pause(0, Duration::from_millis(25));
            (0..2).for_each(|_| {
                game.server().simulate(crate::game::step).unwrap();
                game.harness.step();
            });
            game.server().simulate(crate::game::step).unwrap();
        }
        game.rollbacks() - before
    };
    rollbacks_in(150);
    assert_eq!(rollbacks_in(100), 0);
}

/// The most rollbacks that any of four bots has in 1,200 ticks, each with a new input.
fn rollbacks_of_steering(link: &str, delay: InputDelay) -> u64 {
    let mut yard = Yard::new(yard::relaying(), yard::client(), link, &[0.0, 1.0, 2.0, 3.0]);
    yard.set_prediction(delayed(delay));
    yard.rest(240);
    let mut rng = fastrand::Rng::with_seed(1);
    yard.rollbacks_in(1200, |_| Stick::walking(rng.i8(-2..=2)))
}

#[test]
fn with_a_delay_that_covers_the_round_trip_steering_bots_seldom_roll_back() {
    assert!(rollbacks_of_steering("rtt=150ms", up_to(0)) > 1000);
    for (link, delay) in [
        ("rtt=150ms", InputDelay::Fixed(Duration::from_millis(167))),
        ("rtt=150ms", up_to(300)),
        ("rtt=50ms", up_to(300)),
        ("rtt=150ms,jitter=30ms,loss=2%", up_to(300)),
    ] {
        let rollbacks = rollbacks_of_steering(link, delay);
        let most = if link.contains("loss") { 11 } else { 0 };
        assert!(rollbacks <= most, "{rollbacks} rollbacks on {link} with {delay:?}");
    }
}
