//! What one player is being sent, and what is waiting.

use crate::replication::options::BaselineMode;

/// Why an entity could not go to a player in a run that others share.
///
/// Each such exception costs the server several times what a shared record does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Unshared {
    /// It has private components, and the player owns it or has had one revealed.
    Private,
    /// The player owns it, so it has an acknowledged baseline where the rest have a newer one.
    Owned,
    /// It has come into the player's sight, and the player has yet to acknowledge it.
    Arriving,
    /// It has left the player's sight, likewise.
    Leaving,
    /// It is in a [group](crate::Server::group).
    Grouped,
    /// It is distant, or was held back lately, and so has a baseline of its own.
    HeldBack,
    /// It has a large value.
    Large,
    /// Not everything fitted the player's budget, so each entity was ranked.
    OverBudget,
}

impl Unshared {
    /// Every cause.
    pub const ALL: &[Self] = &[
        Self::Private,
        Self::Owned,
        Self::Arriving,
        Self::Leaving,
        Self::Grouped,
        Self::HeldBack,
        Self::Large,
        Self::OverBudget,
    ];
}

/// How often each cause of [`Unshared`] has occurred.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct UnsharedCounts(pub(super) [u64; Unshared::ALL.len()]);

impl UnsharedCounts {
    /// How often one cause has.
    pub fn count(&self, cause: Unshared) -> u64 {
        self.0[cause as usize]
    }
}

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
    /// Records copied from an encoding that every player with the same baseline shares.
    pub shared_records: u64,
    /// Entities that were worked out for this player alone.
    pub unshared: UnsharedCounts,
    /// What snapshots are coded against at present.
    pub baseline_mode: BaselineMode,
    /// How often that has changed.
    pub baseline_switches: u64,
    /// Snapshots of which a packet was lost.
    pub snapshots_lost: u64,
    /// Snapshots that arrived and could not be read, because their baseline was lost.
    pub snapshots_orphaned: u64,
}
