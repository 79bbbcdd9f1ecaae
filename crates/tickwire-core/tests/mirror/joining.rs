use std::time::Duration;

use tickwire_core::PlayerId;
use tickwire_core::link::Budget;
use tickwire_core::mirror::{
    Classes, EditRefusal, MirrorClient, MirrorEvent, MirrorOptions, Simulation, World,
};

use crate::rig::{LOSSY, Rig};
use crate::town::{Edit, Rock, Town, town};

#[test]
fn a_late_joiner_sees_progress_and_catches_up_with_edits_made_meanwhile() {
    let mut rig = Rig::with(town(10, 6000), MirrorOptions::default(), LOSSY);
    rig.add(MirrorClient::new(Town::default(), MirrorOptions::default()).unwrap());
    rig.run_until(|rig| rig.harness.clients[1].is_connected());
    let player = rig.harness.clients[1].player().unwrap();
    rig.harness.server.set_budget(player, Budget::BytesPerSecond(20_000));
    let mut seen = Vec::new();
    rig.run_until(|rig| {
        rig.clients[0].submit(&Edit::Build(1)).unwrap();
        seen.extend(rig.clients[1].copy_progress().map(|progress| progress.received_bytes));
        rig.clients[1].world().is_some()
    });
    seen.dedup();
    assert!(seen.len() > 3 && seen.is_sorted(), "{seen:?}");
    rig.run(120);
    assert!(rig.clients[1].lag_ticks().unwrap() <= 24);
    rig.assert_equal();
    assert_eq!((rig.stats().desyncs, rig.stats().fresh_copies), (0, 0));
}

#[test]
fn the_ledger_books_a_copy_and_a_rota_as_what_they_are() {
    let mut rig = Rig::with(town(5, 3000), MirrorOptions::default().rota::<Rock>(400), "rtt=20ms");
    rig.run(60);
    assert_eq!(rig.ledger_bytes("repairs"), 0);
    for (row, bytes) in [("copies", rig.stats().copy_bytes), ("rota", rig.stats().rota_bytes)] {
        assert!(bytes > 0);
        assert_eq!(rig.ledger_bytes(row), bytes, "{row}");
    }
}

#[test]
fn a_client_too_slow_to_keep_up_is_told_and_takes_a_fresh_copy() {
    let mut rig = Rig::new(LOSSY);
    let slow = MirrorOptions::default().max_ticks_per_update(1).max_lag(100);
    rig.add(MirrorClient::new(Town::default(), slow).unwrap());
    rig.run(120);
    rig.harness.pause(1, Duration::from_secs(3));
    rig.run(300);
    assert!(
        rig.events(1)
            .iter()
            .any(|event| matches!(event, MirrorEvent::TooSlow { behind_ticks: 100.. }))
    );
    assert_eq!(rig.stats().fresh_copies, 1);
    assert!(rig.clients[1].lag_ticks().unwrap() < 50);
    rig.assert_equal();
}

#[test]
fn a_client_on_a_steady_link_simulates_one_tick_a_frame() {
    let mut rig = Rig::new("rtt=100ms");
    rig.run(60);
    for _ in 0..120 {
        let before = rig.replica().tick();
        rig.step();
        assert_eq!(rig.replica().tick(), before + 1);
    }
}

struct Sequel;

impl Simulation for Sequel {
    type Edit = Edit;

    const VERSION: u32 = 2;

    fn classes(classes: Classes) -> Classes {
        Town::classes(classes)
    }

    fn step(&mut self, _: &mut World) {}

    fn apply(&mut self, _: &mut World, _: &Edit, _: Option<PlayerId>) -> Result<(), EditRefusal> {
        Ok(())
    }
}

#[test]
fn another_version_of_the_simulation_is_told_why_it_cannot_follow() {
    let mut rig = Rig::new("rtt=20ms");
    rig.harness.join();
    let mut mirror = MirrorClient::new(Sequel, MirrorOptions::default()).unwrap();
    for _ in 0..20 {
        rig.step();
        mirror.update(&mut rig.harness.clients[1]);
    }
    let Some(MirrorEvent::Failed(error)) = mirror.poll_event() else { panic!("it was not told") };
    assert!(error.to_string().contains("its version is 0 and this one's is 2"), "{error}");
    assert!(mirror.world().is_none());
}

#[test]
fn a_world_over_the_clients_limit_is_refused_by_name() {
    let mut rig = Rig::new("rtt=20ms");
    rig.add(
        MirrorClient::new(Town::default(), MirrorOptions::default().max_world_bytes(4000)).unwrap(),
    );
    rig.run(60);
    let [MirrorEvent::Failed(error)] = &rig.events(1)[..] else { panic!("it was not refused") };
    assert!(error.to_string().contains("max_world_bytes"), "{error}");
}
