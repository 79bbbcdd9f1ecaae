//! What a rollback restores besides replicated components.

use bevy_app::{App, FixedUpdate};
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use tickwire_bevy::prelude::*;

use crate::game::{Game, Health, count};
use crate::prediction::{self, Controls, mispredictions, press};

#[derive(Component, Clone, Debug, PartialEq)]
struct Age(u32);

#[derive(Resource, Clone, Debug, Default, PartialEq)]
struct Ticks(u32);

/// There on every second tick.
#[derive(Component, Clone)]
struct Blink;

/// Counts down, and despawns its entity in a way that can be undone.
#[derive(Component, Replicate, PartialEq)]
struct Fuse(u16);

fn register(app: &mut App) {
    prediction::register(app);
    app.add_rollback::<Age>().add_rollback::<Blink>().add_rollback::<Ticks>();
    app.replicate_with(Rule::<Fuse>::new().predicted()).init_resource::<Ticks>();
    app.add_systems(FixedUpdate, (age, (burn, light).chain()));
}

fn age(
    mut ticks: ResMut<Ticks>,
    mut ages: Query<(Entity, &mut Age, Has<Blink>)>,
    mut commands: Commands,
) {
    ticks.0 += 1;
    for (entity, mut age, is_lit) in &mut ages {
        age.0 += 1;
        assert_eq!(is_lit, age.0 % 2 == 0, "at {age:?}");
        commands.entity(entity).insert(Blink).remove_if::<Blink>(|| is_lit);
    }
}

fn burn(mut fuses: Query<(Entity, &mut Fuse), With<Simulated>>, mut commands: Commands) {
    for (entity, mut fuse) in &mut fuses {
        fuse.0 -= 1;
        if fuse.0 == 0 {
            commands.entity(entity).despawn_predicted();
        }
    }
}

fn light(avatars: Query<(&PlayerInput<Controls>, &Owner), With<Health>>, mut commands: Commands) {
    for (_, &owner) in avatars.iter().filter(|it| it.0.0.walk < 0) {
        commands.spawn((Replicated, owner, Fuse(2)));
    }
}

fn with_avatar() -> (Game, Entity) {
    let mut game = Game::new(register);
    let avatar = game.spawn((Transform::default(), Health(1), Owner(game.player(0))));
    game.run(200);
    (game, avatar)
}

/// Makes the client roll back on every tick.
fn shove(game: &mut Game, avatar: Entity, frames: usize) {
    for _ in 0..frames {
        game.original(avatar).get_mut::<Transform>().unwrap().translation.y += 1.0;
        game.run(1);
    }
}

fn tick(game: &Game) -> u32 {
    game.clients[0].world().resource::<SimulationTick>().tick.0 as u32
}

#[test]
fn components_and_resources_count_each_tick_once_through_rollbacks() {
    let (mut game, avatar) = with_avatar();
    let clock = game.clients[0].world_mut().spawn(Age(0)).id();
    game.settle();
    let read = |game: &Game| {
        let world = game.clients[0].world();
        [world.get::<Age>(clock).unwrap().0, world.resource::<Ticks>().0, tick(game)]
    };
    let before = read(&game);
    shove(&mut game, avatar, 100);
    assert!(mispredictions(&game) > 40);
    assert_eq!(read(&game), before.map(|it| it + 50));
}

#[test]
fn a_write_between_ticks_outlasts_a_rollback() {
    let (mut game, avatar) = with_avatar();
    shove(&mut game, avatar, 40);
    let start = tick(&game);
    game.clients[0].insert_resource(Ticks(0));
    for _ in 0..40 {
        shove(&mut game, avatar, 1);
        assert_eq!(game.clients[0].world().resource::<Ticks>().0, tick(&game) - start);
    }
}

/// A bomb with a child of the server's, one of the client's, and a component of the client's.
fn until_predicted_blast(game: &mut Game) -> (Entity, [Entity; 3]) {
    let bomb = game.spawn((Fuse(40), Owner(game.player(0))));
    let part = game.spawn(ChildOf(bomb));
    game.run(30);
    let [copy, part] = [bomb, part].map(|it| game.copy(it).unwrap());
    let mesh = game.clients[0].world_mut().spawn(ChildOf(copy)).id();
    game.clients[0].world_mut().entity_mut(copy).insert(Name::new("own"));
    while count::<With<Fuse>>(&mut game.clients[0]) == 1 {
        game.run(1);
    }
    assert_eq!(count::<With<Disabled>>(&mut game.clients[0]), 3);
    (bomb, [copy, part, mesh])
}

#[test]
fn an_undone_despawn_keeps_its_entities() {
    let (mut game, _) = with_avatar();
    let (bomb, family @ [copy, ..]) = until_predicted_blast(&mut game);
    game.original(bomb).insert((Fuse(500), Health(8)));
    game.settle();
    assert_eq!((game.copy(bomb), game.seen(bomb)), (Some(copy), Some(&Health(8))));
    assert!(game.seen::<Name>(bomb).is_some() && game.seen::<Simulated>(bomb).is_some());
    assert_eq!(game.seen::<Children>(bomb).unwrap()[..], family[1..]);
    assert_eq!(count::<With<Disabled>>(&mut game.clients[0]), 0);
}

#[test]
fn a_despawn_that_the_server_makes_too_never_shows_again_and_ends_its_entities() {
    let (mut game, avatar) = with_avatar();
    let (_, family) = until_predicted_blast(&mut game);
    for _ in 0..60 {
        shove(&mut game, avatar, 1);
        assert_eq!(count::<With<Fuse>>(&mut game.clients[0]), 0);
    }
    assert!(family.iter().all(|&it| game.clients[0].world().get_entity(it).is_err()));
}

#[test]
fn what_is_spawned_and_despawned_ahead_of_the_server_leaves_nothing_behind() {
    for is_shoved in [false, true] {
        let (mut game, avatar) = with_avatar();
        press(&mut game, -1, false);
        game.settle();
        if is_shoved {
            shove(&mut game, avatar, 40)
        } else {
            game.run(40)
        }
        assert_eq!(count::<With<Fuse>>(&mut game.clients[0]), 2);
        press(&mut game, 0, false);
        game.run(60);
        assert_eq!(count::<(With<NetId>, Allow<Disabled>)>(&mut game.clients[0]), 1);
    }
}
