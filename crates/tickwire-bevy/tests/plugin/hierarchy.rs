use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use tickwire_bevy::prelude::*;

use crate::game::Game;

fn parent_of_copy(game: &Game, entity: Entity) -> Option<Entity> {
    game.seen::<ChildOf>(entity).map(ChildOf::parent)
}

#[test]
fn a_child_is_sent_to_whoever_sees_its_parent() {
    let mut game = Game::new(|_| {});
    let spy = game.spawn((Interest::NEARBY, Transform::from_xyz(100.0, 0.0, 0.0)));
    let weapon = game.spawn((ChildOf(spy), Transform::from_xyz(-95.0, 0.0, 0.0)));
    game.spawn(Viewer::new(game.player(0), 10.0));
    game.settle();
    assert_eq!(game.copy(weapon), None);

    let player = game.player(0);
    game.original(spy).insert(Owner(player));
    game.original(weapon).insert(Transform::default());
    game.settle();
    assert_eq!(parent_of_copy(&game, weapon), Some(game.copy(spy).unwrap()));
}

#[test]
fn a_parent_and_its_child_can_change_places() {
    let mut game = Game::new(|_| {});
    let horse = game.spawn(());
    let rider = game.spawn(ChildOf(horse));
    for (child, parent) in [(horse, rider), (rider, horse)] {
        game.settle();
        game.original(parent).remove::<ChildOf>();
        game.original(child).insert(ChildOf(parent));
        game.settle();
        let [child_id, parent_id] = [child, parent].map(|it| game.seen::<NetId>(it).unwrap().get());
        assert_eq!(
            game.clients[0].world().resource::<NetClient>().parent(child_id),
            Some(parent_id)
        );
        assert_eq!([child, parent].map(|it| parent_of_copy(&game, it)), [game.copy(parent), None]);
    }
}

#[test]
fn children_outlive_a_parent_that_is_no_longer_sent_and_keep_its_interest() {
    let mut game = Game::new(|_| {});
    let parents = [game.spawn(()), game.spawn(Interest::OWNER)];
    let [open, secret] = parents.map(|parent| game.spawn(ChildOf(parent)));
    game.settle();
    game.original(secret).insert(Disabled);
    game.settle();
    parents.iter().for_each(|&parent| _ = game.original(parent).remove::<Replicated>());
    game.settle();
    assert!(game.copy(open).is_some() && game.copy(secret).is_none());
    assert_eq!(parent_of_copy(&game, open), None);
}

#[test]
fn a_hierarchy_deeper_than_the_servers_limit_still_arrives() {
    let mut game = Game::new(|_| {});
    let mut bones = vec![game.spawn(())];
    (0..40).for_each(|at| bones.push(game.spawn(ChildOf(bones[at]))));
    game.settle();
    for pair in bones.windows(2) {
        assert_eq!(parent_of_copy(&game, pair[1]), Some(game.copy(pair[0]).unwrap()));
    }
}
