//! One line of a ledger table.

use std::borrow::Cow;

/// The row that sums the subjects who have none of their own.
pub(super) const OTHERS: &str = "(others)";

/// What one component, field, call, entity or connection has cost.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Row<'a> {
    /// What the bits were spent on.
    pub name: Cow<'a, str>,
    /// The bits sent, summed over recipients.
    pub bits: u64,
    /// How many times it was sent. For a connection, the packets sent to it.
    pub count: u64,
}

impl Row<'_> {
    /// The name of the row for bits of messages that are in no whole one. It is the only row that
    /// shrinks as a large message is completed.
    pub const REST: &'static str = "(in no whole message)";

    /// Bits per time sent. `None` when it was never sent.
    pub fn mean_bits(&self) -> Option<f64> {
        (self.count > 0).then(|| self.bits as f64 / self.count as f64)
    }
}

/// A row without its name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tally {
    pub(crate) bits: u64,
    pub(crate) count: u64,
}

impl Tally {
    #[inline]
    pub(crate) fn add(&mut self, bits: u64, count: u64) {
        self.bits += bits;
        self.count += count;
    }

    pub(super) fn without(self, other: Self) -> Self {
        let count = self.count.saturating_sub(other.count);
        Self { bits: self.bits.saturating_sub(other.bits), count }
    }

    pub(super) fn named<'a>(self, name: impl Into<Cow<'a, str>>) -> Row<'a> {
        Row { name: name.into(), bits: self.bits, count: self.count }
    }
}

pub(super) fn sum_bits(tallies: &[Tally]) -> u64 {
    tallies.iter().map(|tally| tally.bits).sum()
}

/// Leaves out what was never sent.
pub(super) fn listed<'a>(
    tallies: impl Iterator<Item = (&'a str, Tally)>,
) -> impl Iterator<Item = Row<'a>> {
    tallies.filter(|(_, tally)| *tally != Tally::default()).map(|(name, tally)| tally.named(name))
}

/// What `rows` leave of `total_bits`, if anything.
pub(super) fn remainder<'a>(
    total_bits: u64,
    rows: impl Iterator<Item = Row<'a>>,
) -> Option<Row<'a>> {
    let bits = total_bits.saturating_sub(rows.map(|row| row.bits).sum());
    (bits > 0).then(|| Tally { bits, count: 0 }.named(Row::REST))
}
