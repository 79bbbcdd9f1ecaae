//! A world that comes from a replay or a feed in place of packets, and one that goes into a replay.

use super::packet::ReadRecord;
use super::{Change, Receiver, Unapplied};
use crate::replication::archetype::{self, owner_of};
use crate::replication::codec::step::RecordKind;
use crate::replication::indexes::Index;
use crate::replication::snapshots::SnapshotId;
use crate::replication::world::SINGLETONS;
use crate::{Entity, PlayerId};

impl Receiver {
    /// Starts a snapshot, which is given index by index.
    pub(crate) fn begin_shown(&mut self) {
        self.scratch.rows.clear();
        self.incoming.clear();
    }

    fn push_shown(&mut self, index: Index, kind: RecordKind, start: usize) {
        let (handle, row) = (index.into(), start..self.scratch.rows.len());
        self.incoming.push(ReadRecord {
            handle,
            kind,
            baseline: SnapshotId::NEVER,
            row,
            end_bits: 0,
        });
    }

    pub(crate) fn show_gone(&mut self, index: Index, is_hidden: bool) {
        let kind = if is_hidden { RecordKind::Hidden } else { RecordKind::Despawned };
        self.push_shown(index, kind, self.scratch.rows.len());
    }

    pub(crate) fn show_held(&mut self, index: Index) {
        self.push_shown(index, RecordKind::Held, self.scratch.rows.len());
    }

    /// A flat component must have as many words as the schema gives it.
    pub(crate) fn show_entity<'a>(
        &mut self,
        (entity, owner, parent): (Entity, Option<PlayerId>, Option<Entity>),
        components: &mut [u16],
        value: impl Fn(u16) -> &'a [i64],
    ) -> Result<(), Unapplied> {
        let id = self.archetypes.intern(&self.layout, components);
        let (shape, rows, index) =
            (self.archetypes.get(id), &mut self.scratch.rows, Index::of(entity));
        let old = self.replicas.get(index).map_or(&[][..], |replica| self.replicas.row(replica));
        let start = rows.len();
        rows.extend(archetype::header(id, entity.generation(), owner));
        // A line that is all zeros shows the value itself.
        rows.resize(start + shape.sent_width, 0);
        for part in &shape.parts {
            let (words, place) = (value(part.component), &mut rows[start + part.words().start..]);
            if !part.is_sized {
                place[..words.len()].copy_from_slice(words);
                continue;
            }
            let before =
                self.archetypes.parts_of(old).iter().find(|it| it.component == part.component);
            let same =
                before.map(|it| old[it.words().start]).filter(|&it| self.blobs.get(it) == words);
            place[0] = same.unwrap_or_else(|| self.blobs.insert(words, self.newest));
            same.inspect(|&blob| self.blobs.hold(blob));
            self.scratch.new_blobs.push(place[0]);
        }
        archetype::set_parent(rows, start, parent.filter(|_| index != Index::of(SINGLETONS)));
        self.push_shown(index, RecordKind::Whole, start);
        let stores = self.archetypes.size_words + self.blobs.size_words + self.scratch.rows.len();
        if self.size_words() + stores > self.limit_words {
            Err(Unapplied::TooLarge)
        } else {
            Ok(())
        }
    }

    /// Applies the snapshot, which leaves all other entities as they are.
    pub(crate) fn end_shown(&mut self, snapshot: SnapshotId) {
        self.peak_scratch_words = self.peak_scratch_words.max(self.scratch.rows.len());
        self.apply(snapshot);
        for coverage in [&mut self.coverage].into_iter().chain(&mut self.exact_coverage) {
            coverage.insert(Index::FIRST..Index::END, snapshot, false);
        }
        self.unpolled.insert(snapshot);
        self.scratch.new_blobs.drain(..).for_each(|blob| self.blobs.release(blob));
    }

    /// Has the game hear that all it knows of this world is out of sight, and then of `next`. If it
    /// comes back to this one, it hears of everything anew.
    pub(crate) fn hand_over(&mut self, next: &mut Self) {
        next.changes.append(&mut self.changes);
        for replica in &mut self.replicas.all {
            match replica.news.told.take() {
                Some((_, shape, _)) if replica.index == Index::of(SINGLETONS) => {
                    let parts = self.archetypes.get(shape).parts.iter().map(|part| part.component);
                    let components = parts.chain(self.apart.components(SINGLETONS));
                    next.changes
                        .extend(components.map(|it| Change::SingletonRemoved(self.layout.id(it))));
                }
                Some((generation, ..)) => {
                    next.changes.push_back(Change::Hidden(replica.index.entity(generation)))
                }
                None => {}
            }
            replica.news.note_all();
            replica.news.queue(&mut self.unread, replica.index);
        }
    }

    /// As [`hand_over`](Self::hand_over), to a world whose components have other numbers.
    pub(crate) fn give_way_to(&mut self, mut next: Self) {
        self.hand_over(&mut next);
        next.changes.retain(|it| matches!(it, Change::Despawned(_) | Change::Hidden(_)));
        *self = next;
    }

    /// The first recent snapshot of which the start of the world is known, or else the newest.
    pub(crate) fn oldest_heard(&self) -> SnapshotId {
        self.coverage.known(Index::FIRST).first_after(SnapshotId::NEVER).unwrap_or(self.newest)
    }

    pub(crate) fn is_whole(&self, snapshot: SnapshotId) -> bool {
        self.coverage.is_whole(snapshot)
    }

    /// An entity's owner in `snapshot`, and a number that differs whenever its state may.
    pub(crate) fn stamp(
        &self,
        entity: Entity,
        snapshot: SnapshotId,
    ) -> Option<(Option<PlayerId>, SnapshotId)> {
        let (replica, row) = self.row(entity, snapshot)?;
        let drifts =
            self.archetypes.of(row).has_lines() || self.apart.components(entity).count() > 0;
        Some((
            owner_of(row),
            if drifts { snapshot } else { self.replicas.at(replica, snapshot)?.0 },
        ))
    }

    /// Whether the entity that last left this index lives on.
    pub(crate) fn was_hidden(&self, index: Index) -> bool {
        self.replicas.get(index).is_some_and(|replica| replica.is_hidden)
    }
}
