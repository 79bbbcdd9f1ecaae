//! What a player's snapshots are coded against, and what losses have cost.

use serde::{Deserialize, Serialize};
use tickwire_core::replication::{BaselineMode, ReplicationStats};

/// One player's, since that player joined.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub(crate) struct Baselines {
    /// The name of the `BaselineMode` variant.
    pub mode: String,
    #[serde(flatten)]
    pub counts: BaselineCounts,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub(crate) struct BaselineCounts {
    /// Changes of mode.
    pub switches: u64,
    /// Snapshots of which a packet was lost.
    pub snapshots_lost: u64,
    /// Snapshots that arrived and could not be read, because their baseline was lost.
    pub snapshots_orphaned: u64,
}

impl Baselines {
    pub fn read(stats: &ReplicationStats) -> Self {
        Self { mode: Self::mode_name(stats.baseline_mode), counts: BaselineCounts::read(stats) }
    }

    pub fn mode_name(mode: BaselineMode) -> String {
        format!("{mode:?}")
    }
}

impl BaselineCounts {
    pub fn read(stats: &ReplicationStats) -> Self {
        Self {
            switches: stats.baseline_switches,
            snapshots_lost: stats.snapshots_lost,
            snapshots_orphaned: stats.snapshots_orphaned,
        }
    }

    /// Adds what a player's or a session's counts have gained.
    pub fn add_gain(&mut self, before: Self, now: Self) {
        self.switches += now.switches.saturating_sub(before.switches);
        self.snapshots_lost += now.snapshots_lost.saturating_sub(before.snapshots_lost);
        self.snapshots_orphaned += now.snapshots_orphaned.saturating_sub(before.snapshots_orphaned);
    }
}
