use bevy_app::FixedUpdate;
use bevy_ecs::prelude::*;
use bevy_math::Quat;
use bevy_transform::components::Transform;
use tickwire_bevy::prelude::*;

use crate::game::{Game, Health, count};

#[derive(Resource, Replicate, Debug, PartialEq)]
struct Score(u32);

#[test]
fn a_marked_entity_is_followed_through_its_life() {
    let mut game = Game::new(|_| {});
    game.server.world_mut().spawn(Health(1));
    let entity = game.spawn(Health(100));
    game.settle();
    assert_eq!(game.seen(entity), Some(&Health(100)));
    assert_eq!(count::<With<Health>>(&mut game.clients[0]), 1);

    game.original(entity).insert(Health(40));
    game.settle();
    assert_eq!(game.seen(entity), Some(&Health(40)));

    game.original(entity).remove::<Health>();
    game.settle();
    assert_eq!(count::<(With<NetId>, Without<Health>)>(&mut game.clients[0]), 1);

    game.original(entity).despawn();
    game.settle();
    assert_eq!(count::<With<NetId>>(&mut game.clients[0]), 0);
}

#[test]
fn an_observer_of_the_id_finds_the_entity_whole() {
    let mut game = Game::new(|_| {});
    let whole =
        |add: On<Add, NetId>, owned: Query<&Health, With<Controlled>>, mut commands: Commands| {
            commands.insert_resource(Score(owned.get(add.entity).unwrap().0.into()));
        };
    game.clients[0].add_observer(whole);
    game.spawn((Health(7), Owner(game.player(0))));
    game.settle();
    assert_eq!(game.clients[0].world().get_resource(), Some(&Score(7)));
}

#[test]
fn a_resource_comes_changes_and_goes() {
    let mut game = Game::new(|app| _ = app.replicate_resource::<Score>());
    for points in [1, 2] {
        game.server.insert_resource(Score(points));
        game.settle();
        assert_eq!(game.clients[0].world().get_resource(), Some(&Score(points)));
    }
    game.server.world_mut().remove_resource::<Score>();
    game.settle();
    assert!(!game.clients[0].world().contains_resource::<Score>());
}

#[test]
fn a_transform_moves_on_every_frame_and_not_only_on_ticks() {
    let mut game = Game::new(|_| {});
    game.server.add_systems(FixedUpdate, |mut it: Single<&mut Transform>| it.translation.x += 0.1);
    let rotation = Quat::from_rotation_y(1.0);
    let entity = game.spawn(Transform::from_rotation(rotation));
    game.run(100);
    for _ in 0..20 {
        let before = game.seen::<Transform>(entity).unwrap().translation.x;
        game.run(1);
        let step = game.seen::<Transform>(entity).unwrap().translation.x - before;
        assert!((0.04..0.06).contains(&step), "it moved {step} in half a tick");
    }
    assert!(game.seen::<Transform>(entity).unwrap().rotation.abs_diff_eq(rotation, 1e-4));
}

#[test]
fn what_stands_still_is_not_marked_as_changed() {
    let mut game = Game::new(|_| {});
    let entity = game.spawn((Transform::from_xyz(1.0, 2.0, 3.0), Health(1)));
    game.settle();
    let copy = game.copy(entity).unwrap();
    let changed = |game: &Game| {
        let copy = game.clients[0].world().entity(copy);
        copy.get_change_ticks::<Transform>().unwrap().changed
    };
    let before = changed(&game);
    game.settle();
    assert_eq!(changed(&game), before);
}

#[test]
fn a_new_session_starts_from_a_clean_world() {
    let mut game = Game::new(|_| {});
    let entity = game.spawn(Health(5));
    game.settle();
    game.start_server();
    let client = game.connect("rtt=20ms");
    game.clients[0].insert_resource(client);
    game.run(100);
    assert_eq!(game.seen(entity), Some(&Health(5)));
    assert_eq!(count::<With<Health>>(&mut game.clients[0]), 1);

    game.clients[0].world_mut().remove_resource::<NetClient>();
    game.run(1);
    assert_eq!(count::<With<Health>>(&mut game.clients[0]), 0);
}
