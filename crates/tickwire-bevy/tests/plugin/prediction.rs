use bevy_app::{App, FixedUpdate};
use bevy_ecs::prelude::*;
use bevy_time::Time;
use bevy_transform::components::Transform;
use tickwire_bevy::InputAge;
use tickwire_bevy::prediction::RollbackCause;
use tickwire_bevy::prelude::*;

use crate::game::{Game, Health, count};

#[derive(Replicate, Clone, Default)]
pub struct Controls {
    pub walk: i8,
    pub fire: bool,
}

impl Input for Controls {
    fn repeat(&self) -> Self {
        Self { fire: false, ..*self }
    }

    fn merge(&mut self, unplayed: &Self) {
        self.fire |= unplayed.fire;
    }
}

/// The ticks that a bullet has left.
#[derive(Component, Replicate, PartialEq)]
pub struct Bullet(pub u16);

#[derive(Resource, Default)]
struct Replays(usize);

pub fn register(app: &mut App) {
    app.add_input::<Controls>().replicate_with(Rule::<Bullet>::new().predicted());
    let count_replay = (|mut replays: ResMut<Replays>| replays.0 += 1).run_if(is_replay);
    app.init_resource::<Replays>().add_systems(FixedUpdate, (fly, play, count_replay).chain());
}

type Avatar<'a> = (&'a mut Transform, &'a PlayerInput<Controls>, &'a Owner);

fn play(mut avatars: Query<Avatar, With<Simulated>>, time: Res<Time>, mut commands: Commands) {
    for (mut transform, PlayerInput(controls), &owner) in &mut avatars {
        transform.translation.x += f32::from(controls.walk) * 3.3 * time.delta_secs();
        if controls.fire {
            commands.spawn((Replicated, owner, Bullet(50)));
        }
    }
}

fn fly(mut bullets: Query<(Entity, &mut Bullet), With<Simulated>>, mut commands: Commands) {
    for (entity, mut bullet) in &mut bullets {
        bullet.0 -= 1;
        if bullet.0 == 0 {
            commands.entity(entity).despawn();
        }
    }
}

pub fn with_avatar() -> (Game, Entity) {
    let mut game = Game::new(register);
    let avatar = game.spawn((Transform::default(), Health(1), Owner(game.player(0))));
    game.run(200);
    (game, avatar)
}

pub fn press(game: &mut Game, walk: i8, fire: bool) {
    game.clients[0].insert_resource(LocalInput(Controls { walk, fire }));
}

pub fn mispredictions(game: &Game) -> u64 {
    let causes = game.clients[0].world().resource::<NetClient>().rollbacks().by_cause();
    causes.filter(|&(cause, _)| cause != RollbackCause::Appeared).map(|(_, count)| count).sum()
}

fn real_x(game: &Game, avatar: Entity) -> f32 {
    game.server.world().get::<Transform>(avatar).unwrap().translation.x
}

pub fn seen_x(game: &Game, avatar: Entity) -> f32 {
    game.seen::<Transform>(avatar).unwrap().translation.x
}

#[test]
fn an_input_shows_at_once_and_the_server_agrees_without_a_rollback() {
    let (mut game, avatar) = with_avatar();
    press(&mut game, 1, false);
    game.run(4);
    assert!(seen_x(&game, avatar) > 0.0 && real_x(&game, avatar) == 0.0);

    game.run(100);
    press(&mut game, 0, false);
    game.settle();
    assert!(real_x(&game, avatar) > 3.0);
    assert_eq!((seen_x(&game, avatar), mispredictions(&game)), (real_x(&game, avatar), 0));
}

#[test]
fn a_shove_on_the_server_replays_the_fixed_schedule_once() {
    let (mut game, avatar) = with_avatar();
    press(&mut game, 1, false);
    game.settle();
    game.clients[0].insert_resource(Replays(0));
    game.original(avatar).get_mut::<Transform>().unwrap().translation.x += 50.0;
    game.settle();
    press(&mut game, 0, false);
    game.run(150);
    assert!((seen_x(&game, avatar) - real_x(&game, avatar)).abs() < 1e-3);
    assert_eq!(mispredictions(&game), 1);
    assert!((4..12).contains(&game.clients[0].world().resource::<Replays>().0));
}

#[test]
fn a_predicted_spawn_is_one_entity_from_the_press_to_its_end() {
    let (mut game, _) = with_avatar();
    press(&mut game, 0, true);
    game.run(3);
    let world = game.clients[0].world_mut();
    let bullet = world.query_filtered::<Entity, With<Bullet>>().single(world).unwrap();
    assert_eq!(count::<With<Bullet>>(&mut game.server), 0);

    game.settle();
    let world = game.server.world_mut();
    let original = world.query_filtered::<Entity, With<Bullet>>().single(world).unwrap();
    assert_eq!(
        (game.copy(original), count::<With<Bullet>>(&mut game.clients[0])),
        (Some(bullet), 1)
    );

    game.run(100);
    assert_eq!((count::<With<NetId>>(&mut game.clients[0]), mispredictions(&game)), (1, 0));
}

#[test]
fn a_spawn_that_the_server_did_not_make_is_withdrawn() {
    let (mut game, avatar) = with_avatar();
    press(&mut game, 0, true);
    game.original(avatar).despawn();
    game.run(3);
    assert_eq!(count::<With<Bullet>>(&mut game.clients[0]), 1);
    game.settle();
    assert_eq!(count::<With<NetId>>(&mut game.clients[0]), 0);
}

#[test]
fn a_despawn_that_the_server_did_not_make_is_undone() {
    let (mut game, _) = with_avatar();
    let bullet = game.spawn((Bullet(40), Health(8), Owner(game.player(0))));
    game.run(20);
    while game.copy(bullet).is_some() {
        game.run(1);
    }
    game.original(bullet).insert(Bullet(500));
    game.settle();
    assert!(game.seen::<Bullet>(bullet).is_some() && game.seen(bullet) == Some(&Health(8)));
}

#[test]
fn only_owned_and_shared_entities_are_simulated() {
    let (mut game, avatar) = with_avatar();
    let (shared, other) = (game.spawn(PredictedByAll), game.spawn(()));
    game.settle();
    let simulated = [avatar, shared, other].map(|it| game.seen::<Simulated>(it).is_some());
    assert_eq!(simulated, [true, true, false]);
}

#[test]
fn a_silent_players_input_ages_and_turns_neutral() {
    let (mut game, avatar) = with_avatar();
    press(&mut game, 1, false);
    game.settle();
    let played = |game: &Game| {
        let avatar = game.server.world().entity(avatar);
        (avatar.get::<PlayerInput<Controls>>().unwrap().0.walk, avatar.get::<InputAge>().unwrap().0)
    };
    assert_eq!(played(&game), (1, 0));

    (0..30).for_each(|_| game.server.update());
    assert!(matches!(played(&game), (1, 5..15)), "{:?}", played(&game));
    (0..70).for_each(|_| game.server.update());
    assert!(matches!(played(&game), (0, 40..50)), "{:?}", played(&game));
}
