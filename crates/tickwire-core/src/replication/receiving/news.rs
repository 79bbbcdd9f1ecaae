//! What the game has yet to hear of one replica.

use std::collections::VecDeque;

use crate::replication::archetype::{
    ArchetypeId, Archetypes, archetype_of, differ, generation_of, parent_of,
};
use crate::replication::blobs::Blobs;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct News {
    /// The generation, archetype and owner that the game last heard of.
    pub(super) told: Option<(u32, ArchetypeId, i64)>,
    /// A bit per part of the newest row. The last bit stands for all later parts too.
    pub(super) changed: u64,
    pub(super) is_reparented: bool,
    pub(super) is_queued: bool,
}

impl News {
    /// Puts its replica on the list of those with news, unless it is there.
    #[inline]
    pub(super) fn queue<T>(&mut self, unread: &mut VecDeque<T>, replica: impl Into<T>) {
        if !std::mem::replace(&mut self.is_queued, true) {
            unread.push_back(replica.into());
        }
    }

    pub(super) fn note_all(&mut self) {
        self.changed = u64::MAX;
    }

    /// Notes that `new` is about to replace `old` as the newest row.
    #[inline]
    pub(super) fn note(
        &mut self,
        old: &[i64],
        new: &[i64],
        archetypes: &Archetypes,
        blobs: &Blobs,
    ) {
        self.is_reparented |= parent_of(old) != parent_of(new);
        if new.is_empty() || old.is_empty() || generation_of(old) != generation_of(new) {
            self.changed = u64::MAX;
            return;
        }
        let is_same_shape = archetype_of(old) == archetype_of(new);
        if !is_same_shape && self.changed != 0 {
            self.changed = u64::MAX;
        }
        for (at, part) in archetypes.of(new).parts.iter().enumerate() {
            let before =
                if is_same_shape { Some(part) } else { archetypes.of(old).part(part.component) };
            let is_changed = before.is_none_or(|before| {
                let (old, new) = (&old[before.words()], &new[part.words()]);
                differ(old, new) && (!part.is_sized || blobs.get(old[0]) != blobs.get(new[0]))
            });
            self.changed |= u64::from(is_changed) << at.min(63);
        }
    }
}
