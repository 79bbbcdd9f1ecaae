//! What changed since a baseline, encoded once for all the viewers who have that baseline.
//!
//! A stream holds its records in order of index, with the steps between them, so any run of them
//! goes into a packet as one copy. It holds only what some viewer needs.
//!
//! Entities with team components have a second stream beside it, which all teams share.

use std::ops::Range;
use std::sync::Arc;

use super::baseline;
use super::encodings::Encodings;
use super::scene::Scene;
use super::terms::Terms;
use crate::replication::clearance::Clearance;
use crate::replication::codec::encode::{Recipe, Record};
use crate::replication::codec::header::Absence;
use crate::replication::codec::model::Model;
use crate::replication::codec::residual::Baseline;
use crate::replication::indexes::{self, Bitmap, Block, Index};
use crate::replication::shrink::shrink;
use crate::replication::snapshots::{MAX_AGE_SNAPSHOTS, SnapshotId, SnapshotSet};
use crate::replication::world::EntityStore;

/// A longer record might not fit a packet, so each viewer looks at it.
pub(super) const MAX_SHARED_BITS: usize = 1024;

/// Viewers with the same key share a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct StreamKey {
    pub(super) baseline: Baseline,
    /// The newest snapshot that the viewer is taken to have. Zero when it has nothing.
    known: SnapshotId,
    /// Changes after this snapshot are sent.
    since: SnapshotId,
    /// Of the corrections of lines, only this snapshot's are.
    chains_lines: bool,
    /// Removals up to this snapshot are of entities that the viewer never had, or knows to be gone.
    removed_since: SnapshotId,
    model_version: u32,
    /// Its records have team components.
    for_team: bool,
}

impl StreamKey {
    /// For indexes of which a viewer has the snapshots `known`.
    pub(super) fn new(
        scene: &Scene<'_>,
        known: SnapshotSet,
        first_snapshot: SnapshotId,
        Terms { absence, relied_on }: Terms,
        model: &Model,
    ) -> Self {
        let baseline = relied_on
            .unwrap_or_else(|| baseline::choose(known, scene.snapshot, scene.offer.stride));
        let known =
            if baseline.snapshot > SnapshotId::NEVER { baseline.snapshot } else { known.newest() };
        let since = if absence == Absence::Chained { scene.snapshot - 1 } else { known };
        Self {
            baseline,
            known,
            since,
            chains_lines: absence == Absence::ChainedLines,
            removed_since: if since == SnapshotId::NEVER { first_snapshot } else { since },
            model_version: model.version,
            for_team: false,
        }
    }

    pub(super) fn for_team(self) -> Self {
        Self { for_team: true, ..self }
    }

    pub(super) fn recipe(&self) -> Recipe {
        let clearance = if self.for_team { Clearance::TEAM } else { Clearance::NONE };
        Recipe { baseline: self.baseline, clearance, ..Recipe::default() }
    }
}

/// What a stream says of one block of indexes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct StreamBlock {
    /// They changed between the baseline's two states or later, so a client may take them to be moving.
    pub(super) changed: u64,
    /// Those of them that a viewer who sees them is owed a record of.
    pub(super) due: u64,
    /// Those of `changed` that are an exception for every viewer who sees them.
    pub(super) exceptions: u64,
    /// Those of `due` that some viewer needs, and so have a record.
    pub(super) needed: u64,
    /// The position of the first of those records.
    pub(super) first: u32,
}

impl StreamBlock {
    /// The position of the record for the one index that `bit` has.
    #[inline(always)]
    pub(super) fn position(&self, bit: u64) -> u32 {
        debug_assert!(self.needed & bit != 0, "a record was planned that nobody asked for");
        self.first + (self.needed & (bit - 1)).count_ones()
    }
}

#[derive(Debug)]
struct RecordStream {
    key: StreamKey,
    model: Arc<Model>,
    blocks: Range<usize>,
    public: Range<usize>,
    /// Some viewer needs the public records from the first of these indexes to the last.
    needed: Range<Index>,
}

/// A stream's position among those of its snapshot.
#[derive(Clone, Copy, Debug)]
pub(super) struct StreamId(usize);

/// The streams of one snapshot.
#[derive(Debug, Default)]
pub(super) struct Streams {
    all: Vec<RecordStream>,
    /// For each stream, one for every block of the world.
    blocks: Vec<StreamBlock>,
    /// For each stream, the `changed` indexes that concern every viewer.
    public: Vec<Block>,
    due: Bitmap,
    changed: Bitmap,
    upcoming: Vec<Index>,
}

impl Streams {
    pub(super) fn clear(&mut self) {
        self.all.clear();
        self.blocks.clear();
        self.public.clear();
    }

    pub(super) fn get(&self, id: StreamId) -> (&StreamKey, &[StreamBlock], &[Block]) {
        let RecordStream { key, blocks, public, .. } = &self.all[id.0];
        (key, &self.blocks[blocks.clone()], &self.public[public.clone()])
    }

    /// Notes that a viewer needs the public records among `indexes`. It marks any others that it
    /// needs in the blocks.
    pub(super) fn ask(
        &mut self,
        world: &EntityStore,
        key: StreamKey,
        model: &Arc<Model>,
        indexes: &Range<Index>,
    ) -> (StreamId, &mut [StreamBlock]) {
        let at = self.all.iter().position(|it| it.key == key).unwrap_or_else(|| {
            let (first_block, first_public) = (self.blocks.len(), self.public.len());
            self.find_changes(world, key);
            let (blocks, public) =
                (first_block..self.blocks.len(), first_public..self.public.len());
            let (model, needed) = (Arc::clone(model), indexes.clone());
            self.all.push(RecordStream { key, model, blocks, public, needed });
            self.all.len() - 1
        });
        let RecordStream { needed, blocks, .. } = &mut self.all[at];
        *needed = needed.start.min(indexes.start)..needed.end.max(indexes.end);
        (StreamId(at), &mut self.blocks[blocks.clone()])
    }

    fn find_changes(&mut self, world: &EntityStore, key: StreamKey) {
        let (snapshot, everything) = (world.open_snapshot(), Index::FIRST..world.index_end());
        let oldest = match key.baseline.snapshot {
            SnapshotId::NEVER => key.known + 1,
            _ => key.baseline.first_motion(),
        };
        let is_recent = key.known > SnapshotId::NEVER && oldest + MAX_AGE_SNAPSHOTS >= snapshot;
        self.due.clear();
        self.changed.clear();
        if is_recent {
            world.changes.add_to(&mut self.due, key.since + 1..=snapshot, key.for_team);
            world.changes.add_to(&mut self.changed, oldest..=key.since, key.for_team);
        }
        for at in 0..world.index_end().blocks() {
            let (mut due, mut changed) = (self.due.bits(at), self.changed.bits(at));
            changed |= due;
            if !is_recent || key.chains_lines {
                let unsure = if is_recent {
                    Block { at, bits: changed }
                } else {
                    Block::within(at, &everything)
                };
                (due, changed) = (0, 0);
                for index in unsure.indexes() {
                    let (last, bit) = (world.changes.of(index), Block::of(index).bits);
                    let is_chained = key.chains_lines && last.shown < snapshot;
                    let shown = if is_chained { last.beyond_lines() } else { last.shown };
                    let private = world.last_private_change(index, key.recipe().clearance);
                    due |= if shown.max(private) > key.since { bit } else { 0 };
                    changed |= if last.shown.max(private) >= oldest { bit } else { 0 };
                }
            }
            let mut public = changed & world.public.bits(at);
            let mut exceptions = 0;
            if key.since > key.known || key.chains_lines {
                // A group's member is sent until it is acknowledged, so that it is there beside any
                // other.
                due |= changed & world.groups.members.bits(at);
            }
            for index in (Block { at, bits: changed & world.withdrawn.bits(at) }).indexes() {
                let (withdrawn, bit) = (world.changes.of(index).withdrawn, Block::of(index).bits);
                if withdrawn < oldest {
                    continue;
                }
                public |= bit;
                // Some may still see what has this index, and the others need a removal.
                if !world.row_now(index).is_empty() {
                    exceptions |= bit;
                } else if withdrawn <= key.removed_since {
                    due &= !bit;
                }
            }
            self.blocks.push(StreamBlock { changed, due, exceptions, ..StreamBlock::default() });
            self.public
                .extend((public != 0 && !key.for_team).then_some(Block { at, bits: public }));
        }
    }

    /// Encodes what was asked for, in order of index, which is also the order in memory.
    pub(super) fn encode(&mut self, world: &EntityStore, encodings: &mut Encodings) {
        for stream in &self.all {
            let blocks = &mut self.blocks[stream.blocks.clone()];
            for public in indexes::overlapping(&self.public[stream.public.clone()], &stream.needed)
            {
                let block = &mut blocks[public.at as usize];
                block.needed |= block.due & public.bits;
            }
            self.upcoming.clear();
            for (at, block) in (0..).zip(&*blocks) {
                self.upcoming.extend(Block { at, bits: block.needed }.indexes());
            }
            match encodings.has_ledger {
                true => encode::<true>(world, stream, blocks, &self.upcoming, encodings),
                false => encode::<false>(world, stream, blocks, &self.upcoming, encodings),
            }
        }
    }

    pub(super) fn shrink(&mut self, index_end: Index) {
        shrink(&mut self.blocks, 0);
        shrink(&mut self.public, self.blocks.len());
        shrink(&mut self.upcoming, 0);
        self.due.shrink(index_end);
        self.changed.shrink(index_end);
    }
}

fn encode<const LEDGER: bool>(
    world: &EntityStore,
    stream: &RecordStream,
    blocks: &mut [StreamBlock],
    mut upcoming: &[Index],
    encodings: &mut Encodings,
) {
    let (recipe, model) = (stream.key.recipe(), &*stream.model);
    let (mut next, mut is_in_step) = (Index::FIRST, true);
    for (at, block) in (0..).zip(blocks) {
        block.first = encodings.records.len() as u32;
        let mut ahead = block.changed;
        for index in (Block { at, bits: block.needed }).indexes() {
            upcoming = &upcoming[1..];
            world.prefetch_rows(upcoming, [recipe.baseline.snapshot, recipe.baseline.older()]);
            let bit = Block::of(index).bits;
            let record = (!world.row_now(index).is_empty())
                .then(|| Record::new(world, index, recipe, model.habits()));
            // A viewer may have the value already, or have it on its way.
            if record.as_ref().is_some_and(Record::has_large_value) {
                (block.needed, block.exceptions) = (block.needed & !bit, block.exceptions | bit);
                continue;
            }
            is_in_step &= ahead & (bit - 1) == 0;
            let step = (index - next, is_in_step);
            let len_bits = encodings.append::<LEDGER>(model, index, step, recipe, record.as_ref());
            block.exceptions |= if len_bits > MAX_SHARED_BITS { bit } else { 0 };
            (next, is_in_step, ahead) = (index + 1, true, ahead & !(bit | (bit - 1)));
        }
        is_in_step &= ahead == 0;
    }
}
