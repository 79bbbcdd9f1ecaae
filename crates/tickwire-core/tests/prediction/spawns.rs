use tickwire_core::Entity;
use tickwire_core::prediction::{RollbackCause, SpawnOutcome};

use crate::game::{Bolt, FIRE, Health, IDLE, Match};

fn drawn_bolts(game: &mut Match) -> Vec<(Entity, Bolt)> {
    game.client().iter_drawn().collect()
}

#[test]
fn a_projectile_shows_at_once_and_is_matched_without_a_seam() {
    for link in ["rtt=200ms", "rtt=200ms,loss=20%"] {
        let mut game = Match::on(link);
        game.play(300, IDLE);
        let rollbacks = game.rollbacks();
        game.play(1, FIRE);
        let (provisional, mut last) = drawn_bolts(&mut game)[0];
        while last.ticks_left > 1 {
            game.play(1, IDLE);
            let [(_, bolt)] = drawn_bolts(&mut game)[..] else { panic!("not exactly one bolt") };
            assert!((0.0..0.6).contains(&(bolt.x - last.x)));
            last = bolt;
        }
        let (entity, _) = game.server().iter::<Bolt>().next().unwrap();
        let outcome = game.client().poll_spawn_outcome();
        assert_eq!(outcome, Some(SpawnOutcome::Matched { provisional, entity }));
        game.play(3, IDLE);
        for _ in 0..40 {
            assert_eq!(drawn_bolts(&mut game), []);
            game.play(1, IDLE);
        }
        assert_eq!(game.rollbacks(), rollbacks);
    }
}

#[test]
fn a_projectile_that_the_server_refuses_is_withdrawn() {
    let mut game = Match::on("rtt=200ms");
    let avatar = game.avatar;
    game.play(1, FIRE);
    game.play(7, IDLE);
    game.server().set(avatar, &Health(0)).unwrap();
    let (provisional, _) = drawn_bolts(&mut game)[0];
    let rollback = game.next_rollback(IDLE);
    assert_eq!((rollback.cause, rollback.entity), (RollbackCause::SpawnWithdrawn, provisional));
    assert_eq!(game.client().poll_spawn_outcome(), Some(SpawnOutcome::Withdrawn(provisional)));
    assert_eq!(drawn_bolts(&mut game), []);
}

#[test]
fn a_replay_keeps_one_projectile_under_the_same_id() {
    let mut game = Match::on("rtt=200ms");
    game.shove(2.0);
    game.play(1, FIRE);
    let (provisional, _) = drawn_bolts(&mut game)[0];
    game.next_rollback(IDLE);
    assert_eq!(drawn_bolts(&mut game).iter().map(|bolt| bolt.0).collect::<Vec<_>>(), [provisional]);
    assert_eq!(game.client().poll_spawn_outcome(), None);
}

#[test]
fn a_projectile_that_the_server_stops_early_goes_when_that_is_known() {
    let mut game = Match::on("rtt=200ms");
    game.play(1, FIRE);
    while game.server().iter::<Bolt>().count() == 0 {
        game.play(1, IDLE);
    }
    let (entity, _) = game.server().iter::<Bolt>().next().unwrap();
    game.server().despawn(entity);
    let rollback = game.next_rollback(IDLE);
    assert_eq!((rollback.cause, rollback.entity), (RollbackCause::Despawned, entity));
    assert_eq!(drawn_bolts(&mut game), []);
}

#[test]
fn a_projectile_that_the_server_keeps_comes_back() {
    let mut game = Match::on("rtt=200ms");
    game.play(1, FIRE);
    game.play(42, IDLE);
    assert_eq!(drawn_bolts(&mut game), []);
    let (entity, bolt) = game.server().iter::<Bolt>().next().unwrap();
    game.server().set(entity, &Bolt { ticks_left: 100, ..bolt }).unwrap();
    game.next_rollback(IDLE);
    assert_eq!(drawn_bolts(&mut game)[0].0, entity);
}
