use std::time::Duration;

use tickwire_core::harness::Harness;
use tickwire_core::schema::Schema;
use tickwire_core::tick::{OverloadLevel, OverloadPolicy, TelemetryOptions, TickLoop};
use tickwire_core::{Server, ServerBuilder, ServerEvent, Tick, Time};

use crate::stopwatch::Stopwatch;

fn builder() -> ServerBuilder {
    Server::builder(Schema::builder().build().unwrap()).tick_rate(50)
}

#[test]
fn a_server_records_its_ticks_with_its_own_phases_and_the_games_systems() {
    let watch = Stopwatch::default();
    let server = builder().first_tick(Tick(700)).telemetry(watch.options()).build().unwrap();
    let mut ticks = TickLoop::new(server);
    ticks.add_system("physics", move |_, (), _| watch.spend_micros(5000)).unwrap();
    ticks.run_due(Time::ZERO, &mut ());

    let (ring, mut systems) = (ticks.host().telemetry().ring(), Vec::new());
    assert_eq!(ring.read_systems(Tick(700), &mut systems).unwrap().overrun_ratio(), Some(0.25));
    let ran = systems.iter().filter(|system| system.skipped.is_none());
    let names: Vec<_> = ran.filter_map(|system| ring.system_name(system.system)).collect();
    assert_eq!((names[0], names[names.len() - 1]), ("tickwire receive", "physics"));
    assert!(names.contains(&"tickwire send"));
}

#[test]
fn a_bad_ring_size_stops_the_build() {
    let error = builder().telemetry(TelemetryOptions::default().ring_ticks(1000)).build();
    let expected = "`ring_ticks` is 1000; it must be a power of two from 2 to 1048576";
    assert_eq!(error.unwrap_err().to_string(), expected);
}

#[test]
fn an_overloaded_server_cuts_budgets_slows_its_clients_and_asks_to_shed_players() {
    let watch = Stopwatch::default();
    let options = watch.options().overload(OverloadPolicy::default().max_multiplier(2));
    let mut harness = Harness::new(builder().telemetry(options).build().unwrap(), 1);
    let player = harness.join();
    let work = harness.server.telemetry_mut().add_system("work").unwrap();
    let run = |harness: &mut Harness, ticks, millis: u64| {
        let mut levels = Vec::new();
        for _ in 0..ticks {
            let timer = harness.server.telemetry_mut().start(work);
            watch.spend_micros(millis * 1000);
            harness.server.telemetry_mut().finish(timer);
            harness.step();
            while let Some(event) = harness.server.poll_event() {
                if let ServerEvent::Overload(level) = event {
                    levels.push(level);
                }
            }
        }
        levels
    };
    let budget = |harness: &Harness| {
        harness.server.link_stats(player).unwrap().send_rate_bytes_per_second.unwrap()
    };
    let lead = |harness: &Harness| {
        harness.clients[0].clock().unwrap().predicted_tick() - harness.server.tick().0 as f64
    };
    let full_budget = budget(&harness);

    use OverloadLevel::*;
    assert_eq!(run(&mut harness, 400, 50), [Throttling, ReducedReplication, Slowed, Shedding]);
    assert_eq!(budget(&harness), 2048);
    assert_eq!(harness.clients[0].clock().unwrap().tick_interval(), Duration::from_millis(40));
    assert!((0.0..6.0).contains(&lead(&harness)), "{}", lead(&harness));

    assert_eq!(run(&mut harness, 900, 1), [Slowed, ReducedReplication, Throttling, Normal]);
    assert!(budget(&harness) >= full_budget);
    assert_eq!(harness.clients[0].clock().unwrap().tick_interval(), Duration::from_millis(20));
    assert!((0.0..6.0).contains(&lead(&harness)), "{}", lead(&harness));
}
