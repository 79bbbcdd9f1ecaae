//! The entity store, interest, priority, snapshots and their decoder.
