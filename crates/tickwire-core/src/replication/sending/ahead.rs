//! Encodes ahead, in order of index, what viewers are likely to need again.
//!
//! One viewer's entities lie all over a large world, so encoding them as they come up waits on
//! memory for each. This changes no bytes: it only fills the cache of records.

use super::baseline;
use super::encodings::Encodings;
use super::viewer::Viewer;
use super::worker::Scene;
use crate::replication::codec::encode::Recipe;
use crate::replication::codec::model::Model;
use crate::replication::shrink::shrink;

/// A smaller world stays in the processor's caches anyway.
const MIN_INDEXES: u32 = 8192;

#[derive(Debug, Default)]
pub(super) struct Ahead {
    /// By entity index, a bit for each recipe that it is wanted in.
    wanted: Vec<u8>,
}

impl Ahead {
    pub(super) fn is_useful(scene: &Scene<'_>) -> bool {
        scene.world.index_end() >= MIN_INDEXES
    }

    pub(super) fn encode(
        &mut self,
        scene: &Scene<'_>,
        viewers: &[Viewer],
        encodings: &mut Encodings,
    ) {
        let mut recipes: [Option<(Recipe, &Model)>; u8::BITS as usize] = [None; _];
        for viewer in
            viewers.iter().filter(|it| it.room.is_some() && !it.connection.last_sent.is_empty())
        {
            let (connection, model) = (&viewer.connection, &*viewer.connection.tables.model);
            let baseline =
                baseline::choose(connection.coverage.known(0), scene.frame, scene.is_thinned);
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
        for (index, bits) in (0..).zip(&mut self.wanted).filter(|(_, bits)| **bits != 0) {
            let (bits, changed) =
                (std::mem::take(bits), scene.world.marks[index as usize].changed[0]);
            for (bit, (recipe, model)) in recipes.iter().map_while(|it| *it).enumerate() {
                if bits >> bit & 1 == 1
                    && changed == scene.frame
                    && scene.world.entity(index).is_some()
                {
                    encodings.single(scene.world, model, index, recipe);
                }
            }
        }
    }

    pub(super) fn shrink(&mut self, index_end: u32) {
        self.wanted.truncate(index_end as usize);
        shrink(&mut self.wanted, 0);
    }
}
