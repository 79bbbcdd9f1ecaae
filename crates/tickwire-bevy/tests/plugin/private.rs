//! What only some players are sent.

use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use tickwire_bevy::prelude::*;

use crate::game::{Game, Health};

#[derive(Component, Replicate)]
struct Boost(u8);

fn two_teams() -> Game {
    let mut game = Game::new(|app| {
        crate::prediction::register(app.replicate_with(Rule::<Boost>::new().team_only()));
    });
    game.join();
    for team in [0, 1] {
        let player = game.player(team);
        game.net_server().set_team(player, Some(team as u32));
    }
    game
}

fn have<C: Component>(game: &mut Game, entity: Entity) -> [bool; 2] {
    game.settle();
    [0, 1].map(|client| game.seen_on::<C>(client, entity).is_some())
}

#[test]
fn a_team_component_follows_the_entitys_team_or_its_owners() {
    let mut game = two_teams();
    let car = game.spawn((Boost(1), NetTeam(1)));
    assert_eq!(have::<Boost>(&mut game, car), [false, true]);
    game.original(car).insert(NetTeam(0));
    assert_eq!(have::<Boost>(&mut game, car), [true, false]);
    game.original(car).remove::<NetTeam>();
    assert_eq!(have::<Boost>(&mut game, car), [false, false]);
}

#[test]
fn a_component_is_revealed_to_the_players_in_its_list() {
    let mut game = two_teams();
    let [first, second] = [0, 1].map(|it| game.player(it));
    let car = game.spawn((Boost(1), RevealedTo::<Boost>::new([first])));
    assert_eq!(have::<Boost>(&mut game, car), [true, false]);
    game.original(car).insert(RevealedTo::<Boost>::new([second]));
    assert_eq!(have::<Boost>(&mut game, car), [false, true]);
    game.original(car).remove::<RevealedTo<Boost>>();
    assert_eq!(have::<Boost>(&mut game, car), [false, false]);
}

#[test]
fn a_bullet_is_seen_by_whoever_sees_its_shooter() {
    let mut game = two_teams();
    let spy = game.spawn(Interest::team(0));
    let bullet = game.spawn((Health(1), Transform::default(), SeenWith(spy)));
    let stray = game.spawn((Health(1), SeenWith(Entity::PLACEHOLDER)));
    assert_eq!(have::<Health>(&mut game, bullet), [true, false]);
    assert_eq!(have::<Health>(&mut game, stray), [false, false]);
    game.original(spy).insert(Interest::team(1));
    game.original(bullet).insert(Priority(2.0));
    assert_eq!(have::<Health>(&mut game, bullet), [false, true]);
    game.original(bullet).insert(Interest::team(0));
    assert_eq!(have::<Health>(&mut game, bullet), [true, false]);
}
