//! Prints what telemetry costs in a tick of 50 systems. Run it with `--release`.

use std::time::{Duration, Instant};

use tickwire_core::tick::{Telemetry, TelemetryError, TelemetryOptions};

const TICKS_PER_BATCH: u32 = 1024;

fn main() -> Result<(), TelemetryError> {
    let mut telemetry = Telemetry::new(60, TelemetryOptions::default())?;
    let systems = (0..50).map(|n| telemetry.add_system(&format!("system {n}")));
    let systems = systems.collect::<Result<Vec<_>, _>>()?;
    let batch = |_| {
        let started = Instant::now();
        for _ in 0..TICKS_PER_BATCH {
            for &system in &systems {
                let timer = telemetry.start(system);
                timer.add_entities(100);
                telemetry.finish(timer);
            }
            telemetry.end_tick();
        }
        started.elapsed() / TICKS_PER_BATCH
    };
    let mut ticks: Vec<Duration> = (0..101).map(batch).collect();
    ticks.sort();
    for (name, tick) in [("fastest", ticks[0]), ("median", ticks[50])] {
        let percent = tick.as_secs_f64() * 60.0 * 100.0;
        println!("{name} batch: {tick:.2?} a tick, {percent:.3}% of a 60 Hz tick");
    }
    Ok(())
}
