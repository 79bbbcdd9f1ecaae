use std::sync::atomic::{AtomicUsize, Ordering};

use bevy_ecs::prelude::*;
use tickwire_bevy::prelude::*;
use tickwire_bevy::schema::Adapter;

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
fn a_reference_is_written_again_only_when_its_own_target_gets_or_loses_an_id() {
    static WRITES: AtomicUsize = AtomicUsize::new(0);
    struct Counted;
    impl Adapter<Entity> for Counted {
        type Wire = tickwire_bevy::Entity;

        fn to_wire(entity: &Entity) -> Self::Wire {
            WRITES.fetch_add(1, Ordering::Relaxed);
            MapEntity::to_wire(entity)
        }

        fn from_wire(id: Self::Wire) -> Entity {
            MapEntity::from_wire(id)
        }
    }
    #[derive(Component, Replicate)]
    struct Chases(#[replicate(with = Counted)] Entity);

    let writes = |game: &mut Game| {
        game.settle();
        WRITES.swap(0, Ordering::Relaxed)
    };
    let mut game = Game::new(|app| _ = app.replicate::<Chases>());
    let (hare, fox) = (game.spawn(()), game.spawn(()));
    let hound = game.spawn(Chases(hare));
    game.settle();
    game.original(hound).insert(Chases(fox));
    writes(&mut game);

    game.spawn(());
    game.original(hare).despawn();
    assert_eq!(writes(&mut game), 0);
    game.original(fox).remove::<Replicated>();
    assert_eq!(writes(&mut game), 1);
    game.original(fox).insert(Replicated);
    assert_eq!(writes(&mut game), 1);
    assert_eq!(game.seen::<Chases>(hound).unwrap().0, game.copy(fox).unwrap());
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
