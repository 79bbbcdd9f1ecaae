//! Plans a frame for a viewer who sees exactly what everyone sees, as runs of shared streams.
//!
//! The work is per packet and not per entity.

use super::baseline;
use super::encodings::StreamKey;
use super::pack::Item;
use super::viewer::{Connection, Room};
use super::worker::{Scene, Worker};
use crate::replication::codec::header::{Absence, Header};
use crate::replication::frames::FrameSet;

impl Scene<'_> {
    /// What the viewer needs of the indexes whose `known` frames these are.
    pub(super) fn stream_key(
        &self,
        connection: &Connection,
        known: FrameSet,
        absence: Absence,
    ) -> StreamKey {
        let baseline = baseline::choose(known, self.frame, self.stride);
        let since = match (absence, baseline.frame) {
            (Absence::Chained, _) => self.frame - 1,
            (_, 0) => known.newest().max(connection.first_frame),
            (_, frame) => frame,
        };
        StreamKey {
            since,
            chains_lines: absence == Absence::ChainedLines,
            is_complete: absence != Absence::Chained && known.newest() == 0,
            baseline,
            model_version: connection.tables.model.version,
        }
    }
}

impl Worker {
    /// `false` when the frame needs choices: it is over budget, or a record exceeds a packet.
    pub(super) fn plan_shared(
        &mut self,
        scene: &Scene<'_>,
        connection: &Connection,
        room: Room,
        absence: Absence,
    ) -> bool {
        let mut total_bits = 0;
        let key_of = |known| scene.stream_key(connection, known, absence);
        let mut spans =
            connection.coverage.spans().map(|(range, known)| (range, key_of(known))).peekable();
        while let Some((mut indexes, key)) = spans.next() {
            while let Some((more, _)) = spans.next_if(|(_, next)| *next == key) {
                indexes.end = more.end;
            }
            let stream = self.encodings.stream(scene.world, &connection.tables.model, key);
            let records = &self.encodings.records[stream.records.clone()];
            let [first, end] =
                [indexes.start, indexes.end].map(|at| records.partition_point(|it| it.index < at));
            if first < end {
                total_bits += records[end - 1].end() - records[first].start() + Header::MAX_BITS;
                if total_bits / 8 > room.budget_bytes || stream.largest_bits > room.record_bits() {
                    return false;
                }
                let passes_no_mover = indexes.start == 0 && records[0].is_next_mover();
                let records = stream.records.start + first..stream.records.start + end;
                self.items.push(Item { records, common: key.baseline, group: 0, passes_no_mover });
            }
        }
        true
    }
}
