use tickwire_core::LedgerDetail;
use tickwire_core::ledger::{Ledger, Row};

use crate::game::*;

fn sum<'a>(rows: impl Iterator<Item = Row<'a>>) -> u64 {
    rows.map(|row| row.bits).sum()
}

pub fn assert_adds_up(ledger: &Ledger) {
    let records = sum(ledger.components());
    assert_eq!(sum(ledger.fields()), records);
    assert_eq!(sum(ledger.entities().unwrap()), records);
    assert_eq!(records + sum(ledger.calls()) + sum(ledger.overhead()), ledger.total_bits());
    assert_eq!(sum(ledger.connections()), ledger.total_bits());
}

#[test]
fn a_ledger_that_was_not_asked_for_is_absent() {
    assert!(builder().ledger(LedgerDetail::Off).build().unwrap().ledger().is_none());
    assert!(
        builder()
            .ledger(LedgerDetail::Standard)
            .build()
            .unwrap()
            .ledger()
            .unwrap()
            .entities()
            .is_none()
    );
}

#[test]
fn shared_records_are_charged_once_per_recipient() {
    let [one, three] = [1, 3].map(|clients| {
        let options = tickwire_core::replication::ReplicationOptions::default().learn_codes(false);
        let mut harness = start(builder().replication(options), "rtt=100ms", clients);
        harness.run(20);
        let entities: Vec<_> = (0..30).map(|_| harness.server.spawn()).collect();
        for tick in 0..50 {
            for (at, &entity) in entities.iter().enumerate() {
                harness
                    .server
                    .set(entity, &Stats { health: tick * tick * at as i64, team: 1 })
                    .unwrap();
            }
            harness.step();
        }
        assert_adds_up(harness.server.ledger().unwrap());
        harness.server.ledger().unwrap().record_bits()
    });
    assert_eq!(three, 3 * one);
}

#[test]
fn a_field_that_never_changes_shows_the_cost_of_its_marks() {
    let mut harness = start(builder(), "rtt=100ms", 1);
    let entity = harness.server.spawn();
    let mut rng = fastrand::Rng::with_seed(2);
    cost_bits(&mut harness, 1000, |server| {
        if server.tick().0 % 10 == 0 {
            server.set(entity, &Stats { health: rng.i64(0..1 << 20), team: 1 }).unwrap();
        }
    });
    let ledger = harness.server.ledger().unwrap();
    let team = ledger.fields().find(|row| row.name == "Stats.team").unwrap();
    assert!((0.1..1.5).contains(&team.mean_bits().unwrap()), "{team:?}");
    assert_eq!(team.count, ledger.difference_records() + ledger.whole_records());
}

#[test]
fn the_entity_table_stays_bounded_and_exact_as_entities_come_and_go() {
    let mut harness = start(builder(), "off", 1);
    for _ in 0..150 {
        let entities: Vec<_> = (0..10).map(|_| spawn_at(&mut harness.server, 1.0, 1.0)).collect();
        harness.step();
        entities.into_iter().for_each(|entity| _ = harness.server.despawn(entity));
    }
    harness.step();
    assert_adds_up(harness.server.ledger().unwrap());
    assert_eq!(harness.server.ledger().unwrap().entities().unwrap().count(), 1024 + 2);
}

#[test]
fn a_dear_entity_keeps_its_row_however_many_went_before_it() {
    let mut harness = start(builder(), "off", 1);
    let dear = spawn_at(&mut harness.server, 1.0, 1.0);
    for _ in 0..150 {
        let entities: Vec<_> = (0..10).map(|_| spawn_at(&mut harness.server, 1.0, 1.0)).collect();
        circle(&mut harness.server, &[dear]);
        harness.step();
        entities.into_iter().for_each(|entity| _ = harness.server.despawn(entity));
    }
    harness.server.despawn(dear);
    harness.run(2);
    let mut rows = harness.server.ledger().unwrap().entities().unwrap();
    assert!(rows.any(|row| row.name == dear.to_string()));
}

#[test]
fn nothing_more_is_charged_once_the_last_player_has_left() {
    let mut harness = start(builder(), "off", 1);
    let entity = spawn_at(&mut harness.server, 0.0, 0.0);
    let player = harness.clients[0].player().unwrap();
    cost_bits(&mut harness, 5, |server| circle(server, &[entity]));
    harness.server.kick(player, "goodbye");
    cost_bits(&mut harness, 30, |server| circle(server, &[entity]));
    assert_eq!(harness.server.players().count(), 0);
    assert_eq!(cost_bits(&mut harness, 5, |server| circle(server, &[entity])), 0);
    assert_adds_up(harness.server.ledger().unwrap());
}
