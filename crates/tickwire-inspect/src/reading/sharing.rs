//! How much of a server's encoding its players shared, and why the rest was not.

use serde::{Deserialize, Serialize};
use tickwire_core::replication::{ReplicationStats, Unshared};

/// Summed over the session's players, those who have left included.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub(crate) struct Sharing {
    /// Records copied from an encoding that players share.
    pub shared_records: u64,
    /// A row for every cause, always in the same order.
    pub unshared: Vec<UnsharedRow>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub(crate) struct UnsharedRow {
    /// The name of the `Unshared` variant.
    pub cause: String,
    /// How often an entity was worked out for one player alone.
    pub count: u64,
}

impl Sharing {
    pub fn zero() -> Self {
        let row = |cause| UnsharedRow { cause: format!("{cause:?}"), count: 0 };
        Self { shared_records: 0, unshared: Unshared::ALL.iter().map(row).collect() }
    }

    /// Adds what one player's counters have gained.
    pub fn add_player(&mut self, before: &ReplicationStats, now: &ReplicationStats) {
        self.shared_records += now.shared_records.saturating_sub(before.shared_records);
        for (row, &cause) in self.unshared.iter_mut().zip(Unshared::ALL) {
            row.count += now.unshared.count(cause).saturating_sub(before.unshared.count(cause));
        }
    }

    /// Adds what one session's counters have gained.
    pub fn add_session(&mut self, before: &Self, now: &Self) {
        self.shared_records += now.shared_records - before.shared_records;
        let rows = before.unshared.iter().zip(&now.unshared);
        for (row, (before, now)) in self.unshared.iter_mut().zip(rows) {
            row.count += now.count - before.count;
        }
    }
}
