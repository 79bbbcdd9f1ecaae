//! A simulation in words.

use std::fmt;

use super::{Conditions, LinkSimulation};

/// Three decimals at most, so that a value that was an `f32` reads as it was typed.
fn short(value: f64) -> f64 {
    (value * 1000.0).round() / 1000.0
}

/// `delay` is the first of the three basic values, which a trace or a cap may stand without.
fn phrases(way: &Conditions, delay: String) -> String {
    let mut phrases = Vec::new();
    if way.delay_ms + way.jitter_ms + way.loss_percent > 0.0 {
        phrases.push(delay);
        phrases.push(format!("{} ms jitter", short(way.jitter_ms)));
        let mut loss = format!("{}% loss", short(way.loss_percent));
        if way.burst_packets > 1.0 && way.loss_percent > 0.0 {
            loss += &format!(" in bursts of {}", short(way.burst_packets));
        }
        phrases.push(loss);
    }
    if way.duplicate_percent > 0.0 {
        phrases.push(format!("{}% duplicated", short(way.duplicate_percent)));
    }
    if way.rate_kbps > 0.0 {
        phrases.push(format!("{} kbit/s", short(way.rate_kbps)));
    }
    if let Some(trace) = &way.trace {
        phrases.push(format!("trace {}", trace.name()));
    }
    if let Some(queue_ms) = way.queue_ms.filter(|_| way.rate_kbps > 0.0 || way.trace.is_some()) {
        phrases.push(format!("{} ms queue", short(queue_ms)));
    }
    if phrases.is_empty() { "off".to_owned() } else { phrases.join(", ") }
}

impl fmt::Display for LinkSimulation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.up == self.down || !self.is_active() {
            let round_trip = format!("{} ms round trip", short(self.latency_ms()));
            return f.pad(&phrases(&self.up, round_trip));
        }
        let one_way = |way: &Conditions| phrases(way, format!("{} ms delay", short(way.delay_ms)));
        f.pad(&format!("up: {}; down: {}", one_way(&self.up), one_way(&self.down)))
    }
}
