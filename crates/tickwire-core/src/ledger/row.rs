//! One line of a ledger table.

use std::borrow::Cow;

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

    pub(super) fn named<'a>(self, name: impl Into<Cow<'a, str>>) -> Row<'a> {
        Row { name: name.into(), bits: self.bits, count: self.count }
    }
}
