//! What every stage reads.

use super::baseline::Offer;
use crate::replication::codec::model::Model;
use crate::replication::interest::{Interest, Reshaped};
use crate::replication::options::ReplicationOptions;
use crate::replication::snapshots::{Cadence, SnapshotId};
use crate::replication::world::EntityStore;

/// One committed snapshot, as all workers see it.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub(super) world: &'a EntityStore,
    pub(super) interest: &'a Interest,
    pub(super) reshaped: &'a Reshaped,
    pub(super) built_in: &'a Model,
    pub(super) snapshot: SnapshotId,
    pub(super) cadence: Cadence,
    pub(super) offer: Offer,
    pub(super) options: &'a ReplicationOptions,
    pub(super) has_ledger: bool,
    /// Movement is followed for each viewer in one snapshot of this many.
    pub(super) refresh_snapshots: u64,
}
