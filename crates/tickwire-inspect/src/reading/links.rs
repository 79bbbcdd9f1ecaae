//! Each connection, and the session as a whole.

use serde::{Deserialize, Serialize};
use tickwire_core::PlayerId;
use tickwire_core::link::LinkStats;
use tickwire_core::transport::PathKind;

use super::{BaselineCounts, Baselines, millis};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub(crate) struct Links {
    /// The worst round trip and jitter, the pooled shares of resends and inbound loss, and the
    /// outbound loss of `outbound_link`.
    pub session: Lanes,
    pub outbound_link: Option<String>,
    /// On a server, summed over its players, those who have left included.
    pub baselines: Option<BaselineCounts>,
    pub links: Vec<Link>,
}

/// The shares are of one interval: since the last reading, or between the peer's last two reports.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub(crate) struct Lanes {
    pub round_trip_ms: Option<f64>,
    pub jitter_ms: Option<f64>,
    pub resent_share: Option<f32>,
    pub lost_inbound_share: Option<f32>,
    pub lost_outbound_share: Option<f32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub(crate) struct Link {
    /// Changes when the player reconnects, as the counters then start again.
    pub id: String,
    pub player: Option<u64>,
    pub name: String,
    #[serde(flatten)]
    pub lanes: Lanes,
    /// While its acks have stopped, for how long that has been known. It then has no round trip.
    pub unanswered_ms: Option<u64>,
    pub is_relayed: bool,
    pub counters: Option<Counters>,
    pub peer_report: Option<PeerReport>,
    /// Only a server knows.
    pub baselines: Option<Baselines>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Counters {
    pub reliable_sent: u64,
    pub resent: u64,
    pub inbound_expected: u64,
    pub inbound_missing: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct PeerReport {
    pub expected: u64,
    pub missing: u64,
}

impl Link {
    /// `player` is who is at the far end, which for a client is nobody but the server.
    pub fn read(player: Option<PlayerId>, stats: &LinkStats) -> Self {
        Self {
            id: stats.connection.to_string(),
            player: player.map(|player| player.0),
            name: player.map_or("the server".into(), |player| player.to_string()),
            lanes: Lanes {
                round_trip_ms: stats.rtt.filter(|_| !stats.stalled).map(millis),
                jitter_ms: stats.rtt_deviation.filter(|_| !stats.stalled).map(millis),
                ..Lanes::default()
            },
            unanswered_ms: stats.stalled.then_some(0),
            is_relayed: stats.path == PathKind::Relayed,
            counters: stats.counters.map(|counters| Counters {
                reliable_sent: counters.reliable_sent,
                resent: counters.resent,
                inbound_expected: counters.inbound_expected,
                inbound_missing: counters.inbound_missing,
            }),
            peer_report: stats
                .peer_report
                .map(|report| PeerReport { expected: report.expected, missing: report.missing }),
            baselines: None,
        }
    }
}
