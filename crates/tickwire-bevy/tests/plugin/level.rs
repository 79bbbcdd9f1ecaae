use bevy_ecs::prelude::*;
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
