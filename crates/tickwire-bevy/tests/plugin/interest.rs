use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use tickwire_bevy::prelude::*;

use crate::game::{Game, Health};

#[derive(Component, Replicate, Debug, PartialEq)]
struct Ammo(u8);

#[derive(Component, Replicate, Debug, PartialEq)]
#[replicate(access = Team)]
struct Boost(u8);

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

/// Where the server has an entity for its views, along the x axis.
fn place(game: &mut Game, entity: Entity) -> f32 {
    game.run(2);
    let id = game.original(entity).get::<NetId>().unwrap().get();
    game.server.world().resource::<NetServer>().position(id).unwrap().to_array()[0]
}

#[test]
fn a_still_child_is_placed_by_whatever_happens_to_its_ancestors() {
    let at = |x| Transform::from_xyz(x, 0.0, 0.0);
    let mut game = Game::new(|_| {});
    let [ship, dock] = [100.0, 500.0].map(|x| game.server.world_mut().spawn(at(x)).id());
    let deck = game.server.world_mut().spawn((ChildOf(ship), at(10.0))).id();
    let cargo = game.spawn((ChildOf(deck), at(1.0)));
    assert_eq!(place(&mut game, cargo), 111.0);
    game.original(ship).get_mut::<Transform>().unwrap().translation.x = 200.0;
    assert_eq!(place(&mut game, cargo), 211.0);
    game.original(deck).insert(ChildOf(dock));
    assert_eq!(place(&mut game, cargo), 511.0);
    game.original(dock).remove::<Transform>();
    assert_eq!(place(&mut game, cargo), 11.0);
    game.original(cargo).insert(at(2.0));
    assert_eq!(place(&mut game, cargo), 12.0);
    game.original(cargo).remove::<ChildOf>();
    assert_eq!(place(&mut game, cargo), 2.0);

    game.original(cargo).insert((Disabled, at(3.0)));
    game.run(4);
    game.original(cargo).remove::<Disabled>();
    assert_eq!(place(&mut game, cargo), 3.0);
    game.run(4);
    game.start_server();
    assert_eq!(place(&mut game, cargo), 3.0);
}

#[test]
fn a_child_follows_each_change_of_the_interest_that_it_inherits() {
    let mut game = Game::new(|_| {});
    let vault = game.server.world_mut().spawn(Interest::OWNER).id();
    let shelf = game.spawn(());
    let coin = game.spawn(ChildOf(shelf));
    let sees = |game: &mut Game| {
        game.settle();
        game.copy(coin).is_some()
    };
    assert!(sees(&mut game));
    game.original(shelf).insert(ChildOf(vault));
    assert!(!sees(&mut game));
    game.original(vault).get_mut::<Interest>().unwrap().0 = Default::default();
    assert!(sees(&mut game));
    game.original(vault).insert(Interest::team(1));
    assert!(!sees(&mut game));
    game.original(vault).remove::<Interest>();
    assert!(sees(&mut game));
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

#[test]
fn a_team_component_comes_and_goes_with_the_owners_team() {
    let mut game = Game::new(|app| _ = app.replicate::<Boost>());
    game.join();
    let [watcher, driver] = [0, 1].map(|client| game.player(client));
    let car = game.spawn((Boost(3), Health(1), Owner(driver)));
    for (team, boost) in [(1, None), (0, Some(&Boost(3))), (1, None)] {
        let mut server = game.server.world_mut().resource_mut::<NetServer>();
        server.set_team(watcher, Some(0));
        server.set_team(driver, Some(team));
        game.settle();
        assert_eq!((game.seen(car), game.seen(car)), (boost, Some(&Health(1))));
    }
}
