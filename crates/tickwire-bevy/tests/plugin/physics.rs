//! Avian in 3D, with gravity. `examples/bevy-box` tests it in 2D.

use avian3d::prelude::*;
use bevy_app::{App, FixedUpdate, TaskPoolPlugin};
use bevy_ecs::prelude::*;
use bevy_math::{Dir3, Quat, Vec3};
use bevy_transform::TransformPlugin;
use bevy_transform::components::Transform;
use tickwire_bevy::avian3d::{SeenQuery, TickwireAvianPlugin};
use tickwire_bevy::prelude::*;

use crate::game::{Game, Relays};
use crate::prediction::{Controls, mispredictions, press};

#[derive(Component, Replicate, Clone, Copy)]
enum Body {
    Walker,
    Crate,
    Target,
}

/// How many collisions have begun, and for how many ticks there has been one.
#[derive(Component, Replicate, Debug, Default, PartialEq)]
struct Touches(u16, u16);

fn register(app: &mut App) {
    app.add_plugins((TaskPoolPlugin::default(), TransformPlugin, PhysicsPlugins::default()));
    app.add_plugins(TickwireAvianPlugin).insert_resource(Relays).add_input::<Controls>();
    app.replicate::<Body>().replicate_with(Rule::<Touches>::new().predicted());
    app.add_observer(add_body).add_systems(FixedUpdate, (walk, count_touching));
    app.add_observer(|start: On<CollisionStart>, mut touches: Query<&mut Touches>| {
        touches.get_mut(start.collider1).into_iter().for_each(|mut it| it.0 += 1);
    });
    let floor = (RigidBody::Static, Collider::cuboid(400.0, 1.0, 400.0));
    app.world_mut().spawn((floor, Transform::from_xyz(0.0, -0.5, 0.0)));
}

fn add_body(add: On<Add, NetId>, bodies: Query<&Body>, mut commands: Commands) {
    let mut entity = commands.entity(add.entity);
    let cube = Collider::cuboid(1.0, 1.0, 1.0);
    match bodies.get(add.entity) {
        Ok(Body::Walker) => {
            let shape = (Collider::capsule(0.4, 0.4), LockedAxes::ROTATION_LOCKED, Mass(4.0));
            entity.insert((RigidBody::Dynamic, shape))
        }
        Ok(Body::Crate) => entity.insert((RigidBody::Dynamic, cube)),
        Ok(Body::Target) => entity.insert((RigidBody::Kinematic, cube)),
        Err(_) => return,
    };
}

fn walk(mut walkers: Query<(&PlayerInput<Controls>, &mut LinearVelocity), With<Simulated>>) {
    for (PlayerInput(controls), mut velocity) in walkers.iter_mut().filter(|it| it.0.0.walk != 0) {
        velocity.x = f32::from(controls.walk);
    }
}

fn count_touching(mut sensors: Query<(&mut Touches, &CollidingEntities)>) {
    sensors.iter_mut().for_each(|(mut touches, list)| touches.1 += list.len() as u16);
}

fn at(x: f32, y: f32) -> Transform {
    Transform::from_xyz(x, y, 0.0)
}

fn with_walker() -> (Game, Entity) {
    let mut game = Game::new(register);
    let walker = game.spawn((Body::Walker, at(0.0, 0.6), Owner(game.player(0)), PredictedByAll));
    game.run(200);
    (game, walker)
}

fn rollbacks_in(game: &mut Game, frames: usize) -> u64 {
    let before = mispredictions(game);
    game.run(frames);
    mispredictions(game) - before
}

/// Where a body is on the server, which is where the client draws it.
fn agreed(game: &mut Game, body: Entity) -> Vec3 {
    let real = game.original(body).get::<Transform>().unwrap().translation;
    let seen = game.seen::<Transform>(body).unwrap().translation;
    assert!(real.distance(seen) < 0.02, "{real} on the server, {seen} on the client");
    real
}

/// Makes the client roll back on every tick, by a body that touches nothing.
fn disturb(game: &mut Game, frames: usize) {
    let decoy = game.spawn((at(0.0, 100.0), PredictedByAll));
    for _ in 0..frames {
        game.original(decoy).get_mut::<Transform>().unwrap().translation.y += 1.0;
        game.run(1);
    }
    game.original(decoy).despawn();
}

#[test]
fn a_host_and_a_guest_push_a_row_of_crates_with_few_rollbacks() {
    let (mut game, _) = with_walker();
    let host = game.host();
    game.spawn((Body::Walker, Transform::from_xyz(0.0, 0.6, 3.0), Owner(host), PredictedByAll));
    let places = [[1.5, 0.5, 0.1], [2.6, 0.5, 0.0], [2.6, 1.5, 0.0], [1.5, 0.5, 3.0]];
    let crates = places.map(|it| {
        game.spawn((Body::Crate, Transform::from_translation(it.into()), PredictedByAll))
    });
    game.run(200);
    press(&mut game, 1, false);
    game.server.insert_resource(LocalInput(Controls { walk: 1, fire: false }));
    game.run(200);
    let rollbacks = rollbacks_in(&mut game, 600);
    assert!(rollbacks <= 15, "{rollbacks} rollbacks in 300 ticks");
    press(&mut game, 0, false);
    game.server.insert_resource(LocalInput(Controls::default()));
    game.run(200);
    assert!(crates.iter().all(|&it| agreed(&mut game, it).x > 3.0));
}

#[test]
fn a_stack_sleeps_on_both_ends_for_a_late_joiner_and_through_rollbacks_until_it_is_hit() {
    let mut game = Game::new(register);
    let stack = [0.5, 1.5, 2.5].map(|y| game.spawn((Body::Crate, at(2.0, y), PredictedByAll)));
    game.run(300);
    game.clients.clear();
    game.join();
    let is_asleep = |game: &mut Game| {
        stack.map(|it| {
            [game.original(it).contains::<Sleeping>(), game.seen::<Sleeping>(it).is_some()]
        })
    };
    game.settle();
    assert_eq!((rollbacks_in(&mut game, 200), is_asleep(&mut game)), (0, [[true; 2]; 3]));
    disturb(&mut game, 40);
    assert_eq!(is_asleep(&mut game), [[true; 2]; 3]);

    game.spawn((Body::Walker, at(0.0, 0.6), Owner(game.player(0))));
    press(&mut game, 1, false);
    game.run(250);
    assert_eq!(is_asleep(&mut game), [[false; 2]; 3]);
    press(&mut game, 0, false);
    game.run(500);
    assert_eq!((rollbacks_in(&mut game, 100), is_asleep(&mut game)), (0, [[true; 2]; 3]));
    assert!(agreed(&mut game, stack[0]).x > 2.5);
}

#[test]
fn a_replay_has_the_contacts_and_events_of_its_own_ticks() {
    let (mut game, walker) = with_walker();
    let gate = game.spawn((at(2.0, 0.6), Touches::default(), PredictedByAll));
    game.settle();
    let sensor =
        || (Collider::sphere(0.2), Sensor, CollisionEventsEnabled, CollidingEntities::default());
    let copy = game.copy(gate).unwrap();
    game.clients[0].world_mut().entity_mut(copy).insert(sensor());
    game.original(gate).insert(sensor());
    press(&mut game, 3, false);
    let decoy = game.spawn((at(0.0, 100.0), PredictedByAll));
    let mut predicted = std::collections::BTreeMap::new();
    for _ in 0..120 {
        game.original(decoy).get_mut::<Transform>().unwrap().translation.y += 1.0;
        game.run(1);
        let tick = |app: &App| app.world().resource::<SimulationTick>().tick;
        let touches = game.seen::<Touches>(gate).unwrap();
        predicted.insert(tick(&game.clients[0]), Touches(touches.0, touches.1));
        if let Some(touches) = predicted.get(&tick(&game.server)) {
            assert_eq!(game.original(gate).get(), Some(touches));
        }
    }
    assert!(
        matches!(game.seen(gate), Some(Touches(1, 15..25))),
        "{:?}",
        game.seen::<Touches>(gate)
    );
    assert!(
        mispredictions(&game) > 40 && game.seen::<Transform>(walker).unwrap().translation.x > 3.0
    );
}

#[test]
fn bodies_may_come_go_and_change_hands_between_rollbacks() {
    let (mut game, walker) = with_walker();
    press(&mut game, 1, false);
    let mut crates = std::collections::VecDeque::new();
    for round in 0..40 {
        let x = game.original(walker).get::<Transform>().unwrap().translation.x;
        let place = at(x + 0.9 + (round % 3) as f32, 0.5 + (round % 2) as f32);
        crates.push_back(game.spawn((Body::Crate, place, PredictedByAll)));
        disturb(&mut game, 9);
        match (round % 4, crates[0]) {
            (0, first) => _ = game.original(first).remove::<PredictedByAll>(),
            (1, first) => _ = game.original(first).insert(PredictedByAll),
            _ => game.original(crates.pop_front().unwrap()).despawn(),
        }
    }
    press(&mut game, 0, false);
    game.run(600);
    crates.into_iter().chain([walker]).for_each(|it| _ = agreed(&mut game, it));
}

#[test]
fn a_body_is_kinematic_on_a_client_while_it_is_not_predicted() {
    let (mut game, _) = with_walker();
    let body = game.spawn((Body::Crate, at(5.0, 0.5)));
    game.settle();
    assert_eq!(game.seen(body), Some(&RigidBody::Kinematic));
    game.original(body).insert(PredictedByAll);
    game.settle();
    assert_eq!(game.seen(body), Some(&RigidBody::Dynamic));
}

#[test]
fn a_clients_own_debris_falls_no_faster_for_rollbacks() {
    let heights = [false, true].map(|is_disturbed| {
        let (mut game, _) = with_walker();
        let debris = (RigidBody::Dynamic, Collider::sphere(0.1), at(9.0, 50.0));
        let debris = game.clients[0].world_mut().spawn(debris).id();
        game.settle();
        if is_disturbed {
            disturb(&mut game, 100)
        } else {
            game.run(100)
        }
        game.clients[0].world().get::<Transform>(debris).unwrap().translation.y
    });
    assert!(heights[0] < 45.0 && (heights[0] - heights[1]).abs() < 0.01, "{heights:?}");
}

/// Where a player aims, from above.
#[derive(Replicate, Clone, Default)]
struct Aim(Option<f32>);

impl Input for Aim {}

#[derive(Resource, Default, Debug, PartialEq)]
struct Hits {
    shots: u32,
    ray: u32,
    shape: u32,
    overlap: u32,
    unrewound: u32,
}

fn shoot(
    shooter: Single<(&PlayerInput<Aim>, &Owner)>,
    (seen, present): (SeenQuery, SpatialQuery),
    targets: Query<(), With<Body>>,
    mut hits: ResMut<Hits>,
) {
    let (&PlayerInput(Aim(Some(x))), &Owner(player)) = *shooter else { return };
    let (above, filter, ball) =
        (Vec3::new(x, 9.0, 0.0), SpatialQueryFilter::default(), Collider::sphere(0.1));
    let ray = seen.cast_ray(player, above, Dir3::NEG_Y, 99.0, true, &filter).unwrap();
    let config = ShapeCastConfig::default();
    let shape = seen
        .cast_shape(player, &ball, above, Quat::IDENTITY, Dir3::NEG_Y, &config, &filter)
        .unwrap();
    let overlap =
        seen.shape_intersections(player, &ball, above.with_y(3.0), Quat::IDENTITY, &filter);
    let unrewound = present.cast_ray(above, Dir3::NEG_Y, 99.0, true, &filter).unwrap();
    hits.shots += 1;
    hits.ray += u32::from(
        targets.contains(ray.entity) && ray.normal.y > 0.999 && (ray.distance - 5.5).abs() < 0.01,
    );
    hits.shape += u32::from(
        targets.contains(shape.entity) && shape.point1.distance(above.with_y(3.5)) < 0.01,
    );
    hits.overlap += overlap.len() as u32;
    hits.unrewound += u32::from(targets.contains(unrewound.entity));
}

#[test]
fn a_shot_hits_where_its_player_saw_the_target_and_misses_beside_it() {
    for (offset, hit) in [(0.0, 1), (2.0, 0)] {
        let mut game = Game::new(|app| {
            register(app.init_resource::<Hits>());
            app.add_input::<Aim>().add_systems(FixedUpdate, shoot.run_if(not(is_replay)));
        });
        game.spawn(Owner(game.player(0)));
        let motion = (LinearVelocity(Vec3::X * 10.0), AngularVelocity(Vec3::Y * 2.0));
        let target = game.spawn((Body::Target, at(0.0, 3.0), motion));
        game.run(200);
        for _ in 0..60 {
            let x = game.seen::<Transform>(target).unwrap().translation.x;
            game.clients[0].insert_resource(LocalInput(Aim(Some(x + offset))));
            game.run(1);
        }
        game.clients[0].insert_resource(LocalInput(Aim(None)));
        game.settle();
        let [real, predicted] =
            [&game.server, &game.clients[0]].map(|it| it.world().resource::<Hits>());
        let (shots, hits) = (30, 30 * hit);
        assert_eq!(
            *real,
            Hits { shots, ray: hits, shape: hits, overlap: hits, unrewound: 30 - hits }
        );
        assert_eq!(*predicted, Hits { unrewound: predicted.unrewound, ..*real });
    }
}
