//! Entities whose changes must arrive together.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use crate::replication::indexes::{Bitmap, Index};
use crate::replication::snapshots::SnapshotId;

/// A group's number, from 1.
pub(crate) type Group = std::num::NonZeroU32;

#[derive(Debug, Default)]
pub(crate) struct Groups {
    pub(crate) members: Bitmap,
    by_member: FxHashMap<Index, Group>,
    /// By group number less one: how many members it has, and a range that holds their indexes.
    extents: Vec<(u32, RangeInclusive<Index>)>,
    free: Vec<Group>,
    /// A despawned member stays, and keeps its index, while its removal is on its way.
    leaving: VecDeque<(SnapshotId, Index)>,
}

impl Groups {
    #[inline]
    pub(crate) fn of(&self, index: Index) -> Option<Group> {
        self.members.contains(index).then(|| self.by_member[&index])
    }

    /// Makes a group of these indexes, each of which leaves any group that it was in.
    pub(crate) fn form(&mut self, indexes: impl Iterator<Item = Index>) {
        let mut formed = None;
        for index in indexes {
            let group = *formed.get_or_insert_with(|| {
                self.free.pop().unwrap_or_else(|| {
                    self.extents.push((0, index..=index));
                    Group::MIN.saturating_add(self.extents.len() as u32 - 1)
                })
            });
            let (size, range) = &mut self.extents[group.get() as usize - 1];
            *range = if *size == 0 {
                index..=index
            } else {
                index.min(*range.start())..=index.max(*range.end())
            };
            *size += 1;
            self.leave(index);
            self.by_member.insert(index, group);
            self.members.set(index, true);
        }
    }

    pub(crate) fn leave(&mut self, index: Index) {
        let Some(group) = self.by_member.remove(&index) else { return };
        self.members.set(index, false);
        let (size, _) = &mut self.extents[group.get() as usize - 1];
        *size -= 1;
        if *size == 0 {
            self.free.push(group);
        }
    }

    /// Whether a group may have members both before this index and from it on.
    pub(crate) fn straddles(&self, index: Index) -> bool {
        self.extents
            .iter()
            .any(|(size, range)| *size > 1 && *range.start() < index && index <= *range.end())
    }

    pub(super) fn leave_later(&mut self, index: Index, snapshot: SnapshotId) {
        self.leaving.push_back((snapshot, index));
    }

    /// Takes out the next despawned member whose time is up, and gives its index.
    pub(super) fn release(&mut self, snapshot: SnapshotId) -> Option<Index> {
        let (_, index) = self.leaving.pop_front_if(|(due, _)| *due <= snapshot)?;
        self.leave(index);
        Some(index)
    }
}
