//! What a saving in bits may cost: how old a client's world is, and how many ticks reach it whole.

use std::collections::{BTreeMap, BTreeSet};

use tickwire::{Client, Tick};

use crate::report::Report;

/// No packet is applied this many ticks late.
const REMEMBERED_TICKS: usize = 128;

#[derive(Default)]
pub struct Freshness {
    /// The tick of the entity that is furthest behind.
    oldest: Option<Tick>,
    /// How many frames had each age, in whole milliseconds.
    frames_by_age: BTreeMap<u64, u64>,
    first_whole: Option<Tick>,
    recent_whole: BTreeSet<Tick>,
    whole_count: u64,
}

impl Freshness {
    /// Takes a frame in which a client applied packets of `ticks`, while the server is at `now_ticks`.
    pub fn observe(&mut self, client: &Client, ticks: &[Tick], now_ticks: f64, rate_hz: f64) {
        for &tick in ticks {
            if client.entities_at(tick).all(|entity| client.is_confirmed_at(entity, tick)) {
                self.first_whole = Some(self.first_whole.map_or(tick, |first| first.min(tick)));
                self.whole_count += u64::from(self.recent_whole.insert(tick));
            }
            if self.recent_whole.len() > REMEMBERED_TICKS {
                self.recent_whole.pop_first();
            }
        }
        if !ticks.is_empty() {
            self.oldest = client.entities().filter_map(|it| client.confirmed_tick(it)).min();
        }
        if let Some(oldest) = self.oldest {
            let age_ms = (now_ticks - oldest.0 as f64) / rate_hz * 1000.0;
            *self.frames_by_age.entry(age_ms.round() as u64).or_default() += 1;
        }
    }

    pub fn amend(&self, report: &mut Report) {
        let Some((first, last)) = self.first_whole.zip(self.recent_whole.last()) else { return };
        let whole_share = self.whole_count as f64 / (last.0 - first.0 + 1) as f64;
        let frames: u64 = self.frames_by_age.values().sum();
        let total_ms: u64 = self.frames_by_age.iter().map(|(age, frames)| age * frames).sum();
        let mean_ms = total_ms as f64 / frames.max(1) as f64;
        let mut fresher = 0;
        let high = self.frames_by_age.iter().find(|&(_, count)| {
            fresher += count;
            fresher * 100 >= frames * 99
        });
        let high_ms = high.map_or(0, |(&age, _)| age);
        report.add("whole_ticks_share", whole_share);
        report.add("staleness_ms_mean", mean_ms);
        report.add("staleness_ms_p99", high_ms);
        report.add_line(format!(
            "Staleness  {mean_ms:.1} ms, and {high_ms} at the 99th percentile; {:.1}% of ticks arrived whole",
            whole_share * 100.0
        ));
    }
}
