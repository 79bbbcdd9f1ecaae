//! The hierarchy on a client.
//!
//! A child's record may come before its parent's, or its removal after. Until the two agree the
//! child is *withheld*: its states are kept as baselines, but the game does not have it.

use std::collections::BTreeSet;

use super::replica::Handle;
use super::{MAX_LATENESS_SNAPSHOTS, Receiver};
use crate::Entity;
use crate::replication::archetype::{generation_of, parent_of};
use crate::replication::indexes::Index;
use crate::replication::shrink::shrink;
use crate::replication::snapshots::SnapshotId;
use crate::replication::world::MAX_DEPTH;

#[derive(Debug, Default)]
pub(super) struct Families {
    /// Each parent that a newest row names, with that row's index.
    children: BTreeSet<(Entity, Index)>,
    /// The indexes that may have become withheld, or ceased to be.
    unsettled: Vec<Index>,
}

impl Families {
    /// Notes that `new` replaces `old` as the newest row of `index`.
    #[inline]
    pub(super) fn replace(&mut self, index: Index, [old, new]: [&[i64]; 2]) {
        let [was, is] = [old, new].map(parent_of);
        if was != is {
            was.map(|parent| self.children.remove(&(parent, index)));
            self.children.extend(is.map(|parent| (parent, index)));
            self.unsettled.push(index);
        }
    }

    pub(super) fn size_words(&self) -> usize {
        3 * self.children.len()
    }

    pub(super) fn shrink(&mut self) {
        shrink(&mut self.unsettled, 0);
    }
}

fn children_in(all: &BTreeSet<(Entity, Index)>, parent: Entity) -> impl Iterator<Item = Index> {
    all.range((parent, Index::FIRST)..=(parent, Index::END)).map(|it| it.1)
}

impl Receiver {
    /// Whether all of a row's ancestors are here as of `snapshot`.
    #[inline]
    pub(super) fn is_rooted(&self, row: &[i64], snapshot: SnapshotId) -> bool {
        parent_of(row).is_none() || self.depth(row, snapshot).is_ok()
    }

    /// How many ancestors a row has, or the first that is not here. Rows of different ages can form
    /// a cycle, which is too deep.
    fn depth(&self, row: &[i64], snapshot: SnapshotId) -> Result<u8, Entity> {
        let (mut next, mut depth) = (parent_of(row), 0);
        while let Some(parent) = next {
            let found = self.received_row(parent, snapshot).filter(|_| depth < MAX_DEPTH);
            (next, depth) = (parent_of(found.ok_or(parent)?.1), depth + 1);
        }
        Ok(depth as u8)
    }

    pub(crate) fn parent(&self, entity: Entity, snapshot: SnapshotId) -> Option<Entity> {
        parent_of(self.row(entity, snapshot)?.1)
    }

    pub(crate) fn children(&self, parent: Entity) -> impl Iterator<Item = Entity> {
        let children = children_in(&self.families.children, parent);
        children.filter_map(|index| self.occupant(self.replicas.get(index)?, SnapshotId::MAX))
    }

    pub(crate) fn is_withheld(&self, entity: Entity) -> bool {
        self.received_row(entity, SnapshotId::MAX).is_some_and(|it| it.0.depth.is_none())
    }

    /// Whether the ancestor that a withheld row lacks may still be alive.
    pub(super) fn is_ancestor_hidden(&self, row: &[i64]) -> bool {
        let lately = self.newest.saturating_sub(MAX_LATENESS_SNAPSHOTS);
        self.depth(row, SnapshotId::MAX).is_err_and(|missing| {
            self.replicas.get(Index::of(missing)).is_none_or(|replica| replica.is_hidden)
                || !self.departures.has_since(missing, lately)
        })
    }

    /// Once a packet is applied, finds the children that came or went with their ancestors.
    pub(super) fn settle_families(&mut self) {
        let Families { children, unsettled } = &mut self.families;
        if !children.is_empty() {
            unsettled.extend(self.turnover.iter().flat_map(|&it| children_in(children, it)));
        }
        while let Some(index) = self.families.unsettled.pop() {
            let Some(at) = self.replicas.position(index.into()) else { continue };
            let row = self.replicas.row(&self.replicas.all[at]);
            let depth = self.depth(row, SnapshotId::MAX).ok();
            let entity = (!row.is_empty()).then(|| index.entity(generation_of(row)));
            let replica = &mut self.replicas.all[at];
            let old_depth = std::mem::replace(&mut replica.depth, depth);
            if old_depth != depth {
                let Families { children, unsettled } = &mut self.families;
                unsettled.extend(entity.into_iter().flat_map(|it| children_in(children, it)));
            }
            if old_depth.is_some() != depth.is_some() {
                self.turnover.extend(entity);
                replica.news.note_all();
                replica.news.queue(&mut self.unread, index);
            }
        }
    }

    /// Has the game hear of an entity's ancestors before it hears of the entity.
    pub(super) fn describe_ancestors(&mut self, handle: Handle) {
        let Some(replica) = self.replicas.get(handle) else { return };
        let row = self.replicas.row(replica);
        if let Some(parent) = parent_of(row).filter(|_| self.is_rooted(row, SnapshotId::MAX)) {
            let parent = Index::of(parent).into();
            self.describe_ancestors(parent);
            self.describe(parent);
        }
    }
}
