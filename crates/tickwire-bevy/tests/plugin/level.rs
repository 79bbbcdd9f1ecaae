use bevy_ecs::prelude::*;
use tickwire_bevy::LevelScoped;
use tickwire_bevy::prelude::*;

use crate::game::{Game, Health, count};

fn door(health: u16) -> impl Bundle {
    (Placed::named("door"), Health(health))
}

#[test]
fn a_placed_entity_takes_the_servers_state_whichever_loads_first() {
    for is_client_first in [true, false] {
        let mut game = Game::new(|_| {});
        let original = game.spawn(door(40));
        game.run(if is_client_first { 0 } else { 40 });
        let own = game.clients[0].world_mut().spawn(door(100)).id();
        game.settle();
        assert_eq!((game.copy(original), game.seen(original)), (Some(own), Some(&Health(40))));
        assert_eq!(count::<With<Health>>(&mut game.clients[0]), 1);
    }
}

#[test]
fn a_placed_entity_stays_while_it_is_hidden() {
    let mut game = Game::new(|_| {});
    let own = game.clients[0].world_mut().spawn(door(100)).id();
    let original = game.spawn(door(100));
    game.settle();
    game.original(original).insert((Interest::OWNER, Health(3)));
    game.settle();
    assert_eq!(game.clients[0].world().get(own), Some(&Health(100)));

    game.original(original).remove::<Interest>();
    game.settle();
    assert_eq!(game.clients[0].world().get(own), Some(&Health(3)));
}

#[test]
fn a_destroyed_one_is_gone_for_late_joiners_until_the_level_loads_again() {
    let mut game = Game::new(|_| {});
    game.clients[0].world_mut().spawn(door(100));
    let original = game.spawn(door(100));
    game.settle();
    game.original(original).despawn();
    game.join();
    game.clients[1].world_mut().spawn(door(100));
    game.settle();
    assert!(game.clients.iter_mut().all(|client| count::<With<Health>>(client) == 0));

    let original = game.spawn(door(9));
    game.settle();
    let own = game.clients[0].world_mut().spawn(door(100)).id();
    game.settle();
    assert_eq!((game.copy(original), game.seen(original)), (Some(own), Some(&Health(9))));
}

#[test]
fn the_old_levels_entities_are_out_of_sight_until_the_new_world_is_drawn() {
    let mut game = Game::new(|_| {});
    let (old, kept) = (game.spawn(Health(1)), game.spawn(Health(2)));
    game.settle();
    let (old_copy, kept_copy) = (game.copy(old).unwrap(), game.copy(kept).unwrap());
    game.clients[0].world_mut().spawn((Health(3), ChildOf(old_copy)));
    game.original(old).despawn();
    game.server.world_mut().resource_mut::<NetServer>().change_level("docks").unwrap();
    let mut counts = Vec::new();
    for _ in 0..80 {
        game.run(1);
        let client = game.clients[0].world().resource::<NetClient>();
        let state = (client.level() == Some("docks"), client.has_world());
        counts.push((state, count::<With<Health>>(&mut game.clients[0])));
    }
    counts.dedup();
    assert_eq!(counts, [((false, true), 3), ((true, false), 0), ((true, true), 1)]);
    assert_eq!(game.copy(kept), Some(kept_copy));
}

#[test]
fn a_change_of_level_despawns_what_was_scoped_to_the_old_one_on_both_ends() {
    let mut game = Game::new(|_| {});
    let (old, kept) = (game.spawn((LevelScoped, Health(1))), game.spawn(Health(2)));
    let (part, by_id) = (game.spawn((ChildOf(old), door(3))), game.spawn(Health(4)));
    let scenery = game.clients[0].world_mut().spawn(LevelScoped).id();
    game.settle();
    let id = game.original(by_id).get::<NetId>().unwrap().get();
    game.net_server().set_level_scoped(id, true).unwrap();
    let unsent = game.spawn((LevelScoped, Health(5)));
    game.net_server().change_level("").unwrap();
    let new = game.spawn((LevelScoped, Health(6)));
    game.run(80);
    let exists =
        [old, part, by_id, unsent, kept, new].map(|it| game.server.world().get_entity(it).is_ok());
    assert_eq!(exists, [false, false, false, false, true, true]);
    assert_eq!(
        (count::<With<Health>>(&mut game.clients[0]), game.net_server().entity_count()),
        (2, 2)
    );
    assert!(game.clients[0].world().get_entity(scenery).is_err());
}

#[test]
fn a_level_that_is_played_again_has_its_destroyed_entities_back() {
    let mut game = Game::new(|_| {});
    let original = game.spawn(door(100));
    game.settle();
    game.original(original).despawn();
    game.settle();
    game.net_server().change_level("again").unwrap();
    let rebuilt = game.spawn(door(7));
    while game.clients[0].world().resource::<NetClient>().level() != Some("again") {
        game.run(1);
    }
    let own = game.clients[0].world_mut().spawn(door(100)).id();
    game.run(80);
    assert_eq!((game.copy(rebuilt), game.seen(rebuilt)), (Some(own), Some(&Health(7))));
}
