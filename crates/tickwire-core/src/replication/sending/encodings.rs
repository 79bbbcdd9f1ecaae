//! The records encoded in one frame, kept so that every viewer who needs one copies its bits.

use std::ops::Range;

use super::encoded::Encoded;
use crate::prefetch;
use crate::replication::codec::encode::{Recipe, Record};
use crate::replication::codec::model::Model;
use crate::replication::codec::residual::Baseline;
use crate::replication::codec::sink::{CostKey, Encoder};
use crate::replication::codec::step::{self, Kind, Skip};
use crate::replication::frames::{Frame, MAX_AGE_FRAMES};
use crate::replication::shrink::shrink;
use crate::replication::world::World;
use crate::wire::BitWriter;

/// What makes one stream of the entities that everyone sees differ from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct StreamKey {
    /// Changes after this frame are in it.
    pub(super) since: Frame,
    /// Of the corrections of lines, only this frame's are.
    pub(super) chains_lines: bool,
    /// It also has every entity that has not changed since.
    pub(super) is_complete: bool,
    pub(super) baseline: Baseline,
    pub(super) model_version: u32,
}

impl StreamKey {
    /// The indexes to look at: the recently changed, or else all.
    pub(super) fn candidates(self, world: &World) -> impl Iterator<Item = u32> {
        let (recent, all) =
            match !self.is_complete && self.since + MAX_AGE_FRAMES >= world.open_frame() {
                true => (&world.recently_listed[..], 0..0),
                false => (&[][..], 0..world.index_end()),
            };
        recent.iter().copied().chain(all)
    }
}

/// Records in order of index with the steps between them, so that any run of them is one copy.
#[derive(Clone, Debug)]
pub(super) struct Stream {
    key: StreamKey,
    pub(super) records: Range<usize>,
    pub(super) largest_bits: usize,
}

#[derive(Debug, Default)]
pub(super) struct Encodings {
    pub(super) bits: BitWriter,
    pub(super) records: Vec<Encoded>,
    /// Filled only while there is a ledger.
    pub(super) costs: Vec<(CostKey, u32)>,
    pub(super) has_ledger: bool,
    frame: Frame,
    streams: Vec<Stream>,
    /// By entity index, the position of its latest single record. Left over from earlier frames
    /// unless the record there says otherwise, which saves clearing it.
    latest: Vec<u32>,
}

impl Encodings {
    pub(super) fn clear(&mut self, frame: Frame) {
        self.frame = frame;
        self.bits.clear();
        self.records.clear();
        self.costs.clear();
        self.streams.clear();
    }

    pub(super) fn shrink(&mut self, index_end: u32) {
        self.latest.truncate(index_end as usize);
        shrink(&mut self.latest, 0);
        shrink(&mut self.records, 0);
        shrink(&mut self.costs, 0);
        self.bits.shrink();
    }

    pub(super) fn stream(&mut self, world: &World, model: &Model, key: StreamKey) -> Stream {
        if let Some(stream) = self.streams.iter().find(|stream| stream.key == key) {
            return stream.clone();
        }
        let stream = match self.has_ledger {
            true => self.encode_stream::<true>(world, model, key),
            false => self.encode_stream::<false>(world, model, key),
        };
        self.streams.push(stream.clone());
        stream
    }

    fn encode_stream<const LEDGER: bool>(
        &mut self,
        world: &World,
        model: &Model,
        key: StreamKey,
    ) -> Stream {
        let recipe = Recipe { baseline: key.baseline, for_owner: false };
        let (first, mut next, mut largest_bits) = (self.records.len(), 0, 0);
        let mut may_have_passed_mover = false;
        key.candidates(world).for_each(|index| {
            let marks = &world.marks[index as usize];
            let is_chained = key.chains_lines && marks.is_public && marks.listed < self.frame;
            let changed = marks.listed - if is_chained { marks.line_frames.into() } else { 0 };
            if changed <= key.since && !(key.is_complete && marks.is_public) {
                may_have_passed_mover |= marks.listed >= key.baseline.frame;
                return;
            }
            let record = marks.is_public.then(|| Record::new(world, index, recipe));
            let kind =
                record.as_ref().map_or_else(|| removal(world.was_hidden(index)), |it| it.kind);
            let is_mover = record.as_ref().is_some_and(|it| it.is_mover(key.baseline));
            let is_next_mover = is_mover && !may_have_passed_mover;
            let skip = if is_next_mover { Skip::ToNextMover } else { Skip::Indexes(index - next) };
            step::write(
                &mut Encoder::<false>::new(model, &mut self.bits, &mut self.costs),
                kind,
                skip,
            );
            let pushed = self.push::<LEDGER>(model, index, kind, recipe, record.as_ref());
            pushed.mark_motion(is_mover, is_next_mover);
            largest_bits = largest_bits.max(pushed.len_bits as usize);
            (next, may_have_passed_mover) = (index + 1, false);
        });
        Stream { key, records: first..self.records.len(), largest_bits }
    }

    #[inline(always)]
    fn push<const LEDGER: bool>(
        &mut self,
        model: &Model,
        index: u32,
        kind: Kind,
        recipe: Recipe,
        record: Option<&Record<'_>>,
    ) -> &mut Encoded {
        let start = self.bits.len_bits();
        if let Some(record) = record {
            record.write(&mut Encoder::<LEDGER>::new(model, &mut self.bits, &mut self.costs));
        }
        let mut encoded = Encoded::new(index, kind, recipe, model.version, self.frame);
        encoded.set_bits(start..self.bits.len_bits());
        encoded.costs_end = self.costs.len() as u32;
        self.records.push_mut(encoded)
    }

    #[inline(always)]
    pub(super) fn recipe(&self, record: &Encoded) -> Recipe {
        record.recipe(self.frame)
    }

    #[inline]
    pub(super) fn prefetch_position(&self, index: u32) {
        self.latest.get(index as usize).into_iter().for_each(prefetch::start_of);
    }

    #[inline]
    pub(super) fn prefetch_record(&self, index: u32) {
        // What is encoded ahead for one entity lies together, with the latest last.
        let at = self.latest.get(index as usize).map_or(usize::MAX, |&at| at as usize);
        for record in [at, at.wrapping_sub(1)].map(|at| self.records.get(at)).into_iter().flatten()
        {
            prefetch::start_of(record);
        }
    }

    #[inline]
    pub(super) fn prefetch_bits(&self, at: usize) {
        let first_byte = self.bits.as_bytes().get(self.records[at].start() / 8);
        first_byte.into_iter().for_each(prefetch::start_of);
    }

    /// The position of a living entity's record, which is encoded if nobody has needed it yet.
    #[inline]
    pub(super) fn single(
        &mut self,
        world: &World,
        model: &Model,
        index: u32,
        recipe: Recipe,
    ) -> usize {
        if self.latest.len() <= index as usize {
            self.latest.resize(world.index_end() as usize, u32::MAX);
        }
        let is_its = |at: &u32| {
            self.records.get(*at as usize).is_some_and(|it| it.index == index && it.has_body())
        };
        let latest = Some(self.latest[index as usize]).filter(is_its).unwrap_or(u32::MAX);
        let mut at = latest as usize;
        while let Some(record) = self.records.get(at) {
            if record.follows(recipe, model.version, self.frame) {
                return at;
            }
            at = record.next as usize;
        }
        self.encode_single(world, model, (index, recipe), latest)
    }

    #[inline(never)]
    fn encode_single(
        &mut self,
        world: &World,
        model: &Model,
        (index, recipe): (u32, Recipe),
        latest: u32,
    ) -> usize {
        let (at, record) = (self.records.len(), Record::new(world, index, recipe));
        let pushed = match self.has_ledger {
            true => self.push::<true>(model, index, record.kind, recipe, Some(&record)),
            false => self.push::<false>(model, index, record.kind, recipe, Some(&record)),
        };
        pushed.next = latest;
        pushed.mark_motion(record.is_mover(recipe.baseline), false);
        self.latest[index as usize] = at as u32;
        at
    }

    /// The position of a new record that is all step: a removal or a hold.
    pub(super) fn bare(&mut self, model: &Model, index: u32, kind: Kind) -> usize {
        self.push::<false>(model, index, kind, Recipe::default(), None);
        self.records.len() - 1
    }

    pub(super) fn costs_of(&self, at: usize) -> &[(CostKey, u32)] {
        let start = at.checked_sub(1).map_or(0, |before| self.records[before].costs_end);
        &self.costs[start as usize..self.records[at].costs_end as usize]
    }
}

pub(super) fn removal(is_hidden: bool) -> Kind {
    if is_hidden { Kind::Hidden } else { Kind::Despawned }
}
