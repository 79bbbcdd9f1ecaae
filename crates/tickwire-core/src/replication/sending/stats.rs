//! What one player is being sent, and what is waiting.

/// How replication to one player is going.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReplicationStats {
    /// Snapshots sent, of one packet or several.
    pub snapshots: u64,
    /// Snapshots left out because the link or the budget had no room.
    pub snapshots_skipped: u64,
    /// Entities whose change the last snapshot held back, for the budget or for their distance.
    pub held_back: u64,
    /// The same, summed over all snapshots.
    pub held_back_total: u64,
    /// How long the longest of those has been waiting.
    pub longest_wait_ticks: u64,
    /// Entities or groups sent reliably because they were larger than a packet.
    pub large_records: u64,
}
