//! A link spec and the trace that it names, and then packets through that link.

#![no_main]

use tickwire_core::Time;
use tickwire_core::link::{Direction, LinkSimulation, SimulatedLink};
use tickwire_fuzz::{accepted, halves};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (spec, trace) = halves(input);
    let parsed = LinkSimulation::parse_with(&String::from_utf8_lossy(spec), |_| Ok(trace.to_vec()));
    let Some(simulation) = accepted(parsed) else { return };
    assert!(!simulation.to_string().is_empty());
    let mut link = SimulatedLink::new(1);
    link.set(simulation).unwrap();
    for now in (0..24).map(|power| Time::from_millis(1 << power)) {
        for direction in [Direction::Outbound, Direction::Inbound] {
            link.push(direction, now, &[0; 1200]);
            while link.pop(direction, now).is_some() {}
        }
    }
});
