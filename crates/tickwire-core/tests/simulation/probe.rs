//! Sends numbered packets through a link, and notes when each comes out.

use tickwire_core::Time;
use tickwire_core::link::{Direction, SimulatedLink};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Arrival {
    pub number: u64,
    pub sent_ms: u64,
    pub delay_ms: f64,
}

pub fn link(spec: &str) -> SimulatedLink {
    let mut link = SimulatedLink::new(1);
    link.set(spec.parse().unwrap()).unwrap();
    link
}

/// Sends a packet of `bytes` at each of `times_ms`, and returns the arrivals in their order.
pub fn probe(
    link: &mut SimulatedLink,
    direction: Direction,
    bytes: usize,
    times_ms: impl IntoIterator<Item = u64>,
) -> Vec<Arrival> {
    let times_ms: Vec<_> = times_ms.into_iter().collect();
    let mut arrivals = Vec::new();
    let mut collect = |link: &mut SimulatedLink, until: Time| {
        while let Some(due) = link.next_due().filter(|&due| due <= until) {
            let number =
                u64::from_le_bytes(*link.pop(direction, due).unwrap().first_chunk().unwrap());
            let sent_ms = times_ms[number as usize];
            let delay_ms = (due - Time::from_millis(sent_ms)).as_nanos() as f64 / 1e6;
            arrivals.push(Arrival { number, sent_ms, delay_ms });
        }
    };
    for (number, &ms) in (0u64..).zip(&times_ms) {
        collect(link, Time::from_millis(ms));
        let mut packet = vec![0; bytes];
        packet[..8].copy_from_slice(&number.to_le_bytes());
        link.push(direction, Time::from_millis(ms), &packet);
    }
    collect(link, Time::from_millis(u64::MAX));
    arrivals
}

pub fn delays_ms(arrivals: &[Arrival]) -> Vec<f64> {
    arrivals.iter().map(|arrival| arrival.delay_ms).collect()
}
