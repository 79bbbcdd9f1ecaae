//! Summing the counters of replication, which a server forgets when their player leaves.

use std::collections::HashMap;

use tickwire_core::replication::ReplicationStats;
use tickwire_core::{PlayerId, Server};

use crate::reading::{BaselineCounts, Baselines, Reading, Sharing};

#[derive(Debug, Default)]
pub(super) struct ReplicationCounter {
    sharing: Option<Sharing>,
    baselines: BaselineCounts,
    /// As of the last reading.
    players: HashMap<PlayerId, ReplicationStats>,
}

impl ReplicationCounter {
    /// `reading` must have its links already.
    pub fn read(&mut self, server: &Server, reading: &mut Reading) {
        let sharing = self.sharing.get_or_insert_with(Sharing::zero);
        let stats = |player| Some((player, server.replication_stats(player)?));
        let last =
            std::mem::replace(&mut self.players, server.players().filter_map(stats).collect());
        for (player, now) in &self.players {
            let before = last.get(player).copied().unwrap_or_default();
            sharing.add_player(&before, now);
            self.baselines.add_gain(BaselineCounts::read(&before), BaselineCounts::read(now));
        }
        reading.sharing = Some(sharing.clone());
        reading.links.baselines = Some(self.baselines);
        for link in &mut reading.links.links {
            let stats = link.player.and_then(|player| self.players.get(&PlayerId(player)));
            link.baselines = stats.map(Baselines::read);
        }
    }
}
