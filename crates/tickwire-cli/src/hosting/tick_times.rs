//! How long ticks took, and how much memory the process has needed.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::report::Report;

/// Each bucket is this much wider than the one before, so a quantile is at most 1% high.
const GROWTH: f64 = 1.01;
const BUCKETS: usize = 2000;

/// Takes the same memory however long the server runs.
struct Histogram(Vec<u64>);

impl Histogram {
    fn add(&mut self, duration: Duration) {
        let bucket = (duration.as_secs_f64() * 1e6).log(GROWTH).ceil() as usize;
        self.0[bucket.min(BUCKETS - 1)] += 1;
    }

    fn quantile_ms(&self, share: f64) -> Option<f64> {
        let rank = (self.0.iter().sum::<u64>() as f64 * share).ceil().max(1.0) as u64;
        let mut below = 0;
        let bucket = self.0.iter().position(|count| {
            below += count;
            below >= rank
        })?;
        Some(GROWTH.powi(bucket as i32).round() / 1000.0)
    }

    fn to_json(&self) -> Value {
        let [median, p99, max] = [0.5, 0.99, 1.0].map(|share| self.quantile_ms(share));
        median.map_or(Value::Null, |median| json!({ "median": median, "p99": p99, "max": max }))
    }

    fn to_text(&self) -> Option<String> {
        let (median, p99) = (self.quantile_ms(0.5)?, self.quantile_ms(0.99)?);
        Some(format!("{median:.2} ms median, {p99:.2} ms 99th percentile"))
    }
}

/// A tick's time is all the work since the tick before: receiving, the game, and sending.
pub struct TickTimes {
    wall: Histogram,
    processor: Histogram,
    worked: Duration,
    processor_at_tick: Option<Duration>,
    has_had_clients: bool,
}

impl TickTimes {
    pub fn new() -> Self {
        let [wall, processor] = [(); 2].map(|()| Histogram(vec![0; BUCKETS]));
        Self {
            wall,
            processor,
            worked: Duration::ZERO,
            processor_at_tick: thread_time(),
            has_had_clients: false,
        }
    }

    pub fn add_work(&mut self, since: Instant) {
        self.worked += since.elapsed();
    }

    /// Ticks without clients would flatter the figures, so they count only if none ever came.
    pub fn end_tick(&mut self, is_playing: bool, has_clients: bool) {
        if has_clients && !std::mem::replace(&mut self.has_had_clients, true) {
            self.wall.0.fill(0);
            self.processor.0.fill(0);
        }
        let worked = std::mem::take(&mut self.worked);
        let before = std::mem::replace(&mut self.processor_at_tick, thread_time());
        if is_playing && has_clients == self.has_had_clients {
            self.wall.add(worked);
            if let (Some(before), Some(now)) = (before, self.processor_at_tick) {
                self.processor.add(now.saturating_sub(before));
            }
        }
    }

    pub fn amend(&self, report: &mut Report) {
        report.add("tick_ms", self.wall.to_json());
        report.add("tick_cpu_ms", self.processor.to_json());
        report.add("peak_memory_bytes", peak_memory_bytes());
        if let Some(text) = self.wall.to_text() {
            report.add_line(format!("Tick       {text}, of {:.1} ms", 1000.0 / report.rate_hz));
        }
        if let Some(text) = self.processor.to_text() {
            report.add_line(format!("Tick CPU   {text}"));
        }
        if let Some(bytes) = peak_memory_bytes() {
            report.add_line(format!(
                "Memory     {:.1} MiB at most",
                bytes as f64 / f64::from(1 << 20)
            ));
        }
    }
}

#[cfg(unix)]
fn thread_time() -> Option<Duration> {
    rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime).try_into().ok()
}

#[cfg(not(unix))]
fn thread_time() -> Option<Duration> {
    None
}

/// Known on Linux only.
fn peak_memory_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_without_clients_count_only_until_one_comes() {
        let mut times = TickTimes::new();
        let counts = [false, false, true, false, true].map(|has_clients| {
            times.end_tick(true, has_clients);
            times.wall.0.iter().sum::<u64>()
        });
        assert_eq!(counts, [1, 2, 1, 1, 2]);
    }

    #[test]
    fn quantiles_are_within_a_percent_and_absent_without_ticks() {
        let mut histogram = Histogram(vec![0; BUCKETS]);
        assert_eq!(histogram.quantile_ms(0.5), None);
        (1..=1000).for_each(|tenths| histogram.add(Duration::from_micros(tenths * 100)));
        assert!((50.0..=50.5).contains(&histogram.quantile_ms(0.5).unwrap()));
        assert!((99.0..=100.0).contains(&histogram.quantile_ms(0.99).unwrap()));
    }
}
