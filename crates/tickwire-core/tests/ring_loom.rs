//! A reader against the writer that laps it, in every order that the memory model allows.
//! `.ci/checks/loom` runs this.
#![cfg(loom)]

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use tickwire_core::tick::{Clock, ReadError, Telemetry, TelemetryOptions};
use tickwire_core::{Tick, Time};

/// Reads `tick` while tick 2 takes the slot of tick 0. One system is enough, and each more would
/// multiply the orders to try by sixteen.
fn race_with(tick: u64) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(2);
    model.check(move || {
        // A tick reads the clock four times, so every word tells which tick wrote it.
        let millis = AtomicU64::new(0);
        let clock = Clock::new(move || Time::from_millis(millis.fetch_add(1, Relaxed)));
        let options = TelemetryOptions::default().ring_ticks(2).clock(clock);
        let mut telemetry = Telemetry::new(60, options).unwrap();
        let system = telemetry.add_system("a").unwrap();
        let ring = telemetry.ring().clone();
        let mut run_tick = move |entities| {
            let timer = telemetry.start(system);
            timer.add_entities(entities);
            telemetry.finish(timer);
            telemetry.end_tick();
        };
        run_tick(0);
        run_tick(1);
        let reader = loom::thread::spawn(move || {
            let mut systems = Vec::new();
            match ring.read_systems(Tick(tick), &mut systems) {
                Ok(record) => {
                    let started = Time::from_millis(4 * tick);
                    assert_eq!(record.started, Some(started));
                    assert_eq!(systems[0].started, Some(started + Duration::from_millis(1)));
                    assert_eq!(systems[0].entities, Some(tick as u32));
                }
                Err(error) => assert!(matches!(error, ReadError::OutsideWindow { .. })),
            }
        });
        run_tick(2);
        reader.join().unwrap();
    });
}

#[test]
fn a_tick_being_overwritten_is_read_whole_or_not_at_all() {
    race_with(0);
}

#[test]
fn a_tick_being_written_is_read_whole_or_not_at_all() {
    race_with(2);
}
