//! The entity store, interest, priority, snapshots and their decoder.
//!
//! A game writes its world through [`Server`](crate::Server) and reads it through
//! [`Client`](crate::Client). This module has the types that those methods take and give.

pub(crate) mod archetype;
mod blobs;
pub(crate) mod clearance;
mod codec;
mod coverage;
mod decoded;
mod error;
#[cfg(fuzzing)]
mod fuzzing;
mod guides;
pub(crate) mod indexes;
pub(crate) mod interest;
mod kept;
mod layout;
mod options;
pub(crate) mod receiving;
pub(crate) mod sending;
mod shrink;
pub(crate) mod snapshots;
mod subfields;
mod tolerance;
pub(crate) mod world;

pub use decoded::{DecodedField, DecodedRecord, DecodedRemoval, DecodedSnapshot};
pub use error::WorldError;
#[cfg(fuzzing)]
pub use fuzzing::fuzz_snapshots;
pub use interest::{Point, View, Visibility};
pub use kept::KeptSnapshot;
pub use options::{BaselineMode, ReplicationOptions, Resend};
pub use receiving::Change;
pub use sending::{ReplicationStats, Unshared, UnsharedCounts};
