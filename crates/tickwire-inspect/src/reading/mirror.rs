//! A mirror's traffic and desyncs.

use serde::{Deserialize, Serialize};
use tickwire_core::mirror::MirrorStatus;

use super::Row;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub(crate) struct Mirror {
    pub objects: u64,
    pub desyncs: u64,
    pub objects_repaired: u64,
    pub fresh_copies: u64,
    pub traffic: Vec<Row>,
    pub reports: Vec<Report>,
    pub fallbacks: Vec<Fallback>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Report {
    pub sentence: String,
    pub followers: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Fallback {
    pub subject: String,
    pub desyncs: u32,
    pub sentence: String,
}

impl From<&MirrorStatus> for Mirror {
    fn from(MirrorStatus { stats, reports, fallbacks, .. }: &MirrorStatus) -> Self {
        let traffic = [
            ("hashes", stats.hash_bytes, stats.digests),
            ("repairs", stats.repair_bytes, stats.repairs),
            ("edits", stats.edit_bytes, stats.edits_accepted + stats.edits_refused),
            ("rota", stats.rota_bytes, 0),
            ("copies", stats.copy_bytes, stats.join_copies + stats.fresh_copies),
        ];
        let reports = reports.iter().map(|report| Report {
            sentence: report.to_string(),
            followers: report.followers.iter().map(ToString::to_string).collect(),
        });
        let fallbacks = fallbacks.iter().map(|fallback| Fallback {
            subject: format!("{} for {}", fallback.class, fallback.player),
            desyncs: fallback.desyncs,
            sentence: fallback.to_string(),
        });
        Self {
            objects: stats.objects,
            desyncs: stats.desyncs,
            objects_repaired: stats.objects_repaired,
            fresh_copies: stats.fresh_copies,
            traffic: traffic.map(|(name, bytes, count)| Row::new(name, bytes * 8, count)).into(),
            reports: reports.collect(),
            fallbacks: fallbacks.collect(),
        }
    }
}
