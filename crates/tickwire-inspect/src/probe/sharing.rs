//! Summing the counters of sharing, which a server forgets when their player leaves.

use std::collections::HashMap;

use tickwire_core::replication::ReplicationStats;
use tickwire_core::{PlayerId, Server};

use crate::reading::Sharing;

#[derive(Debug, Default)]
pub(super) struct SharingCounter {
    sum: Option<Sharing>,
    /// As of the last reading.
    players: HashMap<PlayerId, ReplicationStats>,
}

impl SharingCounter {
    pub fn read(&mut self, server: &Server) -> Sharing {
        let sum = self.sum.get_or_insert_with(Sharing::zero);
        let stats = |player| Some((player, server.replication_stats(player)?));
        let last =
            std::mem::replace(&mut self.players, server.players().filter_map(stats).collect());
        for (player, now) in &self.players {
            sum.add_player(&last.get(player).copied().unwrap_or_default(), now);
        }
        sum.clone()
    }
}
