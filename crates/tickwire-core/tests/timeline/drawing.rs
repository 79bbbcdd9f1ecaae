use tickwire_core::link::Budget;
use tickwire_core::prediction::{PredictionOptions, SpawnOutcome};

use crate::game::*;

fn drawn_x(game: &Harness, entity: Entity) -> f32 {
    let mut drawn = game.clients[0].iter_drawn::<Place>();
    drawn.find(|it| it.0 == entity).expect("it is drawn").1.0
}

/// Plays on, and requires a cart to roll forward without a jump. Gives how many ticks ahead of the
/// server it is then drawn.
fn roll(game: &mut Harness, cart: Entity, ticks: u32) -> f32 {
    for _ in 0..ticks {
        let before = drawn_x(game, cart);
        play(game, IDLE, 1);
        let moved = drawn_x(game, cart) - before;
        assert!((-0.001..3.0 * SPEED).contains(&moved), "it moved {moved} in a frame");
    }
    (drawn_x(game, cart) - game.server.get::<Place>(cart).unwrap().0) / SPEED
}

#[test]
fn an_entity_changes_timeline_without_a_jump() {
    let links = ["rtt=20ms", "rtt=150ms", "rtt=150ms,jitter=30ms,loss=5%", "rtt=400ms"];
    for (link, snapshot_ticks) in links.into_iter().flat_map(|link| [(link, 1), (link, 3)]) {
        let (mut game, _) = start_with_pawn(server().ticks_per_snapshot(snapshot_ticks), link);
        let (cart, player) = (spawn(&mut game.server, Cart), game.clients[0].player());
        play(&mut game, IDLE, 60);
        for is_predicted in [true, false] {
            game.server.set_owner(cart, player.filter(|_| is_predicted)).unwrap();
            assert_eq!(roll(&mut game, cart, 90) > 0.0, is_predicted, "{link}");
        }
        // The short ones turn back halfway.
        for (is_predicted, ticks) in [(true, 4), (false, 2), (true, 90), (false, 7), (true, 90)] {
            game.clients[0].set_predicted(cart, is_predicted);
            assert!(roll(&mut game, cart, ticks) > 0.0 || ticks < 90, "{link}");
        }
        for is_enabled in [false, true] {
            game.clients[0].set_prediction(PredictionOptions::default().enabled(is_enabled));
            assert_eq!(roll(&mut game, cart, 90) > 0.0, is_enabled, "{link}");
        }
    }
}

#[derive(Replicate, Clone, Copy)]
struct Rough(#[replicate(step = 0.01, tolerance = 0.1, snap = 5.0)] f32);

/// Rests, and every two seconds dashes 3.0 in ten ticks.
fn dash(tick: f64) -> f32 {
    (3.0 * (tick / 120.0).floor() + 0.3 * (tick % 120.0).min(10.0)) as f32
}

/// How far off its path a dasher's exact component, and its tolerant one if it has one, are drawn
/// at worst. `link_on` gives the link for each tick.
fn dash_errors(is_rough: bool, seed: u64, link_on: impl Fn(u64) -> &'static str) -> [f32; 2] {
    let schema = Schema::builder().component::<Place>();
    let schema = if is_rough { schema.component::<Rough>() } else { schema };
    let (mut game, _) = start(Server::builder(schema.build().unwrap()), link_on(0), seed);
    let (dasher, mut worst) = (game.server.spawn(), [0f32; 2]);
    for frame in 0..2400 {
        let tick = game.server.tick().0;
        set_link(&mut game, link_on(tick));
        game.server.set(dasher, &Place(dash(tick as f64))).unwrap();
        game.server.set(dasher, &Rough(dash(tick as f64))).ok();
        game.step();
        let client = &game.clients[0];
        let drawn =
            [client.drawn(dasher).map(|Place(x)| x), client.drawn(dasher).map(|Rough(x)| x)];
        let path = dash(client.clock().unwrap().drawn_tick());
        for (worst, x) in worst.iter_mut().zip(drawn).filter(|_| frame > 60) {
            *worst = worst.max(x.map_or(0.0, |x| (x - path).abs()));
        }
    }
    worst
}

#[test]
fn a_dash_under_a_tolerance_is_not_drawn_far_past_its_stop() {
    for seed in 0..4 {
        let errors = dash_errors(true, seed, |_| "rtt=100ms,jitter=20ms,loss=5%");
        assert!(errors[0] < 0.65 && errors[1] < 0.9, "seed {seed}: {errors:?}");
    }
}

#[test]
fn a_tolerance_on_another_component_changes_nothing_even_at_the_first_loss() {
    for lost_tick in [1200, 1201, 1205, 1210, 1211] {
        let link_on = |tick| if tick == lost_tick { "rtt=100ms,loss=100%" } else { "rtt=100ms" };
        let [without, with] = [false, true].map(|is_rough| dash_errors(is_rough, 1, link_on));
        assert_eq!(without[0], with[0], "tick {lost_tick}");
        assert!(with[1] < with[0].max(0.8) + 0.1, "tick {lost_tick}: {with:?}");
    }
}

#[test]
fn a_shot_whose_input_is_late_stays_on_screen() {
    for (link, snapshot_ticks) in [("rtt=100ms", 1), ("rtt=30ms", 1), ("rtt=200ms", 3)] {
        for lost_packets in 1..=12 {
            let case = format!("{link}, {lost_packets} lost");
            let (mut game, pawn) =
                start_with_pawn(server().ticks_per_snapshot(snapshot_ticks), link);
            let mut shots = play(&mut game, FIRE, 1);
            let (provisional, _) = game.clients[0].iter_drawn::<Bullet>().next().unwrap();
            crate::inputs::cut_uplink(&mut game, link);
            for tick in 0..60 {
                if tick == lost_packets {
                    set_link(&mut game, link);
                }
                shots += play(&mut game, IDLE, 1);
                assert_eq!(game.clients[0].iter_drawn::<Bullet>().count(), 1, "{case}: {tick}");
                assert_eq!(game.clients[0].drawn(pawn), Some(Pawn { presses: 1 }), "{case}");
            }
            let (entity, _) = game.server.iter::<Bullet>().next().unwrap();
            let outcomes =
                Vec::from_iter(std::iter::from_fn(|| game.clients[0].poll_spawn_outcome()));
            assert_eq!(outcomes, [SpawnOutcome::Matched { provisional, entity }], "{case}");
            assert_eq!(shots, 1, "{case}");
        }
    }
}

#[test]
fn a_shot_whose_input_never_comes_is_withdrawn() {
    let (mut game, pawn) = start_with_pawn(server(), "rtt=100ms");
    play(&mut game, FIRE, 1);
    crate::inputs::cut_uplink(&mut game, "rtt=100ms");
    play(&mut game, IDLE, 28);
    set_link(&mut game, "rtt=100ms");
    play(&mut game, IDLE, 20);
    assert!(matches!(game.clients[0].poll_spawn_outcome(), Some(SpawnOutcome::Withdrawn(_))));
    assert_eq!(game.clients[0].drawn(pawn), Some(Pawn { presses: 0 }));
}

#[test]
fn the_old_level_is_not_drawn_and_an_event_says_when_the_new_one_is() {
    for (budget, link) in [(Budget::Adaptive, "rtt=150ms"), (Budget::BytesPerSecond(4000), "4g")] {
        let mut game = Harness::new(server().budget(budget).build().unwrap(), 1);
        set_link(&mut game, link);
        let old: Vec<_> = (0..300).map(|_| spawn(&mut game.server, Health(1))).collect();
        let survivor = spawn(&mut game.server, Health(2));
        game.add_client(Client::builder(schema()).manual_loading(true)).unwrap();
        game.run(120);
        game.clients[0].loaded();
        assert!(game.run_until(Duration::from_secs(20), |game| game.clients[0].has_world()));
        assert_eq!(game.clients[0].iter_drawn::<Health>().count(), 301);
        game.server.set_owner(old[0], game.clients[0].player()).unwrap();
        game.server.set(old[0], &Cart).unwrap();
        play(&mut game, IDLE, 60);

        game.server.change_level("docks").unwrap();
        old.iter().for_each(|&entity| _ = game.server.despawn(entity));
        let new: Vec<_> = (0..500).map(|_| spawn(&mut game.server, Health(2))).collect();
        play(&mut game, IDLE, 120);
        while game.clients[0].poll_event().is_some() {}
        game.clients[0].loaded();
        for frame in 0.. {
            assert!(game.clients[0].iter_drawn().all(|(_, Health(it))| it >= 2) && frame < 900);
            assert_eq!(game.clients[0].drawn::<Place>(old[0]), None);
            if game.clients[0].poll_event() == Some(ClientEvent::WorldArrived) {
                break;
            }
            assert!(!game.clients[0].has_world());
            // The budget never catches up with this.
            new.iter().for_each(|&it| game.server.set(it, &Health(2 + frame * frame)).unwrap());
            play(&mut game, IDLE, 1);
        }
        assert_eq!(game.clients[0].iter_drawn::<Health>().count(), 501);
        assert!(game.clients[0].has_world() && game.clients[0].contains(survivor));
    }
}

#[test]
fn an_empty_level_arrives_too() {
    let (mut game, player) = start(server(), "rtt=100ms", 1);
    game.server.change_level("void").unwrap();
    game.run(30);
    let events = Vec::from_iter(std::iter::from_fn(|| game.clients[0].poll_event()));
    let changed = ClientEvent::LevelChanged("void".into());
    assert_eq!(events, [ClientEvent::Joined(player), changed, ClientEvent::WorldArrived]);
}

#[test]
fn nothing_vanishes_when_a_long_delay_suddenly_ends() {
    for seed in 0..8 {
        let (mut game, _) = start(server(), "rtt=2400ms,jitter=200ms", seed);
        let cart = spawn(&mut game.server, Place(0.0));
        for tick in 0..700 {
            if tick == 400 {
                set_link(&mut game, "rtt=20ms,loss=30%");
            }
            game.server.set(cart, &Place(tick as f32 * SPEED)).unwrap();
            game.step();
            assert!(tick < 300 || game.clients[0].drawn::<Place>(cart).is_some(), "{seed}: {tick}");
        }
    }
}
