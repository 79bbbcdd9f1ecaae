//! One decoded snapshot, and what the budget kept out of snapshots.

use serde::{Deserialize, Serialize};
use tickwire_core::PlayerId;
use tickwire_core::replication::{DecodedRecord, DecodedSnapshot};

const MAX_VALUE_CHARS: usize = 1024;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub(crate) struct Snapshot {
    pub player: Option<u64>,
    pub tick: Option<u64>,
    pub size_bytes: usize,
    pub removals: Vec<String>,
    /// How many records it has, of which a stream and a capture list only the first.
    pub record_count: usize,
    pub records: Vec<Record>,
    /// Why decoding stopped early.
    pub error: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "SnapshotRecord"))]
pub(crate) struct Record {
    pub entity: String,
    pub component: String,
    /// `None` for a record sent whole.
    pub baseline: Option<u64>,
    pub bits: usize,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Field {
    pub name: String,
    pub value: String,
    pub bits: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub(crate) struct HeldBack {
    pub name: String,
    pub entities: u64,
    pub longest_ms: f64,
    pub snapshots_skipped: u64,
    pub longest: Vec<Wait>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Wait {
    pub entity: String,
    pub waited_ms: f64,
}

impl Snapshot {
    pub fn new(player: PlayerId, decoded: DecodedSnapshot) -> Self {
        let removals = decoded.removals.iter().map(|removal| {
            format!("{}{}", removal.index, if removal.is_hidden { " (hidden)" } else { "" })
        });
        Self {
            player: Some(player.0),
            tick: decoded.tick.map(|tick| tick.0),
            size_bytes: decoded.size_bytes,
            removals: removals.collect(),
            record_count: decoded.records.len(),
            records: decoded.records.into_iter().map(Record::from).collect(),
            error: decoded.error,
        }
    }
}

impl From<DecodedRecord> for Record {
    fn from(record: DecodedRecord) -> Self {
        let fields = record.fields.into_iter().map(|field| Field {
            name: field.name,
            value: field.value.to_string().chars().take(MAX_VALUE_CHARS).collect(),
            bits: field.bits,
        });
        Self {
            entity: record.entity.to_string(),
            component: record.component,
            baseline: record.baseline.map(|tick| tick.0),
            bits: record.bits,
            fields: fields.collect(),
        }
    }
}
