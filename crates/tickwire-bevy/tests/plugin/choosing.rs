//! Who predicts an entity, and where they saw it.

use bevy_ecs::prelude::*;
use bevy_ecs::system::RunSystemOnce;
use bevy_transform::components::Transform;
use tickwire_bevy::Rewind;
use tickwire_bevy::prelude::*;

use crate::game::Game;
use crate::prediction;

fn predictors(game: &mut Game, entity: Entity) -> [bool; 2] {
    game.settle();
    [0, 1].map(|client| game.seen_on::<Simulated>(client, entity).is_some())
}

#[test]
fn the_server_chooses_which_players_predict() {
    let mut game = Game::new(prediction::register);
    game.join();
    let [first, second] = [0, 1].map(|it| game.player(it));
    let ball = game.spawn(PredictedBy(vec![first]));
    assert_eq!(predictors(&mut game, ball), [true, false]);
    game.original(ball).insert(PredictedBy(vec![second]));
    assert_eq!(predictors(&mut game, ball), [false, true]);
    game.original(ball).remove::<PredictedBy>();
    assert_eq!(predictors(&mut game, ball), [false, false]);
    game.original(ball).insert(Owner(first));
    assert_eq!(predictors(&mut game, ball), [true, false]);
}

#[test]
fn an_entity_is_predicted_by_those_who_are_near_it() {
    let mut game = Game::new(prediction::register);
    game.join();
    let ship = game.spawn(Transform::from_xyz(100.0, 0.0, 0.0));
    game.spawn((Transform::default(), Owner(game.player(0))));
    game.spawn((Transform::default(), Owner(game.player(1)), ChildOf(ship)));
    let ball = game.spawn(PredictedNearby(10.0));
    let far = [false, false];
    for (x, expected) in [
        (10.5, far),
        (9.5, [true, false]),
        (10.5, [true, false]),
        (11.5, far),
        (95.0, [false, true]),
    ] {
        game.original(ball).insert(Transform::from_xyz(x, 0.0, 0.0));
        assert_eq!(predictors(&mut game, ball), expected, "at {x}");
    }
}

#[test]
fn both_ends_agree_where_a_player_saw_what_they_do_not_predict() {
    #[derive(Resource, Default)]
    struct Sightings(std::collections::BTreeMap<u64, f32>);
    #[derive(Component, Replicate)]
    struct Runner;

    let mut game = Game::new(|app| {
        prediction::register(app.replicate::<Runner>().init_resource::<Sightings>());
        let run = |mut runners: Query<&mut Transform, (With<Runner>, With<Simulated>)>| {
            runners.iter_mut().for_each(|mut it| it.translation.x += 1.0);
        };
        let look = |rewind: Rewind,
                    tick: If<Res<SimulationTick>>,
                    player: Single<&Owner>,
                    runner: Single<Entity, With<Runner>>,
                    mut all: ResMut<Sightings>| {
            all.0.extend(
                rewind.transform(player.0, *runner).map(|it| (tick.tick.0, it.translation().x)),
            );
        };
        app.add_systems(bevy_app::FixedUpdate, (look, run).chain());
    });
    let player = game.player(0);
    game.spawn(Owner(player));
    let runner = game.spawn((Runner, Transform::default()));
    let hat =
        game.server.world_mut().spawn((ChildOf(runner), Transform::from_xyz(0.0, 2.0, 0.0))).id();
    game.run(200);
    let [real, seen] =
        [&game.server, &game.clients[0]].map(|it| &it.world().resource::<Sightings>().0);
    assert!(real.iter().rev().take(20).all(|(tick, x)| (seen[tick] - x).abs() < 0.01));

    let lag = |game: &mut Game| {
        let look = move |rewind: Rewind| rewind.transform(player, hat).unwrap().translation();
        let seen = game.server.world_mut().run_system_once(look).unwrap();
        assert_eq!(seen.y, 2.0);
        game.original(runner).get::<Transform>().unwrap().translation.x - seen.x
    };
    assert!((6.0..14.0).contains(&lag(&mut game)));
    game.original(runner).insert(PredictedNearby(1000.0));
    game.spawn((Transform::default(), Owner(player)));
    game.settle();
    assert_eq!(lag(&mut game), 0.0);
}
