//! OpenMetrics. Counters only grow, so that a fleet's can be summed, and no label names a player
//! or an entity. What was not measured is left out.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};
use std::sync::atomic::Ordering::Relaxed;

use tickwire_core::ledger::Row;
use tickwire_core::replication::BaselineMode;
use tickwire_core::session::Warning;

use super::labels::{Labels, OTHERS};
use crate::analysis::{TICK_BUCKETS_SECONDS, Totals};
use crate::hub::{Hub, Status};
use crate::reading::{
    BaselineCounts, Baselines, Ledger, Link, Reading, Sharing, Table, WarningRow,
};
use crate::web::Response;

const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(super) fn respond(hub: &Hub, labels: &mut Labels) -> Response {
    let mut text = Text { lines: String::new(), labels };
    let running = hub.signals.status() == Status::Running;
    text.gauge("running", "Whether a session is ticking.", u8::from(running));
    let dropped = hub.signals.dropped_readings.load(Relaxed);
    text.counter("dropped_readings", "Readings that the inspector had no room for.", dropped);
    let has_failed = hub.capture_error.get().is_some();
    if has_failed || hub.signals.capturing.load(Relaxed) {
        text.gauge(
            "capture_failed",
            "Whether capturing has stopped on an error.",
            u8::from(has_failed),
        );
    }
    let (totals, alerts) = {
        let state = hub.state();
        let active = |name: &str| state.alerts.active().filter(|it| it.rule == name).count();
        let rules = state.alerts.rules().map(|rule| (rule.name().to_owned(), active(rule.name())));
        (state.totals.clone(), rules.collect::<Vec<_>>())
    };
    text.family("active_alerts", "gauge", "Alerts that have fired and not cleared.");
    text.by_name("active_alerts", "rule", alerts.iter().map(|(rule, count)| (rule, *count as f64)));
    write_shares(&mut text, &totals);
    write_ticks(&mut text, &totals);
    write_warnings(&mut text, &totals);
    totals.sharing.iter().for_each(|sharing| write_sharing(&mut text, sharing));
    totals.baselines.iter().for_each(|counts| write_baselines(&mut text, counts));
    if let Some(reading) = hub.latest() {
        write_reading(&mut text, &reading);
        reading.ledger.iter().for_each(|ledger| write_ledger(&mut text, ledger));
    }
    Response::ok(CONTENT_TYPE, (text.lines + "# EOF\n").into_bytes())
}

fn write_shares(text: &mut Text, totals: &Totals) {
    let shares = [
        (
            totals.inbound,
            "inbound_expected_packets",
            "inbound_missing_packets",
            "Packets from peers",
        ),
        (
            totals.outbound,
            "outbound_expected_packets",
            "outbound_missing_packets",
            "Packets to peers",
        ),
        (totals.resent, "reliable_packets", "resent_packets", "Reliable packets"),
        (totals.starved_inputs, "inputs", "starved_inputs", "Inputs played"),
    ];
    for (share, whole, part, what) in shares.into_iter().filter(|(share, ..)| share.whole > 0) {
        text.counter(whole, &format!("{what}, in all."), share.whole);
        text.counter(part, &format!("A part of tickwire_{whole}_total."), share.part);
    }
}

fn write_ticks(text: &mut Text, totals: &Totals) {
    if totals.ticks > 0 {
        text.counter("ticks", "Ticks run.", totals.ticks);
    }
    let timed = totals.overruns.whole;
    if timed == 0 {
        return;
    }
    text.counter("tick_overruns", "Ticks longer than the base interval.", totals.overruns.part);
    text.family("tick_duration_seconds", "histogram", "How long ticks took.");
    for (bound, count) in TICK_BUCKETS_SECONDS.iter().zip(totals.tick_buckets) {
        text.labelled("tick_duration_seconds_bucket", "le", &bound.to_string(), count);
    }
    text.labelled("tick_duration_seconds_bucket", "le", "+Inf", timed);
    text.sample("tick_duration_seconds_count", timed);
    text.sample("tick_duration_seconds_sum", totals.tick_seconds);
    text.family("system_seconds", "counter", "Time spent in each system.");
    let systems = totals.system_seconds.iter().map(|(system, seconds)| (system, *seconds));
    text.by_name("system_seconds_total", "system", systems);
}

/// Every kind is there from the start, since `increase` misses a series' first value.
fn write_warnings(text: &mut Text, totals: &Totals) {
    text.family("warnings", "counter", "What did nothing, and had no error to return.");
    for kind in Warning::ALL.iter().copied().map(WarningRow::kind) {
        text.labelled("warnings_total", "kind", &kind, totals.warnings.get(&kind).unwrap_or(&0));
    }
}

fn write_sharing(text: &mut Text, sharing: &Sharing) {
    let help = "Records copied from an encoding that players share.";
    text.counter("shared_records", help, sharing.shared_records);
    text.family("unshared", "counter", "Entities worked out for one player alone.");
    for row in &sharing.unshared {
        text.labelled("unshared_total", "cause", &row.cause, row.count);
    }
}

fn write_baselines(text: &mut Text, counts: &BaselineCounts) {
    text.counter("baseline_switches", "Changes of a player's baseline mode.", counts.switches);
    text.counter("lost_snapshots", "Snapshots of which a packet was lost.", counts.snapshots_lost);
    let help = "Snapshots that arrived and could not be read, because their baseline was lost.";
    text.counter("orphaned_snapshots", help, counts.snapshots_orphaned);
}

fn write_modes(text: &mut Text, links: &[Link]) {
    text.family("baseline_players", "gauge", "Connected players in each baseline mode.");
    let modes = [BaselineMode::OneBack, BaselineMode::TwoBack, BaselineMode::Acknowledged];
    for mode in modes.map(Baselines::mode_name) {
        let players = links.iter().flat_map(|link| &link.baselines).filter(|it| it.mode == mode);
        text.labelled("baseline_players", "mode", &mode, players.count());
    }
}

fn write_reading(text: &mut Text, reading: &Reading) {
    text.gauge("connections", "Connected players.", reading.links.links.len());
    let unanswered = reading.links.links.iter().filter(|link| link.unanswered_ms.is_some());
    text.gauge("unanswered_links", "Links whose peer has stopped answering.", unanswered.count());
    if reading.links.baselines.is_some() {
        write_modes(text, &reading.links.links);
    }
    let session = reading.links.session;
    if let Some((round_trip_ms, jitter_ms)) = session.round_trip_ms.zip(session.jitter_ms) {
        text.gauge("worst_round_trip_seconds", "The longest round trip.", round_trip_ms / 1000.0);
        text.gauge("worst_jitter_seconds", "The widest deviation of one.", jitter_ms / 1000.0);
    }
    if let Some(tick) = reading.ticks.as_ref().and_then(|ticks| ticks.ticks.last()) {
        text.gauge("overload_level", "From 0, normal, to 4, shedding players.", tick.level);
        text.gauge("tick_multiplier", "Base intervals per tick.", tick.multiplier);
    }
    if let Some(rollbacks) = &reading.rollbacks {
        text.counter("rollbacks", "Predictions that were corrected.", rollbacks.total);
    }
    if let Some(mirror) = &reading.mirror {
        text.counter("desyncs", "Times that a mirror diverged.", mirror.desyncs);
    }
}

fn write_ledger(text: &mut Text, ledger: &Ledger) {
    text.counter("sent_bytes", "Bytes that the transports sent.", ledger.total_bits / 8);
    text.family("records", "counter", "Records, by how they were sent.");
    text.labelled("records_total", "sent_as", "difference", ledger.difference_records);
    text.labelled("records_total", "sent_as", "whole", ledger.whole_records);
    let tables = [
        ("component", Some(&ledger.components)),
        ("field", Some(&ledger.fields)),
        ("subfield", ledger.subfields.as_ref()),
        ("call", Some(&ledger.calls)),
        ("call_field", ledger.call_fields.as_ref()),
        ("overhead", Some(&ledger.overhead)),
    ];
    for (label, rows) in tables.into_iter().filter_map(|(label, rows)| Some((label, rows?))) {
        text.bytes(&format!("{label}_bytes"), "sent", label, rows);
    }
    if let Some(received) = &ledger.received {
        text.bytes("received_bytes", "received", "kind", &received.kinds);
        text.bytes("received_call_bytes", "received", "call", &received.calls);
    }
    if let Some(bits) = ledger.avoidable_overhead_bits {
        let help = "An estimate of the bytes that twice the ticks_per_snapshot would have saved.";
        text.gauge("avoidable_overhead_bytes", help, bits / 8);
    }
}

struct Text<'a> {
    lines: String,
    labels: &'a mut Labels,
}

impl Text<'_> {
    fn line(&mut self, line: std::fmt::Arguments) {
        let _infallible = writeln!(self.lines, "{line}");
    }

    fn family(&mut self, name: &str, kind: &str, help: &str) {
        self.line(format_args!("# TYPE tickwire_{name} {kind}\n# HELP tickwire_{name} {help}"));
    }

    fn sample(&mut self, name: &str, value: impl Display) {
        self.line(format_args!("tickwire_{name} {value}"));
    }

    fn labelled(&mut self, name: &str, label: &str, text: &str, value: impl Display) {
        let text = text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
        self.line(format_args!("tickwire_{name}{{{label}=\"{text}\"}} {value}"));
    }

    /// A sample for each of the game's own names.
    fn by_name<'a>(
        &mut self,
        metric: &str,
        label: &'static str,
        samples: impl Iterator<Item = (&'a String, f64)>,
    ) {
        let mut sums: BTreeMap<String, f64> = BTreeMap::new();
        for (name, value) in samples {
            let text = self.labels.value(label, name).unwrap_or(OTHERS);
            *sums.entry(text.into()).or_default() += value;
        }
        sums.iter().for_each(|(text, sum)| self.labelled(metric, label, text, sum));
    }

    /// A table of the ledger, without the one row that can shrink.
    fn bytes(&mut self, name: &str, direction: &str, label: &'static str, rows: &Table) {
        self.family(name, "counter", &format!("Bytes {direction}, by {label}."));
        let rows = rows.iter().filter(|row| row.name != Row::REST);
        let bytes = rows.map(|row| (&row.name, row.bits as f64 / 8.0));
        self.by_name(&format!("{name}_total"), label, bytes);
    }

    fn gauge(&mut self, name: &str, help: &str, value: impl Display) {
        self.family(name, "gauge", help);
        self.sample(name, value);
    }

    fn counter(&mut self, name: &str, help: &str, value: u64) {
        self.family(name, "counter", help);
        self.sample(&format!("{name}_total"), value);
    }
}
