//! Entities whose changes must arrive together.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::replication::indexes::{Bitmap, Index};
use crate::replication::snapshots::SnapshotId;

/// A group's number, from 1.
pub(crate) type Group = std::num::NonZeroU32;

#[derive(Debug, Default)]
pub(crate) struct Groups {
    pub(crate) members: Bitmap,
    by_member: FxHashMap<Index, Group>,
    /// By group number less one, its members in order.
    lists: Vec<Vec<Index>>,
    free: Vec<Group>,
    /// A despawned member stays, and keeps its index, while its removal is on its way.
    leaving: VecDeque<(SnapshotId, Index)>,
}

impl Groups {
    #[inline]
    pub(crate) fn of(&self, index: Index) -> Option<Group> {
        self.members.contains(index).then(|| self.by_member[&index])
    }

    pub(crate) fn members_of(&self, group: Group) -> &[Index] {
        &self.lists[group.get() as usize - 1]
    }

    /// Makes a group of these indexes, each of which leaves any group that it was in.
    pub(crate) fn form(&mut self, indexes: impl Iterator<Item = Index>) {
        let mut formed = None;
        for index in indexes {
            if formed.is_some() && self.of(index) == formed {
                continue;
            }
            self.leave(index);
            let group = *formed.get_or_insert_with(|| {
                self.free.pop().unwrap_or_else(|| {
                    self.lists.push(Vec::new());
                    Group::MIN.saturating_add(self.lists.len() as u32 - 1)
                })
            });
            let list = &mut self.lists[group.get() as usize - 1];
            list.insert(list.partition_point(|&it| it < index), index);
            self.by_member.insert(index, group);
            self.members.set(index, true);
        }
    }

    pub(crate) fn leave(&mut self, index: Index) {
        let Some(group) = self.by_member.remove(&index) else { return };
        self.members.set(index, false);
        let list = &mut self.lists[group.get() as usize - 1];
        list.remove(list.partition_point(|&it| it < index));
        if list.is_empty() {
            self.free.push(group);
        }
    }

    /// Whether a group has members both before this index and from it on.
    pub(crate) fn straddles(&self, index: Index) -> bool {
        self.lists
            .iter()
            .any(|list| matches!(list[..], [first, .., last] if first < index && index <= last))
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
