use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use tickwire_bevy::prelude::*;

use crate::game::{Game, Health};

#[derive(Component, Replicate, Debug, PartialEq)]
struct Ammo(u8);

#[test]
fn a_viewer_is_sent_what_is_near_with_its_children() {
    let mut game = Game::new(|_| {});
    let cart = game.spawn((Interest::NEARBY, Transform::from_xyz(100.0, 0.0, 0.0)));
    let wheel = game.spawn((ChildOf(cart), Transform::from_xyz(1.0, 0.0, 0.0)));
    let eye = game.spawn(Viewer::new(game.player(0), 10.0));
    let sees = |game: &mut Game| {
        game.settle();
        [cart, wheel].map(|entity| game.copy(entity).is_some())
    };
    assert_eq!(sees(&mut game), [false; 2]);
    game.original(eye).insert(Transform::from_xyz(95.0, 0.0, 0.0));
    assert_eq!(sees(&mut game), [true; 2]);
    game.original(eye).despawn();
    assert_eq!(sees(&mut game), [false; 2]);
}

#[test]
fn an_owner_only_component_follows_the_owner() {
    let mut game = Game::new(|app| _ = app.replicate_with(Rule::<Ammo>::new().owner_only()));
    let gun = game.spawn((Ammo(6), Health(1), Owner(game.player(0))));
    game.settle();
    assert!(game.seen(gun) == Some(&Ammo(6)) && game.seen::<Controlled>(gun).is_some());

    game.original(gun).remove::<Owner>();
    game.settle();
    assert_eq!((game.seen::<Ammo>(gun), game.seen(gun)), (None, Some(&Health(1))));
    assert!(game.seen::<Controlled>(gun).is_none());
}
