use std::time::Duration;

use tickwire_core::tick::{Pacer, SkipReason, Telemetry, TelemetryOptions, TickLoop};
use tickwire_core::{Tick, Time};

fn take_all(pacer: &mut Pacer, now: Time) -> usize {
    std::iter::from_fn(|| pacer.take_tick(now).then_some(())).count()
}

#[test]
fn an_hour_of_late_wake_ups_does_not_drift() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut pacer = Pacer::new(60);
    let mut ticks = take_all(&mut pacer, Time::ZERO);
    while ticks < 60 * 3600 {
        let woke = pacer.next_deadline() + Duration::from_micros(rng.u64(..9000));
        ticks += take_all(&mut pacer, woke);
    }
    assert_eq!(pacer.next_deadline(), Time::from_millis(3_600_000));
    assert_eq!(pacer.dropped_ticks(), 0);
}

#[test]
fn a_tick_is_due_at_its_deadline_and_not_before() {
    let mut pacer = Pacer::new(144);
    assert!(pacer.take_tick(Time::from_millis(5)));
    for _ in 0..1000 {
        let deadline = pacer.next_deadline();
        assert!(!pacer.take_tick(deadline - Duration::from_nanos(1)));
        assert_eq!(take_all(&mut pacer, deadline), 1);
    }
}

#[test]
fn a_stall_is_caught_up_only_so_far() {
    let mut pacer = Pacer::new(100).max_catch_up_ticks(3);
    take_all(&mut pacer, Time::ZERO);
    assert_eq!(take_all(&mut pacer, Time::from_millis(1000)), 3);
    assert_eq!(pacer.dropped_ticks(), 97);
    assert_eq!(pacer.next_deadline(), Time::from_millis(1010));
}

#[test]
fn a_multiplier_stretches_the_interval() {
    let mut pacer = Pacer::new(100);
    take_all(&mut pacer, Time::ZERO);
    pacer.set_multiplier(3);
    assert_eq!(take_all(&mut pacer, Time::from_millis(95)), 3);
    assert_eq!(pacer.next_deadline(), Time::from_millis(120));
}

#[test]
fn systems_run_in_order_and_say_why_they_did_not() {
    let mut ticks = TickLoop::new(Telemetry::new(100, TelemetryOptions::default()).unwrap());
    ticks.add_system("a", |_, log: &mut String, _| log.push('a')).unwrap();
    ticks.add_system("b", |_, log, _| log.push('b')).unwrap().every_ticks(2);
    ticks.add_system("c", |_, log, _| log.push('c')).unwrap().run_if(|_, log| log.len() > 3);
    let mut log = String::new();
    ticks.run_due(Time::ZERO, &mut log);
    ticks.run_due(Time::from_millis(20), &mut log);
    assert_eq!(log, "abaabc");

    let mut systems = Vec::new();
    ticks.host().ring().read_systems(Tick(1), &mut systems).unwrap();
    let reasons: Vec<_> = systems.iter().map(|system| system.skipped).collect();
    assert_eq!(reasons, [None, Some(SkipReason::NotDue), Some(SkipReason::Condition)]);
}
