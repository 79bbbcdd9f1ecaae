use std::time::Duration;

use bevy_app::{App, FixedUpdate};
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time};
use tickwire_bevy::prelude::*;

use crate::game::Game;
use crate::prediction::{self, press, seen_x};

const STEP: Duration = Duration::from_millis(20);

fn fixed(app: &App) -> Time<Fixed> {
    *app.world().resource()
}

#[test]
fn a_games_own_smoothing_by_the_overstep_draws_what_the_plugin_does() {
    let (mut game, avatar) = prediction::with_avatar();
    press(&mut game, 1, false);
    game.settle();
    let present = |game: &Game| {
        let tick = game.clients[0].world().resource::<SimulationTick>().tick;
        tick.0 as f32 + fixed(&game.clients[0]).overstep_fraction()
    };
    let (start, start_x) = (present(&game), seen_x(&game, avatar));
    for frame in 1..40 {
        game.run(1);
        let ticks = present(&game) - start;
        assert!((ticks - frame as f32 / 2.0).abs() < 0.2, "{ticks} ticks in {frame} frames");
        assert!((seen_x(&game, avatar) - start_x - ticks * 68.0 / 1024.0).abs() < 2e-3);
    }
}

#[derive(Resource, Default)]
struct Steps(Vec<Duration>);

#[test]
fn a_game_has_its_own_timestep_back_after_a_session() {
    let mut game = Game::new(|app| {
        prediction::register(app.insert_resource(Time::<Fixed>::from_hz(10.0)));
        let note = |time: Res<Time>, mut steps: ResMut<Steps>| steps.0.push(time.delta());
        app.init_resource::<Steps>().add_systems(FixedUpdate, note);
    });
    assert_eq!([&game.server, &game.clients[0]].map(|it| fixed(it).timestep()), [STEP; 2]);
    game.server.world_mut().resource_mut::<Time<Fixed>>().set_timestep_hz(5.0);
    game.run(10);
    assert_eq!(fixed(&game.server).timestep(), STEP);

    game.server.insert_resource(Steps::default()).world_mut().remove_resource::<NetServer>();
    game.clients[0].insert_resource(Steps::default()).world_mut().remove_resource::<NetClient>();
    game.run(100);
    assert_eq!(game.server.world().resource::<Steps>().0, [Duration::from_millis(200); 5]);
    assert_eq!(game.clients[0].world().resource::<Steps>().0, [Duration::from_millis(100); 10]);
}
