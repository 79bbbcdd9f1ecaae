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
        let tables = [
            ("Component", &ledger.components[..], MAX_SCHEMA_ROWS),
            ("Field", &ledger.fields, MAX_SCHEMA_ROWS),
            ("Entity", entities, MAX_SUBJECT_ROWS),
            ("Call", &ledger.calls, MAX_SCHEMA_ROWS),
            ("Overhead", &ledger.overhead, MAX_SCHEMA_ROWS),
            ("Connection", &ledger.connections, MAX_SUBJECT_ROWS),
        ];
        let shown = tables.iter().flat_map(|(_, lines, max_rows)| lines.iter().take(*max_rows));
        let width = shown.map(|line| line.name.chars().count()).fold(20, usize::max).min(48);
        for (title, lines, max_rows) in tables.into_iter().filter(|table| !table.1.is_empty()) {
            writeln!(
                f,
                "\n{title:width$} {:>15} {:>6} {:>12} {:>8}",
                "bits", "share", "count", "mean"
            )?;
            self.table(f, lines, max_rows, width)?;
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
        self.warnings.iter().try_for_each(|warning| match warning.count {
            1 => writeln!(f, "Warning    once: {}", warning.sentence),
            count => writeln!(f, "Warning    {} times: {}", grouped(count), warning.sentence),
        })
    }

    fn table(
        &self,
        f: &mut Formatter<'_>,
        lines: &[Line],
        max_rows: usize,
        width: usize,
    ) -> fmt::Result {
        let own = lines.iter().filter(|line| line.name != LEDGER_OTHERS);
        let top: Vec<_> = own.clone().take(max_rows).collect();
        let summed = lines.iter().find(|line| line.name == LEDGER_OTHERS);
        let rest: Vec<_> = own.skip(max_rows).chain(summed).collect();
        let rest = (!rest.is_empty()).then(|| Line {
            name: match summed {
                Some(_) => LEDGER_OTHERS.into(),
                None => format!("({} more)", grouped(rest.len() as u64)),
            },
            bits: rest.iter().map(|line| line.bits).sum(),
            count: rest.iter().map(|line| line.count).sum(),
        });
        let shown = top.into_iter().chain(&rest);
        let dearest = shown.clone().map(|line| line.bits).fold(1, u64::max);
        for line in shown {
            let bits = line.bits as f64;
            let share = 100.0 * bits / self.ledger.total_bits.max(1) as f64;
            let mean = match line.count {
                0 => "-".to_owned(),
                count => format!("{:.1}", bits / count as f64),
            };
            let bar = "#".repeat((BAR_CHARS * bits / dearest as f64).round() as usize);
            let (name, bits, count) =
                (one_line(&line.name), grouped(line.bits), grouped(line.count));
            let row =
                format!("{name:width$} {bits:>15} {share:>5.1}% {count:>12} {mean:>8}  {bar}");
            writeln!(f, "{}", row.trim_end())?;
        }
        Ok(())
    }
}

fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}
