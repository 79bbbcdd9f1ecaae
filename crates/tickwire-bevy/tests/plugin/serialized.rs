//! Components that have only serde's derives.

use bevy_app::App;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use tickwire_bevy::Serialized;
use tickwire_bevy::prelude::*;

use crate::game::{Game, Health, new_app};

#[derive(Component, Serialize, Deserialize, Debug, PartialEq)]
struct Quest {
    title: String,
    #[entities]
    targets: Vec<Entity>,
}

fn quest(title: &str, targets: &[Entity]) -> Quest {
    Quest { title: title.into(), targets: targets.into() }
}

#[test]
fn a_serde_component_arrives_with_its_entities_mapped_as_they_come() {
    let mut game = Game::new(|app| _ = app.replicate_serde::<Quest>());
    let (wolf, hidden) = (game.spawn(()), game.spawn(Interest::OWNER));
    let giver = game.spawn(quest("hunt", &[hidden, wolf]));
    game.settle();
    let wolf = game.copy(wolf).unwrap();
    assert_eq!(game.seen(giver), Some(&quest("hunt", &[Entity::PLACEHOLDER, wolf])));
    game.original(hidden).remove::<Interest>();
    game.settle();
    assert_eq!(game.seen(giver), Some(&quest("hunt", &[game.copy(hidden).unwrap(), wolf])));
}

#[test]
fn a_value_past_the_limit_is_not_sent_unless_the_limit_is_raised() {
    let raised =
        |app: &mut App| _ = app.replicate_with(Rule::<_, Serialized<Quest, 4096>>::serde());
    let default = |app: &mut App| _ = app.replicate_serde::<Quest>();
    for (register, length) in [(default as fn(&mut App), 1), (raised, 2000)] {
        let mut game = Game::new(register);
        let giver = game.spawn(quest("a", &[]));
        game.settle();
        game.original(giver).insert(quest(&"b".repeat(2000), &[]));
        game.settle();
        assert_eq!(game.seen::<Quest>(giver).unwrap().title.len(), length);
    }
}

#[test]
fn bytes_of_another_build_leave_the_rest_of_the_entity_whole() {
    mod newer {
        #[derive(bevy_ecs::component::Component, serde::Serialize, serde::Deserialize)]
        pub struct Quest([f64; 4]);
    }

    let mut game = Game::new(|app| _ = app.replicate_serde::<Quest>());
    let mut app = new_app(|app| _ = app.replicate_serde::<newer::Quest>());
    let schema = app.world().resource::<Protocol>().schema().unwrap();
    app.insert_resource(NetClient::new(
        game.net_server().connect_local(Client::builder(schema)).unwrap(),
    ));
    game.clients.push(app);
    let giver = game.spawn((quest("hunt", &[]), Health(3)));
    game.run(100);
    assert!(game.seen_on::<newer::Quest>(1, giver).is_none());
    assert_eq!(game.seen_on(1, giver), Some(&Health(3)));
}

/// The figures in the manual.
#[test]
fn a_moving_position_costs_many_times_the_bits_through_serde() {
    #[derive(Component, Serialize, Deserialize, Replicate)]
    struct Position(#[replicate(step = 0.001)] [f32; 3]);

    let bits_per_move = |register: fn(&mut App)| {
        let mut game = Game::new(register);
        let walkers: Vec<_> = (0..50).map(|_| game.spawn(())).collect();
        let mut bits = [0; 2];
        for tick in 0..600 {
            for (at, &walker) in walkers.iter().enumerate() {
                let angle = at as f32 + tick as f32 * 0.01;
                game.original(walker).insert(Position([
                    10.0 * angle.cos(),
                    1.0,
                    10.0 * angle.sin(),
                ]));
            }
            game.run(2);
            let server = game.net_server();
            bits[tick / 300] = server.ledger().unwrap().components().map(|row| row.bits).sum();
        }
        (bits[1] - bits[0]) / (300 * 50)
    };
    let derived = bits_per_move(|app| _ = app.replicate::<Position>());
    assert_eq!((derived, bits_per_move(|app| _ = app.replicate_serde::<Position>())), (4, 112));
}
