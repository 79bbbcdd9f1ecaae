//! Questions about a client's copy of the world, now and in recent snapshots.

use super::Receiver;
use super::replica::Replica;
use crate::replication::archetype::{generation_of, owner_of};
use crate::replication::indexes::Index;
use crate::replication::snapshots::{MAX_AGE_SNAPSHOTS, SnapshotId, SnapshotSet};
use crate::replication::tolerance;
use crate::replication::world::SINGLETONS;
use crate::{Entity, PlayerId, Tick};

/// A component with a tolerance and at most this many words is read without allocating.
const STACK_WORDS: usize = 32;

fn is_of(row: &[i64], entity: Entity) -> bool {
    !row.is_empty() && generation_of(row) == entity.generation()
}

/// In all of these, `SnapshotId::MAX` stands for the present.
impl Receiver {
    pub(crate) fn newest(&self) -> Option<SnapshotId> {
        (self.newest > SnapshotId::NEVER).then_some(self.newest)
    }

    /// The oldest tick that can still be read, once any has been forgotten.
    pub(crate) fn oldest_tick(&self) -> Option<Tick> {
        let oldest = self.newest.saturating_sub(MAX_AGE_SNAPSHOTS);
        (oldest > SnapshotId::NEVER).then(|| self.cadence.tick_of(oldest))
    }

    pub(crate) fn poll_snapshot(&mut self) -> Option<SnapshotId> {
        self.unpolled.pop_oldest()
    }

    #[inline]
    pub(super) fn row(&self, entity: Entity, snapshot: SnapshotId) -> Option<(&Replica, &[i64])> {
        self.received_row(entity, snapshot).filter(|(_, row)| self.is_rooted(row, snapshot))
    }

    /// Also that of a child which is withheld.
    #[inline]
    pub(super) fn received_row(
        &self,
        entity: Entity,
        snapshot: SnapshotId,
    ) -> Option<(&Replica, &[i64])> {
        let replica = self.replicas.get(Index::of(entity))?;
        self.replicas
            .at(replica, snapshot)
            .filter(|(_, row)| is_of(row, entity))
            .map(|(_, row)| (replica, row))
    }

    pub(super) fn occupant(&self, replica: &Replica, snapshot: SnapshotId) -> Option<Entity> {
        let (_, row) = self.replicas.at(replica, snapshot).filter(|(_, row)| !row.is_empty())?;
        (replica.index != Index::of(SINGLETONS) && self.is_rooted(row, snapshot))
            .then(|| replica.index.entity(generation_of(row)))
    }

    pub(crate) fn exists(&self, entity: Entity, snapshot: SnapshotId) -> bool {
        self.row(entity, snapshot).is_some()
    }

    pub(crate) fn entities(&self, snapshot: SnapshotId) -> impl Iterator<Item = Entity> {
        self.replicas.all.iter().filter_map(move |replica| self.occupant(replica, snapshot))
    }

    pub(crate) fn owner(&self, entity: Entity) -> Option<PlayerId> {
        owner_of(self.row(entity, SnapshotId::MAX)?.1)
    }

    pub(crate) fn owned_by(&self, player: PlayerId) -> impl Iterator<Item = Entity> {
        let indexes = self.owned.range((player, Index::FIRST)..=(player, Index::END));
        indexes.filter_map(|&(_, index)| self.occupant(self.replicas.get(index)?, SnapshotId::MAX))
    }

    pub(crate) fn components(
        &self,
        entity: Entity,
        snapshot: SnapshotId,
    ) -> impl Iterator<Item = u16> {
        self.row(entity, snapshot).into_iter().flat_map(move |(_, row)| {
            let parts = self.archetypes.of(row).parts.iter();
            parts.map(|part| part.component).chain(self.apart.components(entity))
        })
    }

    /// The snapshots in which a packet spoke for an index by having no record of it. With
    /// `has_lines`, that must hold of its components with a tolerance too.
    fn vouched(&self, index: Index, replica: Option<&Replica>, has_lines: bool) -> SnapshotSet {
        let exact = self.exact_coverage.as_ref().filter(|_| !has_lines);
        let known = exact.unwrap_or(&self.coverage).known(index);
        replica.map_or(known, |replica| known.without(replica.held))
    }

    fn last_confirmed(
        &self,
        replica: &Replica,
        has_lines: bool,
        snapshot: SnapshotId,
    ) -> SnapshotId {
        let vouched = self.vouched(replica.index, Some(replica), has_lines).last_up_to(snapshot);
        vouched
            .max(self.replicas.at(replica, snapshot).map(|(recorded, _)| recorded))
            .unwrap_or(SnapshotId::NEVER)
    }

    fn first_confirmed_after(
        &self,
        index: Index,
        has_lines: bool,
        snapshot: SnapshotId,
    ) -> Option<SnapshotId> {
        let replica = self.replicas.get(index);
        let sets = [self.vouched(index, replica, has_lines)].into_iter();
        sets.chain(replica.map(|it| it.received)).filter_map(|set| set.first_after(snapshot)).min()
    }

    fn has_lines(&self, component: u16) -> bool {
        !self.layout.components[usize::from(component)].lines.is_empty()
    }

    /// The newest snapshot up to `snapshot` whose state of the entity is known.
    pub(crate) fn confirmed(&self, entity: Entity, snapshot: SnapshotId) -> Option<SnapshotId> {
        let (replica, row) = self.row(entity, snapshot)?;
        Some(self.last_confirmed(replica, self.archetypes.of(row).has_lines(), snapshot))
    }

    /// The oldest snapshot after `snapshot` whose state of the entity's index is known. The entity
    /// may be gone by then, or may never have come. Nothing is known of a withheld child.
    pub(crate) fn confirmed_after(
        &self,
        entity: Entity,
        snapshot: SnapshotId,
    ) -> Option<SnapshotId> {
        if self.is_withheld(entity) {
            return None;
        }
        let row = self.row(entity, SnapshotId::MAX);
        let has_lines = row.is_none_or(|(_, row)| self.archetypes.of(row).has_lines());
        self.first_confirmed_after(Index::of(entity), has_lines, snapshot)
    }

    /// [`confirmed`](Self::confirmed) and [`confirmed_after`](Self::confirmed_after) for one
    /// component, which may be known for longer than the whole entity is.
    pub(crate) fn confirmed_around(
        &self,
        entity: Entity,
        component: u16,
        snapshot: SnapshotId,
    ) -> Option<(SnapshotId, Option<SnapshotId>)> {
        let ((replica, _), has_lines) = (self.row(entity, snapshot)?, self.has_lines(component));
        let next = self.first_confirmed_after(Index::of(entity), has_lines, snapshot);
        Some((self.last_confirmed(replica, has_lines, snapshot), next))
    }

    /// The oldest snapshot after `snapshot` by which every part of the world has had a packet. What
    /// a snapshot held back does not count.
    pub(crate) fn complete_after(&self, snapshot: SnapshotId) -> Option<SnapshotId> {
        let mut spans = self.coverage.spans().map(|(_, known)| known.first_after(snapshot));
        let covered = spans.try_fold(SnapshotId::NEVER, |latest, first| Some(latest.max(first?)));
        covered.into_iter().chain(self.rationed.first_after(snapshot)).min()
    }

    /// Whether the entity is here, or was until `snapshot` removed it or later.
    pub(crate) fn has_had(&self, entity: Entity, snapshot: SnapshotId) -> bool {
        entity != SINGLETONS
            && (self.exists(entity, SnapshotId::MAX)
                || self.exists(entity, snapshot)
                || self.departures.has_since(entity, snapshot))
    }

    /// Calls `read` with a component's words as last known at `snapshot`.
    #[inline]
    pub(crate) fn with_words<R>(
        &self,
        entity: Entity,
        component: u16,
        snapshot: SnapshotId,
        read: impl FnOnce(&[i64]) -> R,
    ) -> Option<R> {
        let (replica, row) = self.row(entity, snapshot)?;
        let Some(part) = self.archetypes.of(row).part(component) else {
            return self.apart.get(entity, component).map(read);
        };
        let words = &row[part.words()];
        if part.is_sized {
            return Some(read(self.blobs.get(words[0])));
        } else if !part.has_lines() {
            return Some(read(words));
        }
        let layout = &self.layout.components[usize::from(component)];
        let (mut stack, mut heap) = ([0; STACK_WORDS], Vec::new());
        let shown = stack.get_mut(..layout.value_width).unwrap_or_else(|| {
            heap.resize(layout.value_width, 0);
            &mut heap
        });
        tolerance::show(layout, words, self.last_confirmed(replica, true, snapshot), shown);
        Some(read(shown))
    }
}
