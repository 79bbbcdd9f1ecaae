use std::sync::mpsc;
use std::time::Duration;

use tickwire_core::Tick;
use tickwire_core::tick::*;

use crate::stopwatch::Stopwatch;

fn micros(micros: u64) -> Option<Duration> {
    Some(Duration::from_micros(micros))
}

fn systems_of(telemetry: &Telemetry, tick: u64) -> Vec<SystemRecord> {
    let mut systems = Vec::new();
    telemetry.ring().read_systems(Tick(tick), &mut systems).unwrap();
    systems
}

#[test]
fn a_ring_size_that_is_no_power_of_two_is_refused() {
    for ticks in [0, 1, 1000, 1 << 21] {
        let error = Telemetry::new(60, TelemetryOptions::default().ring_ticks(ticks)).unwrap_err();
        assert!(error.to_string().contains(&format!("cannot hold {ticks} ticks")), "{error}");
    }
}

#[test]
fn systems_are_bounded_and_named_once() {
    let mut telemetry = Telemetry::new(60, TelemetryOptions::default().ring_ticks(2)).unwrap();
    for n in 0..MAX_SYSTEMS {
        assert_eq!(telemetry.add_system(&n.to_string()).unwrap().index(), n);
    }
    assert_eq!(telemetry.add_system("7"), Err(TelemetryError::DuplicateSystem("7".into())));
    assert_eq!(telemetry.add_system("x"), Err(TelemetryError::TooManySystems("x".into())));
}

#[test]
fn a_tick_outside_the_window_is_an_error_that_names_the_window() {
    let mut telemetry = Telemetry::new(60, TelemetryOptions::default()).unwrap();
    let ring = telemetry.ring().clone();
    assert_eq!((ring.newest(), ring.read(Tick(0))), (None, Err(ReadError::Empty)));
    for _ in 0..1500 {
        telemetry.end_tick();
    }
    assert_eq!((ring.oldest(), ring.newest()), (Some(Tick(476)), Some(Tick(1499))));
    assert_eq!(ring.read(Tick(476)).unwrap().tick, Tick(476));
    for tick in [475, 1500, u64::MAX] {
        let expected = format!("tick {tick} is outside the ring, which holds ticks 476 to 1499");
        assert_eq!(ring.read(Tick(tick)).unwrap_err().to_string(), expected);
    }
}

#[test]
fn a_system_has_its_duration_entities_and_the_gap_between_its_threads() {
    let watch = Stopwatch::default();
    let mut telemetry = Telemetry::new(100, watch.options()).unwrap();
    let physics = telemetry.add_system("physics").unwrap();
    telemetry.add_system("forgotten").unwrap();
    let timer = telemetry.start(physics);
    for share_micros in [1000, 200, 300] {
        watch.spend_micros(share_micros);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                timer.add_entities(10);
                timer.worker_finished();
            });
        });
    }
    telemetry.finish(timer);
    watch.spend_micros(500);
    assert_eq!(telemetry.end_tick().overrun_ratio(), Some(0.2));

    let [ran, forgotten] = systems_of(&telemetry, 0)[..] else { panic!("two systems") };
    assert_eq!((ran.duration, ran.entities, ran.finish_gap), (micros(1500), Some(30), micros(500)));
    assert_eq!((forgotten.skipped, forgotten.duration), (Some(SkipReason::NotRun), None));
}

#[test]
fn waiting_between_two_beginnings_is_not_part_of_the_tick() {
    let watch = Stopwatch::default();
    let mut telemetry = Telemetry::new(100, watch.options()).unwrap();
    let receive = telemetry.add_system("receive").unwrap();
    for wait_micros in [4000, 0] {
        telemetry.begin_tick();
        let timer = telemetry.start(receive);
        watch.spend_micros(100);
        telemetry.finish(timer);
        watch.spend_micros(wait_micros);
    }
    assert_eq!(telemetry.end_tick().duration, micros(200));
    assert_eq!(systems_of(&telemetry, 0)[0].duration, micros(200));
}

#[test]
fn without_a_clock_durations_are_absent_and_not_zero() {
    let options = TelemetryOptions::default().clock(Clock::none());
    let mut telemetry = Telemetry::new(60, options).unwrap();
    let system = telemetry.add_system("a").unwrap();
    let timer = telemetry.start(system);
    telemetry.finish(timer);
    telemetry.end_tick();
    assert_eq!(telemetry.ring().read(Tick(0)).unwrap().overrun_ratio(), None);
    let record = systems_of(&telemetry, 0)[0];
    assert_eq!((record.skipped, record.duration, record.entities), (None, None, None));
}

#[test]
fn the_observer_hears_start_systems_and_end_in_order() {
    struct Log(mpsc::Sender<String>);
    impl TickObserver for Log {
        fn tick_started(&mut self, tick: Tick) {
            self.0.send(format!("start {tick}")).unwrap();
        }
        fn system_completed(&mut self, _: Tick, system: &SystemRecord) {
            self.0.send(format!("system {}", system.system.index())).unwrap();
        }
        fn tick_ended(&mut self, record: &TickRecord) {
            self.0.send(format!("end {}", record.tick)).unwrap();
        }
    }
    let (sender, heard) = mpsc::channel();
    let mut telemetry = Telemetry::new(60, TelemetryOptions::default()).unwrap();
    telemetry.set_observer(Log(sender));
    let system = telemetry.add_system("a").unwrap();
    let timer = telemetry.start(system);
    telemetry.begin_tick();
    telemetry.finish(timer);
    telemetry.end_tick();
    assert_eq!(heard.try_iter().collect::<Vec<_>>(), ["start 0", "system 0", "end 0"]);
}

#[test]
fn recording_and_reading_allocate_nothing() {
    let mut telemetry = Telemetry::new(60, TelemetryOptions::default()).unwrap();
    let ids: Vec<_> = (0..50).map(|n| telemetry.add_system(&n.to_string()).unwrap()).collect();
    let mut systems = Vec::with_capacity(50);
    let allocations = allocation_counter::measure(|| {
        for _ in 0..1100 {
            for &id in &ids {
                let timer = telemetry.start(id);
                telemetry.finish(timer);
            }
            let tick = telemetry.end_tick().tick;
            telemetry.ring().read_systems(tick, &mut systems).unwrap();
        }
    });
    assert_eq!((allocations.count_total, systems.len()), (0, 50));
}

#[test]
fn a_tick_takes_32_bytes_and_32_more_for_each_system() {
    let held_bytes = |ticks, systems| {
        let build = || {
            let options = TelemetryOptions::default().ring_ticks(ticks);
            let mut telemetry = Telemetry::new(60, options).unwrap();
            for n in 0..systems {
                telemetry.add_system(&format!("{n}")).unwrap();
            }
            std::mem::forget(telemetry);
        };
        allocation_counter::measure(build).bytes_current
    };
    for systems in [0, 3, 50] {
        let per_tick = (held_bytes(2048, systems) - held_bytes(1024, systems)) / 1024;
        assert_eq!(per_tick, 32 + 32 * systems);
    }
}
