//! What follows from one reading and those before it: shares, rates, totals and alerts.

mod links;
mod names;
mod rules;
mod share;
mod totals;

use std::collections::HashMap;
use std::time::Duration;

use tickwire_core::Time;

use self::links::LinkTracker;
use self::names::EntityNames;
pub(crate) use self::rules::{built_in_rules, check_subject, subjects};
use self::share::{Rate, Share, Tracked};
pub(crate) use self::totals::{TICK_BUCKETS_SECONDS, Totals};
use crate::alerts::Alerts;
use crate::reading::{BaselineCounts, End, Reading, Sharing, Table};

/// Fewer records than this say nothing about the share sent as a difference.
const MIN_RECORDS: u64 = 20;

/// The little that is remembered of one session.
#[derive(Debug, Default)]
pub(crate) struct Analysis {
    pub entity_names: EntityNames,
    links: LinkTracker,
    inputs: HashMap<String, Tracked>,
    /// The last count of each kind.
    warnings: HashMap<(End, String), u64>,
    last_sharing: Option<Sharing>,
    last_baselines: BaselineCounts,
    differences: Tracked,
    sent: Rate,
    received: Rate,
    last_entities: Option<(u64, Table)>,
}

impl Analysis {
    /// Fills in what `reading` lacks, adds it to `totals`, and shows it to `alerts`.
    pub fn complete(&mut self, reading: &mut Reading, totals: &mut Totals, alerts: &mut Alerts) {
        let at_ms = reading.at_ms;
        let now = Time::from(Duration::from_millis(at_ms));
        let end = reading.end.name();
        let mut observe = |rule: &str, subject: &str, value: Option<f64>| {
            alerts.observe(rule, subject, value.unwrap_or(f64::NAN), now);
        };
        self.links.update(&mut reading.links, totals, at_ms);
        for link in &reading.links.links {
            let (inbound, outbound) = self.links.recent_loss(&link.id);
            let unanswered_seconds = link.unanswered_ms.unwrap_or(0) as f64 / 1000.0;
            observe(rules::NO_ANSWER, &link.name, Some(unanswered_seconds));
            observe(rules::ROUND_TRIP, &link.name, link.lanes.round_trip_ms);
            observe(rules::INBOUND_LOSS, &link.name, inbound.percent());
            observe(rules::OUTBOUND_LOSS, &link.name, outbound.percent());
        }
        let mut inputs = std::mem::take(&mut self.inputs);
        for row in &reading.inputs {
            let mut starved = inputs.remove(&row.name).unwrap_or_default();
            totals.starved_inputs.add(starved.advance(row.starved, row.played, at_ms));
            observe(rules::STARVED_INPUT, &row.name, starved.recent().percent());
            self.inputs.insert(row.name.clone(), starved);
        }
        if let Some(ticks) = &reading.ticks {
            totals.add_ticks(ticks);
            let ratios: Vec<f64> = ticks.ticks.iter().filter_map(|t| t.overrun_ratio).collect();
            let mean = ratios.iter().sum::<f64>() / ratios.len() as f64;
            observe(rules::OVERRUN, end, Some(mean * 100.0));
        }
        if let Some(ledger) = &mut reading.ledger {
            let records = ledger.difference_records + ledger.whole_records;
            self.differences.advance(ledger.difference_records, records, at_ms);
            let recent = Some(self.differences.recent()).filter(|share| share.whole >= MIN_RECORDS);
            observe(rules::DIFFERENCE_SHARE, end, recent.and_then(Share::percent));
            ledger.recent_kbit_per_second = self.sent.advance(ledger.total_bits, at_ms);
            ledger.recent_received_kbit_per_second =
                ledger.received.as_ref().and_then(|it| self.received.advance(it.total_bits, at_ms));
        }
        if let Some(now) = &reading.sharing {
            let before = self.last_sharing.replace(now.clone()).unwrap_or_else(Sharing::zero);
            totals.sharing.get_or_insert_with(Sharing::zero).add_session(&before, now);
        }
        if let Some(now) = reading.links.baselines {
            let before = std::mem::replace(&mut self.last_baselines, now);
            totals.baselines.get_or_insert_default().add_gain(before, now);
        }
        for fallback in reading.mirror.iter().flat_map(|mirror| &mirror.fallbacks) {
            observe(rules::ROTA_FALLBACK, &fallback.subject, Some(fallback.desyncs.into()));
        }
        for value in &reading.values {
            observe(&value.name, &value.subject, Some(value.value));
        }
        alerts.sweep(now);
        reading.alerts = (&*alerts).into();
        self.count_warnings(reading, totals);
        self.price_world(reading);
        self.entity_names.apply(reading);
    }

    fn count_warnings(&mut self, reading: &Reading, totals: &mut Totals) {
        for row in &reading.warnings {
            let last = self.warnings.insert((row.end, row.kind.clone()), row.count).unwrap_or(0);
            // A count that fell is that of a new client.
            let gained = row.count.checked_sub(last).unwrap_or(row.count);
            *totals.warnings.entry(row.kind.clone()).or_default() += gained;
        }
    }

    /// An entity's cost is what its row has gained since the last reading.
    fn price_world(&mut self, reading: &mut Reading) {
        let entities = reading.ledger.as_ref().and_then(|ledger| ledger.entities.clone());
        let now = entities.map(|table| (reading.at_ms, table));
        let last = std::mem::replace(&mut self.last_entities, now.clone());
        let (Some(world), Some((then_ms, before)), Some((now_ms, after))) =
            (&mut reading.world, last, now)
        else {
            return;
        };
        let seconds = now_ms.saturating_sub(then_ms) as f32 / 1000.0;
        let names = world.points.iter().map(|point| (point.entity.clone(), [0; 2]));
        let mut bits: HashMap<String, [u64; 2]> = names.collect();
        for (side, table) in [before, after].iter().enumerate() {
            for row in table.iter() {
                if let Some(pair) = bits.get_mut(&row.name) {
                    pair[side] = row.bits;
                }
            }
        }
        for point in world.points.iter_mut().filter(|_| seconds > 0.0) {
            let [before, after] = bits[&point.entity];
            point.bits_per_second = Some(after.saturating_sub(before) as f32 / seconds);
        }
    }
}
