//! Who needs what: for each viewer, the stream that serves each range of indexes, and the changes
//! that it sees there beyond the public ones.

use std::ops::Range;

use super::scene::Scene;
use super::streams::{StreamId, StreamKey, Streams};
use super::terms::Terms;
use super::viewer::Connection;
use crate::replication::indexes::{self, Block, Index};
use crate::replication::shrink::shrink;

/// One viewer's need of one stream. A viewer has several only after it lost part of a snapshot.
#[derive(Clone, Debug)]
pub(super) struct Need {
    pub(super) indexes: Range<Index>,
    pub(super) stream: StreamId,
    /// The stream for its allied entities, if there are any among the indexes.
    pub(super) team_stream: Option<StreamId>,
    seen: Range<usize>,
}

/// Those of all the viewers, in the order in which they will be planned.
#[derive(Debug, Default)]
pub(super) struct Needs {
    pub(super) all: Vec<Need>,
    seen: Vec<Block>,
}

impl Needs {
    pub(super) fn clear(&mut self) {
        self.all.clear();
        self.seen.clear();
    }

    /// The restricted indexes that changed and that the viewer sees. They may reach past the
    /// need's range, within its first and last blocks.
    pub(super) fn seen(&self, need: &Need) -> &[Block] {
        &self.seen[need.seen.clone()]
    }

    /// Asks the streams for what a viewer needs, and gives the positions of its needs.
    pub(super) fn add(
        &mut self,
        scene: &Scene<'_>,
        connection: &Connection,
        terms: Terms,
        streams: &mut Streams,
    ) -> Range<usize> {
        let (first, model) = (self.all.len(), &connection.tables.model);
        let key_of = |known| StreamKey::new(scene, known, connection.first_snapshot, terms, model);
        let spans = connection.coverage.spans().map(|(indexes, known)| (indexes, key_of(known)));
        let mut spans = spans.peekable();
        while let Some((mut indexes, key)) = spans.next() {
            while let Some((more, _)) = spans.next_if(|(_, next)| *next == key) {
                indexes.end = more.end;
            }
            let (stream, blocks) = streams.ask(scene.world, key, model, &indexes);
            let visible = indexes::overlapping(connection.copy.visible.blocks(), &indexes);
            let (start, mut end) = (self.seen.len(), self.seen.len());
            self.seen.resize(start + visible.len(), Block::default());
            // Which blocks have a change is as good as random, so this does not branch on it.
            for &Block { at, bits } in visible {
                let block = &mut blocks[at as usize];
                block.needed |= block.due & bits;
                self.seen[end] = Block { at, bits: block.changed & bits };
                end += usize::from(block.changed & bits != 0);
            }
            self.seen.truncate(end);
            let allied = indexes::overlapping(connection.copy.allied.blocks(), &indexes);
            let team_stream = (!allied.is_empty()).then(|| {
                let (stream, blocks) = streams.ask(scene.world, key.for_team(), model, &indexes);
                for &Block { at, bits } in allied {
                    blocks[at as usize].needed |= blocks[at as usize].due & bits;
                }
                stream
            });
            self.all.push(Need { indexes, stream, team_stream, seen: start..end });
        }
        first..self.all.len()
    }

    pub(super) fn shrink(&mut self) {
        shrink(&mut self.all, 0);
        shrink(&mut self.seen, 0);
    }
}
