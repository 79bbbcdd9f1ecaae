//! A component that only a team sees keeps time with messages, rewind and prediction.

use crate::game::{
    About, Harness, IDLE, Keys, ORDERED, Place, PlayerId, Replicate, Schema, Server, Step,
    messages, spawn, start,
};
use tickwire_core::Entity;

#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq)]
#[replicate(access = Team, step = 0.01)]
struct Boost(f32);

/// The one player is in team 0, and the car in none.
fn start_with_car(link: &str, seed: u64) -> (Harness, PlayerId, Entity) {
    let schema = Schema::builder().component::<Place>().component::<Boost>();
    let schema = schema.message::<Keys>().message::<About>().build().unwrap();
    let (mut game, player) = start(Server::builder(schema), link, seed);
    game.server.set_team(player, Some(0));
    let car = spawn(&mut game.server, Place(0.0));
    game.server.set(car, &Boost(0.0)).unwrap();
    game.run(60);
    (game, player, car)
}

fn step(world: &mut Step<Keys>) {
    world.each(|world, car, Place(x)| {
        let Boost(boost) = world.get(car).unwrap_or_default();
        world.set(car, &Boost(boost + 0.25));
        world.set(car, &Place(x + 0.1));
    });
}

fn play(game: &mut Harness, ticks: u32) {
    for _ in 0..ticks {
        game.step();
        game.server.simulate(step).unwrap();
        game.clients[0].predict(&IDLE, step).unwrap();
    }
}

#[test]
fn a_message_waits_for_the_component_that_was_revealed_before_it() {
    for seed in 0..12 {
        let (mut game, player, car) = start_with_car("rtt=100ms,loss=30%,jitter=40ms", seed);
        match seed % 2 {
            0 => game.server.reveal_component::<Boost>(player, car).unwrap(),
            _ => game.server.set_entity_team(car, Some(0)).unwrap(),
        }
        game.server.send_message(player, ORDERED, &About(Some(car))).unwrap();
        let is_heard = (0..600).any(|_| {
            game.step();
            !messages::<About>(&mut game.clients[0]).is_empty()
        });
        assert!(is_heard && game.clients[0].get::<Boost>(car).is_some(), "seed {seed}");
    }
}

#[test]
fn a_team_component_is_predicted_while_it_is_sent_and_causes_no_rollback_while_it_is_not() {
    let (mut game, _, car) = start_with_car("rtt=150ms", 1);
    game.clients[0].set_predicted(car, true);
    for team in [None, Some(0), Some(1), Some(0)] {
        game.server.set_entity_team(car, team).unwrap();
        play(&mut game, 120);
        let rollbacks = game.clients[0].rollbacks().count();
        play(&mut game, 120);
        let client = &game.clients[0];
        assert_eq!(client.rollbacks().count(), rollbacks);
        let ticks = |Place(x)| (x / 0.1).round();
        let expected = client.predicted(car).map(|place| Boost(0.25 * ticks(place)));
        assert_eq!(client.predicted(car), expected.filter(|_| team == Some(0)));
        assert_eq!(client.drawn::<Boost>(car).is_some(), team == Some(0));
    }
}

#[test]
fn both_ends_rewind_a_team_component_alike() {
    let (mut game, player, car) = start_with_car("rtt=150ms", 1);
    game.server.set_entity_team(car, Some(0)).unwrap();
    play(&mut game, 240);
    let mut seen = [Vec::new(), Vec::new()];
    let look = |world: &mut Step<Keys>, seen: &mut Vec<_>| {
        step(world);
        seen.push((world.tick(), world.seen_by::<Boost>(player, car).unwrap().0));
    };
    for _ in 0..60 {
        game.step();
        game.server.simulate(|world| look(world, &mut seen[0])).unwrap();
        game.clients[0].predict(&IDLE, |world| look(world, &mut seen[1])).unwrap();
    }
    let &(tick, ours) = seen[0].last().unwrap();
    let &(_, theirs) = seen[1].iter().find(|it| it.0 == tick).unwrap();
    assert!((ours - theirs).abs() < 0.03, "{ours} and {theirs}");
    assert!(ours < game.server.get::<Boost>(car).unwrap().0 - 1.0);
}
