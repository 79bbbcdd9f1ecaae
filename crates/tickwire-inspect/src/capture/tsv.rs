//! A reading's tables for a spreadsheet. The page has the same rules in `panel/src/tsv.ts`.

use std::fmt::Display;

use crate::reading::{BaselineCounts, Baselines, Link, Reading, Sharing, Table};

/// The tables of what was sent as one, and then each of the others after an empty line.
pub(super) fn tables(reading: &Reading) -> String {
    let mut ledger = reading.ledger.clone().unwrap_or_default();
    let mut received = ledger.received.take().unwrap_or_default();
    let senders = received.connections.iter().flat_map(|row| {
        let name = text(&row.name);
        row.kinds.iter().map(move |(kind, bits)| format!("{name}\t{}\t{bits}\n", text(kind)))
    });
    let senders = senders.collect();
    let findings = ledger.overhead_finding.iter().map(|it| format!("overhead\t{}\n", text(it)));
    let findings = findings.collect();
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
        ("table\tname\tbits\tcount\tmean_bits", costs(ledger.tables_mut())),
        (link_heading, links.collect()),
        ("alert\tseconds\tevent\tsentence", alerts.collect()),
        ("warning\tend\tcount\tsentence", warnings.collect()),
        ("finding\tsentence", findings),
        ("received\tname\tbits\tcount\tmean_bits", costs(received.tables_mut())),
        ("sender\tkind\tbits", senders),
        ("sharing\tcount\tshare", reading.sharing.iter().map(sharing).collect()),
        (
            "baselines\tmode\tswitches\tsnapshots_lost\tsnapshots_orphaned",
            reading.links.links.iter().filter_map(baselines).collect(),
        ),
    ];
    let filled = tables.iter().filter(|(_, rows)| !rows.is_empty());
    filled.map(|(heading, rows)| format!("{heading}\n{rows}")).collect::<Vec<_>>().join("\n")
}

fn costs<const N: usize>(tables: [(&str, Option<&mut Table>); N]) -> String {
    let lines = tables.iter().flat_map(|(table, rows)| {
        rows.iter().flat_map(|rows| rows.iter()).map(move |row| {
            let mean = ratio(row.bits, row.count);
            format!("{table}\t{}\t{}\t{}\t{mean}\n", text(&row.name), row.bits, row.count)
        })
    });
    lines.collect()
}

fn sharing(sharing: &Sharing) -> String {
    let causes = sharing.unshared.iter().map(|row| (&*row.cause, row.count));
    let rows = [("Shared", sharing.shared_records)].into_iter().chain(causes);
    let all = rows.clone().fold(0, |sum: u64, (_, count)| sum.saturating_add(count));
    rows.map(|(name, count)| format!("{}\t{count}\t{}\n", text(name), ratio(count, all))).collect()
}

fn baselines(link: &Link) -> Option<String> {
    let Baselines { mode, counts } = link.baselines.as_ref()?;
    let BaselineCounts { switches, snapshots_lost, snapshots_orphaned } = counts;
    let (name, mode) = (text(&link.name), text(mode));
    Some(format!("{name}\t{mode}\t{switches}\t{snapshots_lost}\t{snapshots_orphaned}\n"))
}

fn ratio(part: u64, whole: u64) -> String {
    number((whole > 0).then(|| part as f64 / whole as f64))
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
