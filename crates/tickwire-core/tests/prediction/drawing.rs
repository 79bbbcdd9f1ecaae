use std::f32::consts::TAU;

use tickwire_core::{Channel, Entity, Recipients, Server};

use crate::game::{self, Bang, Body, Facing, IDLE, Match};

/// A match with another entity, which covers a metre in ten ticks.
struct Race {
    game: Match,
    runner: Entity,
    offset: f32,
}

impl Race {
    fn new(snapshot_ticks: u32, link: &str) -> Self {
        let server = Server::builder(game::schema()).ticks_per_snapshot(snapshot_ticks);
        let mut game = Match::with(server, link);
        let mut race = Self { runner: game.server().spawn(), game, offset: 0.0 };
        (0..60).for_each(|_| race.tick());
        race
    }

    fn tick(&mut self) {
        let x = self.game.server().tick().0 as f32 / 10.0 + self.offset;
        self.game.server().set(self.runner, &Body { x, jumps: 0 }).unwrap();
        self.game.play(1, IDLE);
    }

    fn drawn_tick(&mut self) -> f32 {
        self.game.client().clock().unwrap().drawn_tick() as f32
    }

    /// How far it is drawn from where it was at the drawn tick, teleports aside.
    fn error(&mut self) -> f32 {
        self.game.drawn_x(self.runner) - self.drawn_tick() / 10.0
    }
}

#[test]
fn another_entity_is_drawn_between_snapshots_through_jitter_and_loss() {
    for snapshot_ticks in [1, 3] {
        let mut race = Race::new(snapshot_ticks, "rtt=150ms,jitter=30ms,loss=10%");
        for _ in 0..300 {
            race.tick();
            assert!(race.error().abs() < 0.001);
        }
    }
}

#[test]
fn extrapolation_stops_at_its_bound() {
    let mut race = Race::new(1, "rtt=100ms");
    let runner = race.runner;
    assert!(!race.game.client().is_extrapolated(runner));
    race.game.set_link("rtt=100ms,loss=100%");
    (0..60).for_each(|_| race.tick());
    let last_known = race.game.client().get::<Body>(runner).unwrap().x;
    assert!(race.game.client().is_extrapolated(runner));
    assert!((race.game.drawn_x(runner) - last_known - 0.6).abs() < 0.001);
}

#[test]
fn a_teleport_does_not_slide() {
    let mut race = Race::new(4, "rtt=100ms");
    race.offset = 50.0;
    for _ in 0..40 {
        race.tick();
        let error = race.error();
        assert!((-0.41..0.001).contains(&error) || (error - 50.0).abs() < 0.001, "{error}");
    }
    assert!(race.error() > 49.0);
}

#[test]
fn an_angle_takes_the_short_way_and_a_rotation_slerps() {
    let mut race = Race::new(8, "rtt=100ms");
    let (runner, mut between) = (race.runner, 0);
    for (yaw, turn) in [(TAU - 0.2, 0.0f32), (0.2, 2.0)] {
        let rotation = [0.0, 0.0, (turn / 2.0).sin(), (turn / 2.0).cos()];
        race.game.server().set(runner, &Facing { yaw, rotation }).unwrap();
        for _ in 0..48 {
            race.tick();
            let Some(Facing { yaw, rotation }) = race.game.client().drawn(runner) else { continue };
            let share = ((yaw + 1.0) % TAU - 0.8) / 0.4;
            assert!((-0.01..1.01).contains(&share), "the yaw went round to {yaw}");
            assert!((2.0 * (rotation[2] / rotation[3]).atan() - 2.0 * share).abs() < 0.02);
            between += u32::from((0.05..0.95).contains(&share));
        }
    }
    assert!(between >= 6);
}

#[test]
fn an_entity_and_a_message_wait_until_their_tick_is_drawn() {
    let mut race = Race::new(1, "rtt=100ms,jitter=30ms");
    let (runner, tick) = (race.runner, race.game.server().tick());
    race.game.server().despawn(runner);
    race.game.server().send_message(Recipients::All, Channel::ReliableOrdered, &Bang).unwrap();
    let (mut bangs, mut frames_known_early) = (0, 0);
    for _ in 0..30 {
        race.game.play(1, IDLE);
        let client = race.game.client();
        let is_due = client.drawn_tick() >= Some(tick);
        bangs += u32::from(client.poll_drawn_message::<Bang>().is_some());
        assert_eq!(bangs, u32::from(is_due));
        assert_eq!(client.iter_drawn::<Body>().any(|(entity, _)| entity == runner), !is_due);
        frames_known_early += u32::from(!is_due && !client.contains(runner));
    }
    assert!(bangs == 1 && frames_known_early > 0);
}
