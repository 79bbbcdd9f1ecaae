//! Reads a snapshot packet's records without applying them.

use std::ops::Range;

use super::replica::Handle;
use super::table::Replicas;
use crate::replication::archetype::archetype_of;
use crate::replication::codec::decode::{Decoder, Observer};
use crate::replication::codec::header::Header;
use crate::replication::codec::residual::Baseline;
use crate::replication::codec::sink::Cost;
use crate::replication::codec::step::{self, Mark, RecordKind, Skip, StepSymbol};
use crate::replication::indexes::Index;
use crate::replication::snapshots::SnapshotId;
use crate::wire::WireError;

const MISSING: WireError = WireError::Invalid("a difference from a state that is not here");

/// One record that was read.
#[derive(Clone, Debug)]
pub(crate) struct ReadRecord {
    pub(crate) handle: Handle,
    pub(crate) kind: RecordKind,
    pub(crate) baseline: SnapshotId,
    /// Its new row among the decoder's. Empty for a removal or a hold.
    pub(crate) row: Range<usize>,
    /// Where it ends in the packet.
    pub(crate) end_bits: usize,
}

/// The rows that a difference is read against: the baseline's, and the older one.
type Rows<'a> = [&'a [i64]; 2];

impl<O: Observer> Decoder<'_, '_, O> {
    /// Reads what follows the start of `header`, and completes that. On an error, `records` has
    /// those before it. Without `has_baseline` it reads only the records that lead the packet,
    /// which have baselines of their own.
    pub(crate) fn read_records(
        &mut self,
        header: &mut Header,
        replicas: &Replicas,
        has_baseline: bool,
        records: &mut Vec<ReadRecord>,
    ) -> Result<(), WireError> {
        let mut common = match header.relied_on() {
            Some(baseline) => baseline,
            None => step::read_baseline(self.model, &mut self.reader, self.snapshot)?,
        };
        self.charge(Cost::Header);
        let mut next = header.indexes.start;
        if next == Index::FIRST {
            replicas.prefetch(common, self.snapshot);
        }
        let mut candidates = movers_among(replicas, common, next);
        let (mut kind, mut own, mut is_aside) = (RecordKind::Difference, None, false);
        loop {
            let (skip, is_predicted) = match step::read(self.model, &mut self.reader, kind)? {
                StepSymbol::Skip { skip, is_predicted } => (skip, is_predicted),
                StepSymbol::Mark(mark) => {
                    match mark {
                        Mark::End => return header.read_end(next, &mut self.reader),
                        Mark::RecordKind(marked) => kind = marked,
                        Mark::Aside => is_aside = true,
                        Mark::OwnBaseline => {
                            own = Some(step::read_baseline(
                                self.model,
                                &mut self.reader,
                                self.snapshot,
                            )?)
                        }
                        Mark::Rebase => {
                            common =
                                step::read_baseline(self.model, &mut self.reader, self.snapshot)?;
                            candidates = movers_among(replicas, common, next);
                        }
                    }
                    continue;
                }
            };
            if !has_baseline && !is_aside {
                return Ok(());
            }
            self.charge(Cost::Header);
            kind = if is_predicted { RecordKind::Predicted } else { kind };
            let (start, mut baseline) = (self.scratch.rows.len(), own.take().unwrap_or(common));
            if kind == RecordKind::Renewed {
                baseline = Baseline { snapshot: self.snapshot - 1, gap: 0 };
            }
            let (handle, rows) = match skip {
                Skip::ToNextMover => {
                    self.next_mover(replicas, &mut candidates, next, common).ok_or(MISSING)?
                }
                Skip::Indexes(skip) => {
                    let index = if is_aside { Index::FIRST } else { next } + skip;
                    (index.into(), self.rows(replicas, index, kind, baseline)?)
                }
            };
            match kind {
                RecordKind::Despawned | RecordKind::Hidden | RecordKind::Held => {}
                RecordKind::Whole | RecordKind::Renewed | RecordKind::Reshaped => {
                    self.read_with_shape(kind, rows[0])?
                }
                _ => self.read_difference(kind, rows[0], rows[1], baseline)?,
            }
            self.check_room()?;
            if !std::mem::take(&mut is_aside) {
                next = handle.index + 1;
            }
            let (row, end_bits) = (start..self.scratch.rows.len(), self.reader.position_bits());
            records.push(ReadRecord { handle, kind, baseline: baseline.snapshot, row, end_bits });
            kind = RecordKind::Difference;
        }
    }

    #[inline(always)]
    fn next_mover<'r>(
        &self,
        replicas: &'r Replicas,
        candidates: &mut &[Handle],
        next: Index,
        baseline: Baseline,
    ) -> Option<(Handle, Rows<'r>)> {
        loop {
            let &handle = candidates.split_off_first()?;
            if handle.index >= next
                && let Some(replica) = replicas.get(handle)
                && let Some((_, base)) = replicas.at(replica, baseline.snapshot)
                && let Some((_, older)) = replicas.at(replica, baseline.older())
                && !base.is_empty()
                && base.first() == older.first()
                && self.archetypes.of(base).moved(base, older)
            {
                return Some((handle, [base, older]));
            }
        }
    }

    fn rows<'r>(
        &self,
        replicas: &'r Replicas,
        index: Index,
        kind: RecordKind,
        baseline: Baseline,
    ) -> Result<Rows<'r>, WireError> {
        if index >= Index::END {
            return Err(WireError::Invalid("an index past the limit"));
        } else if matches!(
            kind,
            RecordKind::Despawned | RecordKind::Hidden | RecordKind::Held | RecordKind::Whole
        ) {
            return Ok([&[]; 2]);
        }
        let replica = replicas.get(index).ok_or(MISSING)?;
        let row_in = |snapshot| {
            replicas
                .at(replica, snapshot)
                .map(|(_, row)| row)
                .filter(|row| !row.is_empty())
                .ok_or(MISSING)
        };
        // A large record may come long after its baseline, which nothing has changed since.
        let base = row_in(if self.is_large { SnapshotId::MAX } else { baseline.snapshot })?;
        let has_older =
            baseline.gap > 0 && matches!(kind, RecordKind::Predicted | RecordKind::Difference);
        let older = if has_older { row_in(baseline.older())? } else { base };
        if archetype_of(older) == archetype_of(base) { Ok([base, older]) } else { Err(MISSING) }
    }
}

/// The entities from index `next` on that may have moved at `baseline`.
fn movers_among(replicas: &Replicas, baseline: Baseline, next: Index) -> &[Handle] {
    let received =
        if baseline.has_movers() { replicas.received_in(baseline.snapshot) } else { &[] };
    &received[received.partition_point(|handle| handle.index < next)..]
}
