//! Every interleaving of a reader with the writer that laps it. `.ci/checks/loom` runs this.
#![cfg(loom)]

use tickwire_core::Tick;
use tickwire_core::tick::{Clock, ReadError, Telemetry, TelemetryOptions};

#[test]
fn a_reader_gets_a_whole_tick_or_an_error() {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(3);
    model.check(|| {
        let options = TelemetryOptions::default().ring_ticks(2).clock(Clock::none());
        let mut telemetry = Telemetry::new(60, options).unwrap();
        let ids = ["a", "b"].map(|name| telemetry.add_system(name).unwrap());
        let ring = telemetry.ring().clone();
        let mut run_tick = move |entities| {
            for id in ids {
                let timer = telemetry.start(id);
                timer.add_entities(entities);
                telemetry.finish(timer);
            }
            telemetry.end_tick();
        };
        run_tick(0);
        run_tick(1);
        // Tick 2 takes the slot of tick 0, so either of them could be torn.
        let writer = loom::thread::spawn(move || run_tick(2));
        let mut systems = Vec::new();
        for tick in [0, 2] {
            match ring.read_systems(Tick(tick.into()), &mut systems) {
                Ok(_) => {
                    let entities: Vec<_> = systems.iter().map(|system| system.entities).collect();
                    assert_eq!(entities, [Some(tick); 2]);
                }
                Err(error) => assert!(matches!(error, ReadError::OutsideWindow { .. })),
            }
        }
        writer.join().unwrap();
    });
}
