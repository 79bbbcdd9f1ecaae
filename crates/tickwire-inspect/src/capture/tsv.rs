//! A reading's tables for a spreadsheet. The page has the same rules in `panel/src/tsv.ts`.

use std::fmt::Display;

use crate::reading::Reading;

/// The ledger's tables as one, then those of links, alerts and warnings, each after an empty line.
pub(super) fn tables(reading: &Reading) -> String {
    let mut costs = Vec::new();
    if let Some(mut ledger) = reading.ledger.clone() {
        for (table, rows) in ledger.tables_mut() {
            costs.extend(rows.iter().flat_map(|rows| rows.iter()).map(|row| {
                let mean = number((row.count > 0).then(|| row.bits as f64 / row.count as f64));
                format!("{table}\t{}\t{}\t{}\t{mean}\n", text(&row.name), row.bits, row.count)
            }));
        }
    }
    let links = reading.links.links.iter().map(|link| {
        let (counters, report) = (link.counters, link.peer_report);
        let cells = [
            text(&link.name),
            number(link.lanes.round_trip_ms),
            number(link.lanes.jitter_ms),
            number(counters.map(|counters| counters.reliable_sent)),
            number(counters.map(|counters| counters.resent)),
            number(counters.map(|counters| counters.inbound_expected)),
            number(counters.map(|counters| counters.inbound_missing)),
            number(report.map(|report| report.expected)),
            number(report.map(|report| report.missing)),
        ];
        cells.join("\t") + "\n"
    });
    let alerts = reading.alerts.log.iter().map(|alert| {
        let event = if alert.cleared { "cleared" } else { "fired" };
        let (rule, sentence) = (text(&alert.rule), text(&alert.sentence));
        format!("{rule}\t{}\t{event}\t{sentence}\n", alert.at_ms as f64 / 1000.0)
    });
    let warnings = reading.warnings.iter().map(|row| {
        let (kind, sentence) = (text(&row.kind), text(&row.sentence));
        format!("{kind}\t{}\t{}\t{sentence}\n", row.end.name(), row.count)
    });
    let link_heading = "link\tround_trip_ms\tjitter_ms\treliable_sent\tresent\t\
        inbound_expected\tinbound_missing\toutbound_expected\toutbound_missing";
    let tables = [
        ("table\tname\tbits\tcount\tmean_bits", costs.concat()),
        (link_heading, links.collect()),
        ("alert\tseconds\tevent\tsentence", alerts.collect()),
        ("warning\tend\tcount\tsentence", warnings.collect()),
    ];
    let filled = tables.iter().filter(|(_, rows)| !rows.is_empty());
    filled.map(|(heading, rows)| format!("{heading}\n{rows}")).collect::<Vec<_>>().join("\n")
}

fn number(value: Option<impl Display>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn text(name: &str) -> String {
    let mut text = name.replace(char::is_control, " ");
    // A spreadsheet runs a cell that starts with one of these as a formula, even in quotes.
    if text.trim_start().starts_with(['=', '+', '-', '@']) {
        text.insert(0, '\'');
    }
    if text.contains('"') { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
}
