use std::io::Cursor;
use std::time::Duration;

use bevy_app::{App, FixedUpdate};
use bevy_ecs::prelude::*;
use tickwire_bevy::prelude::*;
use tickwire_bevy::replay::{Recordable, Replay, Spectating};
use tickwire_bevy::{NetId, Tick};

use crate::game::*;

fn healths(app: &mut App) -> Vec<u16> {
    let world = app.world_mut();
    let mut all = Vec::from_iter(world.query::<&Health>().iter(world).map(|it| it.0));
    all.sort_unstable();
    all
}

/// Each entity's health is the tick, plus a thousand for a player's.
fn register(app: &mut App) {
    let count = |tick: Res<SimulationTick>, mut all: Query<(&mut Health, Has<Owner>)>| {
        all.iter_mut()
            .for_each(|(mut it, is_owned)| it.0 = tick.tick.0 as u16 + 1000 * u16::from(is_owned));
    };
    app.add_systems(FixedUpdate, count.run_if(resource_exists::<NetServer>));
}

#[test]
fn an_app_plays_a_replay_and_seeks_both_ways() {
    let mut game = Game::new(register);
    let writer = game.net_server().record(Vec::new());
    let (player, early) = (game.player(0), game.spawn(Health(0)));
    game.run(200);
    game.original(early).despawn();
    game.spawn((Health(0), Owner(player)));
    game.run(200);

    let (mut app, replay) = (new_app(register), Replay::new(Cursor::new(writer.finish().unwrap())));
    let schema = app.world().resource::<Protocol>().schema().unwrap();
    app.insert_resource(NetClient::new(Client::builder(schema).play(replay.unwrap()).unwrap()));
    (0..41).for_each(|_| app.update());
    assert_eq!(healths(&mut app), [70]);
    for (tick, health, controlled) in [(200, 1200, 1), (100, 100, 0), (230, 1230, 1)] {
        let mut client = app.world_mut().resource_mut::<NetClient>();
        let mut playback = client.playback().unwrap();
        playback.set_paused(true);
        playback.watch_as(Some(player));
        playback.seek(Tick(tick));
        app.update();
        assert_eq!(healths(&mut app), [health]);
        assert_eq!(
            (count::<With<NetId>>(&mut app), count::<With<Controlled>>(&mut app)),
            (1, controlled)
        );
    }
}

#[test]
fn a_spectating_app_shows_the_past_and_then_the_present_again() {
    let mut game = Game::new(register);
    let player = game.player(0);
    game.spawn(Health(0));
    for (view, lags) in
        [(Some(Spectating::everything().delay(Duration::from_secs(2))), 100..130), (None, 0..8)]
    {
        game.net_server().spectate(player, view);
        game.run(400);
        let (shown, now) = (healths(&mut game.clients[0]), game.net_server().tick().0 as u16);
        assert!(shown.len() == 1 && lags.contains(&(now - shown[0])), "{shown:?} at {now}");
    }
}
