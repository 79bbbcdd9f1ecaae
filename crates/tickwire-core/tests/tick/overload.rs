use std::time::Duration;

use tickwire_core::Time;
use tickwire_core::tick::{OverloadLevel::*, *};

use crate::stopwatch::Stopwatch;

/// 100 Hz, so a tick has 10 ms.
fn guarded(watch: &Stopwatch) -> Telemetry {
    Telemetry::new(100, watch.options().overload(OverloadPolicy::default())).unwrap()
}

/// Each state that `ticks` ticks of `millis` go through.
fn run(t: &mut Telemetry, watch: &Stopwatch, ticks: u32, millis: u64) -> Vec<(OverloadLevel, u8)> {
    let mut states = Vec::new();
    for _ in 0..ticks {
        t.begin_tick();
        watch.spend_micros(millis * 1000);
        t.end_tick();
        states.push((t.level(), t.multiplier()));
    }
    states.dedup();
    states
}

#[test]
fn sustained_overrun_climbs_every_step_and_calm_descends_them() {
    let watch = Stopwatch::default();
    let mut telemetry = guarded(&watch);
    let mut ladder = vec![
        (Normal, 1),
        (Throttling, 1),
        (ReducedReplication, 1),
        (Slowed, 2),
        (Slowed, 3),
        (Slowed, 4),
        (Shedding, 4),
    ];
    assert_eq!(run(&mut telemetry, &watch, 300, 50), ladder);
    ladder.reverse();
    assert_eq!(run(&mut telemetry, &watch, 1200, 2), ladder);
}

#[test]
fn the_level_stops_where_ticks_fit_and_the_ratio_stays_against_the_base_rate() {
    let watch = Stopwatch::default();
    let mut telemetry = guarded(&watch);
    assert_eq!(run(&mut telemetry, &watch, 2000, 15).last(), Some(&(Slowed, 2)));
    let record = telemetry.ring().read(telemetry.tick() - 1).unwrap();
    assert_eq!((record.target, record.multiplier), (Duration::from_millis(20), 2));
    assert_eq!(record.overrun_ratio(), Some(1.5));
}

#[test]
fn a_load_that_only_just_fits_does_not_lower_the_level() {
    let watch = Stopwatch::default();
    let mut telemetry = guarded(&watch);
    run(&mut telemetry, &watch, 30, 12);
    assert_eq!(run(&mut telemetry, &watch, 2000, 9), [(Throttling, 1)]);
}

#[test]
fn a_pause_in_a_debugger_is_no_overload() {
    let watch = Stopwatch::default();
    let mut telemetry = guarded(&watch);
    run(&mut telemetry, &watch, 1, 60_000);
    assert_eq!(run(&mut telemetry, &watch, 100, 5), [(Normal, 1)]);
}

#[test]
fn without_a_policy_nothing_is_given_up() {
    let watch = Stopwatch::default();
    let mut telemetry = Telemetry::new(100, watch.options()).unwrap();
    assert_eq!(run(&mut telemetry, &watch, 300, 50), [(Normal, 1)]);
}

#[test]
fn an_overloaded_loop_throttles_by_priority_and_slows_down() {
    let watch = Stopwatch::default();
    let mut ticks = TickLoop::<_, [u32; 3]>::new(guarded(&watch));
    ticks.add_system("load", move |_, _, _| watch.spend_micros(15_000)).unwrap();
    for (n, priority) in [Priority::Essential, Priority::Low, Priority::Idle].iter().enumerate() {
        let count = move |_: &mut _, runs: &mut [u32; 3], _: &_| runs[n] += 1;
        ticks.add_system(&format!("{priority:?}"), count).unwrap().priority(*priority);
    }
    let mut now = Time::ZERO;
    for _ in 0..200 {
        now = ticks.run_due(now, &mut [0; 3]);
    }
    let (start, mut runs) = (now, [0; 3]);
    for _ in 0..100 {
        now = ticks.run_due(now, &mut runs);
    }
    assert_eq!(runs, [100, 25, 0]);
    assert_eq!(now - start, Duration::from_secs(2));
}
