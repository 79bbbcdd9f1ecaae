//! Interest that the game says once: positions, views, recipients and levels.

use tickwire_core::replication::{View, Visibility, WorldError};
use tickwire_core::{Channel, Entity, PlayerId, Recipients, Replicate, Schema, Server};

use crate::game::{Position, builder, settle, start};

#[derive(Replicate)]
struct Order(u8);

fn spawn_nearby(server: &mut Server, x: f32) -> Entity {
    let entity = server.spawn();
    server.set(entity, &Position { x, y: 0.0 }).unwrap();
    server.set_visibility(entity, Visibility::NEARBY).unwrap();
    entity
}

#[test]
fn positions_and_views_follow_a_component() {
    let mut game = start(builder(), "rtt=60ms", 1);
    let [car, tree] = [0.0, 5.0].map(|x| spawn_nearby(&mut game.server, x));
    let driver = game.server.spawn();
    game.server.set_parent(driver, Some(car)).unwrap();
    game.server.set_view(PlayerId(1), View::around(driver, 10.0));
    let mut sees_tree = |change: &dyn Fn(&mut Server)| {
        change(&mut game.server);
        settle(&mut game);
        game.clients[0].contains(tree)
    };
    let put = |entity, x| move |it: &mut Server| it.set(entity, &Position { x, y: 0.0 }).unwrap();
    assert!(!sees_tree(&|it| it.set_position(tree, [0.0, 0.0]).unwrap()));
    assert!(sees_tree(&|it| it.follow_position(|at: &Position| [at.x, at.y]).unwrap()));
    assert!(!sees_tree(&put(tree, 50.0)));
    assert!(sees_tree(&put(car, 45.0)));
    assert!(sees_tree(&|it| assert!(it.despawn(car))));
    assert!(!sees_tree(&|it| assert!(it.remove::<Position>(tree))));
    assert!(sees_tree(&put(tree, 50.0)));

    let refusal = game.server.follow_position(|_: &Order| [0.0, 0.0]);
    assert!(matches!(refusal, Err(WorldError::UnknownComponent(_))));
}

#[test]
fn a_message_goes_to_a_team_or_a_room() {
    let schema = Schema::builder().message::<Order>().build().unwrap();
    let mut game = start(Server::builder(schema), "rtt=60ms", 3);
    game.server.set_team(PlayerId(1), Some(7));
    game.server.set_team(PlayerId(2), Some(8));
    [1, 2].into_iter().for_each(|player| game.server.join_room(PlayerId(player), 8));
    let all = [Recipients::Team(7), Recipients::Team(8), Recipients::Room(8), Recipients::Room(7)];
    for (to, number) in all.into_iter().zip(0..) {
        game.server.send_message(to, Channel::ReliableOrdered, &Order(number)).unwrap();
    }
    game.run(30);
    let heard = game.clients.iter_mut().map(|client| {
        std::iter::from_fn(|| Some(client.poll_message::<Order>()?.message.0)).collect::<Vec<_>>()
    });
    assert_eq!(heard.collect::<Vec<_>>(), [vec![0, 2], vec![1, 2], vec![]]);
}

#[test]
fn a_change_of_level_despawns_what_is_scoped_to_it() {
    let mut game = start(builder(), "rtt=60ms", 1);
    let [door, handle, key, barrel] = [(); 4].map(|()| game.server.spawn());
    game.server.set_parent(handle, Some(door)).unwrap();
    for entity in [door, handle, key, barrel] {
        game.server.set_level_scoped(entity, true).unwrap();
    }
    game.server.set_level_scoped(key, false).unwrap();
    game.server.despawn(barrel);
    let hero = game.server.spawn();
    assert_eq!(hero.index(), barrel.index());
    assert!(game.server.change_level(&"x".repeat(100_000)).is_err());
    settle(&mut game);
    assert_eq!(game.clients[0].entities().count(), 4);

    game.server.change_level("cellar").unwrap();
    assert!(game.server.entities().eq([key, hero]));
    settle(&mut game);
}
