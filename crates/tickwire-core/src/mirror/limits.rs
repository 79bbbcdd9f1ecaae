//! The bounds on edits, which both ends and the save file share.

/// The limit on one encoded edit.
pub(super) const MAX_EDIT_BYTES: usize = 64 * 1024;

/// A client has at most this many edits, and this many bytes of them, without a verdict.
pub(super) const MAX_PENDING_EDITS: usize = 256;
pub(super) const MAX_PENDING_BYTES: usize = 512 * 1024;

pub(super) const MAX_EDITS_PER_TICK: usize = 64;

/// An edit this far past the one before it comes from damage, and replaying to it would hang.
pub(super) const MAX_REPLAY_TICKS: u64 = 1 << 20;
