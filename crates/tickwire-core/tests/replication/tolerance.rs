use tickwire_core::harness::Harness;
use tickwire_core::{LedgerDetail, Replicate, Schema, Server};

use crate::game::{cost_bits, settle, start};

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
struct Walker {
    #[replicate(step = 0.01, tolerance = 0.1)]
    x: f64,
    pose: u8,
    #[replicate(step = 0.5, wrap = 360.0, tolerance = 4.0)]
    heading: f64,
}

fn walker(tick: u64) -> Walker {
    let time = tick as f64 / 30.0;
    Walker { x: 3.0 * time + time.sin(), pose: (tick / 40) as u8, heading: 100.0 * time % 360.0 }
}

fn walk(link: &str) -> (Harness, tickwire_core::Entity) {
    let schema = Schema::builder().component::<Walker>().build().unwrap();
    let mut harness =
        start(Server::builder(schema).tick_rate(30).ledger(LedgerDetail::Standard), link, 1);
    let entity = harness.server.spawn();
    (harness, entity)
}

#[test]
fn a_client_stays_within_tolerance_and_ends_exact() {
    for link in ["rtt=100ms", "rtt=100ms,jitter=50ms,loss=20%"] {
        let ((mut harness, entity), mut checked) = (walk(link), 0);
        for _ in 0..600 {
            harness.server.set(entity, &walker(harness.server.tick().0)).unwrap();
            harness.step();
            let Some(tick) = harness.clients[0].confirmed_tick(entity) else { continue };
            let (shown, truth) =
                (harness.clients[0].get::<Walker>(entity).unwrap(), walker(tick.0));
            let turn = (shown.heading - truth.heading).rem_euclid(360.0);
            assert!(
                (shown.x - truth.x).abs() <= 0.1 && turn.min(360.0 - turn) <= 4.0,
                "{shown:?} for {truth:?}"
            );
            assert_eq!(shown.pose, truth.pose);
            checked += 1;
        }
        assert!(checked > 580);
        settle(&mut harness);
        assert_eq!(harness.clients[0].get::<Walker>(entity), harness.server.get(entity));
    }
}

/// The records that 200 ticks at a steady speed take.
fn gliding_records(per_tick: f64) -> u64 {
    let (mut harness, entity) = walk("rtt=100ms");
    let glide = |server: &mut Server| {
        let x = server.tick().0 as f64 * per_tick;
        server.set(entity, &Walker { x, pose: 0, heading: 0.0 }).unwrap();
    };
    cost_bits(&mut harness, 30, glide);
    let before = harness.server.ledger().unwrap().difference_records();
    cost_bits(&mut harness, 200, glide);
    harness.server.ledger().unwrap().difference_records() - before
}

#[test]
fn nothing_is_sent_while_extrapolation_holds() {
    // A line's slope is a whole number of tolerances, here of 0.09, so other speeds drift off it.
    assert_eq!(gliding_records(0.18), 0);
    assert!((1..=200 / 5).contains(&gliding_records(0.2)));
}

#[test]
fn an_owned_entity_is_always_exact() {
    let (mut harness, entity) = walk("off");
    harness.server.set_owner(entity, harness.clients[0].player()).unwrap();
    for tick in 0..100 {
        harness.server.set(entity, &walker(tick)).unwrap();
        harness.step();
        assert_eq!(harness.clients[0].get::<Walker>(entity), harness.server.get(entity));
    }
}
