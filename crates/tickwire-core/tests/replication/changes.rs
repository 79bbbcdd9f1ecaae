use tickwire_core::replication::WorldError;
use tickwire_core::{Change, Replicate, Tick};

use crate::game::*;

#[test]
fn a_client_hears_of_a_spawn_a_change_a_removal_and_a_despawn() {
    let mut harness = start(builder(), "off", 1);
    let position = harness.clients[0].component_id::<Position>().unwrap();
    let stunned = harness.clients[0].component_id::<Stunned>().unwrap();
    let entity = spawn_at(&mut harness.server, 1.0, 2.0);
    settle(&mut harness);
    assert_eq!(
        changes(&mut harness.clients[0]),
        [Change::Spawned(entity), Change::Changed(entity, position)]
    );

    harness.server.set(entity, &Position { x: 1.001, y: 2.0 }).unwrap();
    harness.server.set(entity, &Stunned).unwrap();
    settle(&mut harness);
    assert_eq!(changes(&mut harness.clients[0]), [Change::Changed(entity, stunned)]);

    harness.server.set(entity, &Position { x: 1.5, y: 2.0 }).unwrap();
    assert!(harness.server.remove::<Stunned>(entity));
    settle(&mut harness);
    assert_eq!(
        changes(&mut harness.clients[0]),
        [Change::Removed(entity, stunned), Change::Changed(entity, position)]
    );

    assert!(harness.server.despawn(entity));
    assert!(!harness.server.despawn(entity));
    settle(&mut harness);
    assert_eq!(changes(&mut harness.clients[0]), [Change::Despawned(entity)]);
}

#[test]
fn an_old_id_never_names_the_next_entity_at_its_index() {
    let mut harness = start(builder(), "rtt=100ms", 1);
    let old = spawn_at(&mut harness.server, 1.0, 1.0);
    settle(&mut harness);
    changes(&mut harness.clients[0]);
    harness.server.despawn(old);
    let new = spawn_at(&mut harness.server, 1.0, 1.0);
    assert_eq!(new.index(), old.index());
    assert_eq!(harness.server.set(old, &Stunned), Err(WorldError::NoSuchEntity(old)));
    assert!(!harness.server.despawn(old));
    settle(&mut harness);
    assert_eq!(
        changes(&mut harness.clients[0])[..2],
        [Change::Despawned(old), Change::Spawned(new)]
    );
    assert_eq!(harness.clients[0].get::<Position>(old), None);
}

#[test]
fn a_value_that_goes_there_and_back_does_not_strand_the_client() {
    let mut harness = start(builder(), "rtt=300ms", 1);
    let entity = spawn_at(&mut harness.server, 0.0, 0.0);
    settle(&mut harness);
    for x in [5.0, 0.0] {
        harness.server.set(entity, &Position { x, y: 0.0 }).unwrap();
        harness.step();
    }
    settle(&mut harness);
    assert_eq!(harness.clients[0].get(entity), Some(Position { x: 0.0, y: 0.0 }));
}

#[test]
fn singletons_arrive_and_are_not_entities() {
    let mut harness = start(builder(), "off", 1);
    let score = Stats { health: 3, team: 1 };
    harness.server.set_singleton(&score).unwrap();
    settle(&mut harness);
    let id = harness.clients[0].component_id::<Stats>().unwrap();
    assert_eq!(harness.clients[0].singleton(), Some(score));
    assert_eq!(changes(&mut harness.clients[0]), [Change::SingletonChanged(id)]);
    assert_eq!(harness.clients[0].entities().count(), 0);
    harness.server.remove_singleton::<Stats>();
    settle(&mut harness);
    assert_eq!(changes(&mut harness.clients[0]), [Change::SingletonRemoved(id)]);
}

#[test]
fn snapshots_may_be_rarer_than_ticks() {
    let mut harness = start(builder().ticks_per_snapshot(3).first_tick(Tick(1000)), "off", 1);
    let entity = harness.server.spawn();
    for _ in 0..30 {
        let health = harness.server.tick().0 as i64;
        harness.server.set(entity, &Stats { health, team: 0 }).unwrap();
        harness.step();
    }
    let client = &mut harness.clients[0];
    let mut ticks: Vec<_> = std::iter::from_fn(|| client.poll_snapshot()).collect();
    ticks.retain(|&tick| client.is_confirmed_at(entity, tick));
    assert_eq!(ticks.len(), 10);
    for tick in ticks {
        assert_eq!(tick.0 % 3, 0);
        assert_eq!(client.get_at::<Stats>(entity, tick).unwrap().health, tick.0 as i64);
        assert_eq!(
            harness.server.get_at::<Stats>(entity, tick + 1).unwrap().health / 3,
            tick.0 as i64 / 3
        );
    }
}

#[test]
fn an_idle_entity_stays_confirmed_while_the_tick_number_wraps_on_the_wire() {
    let mut harness = start(builder().first_tick(Tick((1 << 32) - 100)), "rtt=100ms", 1);
    let entity = spawn_at(&mut harness.server, 1.0, 1.0);
    harness.run(200);
    assert_eq!(harness.clients[0].confirmed_tick(entity), Some(harness.server.tick() - 2));
}

#[test]
fn a_refused_write_names_its_cause_and_a_clamped_one_is_counted() {
    #[derive(Replicate)]
    struct Unlisted;

    let mut server = builder().build().unwrap();
    let entity = spawn_at(&mut server, 1.0, 1.0);
    let refusal = server.set(entity, &Unlisted).unwrap_err().to_string();
    assert!(refusal.contains("Unlisted` is not a component"), "{refusal}");
    let refusal = server.set(entity, &Inventory(vec![0; 400_001])).unwrap_err().to_string();
    assert!(refusal.contains("the limit is 400000"), "{refusal}");
    assert_eq!(server.get::<Inventory>(entity), None);
    server.set(entity, &Position { x: f32::NAN, y: 2.0 }).unwrap();
    assert_eq!(
        (server.get(entity), server.clamped_values()),
        (Some(Position { x: 0.0, y: 2.0 }), 1)
    );
}
