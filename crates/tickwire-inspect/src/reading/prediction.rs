//! Input buffers and rollbacks.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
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
#[serde(default)]
pub(crate) struct Rollbacks {
    pub total: u64,
    pub causes: Vec<Count>,
    pub fields: Vec<Count>,
    /// Sentences, oldest first.
    pub recent: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Count {
    pub name: String,
    pub count: u64,
}
