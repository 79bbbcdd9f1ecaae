//! The report as tables for a terminal.

use std::fmt::{self, Formatter};

use super::{Line, Report};
use crate::output::one_line;

/// For tables whose length follows the schema.
const MAX_SCHEMA_ROWS: usize = 30;
/// For tables whose length follows the match.
const MAX_SUBJECT_ROWS: usize = 8;
/// The ledger's own sum of rows, which does not say how many.
const LEDGER_OTHERS: &str = "(others)";
const BAR_CHARS: f64 = 20.0;

impl fmt::Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let ledger = &self.ledger;
        let entities = ledger.entities.as_deref().unwrap_or_default();
        let (sent, received) = (ledger.total_bits, &ledger.received);
        let tables = [
            ("Component", &ledger.components[..], sent, MAX_SCHEMA_ROWS),
            ("Field", &ledger.fields, sent, MAX_SCHEMA_ROWS),
            ("Subfield", &ledger.subfields, sent, MAX_SCHEMA_ROWS),
            ("Entity", entities, sent, MAX_SUBJECT_ROWS),
            ("Call", &ledger.calls, sent, MAX_SCHEMA_ROWS),
            ("Call field", &ledger.call_fields, sent, MAX_SCHEMA_ROWS),
            ("Overhead", &ledger.overhead, sent, MAX_SCHEMA_ROWS),
            ("Connection", &ledger.connections, sent, MAX_SUBJECT_ROWS),
            ("Received", &received.kinds, received.total_bits, MAX_SCHEMA_ROWS),
            ("Received call", &received.calls, received.total_bits, MAX_SCHEMA_ROWS),
            ("Received from", &received.connections, received.total_bits, MAX_SUBJECT_ROWS),
        ];
        let shown = tables.iter().flat_map(|(_, lines, _, max_rows)| lines.iter().take(*max_rows));
        let width = shown.map(|line| line.name.chars().count()).fold(20, usize::max).min(48);
        for (title, lines, total_bits, max_rows) in tables.into_iter().filter(|it| !it.1.is_empty())
        {
            writeln!(
                f,
                "\n{title:width$} {:>15} {:>6} {:>12} {:>8}",
                "bits", "share", "count", "mean"
            )?;
            table(f, lines, total_bits, max_rows, width)?;
        }
        writeln!(f)?;
        // Last, where it stays on the screen.
        self.summary(f)
    }
}

impl Report {
    fn summary(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let ledger = &self.ledger;
        let seconds = self.ticks as f64 / self.rate_hz;
        let clients = if self.clients == 1 { "client" } else { "clients" };
        let early = if self.interrupted { ", stopped early" } else { "" };
        let (ticks, rate, count) = (grouped(self.ticks), self.rate_hz, grouped(self.clients));
        writeln!(
            f,
            "Played     {ticks} ticks at {rate} Hz ({seconds:.1} s) to {count} {clients}{early}"
        )?;
        write!(f, "Sent       {} bytes", grouped(self.sent_bytes))?;
        match self.kbit_per_second {
            Some(rate) => writeln!(f, ", {rate:.1} kbit/s while playing")?,
            None => writeln!(f)?,
        }
        writeln!(f, "Received   {} bytes", grouped(ledger.received.total_bits / 8))?;
        let (difference, whole) =
            (grouped(ledger.difference_records), grouped(ledger.whole_records));
        writeln!(f, "Records    {difference} as a difference, {whole} whole")?;
        if ledger.call_count > 0 {
            writeln!(f, "Calls      {}", grouped(ledger.call_count))?;
        }
        if let Some(bits) = self.snapshot_bits_per_tick {
            let rate = bits * self.rate_hz / 1000.0;
            writeln!(f, "Snapshots  {bits:.1} bits per tick and client ({rate:.1} kbit/s)")?;
        }
        self.extra_lines.iter().try_for_each(|line| writeln!(f, "{line}"))?;
        if let Some(finding) = &ledger.overhead_finding {
            writeln!(f, "Overhead   {}", finding.replace(". ", ".\n           "))?;
        }
        self.warnings.iter().try_for_each(|warning| match warning.count {
            1 => writeln!(f, "Warning    once: {}", warning.sentence),
            count => writeln!(f, "Warning    {} times: {}", grouped(count), warning.sentence),
        })
    }
}

/// A row's share is of `total_bits`.
fn table(
    f: &mut Formatter<'_>,
    lines: &[Line],
    total_bits: u64,
    max_rows: usize,
    width: usize,
) -> fmt::Result {
    let own = lines.iter().filter(|line| line.name != LEDGER_OTHERS);
    let top: Vec<_> = own.clone().take(max_rows).collect();
    let summed = lines.iter().find(|line| line.name == LEDGER_OTHERS);
    let rest: Vec<_> = own.skip(max_rows).chain(summed).collect();
    let rest = (!rest.is_empty()).then(|| {
        let name = match summed {
            Some(_) => LEDGER_OTHERS.into(),
            None => format!("({} more)", grouped(rest.len() as u64)),
        };
        Line::new(name, rest.iter().map(|it| it.bits).sum(), rest.iter().map(|it| it.count).sum())
    });
    let shown = top.into_iter().chain(&rest);
    let dearest = shown.clone().map(|line| line.bits).fold(1, u64::max);
    for line in shown {
        let bits = line.bits as f64;
        let share = 100.0 * bits / total_bits.max(1) as f64;
        let mean = match line.count {
            0 => "-".to_owned(),
            count => format!("{:.1}", bits / count as f64),
        };
        let bar = "#".repeat((BAR_CHARS * bits / dearest as f64).round() as usize);
        let (name, bits, count) = (one_line(&line.name), grouped(line.bits), grouped(line.count));
        let row = format!("{name:width$} {bits:>15} {share:>5.1}% {count:>12} {mean:>8}  {bar}");
        writeln!(f, "{}", row.trim_end())?;
    }
    Ok(())
}

fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}
