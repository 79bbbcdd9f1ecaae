//! The ledger's totals and tables.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tickwire_core::ledger;

/// Shared, so that a table whose total has not moved passes from one reading to the next.
pub(crate) type Table = Arc<[Row]>;

/// Bits by what they were for.
type Kinds = BTreeMap<Cow<'static, str>, u64>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Row {
    pub name: String,
    pub bits: u64,
    pub count: u64,
    /// How many rows this one sums, if it stands for the end of a long table.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub sums: Option<usize>,
    /// For a client's row of what was received, its bits by kind.
    #[serde(default, skip_serializing_if = "Kinds::is_empty")]
    #[cfg_attr(test, ts(as = "Option<Kinds>", optional))]
    pub kinds: Kinds,
}

impl Row {
    pub fn new(name: impl Into<String>, bits: u64, count: u64) -> Self {
        Self { name: name.into(), bits, count, sums: None, kinds: Kinds::new() }
    }

    pub fn sum<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Self {
        let (mut bits, mut count, mut sums) = (0u64, 0u64, 0usize);
        let mut kinds = Kinds::new();
        for row in rows {
            bits = bits.saturating_add(row.bits);
            count = count.saturating_add(row.count);
            sums = sums.saturating_add(row.sums.unwrap_or(1));
            for (kind, bits) in &row.kinds {
                let sum = kinds.entry(kind.clone()).or_default();
                *sum = sum.saturating_add(*bits);
            }
        }
        Self { name: format!("({sums} others)"), bits, count, sums: Some(sums), kinds }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub(crate) struct Ledger {
    pub total_bits: u64,
    pub record_bits: u64,
    pub snapshot_bits: u64,
    pub call_bits: u64,
    pub overhead_bits: u64,
    /// Transport overhead, acks and snapshot headers.
    pub packet_overhead_bits: Option<u64>,
    /// How many of those twice the `ticks_per_snapshot` would have saved.
    pub avoidable_overhead_bits: Option<u64>,
    /// Says so, if they are most of what was sent.
    pub overhead_finding: Option<String>,
    pub kbit_per_second: Option<f64>,
    /// Over the last four seconds.
    pub recent_kbit_per_second: Option<f64>,
    pub recent_received_kbit_per_second: Option<f64>,
    pub difference_records: u64,
    pub whole_records: u64,
    pub call_count: u64,
    pub components: Table,
    pub fields: Table,
    pub calls: Table,
    pub entities: Option<Table>,
    pub connections: Table,
    pub overhead: Table,
    pub subfields: Option<Table>,
    pub call_fields: Option<Table>,
    pub received: Option<Received>,
}

/// What clients have sent.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub(crate) struct Received {
    pub total_bits: u64,
    pub kinds: Table,
    pub calls: Table,
    pub connections: Table,
}

impl Ledger {
    /// Walks only the tables whose totals differ from those of `last`.
    pub fn read(ledger: &ledger::Ledger, last: Option<&Self>, with_entities: bool) -> Self {
        let (total_bits, record_bits) = (ledger.total_bits(), ledger.record_bits());
        let same_total = last.filter(|last| last.total_bits == total_bits);
        let same_records = last.filter(|last| last.record_bits == record_bits);
        let call_bits = ledger.calls().map(|row| row.bits).sum();
        let same_calls = last.filter(|last| last.call_bits == call_bits);
        let calls = reuse(same_calls.map(|last| &last.calls), ledger.calls());
        let entities = ledger.entities().filter(|_| with_entities);
        Self {
            total_bits,
            record_bits,
            snapshot_bits: ledger.snapshot_bits(),
            call_bits,
            overhead_bits: total_bits.saturating_sub(record_bits + call_bits),
            packet_overhead_bits: Some(ledger.packet_overhead_bits()),
            avoidable_overhead_bits: Some(ledger.avoidable_overhead_bits()),
            overhead_finding: ledger.overhead_finding(),
            kbit_per_second: ledger.kbit_per_second(),
            recent_kbit_per_second: None,
            recent_received_kbit_per_second: None,
            difference_records: ledger.difference_records(),
            whole_records: ledger.whole_records(),
            call_count: ledger.call_count(),
            components: reuse(same_records.map(|last| &last.components), ledger.components()),
            fields: reuse(same_records.map(|last| &last.fields), ledger.fields()),
            calls,
            entities: entities
                .map(|rows| reuse(same_records.and_then(|last| last.entities.as_ref()), rows)),
            connections: reuse(same_total.map(|last| &last.connections), ledger.connections()),
            overhead: reuse(same_total.map(|last| &last.overhead), ledger.overhead()),
            subfields: Some(reuse(
                same_records.and_then(|last| last.subfields.as_ref()),
                ledger.subfields(),
            )),
            call_fields: Some(reuse(
                same_calls.and_then(|last| last.call_fields.as_ref()),
                ledger.call_fields(),
            )),
            received: Some(Received::read(ledger.received())),
        }
    }

    /// Each table of what was sent, under its name in JSON.
    pub fn tables_mut(&mut self) -> [(&'static str, Option<&mut Table>); 8] {
        [
            ("components", Some(&mut self.components)),
            ("fields", Some(&mut self.fields)),
            ("calls", Some(&mut self.calls)),
            ("entities", self.entities.as_mut()),
            ("connections", Some(&mut self.connections)),
            ("overhead", Some(&mut self.overhead)),
            ("subfields", self.subfields.as_mut()),
            ("call_fields", self.call_fields.as_mut()),
        ]
    }
}

impl Received {
    fn read(received: &ledger::Received) -> Self {
        let connections = received.connections().map(|(row, kinds)| Row {
            kinds: kinds.map(|kind| (kind.name, kind.bits)).collect(),
            ..Row::new(row.name, row.bits, row.count)
        });
        Self {
            total_bits: received.total_bits(),
            kinds: reuse(None, received.kinds()),
            calls: reuse(None, received.calls()),
            connections: connections.collect(),
        }
    }

    /// Each table under its name in JSON.
    pub fn tables_mut(&mut self) -> [(&'static str, Option<&mut Table>); 3] {
        [
            ("kinds", Some(&mut self.kinds)),
            ("calls", Some(&mut self.calls)),
            ("connections", Some(&mut self.connections)),
        ]
    }
}

fn reuse<'a>(last: Option<&Table>, rows: impl Iterator<Item = ledger::Row<'a>>) -> Table {
    let walk = || rows.map(|row| Row::new(row.name, row.bits, row.count)).collect();
    last.cloned().unwrap_or_else(walk)
}

/// Sorts tables, dearest first, and sums the ends of long ones. It remembers its last work, so
/// that a table that has not moved is not sorted again.
#[derive(Debug)]
pub(crate) struct TableCutter {
    max_rows: usize,
    last: [Option<(Table, Table)>; 8],
}

impl TableCutter {
    pub fn top_rows() -> Self {
        Self { max_rows: 256, last: Default::default() }
    }

    pub fn all_rows() -> Self {
        Self { max_rows: usize::MAX, last: Default::default() }
    }

    pub fn cut(&mut self, ledger: &mut Ledger) {
        for ((_, table), last) in ledger.tables_mut().into_iter().zip(&mut self.last) {
            let known = last.take();
            let Some(table) = table else { continue };
            let known = known.filter(|(whole, _)| Arc::ptr_eq(whole, table));
            let (_, done) =
                last.insert(known.unwrap_or_else(|| (table.clone(), cut(table, self.max_rows))));
            *table = done.clone();
        }
        let received = ledger.received.iter_mut().flat_map(Received::tables_mut);
        for table in received.filter_map(|(_, table)| table) {
            *table = cut(table, self.max_rows);
        }
    }
}

fn cut(table: &[Row], max_rows: usize) -> Table {
    let mut rows: Vec<&Row> = table.iter().collect();
    rows.sort_unstable_by_key(|&row| (row.sums.is_some(), std::cmp::Reverse(row.bits), &row.name));
    let (top, rest) = rows.split_at(max_rows.min(rows.len()));
    let sum = (!rest.is_empty()).then(|| Row::sum(rest.iter().copied()));
    top.iter().copied().cloned().chain(sum).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_entities(count: u64) -> Ledger {
        let rows = (1..=count).map(|n| Row::new(n.to_string(), n, 1));
        Ledger { entities: Some(rows.collect()), ..Ledger::default() }
    }

    #[test]
    fn a_long_table_keeps_its_dearest_rows_and_its_total() {
        let mut ledger = with_entities(1000);
        TableCutter::top_rows().cut(&mut ledger);
        let rows = ledger.entities.unwrap();
        assert_eq!((rows[0].bits, rows[255].bits, &*rows[256].name), (1000, 745, "(744 others)"));
        assert_eq!(Row::sum(&*rows).bits, 500_500);
    }

    #[test]
    fn the_clients_at_the_end_of_a_long_table_are_summed_by_kind() {
        let kinds = Kinds::from([("inputs".into(), 5), ("acks".into(), 3)]);
        let client = |n: u64| Row { kinds: kinds.clone(), ..Row::new(n.to_string(), 8, 1) };
        let received =
            Received { connections: (0..266).map(client).collect(), ..Received::default() };
        let mut ledger = Ledger { received: Some(received), ..Ledger::default() };
        TableCutter::top_rows().cut(&mut ledger);
        let rest = &ledger.received.unwrap().connections[256];
        assert_eq!((rest.bits, rest.kinds["inputs"], rest.kinds["acks"]), (80, 50, 30));
    }

    #[test]
    fn a_table_that_has_not_moved_is_not_sorted_again() {
        let mut cutter = TableCutter::top_rows();
        let mut ledgers = [with_entities(3), with_entities(3), with_entities(3)];
        ledgers[1].entities = ledgers[0].entities.clone();
        let [first, same, other] = ledgers.map(|mut ledger| {
            cutter.cut(&mut ledger);
            ledger.entities.unwrap()
        });
        assert!(Arc::ptr_eq(&first, &same) && !Arc::ptr_eq(&first, &other));
    }
}
