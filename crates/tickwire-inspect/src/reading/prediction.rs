//! Input buffers and rollbacks.

use serde::{Deserialize, Serialize};
use tickwire_core::PlayerId;
use tickwire_core::prediction::{self, InputStats};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub(crate) struct InputRow {
    pub name: String,
    pub in_hand_ticks: Option<f32>,
    pub target_ticks: f32,
    pub played: u64,
    pub starved: u64,
    pub late: u64,
    pub refused: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub(crate) struct Rollbacks {
    pub total: u64,
    pub causes: Vec<Count>,
    pub fields: Vec<Count>,
    /// Sentences, oldest first.
    pub recent: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Count {
    pub name: String,
    pub count: u64,
}

impl InputRow {
    pub fn read(player: PlayerId, stats: InputStats) -> Self {
        let InputStats { in_hand_ticks, target_ticks, played, starved, late, refused, .. } = stats;
        Self {
            name: player.to_string(),
            in_hand_ticks,
            target_ticks,
            played,
            starved,
            late,
            refused,
        }
    }
}

impl From<&prediction::Rollbacks> for Rollbacks {
    fn from(rollbacks: &prediction::Rollbacks) -> Self {
        Self {
            total: rollbacks.count(),
            causes: most_first(rollbacks.by_cause()),
            fields: most_first(rollbacks.by_field()),
            recent: rollbacks.recent().map(ToString::to_string).collect(),
        }
    }
}

fn most_first(counts: impl Iterator<Item = (impl ToString, u64)>) -> Vec<Count> {
    let counts = counts.filter(|&(_, count)| count > 0);
    let mut counts: Vec<_> =
        counts.map(|(name, count)| Count { name: name.to_string(), count }).collect();
    counts.sort_by_key(|row| std::cmp::Reverse(row.count));
    counts
}
