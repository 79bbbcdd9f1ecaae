//! Encodes ahead, in order of index, what viewers are likely to need again.
//!
//! One viewer's entities lie all over a large world, so encoding them as they come up waits on
//! memory for each. This changes no bytes: it only fills the cache of records.

use super::baseline;
use super::encodings::Encodings;
use super::viewer::Viewer;
use super::worker::Scene;
use crate::prefetch;
use crate::replication::codec::encode::Recipe;
use crate::replication::codec::masks::set_bits;
use crate::replication::codec::model::Model;
use crate::replication::shrink::shrink;

/// How far ahead memory is asked for.
const VIEWERS_AHEAD: usize = 4;
const ENTITIES_AHEAD: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Ahead {
    /// By entity index, a bit for each recipe that it is wanted in.
    wanted: Vec<u8>,
    /// The wanted indexes that have changed.
    indexes: Vec<u32>,
}

impl Ahead {
    pub(super) fn encode(
        &mut self,
        scene: &Scene<'_>,
        viewers: &[Viewer],
        encodings: &mut Encodings,
    ) {
        let mut recipes: [Option<(Recipe, &Model)>; u8::BITS as usize] = [None; _];
        for (at, viewer) in viewers.iter().enumerate() {
            if let Some(later) = viewers.get(at + VIEWERS_AHEAD) {
                later.connection.coverage.prefetch();
                prefetch::all_of(&later.connection.last_sent[..]);
            }
            if viewer.room.is_none() || viewer.connection.last_sent.is_empty() {
                continue;
            }
            let (connection, model) = (&viewer.connection, &*viewer.connection.tables.model);
            let baseline =
                baseline::choose(connection.coverage.known(0), scene.frame, scene.stride);
            let recipe = Recipe { baseline, for_owner: false };
            let is_free_or_same = |it: &Option<(Recipe, &Model)>| {
                it.is_none_or(|it| it.0 == recipe && it.1.version == model.version)
            };
            let Some(bit) = recipes.iter().position(is_free_or_same) else { continue };
            recipes[bit] = Some((recipe, model));
            self.wanted.resize(scene.world.index_end() as usize, 0);
            for &index in &connection.last_sent {
                self.wanted.get_mut(index as usize).into_iter().for_each(|bits| *bits |= 1 << bit);
            }
        }
        if recipes[0].is_none() {
            return;
        }
        let world = scene.world;
        self.indexes.resize(self.wanted.len(), 0);
        let mut len = 0;
        for (index, &bits) in (0..).zip(&self.wanted) {
            self.indexes[len] = index;
            len += usize::from((bits != 0) & world.lately.changed_within(index, 0));
        }
        self.indexes.truncate(len);
        let indexes = &self.indexes;
        let wanted_in = |index: u32| {
            set_bits(self.wanted[index as usize].into()).filter_map(|bit| recipes[bit])
        };
        for (at, &index) in indexes.iter().enumerate() {
            if let Some(&later) = indexes.get(at + 2 * ENTITIES_AHEAD) {
                let sooner = indexes[at + ENTITIES_AHEAD];
                world.prefetch_slot(later);
                prefetch::all_of(world.row_now(sooner));
                for (recipe, _) in wanted_in(later) {
                    world.prefetch_past_position(later, recipe.baseline.frame);
                    world.prefetch_past_position(later, recipe.baseline.older());
                }
                for (recipe, _) in wanted_in(sooner) {
                    world.prefetch_past_row(sooner, recipe.baseline.frame);
                    world.prefetch_past_row(sooner, recipe.baseline.older());
                }
            }
            if world.marks[index as usize].changed[0] != scene.frame
                || world.row_now(index).is_empty()
            {
                continue;
            }
            for (recipe, model) in wanted_in(index) {
                encodings.single(world, model, index, recipe);
            }
        }
        self.wanted.fill(0);
    }

    pub(super) fn shrink(&mut self, index_end: u32) {
        self.wanted.truncate(index_end as usize);
        shrink(&mut self.wanted, 0);
        shrink(&mut self.indexes, self.wanted.len());
    }
}
