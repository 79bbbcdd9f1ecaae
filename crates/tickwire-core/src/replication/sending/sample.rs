//! Shows the learner a part of what one viewer was sent.

use super::encodings::Encodings;
use super::pack::{Outbox, Packet};
use crate::replication::codec::learner::Learner;
use crate::replication::codec::step::{self, Mark, RecordKind, Skip};
use crate::replication::world::EntityStore;

/// Records sampled per snapshot, while the tables are young and after.
const EAGER_RECORDS: usize = 256;
const SETTLED_RECORDS: usize = 96;

/// Settled tables are shown one snapshot in this many.
const SETTLED_SNAPSHOTS: u64 = 3;

pub(super) fn observe(
    learner: &mut Learner,
    world: &EntityStore,
    encodings: &Encodings,
    outbox: &Outbox,
    packets: &[Packet],
) {
    let (Some(first), Some(last)) = (packets.first(), packets.last()) else { return };
    let snapshot = world.open_snapshot();
    if learner.is_settled() && !snapshot.is_multiple_of(SETTLED_SNAPSHOTS) {
        return;
    }
    let pieces = &outbox.pieces[first.pieces.start..last.pieces.end];
    let total: usize = pieces.iter().map(|piece| piece.records().len()).sum();
    let wanted = if learner.is_settled() { SETTLED_RECORDS } else { EAGER_RECORDS };

    // A different stretch each snapshot, picked by a hash so that it keeps step with nothing.
    let skipped = (snapshot.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize
        % total.div_ceil(wanted).max(1)
        * wanted;

    let records = || {
        pieces.iter().flat_map(|piece| {
            let records = encodings.records[piece.records()].iter().enumerate();
            records.map(|(at, it)| {
                (it, if at == 0 { piece.is_next_mover } else { it.is_next_mover() }, piece.is_aside)
            })
        })
    };
    let mut next =
        skipped.checked_sub(1).and_then(|at| records().nth(at)).map_or(0, |it| it.0.index.0 + 1);
    let mut common = first.relied_on;
    for (record, is_next_mover, is_aside) in records().skip(skipped).take(wanted) {
        let recipe = encodings.recipe(record);
        if record.needs_baseline() && common != Some(recipe.baseline) {
            match common {
                Some(_) => step::write_mark(learner, Mark::OwnBaseline),
                None => common = Some(recipe.baseline),
            }
            step::write_baseline(learner, recipe.baseline, snapshot);
        }
        if is_aside {
            step::write_mark(learner, Mark::Aside);
        }
        let from = if is_aside { 0 } else { std::mem::replace(&mut next, record.index.0 + 1) };
        let skip = Skip::Indexes(record.index.0.saturating_sub(from));
        let skip = if is_next_mover { Skip::ToNextMover } else { skip };
        match record.has_body() && record.kind != RecordKind::Renewed {
            true => learner.observe(world, record.index, recipe, skip),
            false => step::write(learner, record.kind, skip),
        }
    }
    if skipped == 0 {
        step::write_mark(learner, Mark::End);
    }
    learner.end_snapshot();
}
