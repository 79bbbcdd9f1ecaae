//! Where the bandwidth went, for people and as JSON.

mod text;

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use tickwire::ledger::{Ledger, Row};
use tickwire::session::{Warning, Warnings};

use crate::output::say;

/// The part of a server's life from its game's first tick until the last one had arrived.
#[derive(Default)]
pub struct Played {
    pub rate_hz: f64,
    pub ticks: u64,
    /// Everyone who ever joined.
    pub clients: u64,
    /// The sum over the ticks of the clients that were being served.
    pub client_ticks: u64,
    pub total_bits: u64,
    pub snapshot_bits: u64,
    pub is_interrupted: bool,
    pub warnings: Warnings,
}

#[derive(Serialize)]
pub struct Report {
    pub ticks: u64,
    pub rate_hz: f64,
    pub clients: u64,
    /// UDP payload, or without a socket, the packets' own bytes.
    sent_bytes: u64,
    kbit_per_second: Option<f64>,
    pub snapshot_bits_per_tick: Option<f64>,
    pub interrupted: bool,
    ledger: Tables,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<WarningLine>,
    /// What only some commands measure.
    #[serde(flatten)]
    extra: serde_json::Map<String, serde_json::Value>,
    #[serde(skip)]
    extra_lines: Vec<String>,
}

#[derive(Serialize)]
struct Tables {
    total_bits: u64,
    record_bits: u64,
    snapshot_bits: u64,
    packet_overhead_bits: u64,
    avoidable_overhead_bits: u64,
    overhead_finding: Option<String>,
    difference_records: u64,
    whole_records: u64,
    call_count: u64,
    components: Vec<Line>,
    fields: Vec<Line>,
    calls: Vec<Line>,
    entities: Option<Vec<Line>>,
    connections: Vec<Line>,
    overhead: Vec<Line>,
    subfields: Vec<Line>,
    call_fields: Vec<Line>,
    received: Received,
}

/// What clients sent.
#[derive(Serialize)]
struct Received {
    total_bits: u64,
    kinds: Vec<Line>,
    calls: Vec<Line>,
    connections: Vec<Line>,
}

#[derive(Serialize)]
struct Line {
    name: String,
    bits: u64,
    count: u64,
    /// For a client's row of what was received, its bits by kind.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    kinds: BTreeMap<String, u64>,
}

impl Line {
    fn new(name: impl Into<String>, bits: u64, count: u64) -> Self {
        Self { name: name.into(), bits, count, kinds: BTreeMap::new() }
    }
}

#[derive(Serialize)]
struct WarningLine {
    kind: String,
    count: u64,
    sentence: String,
}

impl Report {
    pub fn new(ledger: &Ledger, played: &Played) -> Self {
        let &Played { rate_hz, ticks, clients, client_ticks, .. } = played;
        let per_tick = played.snapshot_bits as f64 / client_ticks as f64;
        let kbit_per_second = played.total_bits as f64 / 1000.0 * rate_hz / ticks as f64;
        let received = ledger.received();
        let senders = received.connections().map(|(row, kinds)| Line {
            kinds: kinds.map(|kind| (kind.name.into_owned(), kind.bits)).collect(),
            ..Line::new(row.name, row.bits, row.count)
        });
        Self {
            ticks,
            rate_hz,
            clients,
            sent_bytes: ledger.total_bits() / 8,
            kbit_per_second: (ticks > 0).then_some(kbit_per_second),
            snapshot_bits_per_tick: (client_ticks > 0).then_some(per_tick),
            interrupted: played.is_interrupted,
            ledger: Tables {
                total_bits: ledger.total_bits(),
                record_bits: ledger.record_bits(),
                snapshot_bits: ledger.snapshot_bits(),
                packet_overhead_bits: ledger.packet_overhead_bits(),
                avoidable_overhead_bits: ledger.avoidable_overhead_bits(),
                overhead_finding: ledger.overhead_finding(),
                difference_records: ledger.difference_records(),
                whole_records: ledger.whole_records(),
                call_count: ledger.call_count(),
                components: lines(ledger.components()),
                fields: lines(ledger.fields()),
                calls: lines(ledger.calls()),
                entities: ledger.entities().map(lines),
                connections: lines(ledger.connections()),
                overhead: lines(ledger.overhead()),
                subfields: lines(ledger.subfields()),
                call_fields: lines(ledger.call_fields()),
                received: Received {
                    total_bits: received.total_bits(),
                    kinds: lines(received.kinds()),
                    calls: lines(received.calls()),
                    connections: dearest_first(senders.collect()),
                },
            },
            warnings: played.warnings.iter().map(warning_line).collect(),
            extra: serde_json::Map::new(),
            extra_lines: Vec::new(),
        }
    }

    /// Gives entities other names. Rows that then share a name become one.
    pub fn rename_entities(&mut self, rename: impl Fn(&str) -> Option<String>) {
        let Some(entities) = &mut self.ledger.entities else { return };
        let mut sums: HashMap<String, (u64, u64)> = HashMap::new();
        for line in entities.drain(..) {
            let sum = sums.entry(rename(&line.name).unwrap_or(line.name)).or_default();
            *sum = (sum.0 + line.bits, sum.1 + line.count);
        }
        let line = |(name, (bits, count))| Line::new(name, bits, count);
        *entities = dearest_first(sums.into_iter().map(line).collect());
    }

    /// Adds a figure to the JSON.
    pub fn add(&mut self, key: &str, value: impl Into<serde_json::Value>) {
        self.extra.insert(key.to_owned(), value.into());
    }

    /// Adds a line to the text's summary.
    pub fn add_line(&mut self, line: String) {
        self.extra_lines.push(line);
    }

    pub fn print(&self, as_json: bool) -> anyhow::Result<()> {
        if as_json {
            say(serde_json::to_string(self)?);
        } else {
            say(self.to_string().trim_end());
        }
        Ok(())
    }
}

fn lines<'a>(rows: impl Iterator<Item = Row<'a>>) -> Vec<Line> {
    dearest_first(rows.map(|row| Line::new(row.name, row.bits, row.count)).collect())
}

fn warning_line((warning, count): (Warning, u64)) -> WarningLine {
    WarningLine { kind: format!("{warning:?}"), count, sentence: warning.to_string() }
}

fn dearest_first(mut lines: Vec<Line>) -> Vec<Line> {
    lines.sort_by(|a, b| b.bits.cmp(&a.bits).then_with(|| a.name.cmp(&b.name)));
    lines
}

#[cfg(test)]
mod tests {
    use tickwire::harness::Harness;
    use tickwire::replication::Visibility;
    use tickwire::{LedgerDetail, Schema, Server};

    use super::*;

    #[test]
    fn a_warning_is_reported_with_its_count_and_the_way_out() {
        let server = Server::builder(Schema::builder().build().unwrap());
        let mut harness = Harness::new(server.ledger(LedgerDetail::Standard).build().unwrap(), 1);
        harness.join();
        for _ in 0..2 {
            let entity = harness.server.spawn();
            harness.server.set_visibility(entity, Visibility::NEARBY).unwrap();
        }
        harness.run(4);
        let played = Played { warnings: harness.server.warnings(), ..Played::default() };
        let report = Report::new(harness.server.ledger().unwrap(), &played);
        let text = report.to_string();
        assert!(text.contains("\nWarning    2 times: an entity is `NEARBY`"), "{text}");
        let json = serde_json::to_value(&report).unwrap();
        assert_eq!(json["warnings"][0]["kind"], "NearbyWithoutPosition");
        assert_eq!(json["warnings"][0]["count"], 2);
    }
}
