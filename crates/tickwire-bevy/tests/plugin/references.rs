use bevy_ecs::prelude::*;
use tickwire_bevy::prelude::*;

use crate::game::{Game, Health};

#[derive(Component, Replicate, Debug, PartialEq)]
struct Target(#[replicate(with = Option<MapEntity>)] Option<Entity>);

#[test]
fn a_reference_names_the_copy_while_the_client_has_one() {
    let mut game = Game::new(|app| _ = app.replicate::<Target>());
    game.clients[0].world_mut().spawn_batch([Health(0); 5]);
    let prey = game.server.world_mut().spawn_empty().id();
    let hunter = game.spawn(Target(Some(prey)));
    game.settle();
    assert_eq!(game.seen(hunter), Some(&Target(None)));

    for _ in 0..2 {
        game.original(prey).insert(Replicated).remove::<Interest>();
        game.settle();
        assert_eq!(game.seen(hunter), Some(&Target(Some(game.copy(prey).unwrap()))));

        game.original(prey).insert(Interest::OWNER);
        game.settle();
        assert_eq!(game.seen(hunter), Some(&Target(None)));
    }
}

#[test]
fn a_child_that_is_handed_on_outlives_its_first_parent() {
    let mut game = Game::new(|_| {});
    let (first, second) = (game.spawn(()), game.spawn(()));
    let child = game.spawn(ChildOf(first));
    game.settle();
    assert_eq!(game.seen(child), Some(&ChildOf(game.copy(first).unwrap())));

    game.original(child).insert(ChildOf(second));
    game.original(first).despawn();
    game.settle();
    assert_eq!(game.seen::<Children>(second).unwrap().to_vec(), [game.copy(child).unwrap()]);
}

#[test]
fn a_child_that_stays_in_sight_finds_its_parent_again() {
    let mut game = Game::new(|_| {});
    let parent = game.spawn(());
    let everyone = Interest(tickwire_bevy::replication::Visibility::EVERYONE);
    let child = game.spawn((ChildOf(parent), everyone, Health(1)));
    game.settle();
    game.original(parent).insert(Interest::OWNER);
    game.settle();
    assert_eq!((game.seen(child), game.seen::<ChildOf>(child)), (Some(&Health(1)), None));

    game.original(parent).remove::<Interest>();
    game.settle();
    assert_eq!(game.seen(child), Some(&ChildOf(game.copy(parent).unwrap())));
}
