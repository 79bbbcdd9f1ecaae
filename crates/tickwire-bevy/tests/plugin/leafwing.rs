//! Leafwing's actions as an input. The tests press them by hand, where a game has keys.

use bevy_app::{App, FixedUpdate, PreUpdate};
use bevy_ecs::prelude::*;
use bevy_math::Vec2;
use bevy_reflect::Reflect;
use bevy_transform::components::Transform;
use leafwing_input_manager::plugin::InputManagerSystem;
use leafwing_input_manager::prelude::*;
use tickwire_bevy::LocalPlayer;
use tickwire_bevy::prelude::*;

use crate::game::{Game, Relays, new_app};
use crate::prediction::mispredictions;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect)]
enum Action {
    Walk,
    Jump,
}

// Leafwing's derive looks for the `bevy` crate.
impl Actionlike for Action {
    fn input_control_kind(&self) -> InputControlKind {
        if *self == Self::Walk { InputControlKind::DualAxis } else { InputControlKind::Button }
    }
}

#[derive(Component, Clone, Copy)]
struct Keys(Vec2, bool);

fn register(app: &mut App) {
    // Leafwing needs it when any crate of the build turns its keyboard on.
    app.init_resource::<bevy_input::ButtonInput<bevy_input::keyboard::KeyCode>>();
    app.add_plugins(InputManagerPlugin::<Action>::default()).insert_resource(Relays);
    app.add_leafwing_input::<Action>().add_systems(FixedUpdate, play);
    app.add_systems(PreUpdate, hold.in_set(InputManagerSystem::ManualControl));
}

fn hold(mut devices: Query<(&Keys, &mut ActionState<Action>)>) {
    for (&Keys(walk, jump), mut state) in &mut devices {
        state.set_axis_pair(&Action::Walk, walk);
        if jump { state.press(&Action::Jump) } else { state.release(&Action::Jump) }
    }
}

/// Counts presses in y and releases in z.
fn play(mut avatars: Query<(&ActionState<Action>, &mut Transform), With<Simulated>>) {
    for (state, mut transform) in &mut avatars {
        transform.translation.x += state.axis_pair(&Action::Walk).x;
        transform.translation.y += f32::from(state.just_pressed(&Action::Jump));
        transform.translation.z += f32::from(state.just_released(&Action::Jump));
    }
}

fn place(game: &mut Game, avatar: Entity) -> [f32; 3] {
    game.run(150);
    let real = game.original(avatar).get::<Transform>().unwrap().translation;
    assert!(game.seen::<Transform>(avatar).unwrap().translation.distance(real) < 0.01);
    real.to_array()
}

#[test]
fn presses_and_releases_happen_once_on_both_ends_and_in_replays() {
    for shove in [0.0, 1.0] {
        let mut game = Game::new(register);
        let avatar = game.spawn((Transform::default(), Owner(game.player(0))));
        game.run(200);
        let copy = game.copy(avatar).unwrap();
        game.clients[0].world_mut().entity_mut(copy).insert(InputMap::<Action>::default());
        // Seven frames are three ticks and a half, so every second press falls between two.
        for is_down in [true, false].repeat(4) {
            let keys = Keys(Vec2::X * 0.25, is_down);
            game.clients[0].world_mut().entity_mut(copy).insert(keys);
            game.original(avatar).get_mut::<Transform>().unwrap().translation.x += shove;
            game.run(1);
            assert_eq!(
                game.seen::<ActionState<Action>>(avatar).unwrap().just_pressed(&Action::Jump),
                is_down
            );
            game.run(6);
        }
        game.clients[0].world_mut().entity_mut(copy).remove::<Keys>();
        assert_eq!(place(&mut game, avatar), [7.0 + 8.0 * shove, 4.0, 4.0]);
        assert_eq!(mispredictions(&game) > 0, shove > 0.0);
    }
}

#[test]
fn a_hosts_second_player_drives_only_their_avatar_and_a_guest_has_their_actions() {
    let mut game = Game::with_plugin(TickwirePlugin::default().local_players(2), register);
    let (host, guest, map) = (game.host(), game.player(0), InputMap::<Action>::default());
    let avatars = [(host, 0), (host, 1), (guest, 1)].map(|(owner, at)| {
        game.spawn((
            Transform::default(),
            Owner(owner),
            LocalPlayer(at),
            PredictedByAll,
            map.clone(),
        ))
    });
    game.run(200);
    game.original(avatars[2]).insert(Keys(Vec2::X, false));
    game.original(avatars[1]).insert(Keys(Vec2::ZERO, true));
    let places = avatars.map(|it| place(&mut game, it));
    assert_eq!(places, [[0.0; 3], [0.0, 1.0, 0.0], [0.0; 3]]);
    assert!(game.seen::<ActionState<Action>>(avatars[1]).unwrap().pressed(&Action::Jump));
}

#[test]
fn an_action_with_fields_is_refused_by_name() {
    #[derive(Clone, Debug, PartialEq, Eq, Hash, Reflect)]
    enum Hotbar {
        Slot(u8),
    }

    impl Actionlike for Hotbar {
        fn input_control_kind(&self) -> InputControlKind {
            InputControlKind::Button
        }
    }

    let app = new_app(|app| _ = app.add_leafwing_input::<Hotbar>());
    let error = app.world().resource::<Protocol>().schema().unwrap_err().to_string();
    assert!(error.contains("Actions<Hotbar>.Slot") && error.contains("with fields"), "{error}");
}
