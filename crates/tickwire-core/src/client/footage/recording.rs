//! Makes moments of what a client was sent.

use std::io::Write;

use rustc_hash::FxHashMap;

use super::ClientFootage;
use crate::footage::{Draft, Fate, Identity, MarkKind, Posting, Recordable, ReplayWriter};
use crate::replication::indexes::Index;
use crate::replication::receiving::Receiver;
use crate::replication::snapshots::{MAX_AGE_SNAPSHOTS, SnapshotId};
use crate::replication::world::SINGLETONS;
use crate::{Client, Entity, Tick};

/// A snapshot that is still not whole this many later is recorded as it is.
const PATIENCE_SNAPSHOTS: u64 = 8;

#[derive(Default)]
pub(in crate::client) struct Recording {
    draft: Draft,
    last: Option<SnapshotId>,
    level_number: Option<u64>,
    /// The entities in the recording, each with the stamp of its state there.
    stamps: FxHashMap<Index, (Entity, SnapshotId)>,
    indexes: Vec<(Index, Option<Entity>)>,
}

impl Recording {
    pub(in crate::client) fn take_message(&mut self, posting: Posting, words: &[i64]) {
        if !self.draft.is_full() {
            self.draft.moment.push_message(posting, None, words);
        }
    }

    fn copy_world(&mut self, world: &Receiver, snapshot: SnapshotId) {
        let moment = &mut self.draft.moment;
        if moment.is_whole {
            self.stamps.clear();
        }
        let singletons = world.exists(SINGLETONS, snapshot).then_some(SINGLETONS);
        let present = world.entities(snapshot).chain(singletons);
        self.indexes.clear();
        self.indexes.extend(present.map(|entity| (Index::of(entity), Some(entity))));
        self.indexes.extend(self.stamps.keys().map(|&index| (index, None)));
        self.indexes.sort_unstable_by_key(|(index, entity)| (*index, entity.is_none()));
        self.indexes.dedup_by_key(|it| it.0);
        for &(index, entity) in &self.indexes {
            let Some((entity, (owner, stamp))) =
                entity.and_then(|it| Some((it, world.stamp(it, snapshot)?)))
            else {
                self.stamps.remove(&index);
                moment.end_record(index, Fate::Gone { is_hidden: world.was_hidden(index) });
                continue;
            };
            let (old, is_held) =
                (self.stamps.get(&index), world.confirmed(entity, snapshot) < Some(snapshot));
            moment.held.extend(is_held.then_some(index));
            if old.is_some_and(|old| old.0 == entity && (is_held || old.1 == stamp)) {
                continue;
            }
            self.stamps.insert(index, (entity, stamp));
            for component in world.components(entity, snapshot) {
                world
                    .with_words(entity, component, snapshot, |it| moment.push_value(component, it));
            }
            let (generation, parent) = (entity.generation(), world.parent(entity, snapshot));
            moment.end_record(
                index,
                Fate::Whole(Identity { generation, owner, parent, is_restricted: false }),
            );
        }
        moment.end_pass(None);
    }
}

impl ClientFootage {
    pub(in crate::client) fn recording(&mut self) -> Option<&mut Recording> {
        self.recording.as_deref_mut()
    }
}

impl Recordable for Client {
    fn record<W: Write>(&mut self, out: W) -> ReplayWriter<W> {
        self.footage.recording.get_or_insert_default().draft.record(out, Vec::new())
    }
}

/// # Recording
impl Client {
    /// As [`Server::bookmark`](crate::Server::bookmark), for the newest tick.
    pub fn bookmark(&mut self, name: &str) {
        let tick = self.newest_tick().unwrap_or_default();
        self.draft().into_iter().for_each(|draft| draft.mark(tick, MarkKind::bookmark(name)));
    }

    /// The moment that is being made, if the client records and has room.
    pub(crate) fn draft(&mut self) -> Option<&mut Draft> {
        Some(&mut self.footage.recording.as_mut()?.draft).filter(|draft| !draft.is_full())
    }

    /// An empty world is sent no snapshots, so the clock says how far it has got.
    fn quiet_snapshot(&self, world: &Receiver) -> Option<SnapshotId> {
        let is_empty = world.entities(SnapshotId::MAX).next().is_none()
            && !world.exists(SINGLETONS, SnapshotId::MAX);
        let clock = self.clock().filter(|_| is_empty && self.is_connected())?;
        Some(world.cadence.snapshot_at(Tick(clock.drawn_tick() as u64)))
    }

    /// Records the snapshots that are as whole as they will get, which with `is_final` is all.
    pub(in crate::client) fn record_snapshots(&mut self, is_final: bool) {
        let Some(mut recording) = self.footage.recording.take() else { return };
        if let (Some(header), Some(world), Some((level_number, level, _))) =
            (self.header(), self.replication.as_deref(), self.session.level())
            && let quiet = self.quiet_snapshot(world)
            && let Some(newest) = world.newest().max(quiet)
        {
            let first = recording.last.map_or(quiet.unwrap_or(world.oldest_heard()), |it| it + 1);
            let is_ready = |&it: &SnapshotId| {
                is_final
                    || quiet.is_some()
                    || world.is_whole(it)
                    || it + PATIENCE_SNAPSHOTS < newest
            };
            for snapshot in first
                .max(newest.saturating_sub(MAX_AGE_SNAPSHOTS))
                .up_to(newest)
                .take_while(is_ready)
            {
                let tick = world.cadence.tick_of(snapshot);
                recording.copy_world(world, snapshot);
                let (old_number, draft) =
                    (recording.level_number.replace(level_number), &mut recording.draft);
                if old_number.is_some_and(|old| old != level_number) {
                    draft.mark(tick, MarkKind::Level(level.clone()));
                }
                if old_number != Some(level_number) || draft.moment.is_whole {
                    draft.moment.level = Some((level_number, level.clone()));
                }
                draft.moment.viewer = self.followed_player().or(self.player());
                let moment = draft.publish(tick, &header, &mut self.warnings);
                draft.recycle(moment);
                recording.last = Some(snapshot);
            }
        }
        self.footage.recording = recording.draft.is_recording().then_some(recording);
    }
}
