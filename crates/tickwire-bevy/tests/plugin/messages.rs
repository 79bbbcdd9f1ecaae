use bevy_app::App;
use bevy_ecs::prelude::*;
use tickwire_bevy::prelude::*;

use crate::game::{Game, heard, listen};

#[derive(Replicate, Debug, PartialEq)]
pub struct Point(#[replicate(with = MapEntity)] pub Entity);

pub fn register(app: &mut App) {
    app.add_net_message::<Point>(Channel::ReliableOrdered);
    listen::<FromClient<Point>>(app);
    listen::<FromServer<Point>>(app);
}

#[test]
fn messages_go_both_ways_with_their_entities_mapped() {
    let mut game = Game::new(register);
    let flag = game.spawn(());
    game.server.world_mut().write_message(ToClients::new(Recipients::All, Point(flag)).on(flag));
    game.settle();
    let copy = game.copy(flag).unwrap();
    let [down] = heard::<FromServer<Point>>(&game.clients[0]) else { panic!("not one message") };
    assert_eq!((&down.message, down.entity), (&Point(copy), Some(copy)));

    game.clients[0].world_mut().write_message(ToServer::new(Point(copy)));
    game.settle();
    let [up] = heard::<FromClient<Point>>(&game.server) else { panic!("not one message") };
    assert_eq!((&up.message, up.player), (&Point(flag), game.player(0)));
}

#[test]
fn a_message_on_an_entity_arrives_only_from_its_owner() {
    let mut game = Game::new(register);
    let (own, other) = (game.spawn(Owner(game.player(0))), game.spawn(()));
    game.settle();
    for copy in [other, own].map(|entity| game.copy(entity).unwrap()) {
        game.clients[0].world_mut().write_message(ToServer::new(Point(copy)).on(copy));
    }
    game.settle();
    let entities = heard::<FromClient<Point>>(&game.server).iter().map(|it| it.entity);
    assert_eq!(entities.collect::<Vec<_>>(), [Some(own)]);
}

#[test]
fn a_message_names_an_entity_that_is_despawned_on_its_tick() {
    // An owned entity is predicted, and so its copy goes as soon as the news comes.
    for is_owned in [false, true] {
        let mut game = Game::new(|app| {
            register(app);
            crate::prediction::register(app);
        });
        let barrel = game.spawn(());
        if is_owned {
            let owner = Owner(game.player(0));
            game.original(barrel).insert(owner);
        }
        game.settle();
        let copy = game.copy(barrel).unwrap();
        let blast = ToClients::new(Recipients::All, Point(barrel)).on(barrel);
        game.server.world_mut().write_message(blast);
        game.original(barrel).despawn();
        game.settle();
        let [got] = heard::<FromServer<Point>>(&game.clients[0]) else { panic!("not one message") };
        assert_eq!((&got.message, got.entity), (&Point(copy), Some(copy)));
    }
}

#[test]
fn a_trigger_reaches_the_observers_of_the_other_end_and_of_its_entity() {
    #[derive(Component, PartialEq, Debug)]
    struct PointedAt(Entity);

    let mut game = Game::new(register);
    let (flag, other) = (game.spawn(Owner(game.player(0))), game.spawn(()));
    game.settle();
    let [copy, other_copy] = [flag, other].map(|it| game.copy(it).unwrap());
    let echo = |it: On<FromClient<Point>>, mut commands: Commands| {
        commands.trigger(ToClients::new(it.player, Point(it.message.0)).on(it.entity.unwrap()));
    };
    game.server.add_observer(echo);
    let client = game.clients[0].world_mut();
    for entity in [copy, other_copy] {
        client.entity_mut(entity).observe(
            move |it: On<FromServer<Point>>, mut commands: Commands| {
                commands.entity(entity).insert(PointedAt(it.message.0));
            },
        );
    }
    client.trigger(ToServer::new(Point(other_copy)).on(copy));
    game.settle();
    assert_eq!(
        (game.seen(flag), game.seen::<PointedAt>(other)),
        (Some(&PointedAt(other_copy)), None)
    );
}

#[test]
fn an_observer_may_end_the_session() {
    let mut game = Game::new(register);
    game.clients[0].add_observer(|_: On<FromServer<Point>>, mut commands: Commands| {
        commands.remove_resource::<NetClient>();
    });
    let flag = game.spawn(());
    (0..2).for_each(|_| {
        game.server.world_mut().trigger(ToClients::new(Recipients::All, Point(flag)))
    });
    game.settle();
    assert_eq!((game.copy(flag), heard::<FromServer<Point>>(&game.clients[0]).len()), (None, 2));
}
