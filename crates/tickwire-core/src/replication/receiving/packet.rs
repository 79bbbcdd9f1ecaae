//! Reads a snapshot packet's records without applying them.

use std::ops::Range;

use super::table::Replicas;
use crate::replication::archetype::archetype_of;
use crate::replication::codec::decode::{Decoder, Observer};
use crate::replication::codec::header::Header;
use crate::replication::codec::residual::Baseline;
use crate::replication::codec::sink::Cost;
use crate::replication::codec::step::{self, Kind, Mark, Skip, Step};
use crate::replication::coverage::INDEX_END;
use crate::replication::frames::Frame;
use crate::wire::WireError;

const MISSING: WireError = WireError::Invalid("a difference from a state that is not here");

/// One record that was read.
#[derive(Clone, Debug)]
pub(crate) struct Incoming {
    pub(crate) index: u32,
    pub(crate) kind: Kind,
    pub(crate) baseline: Frame,
    /// Its new row among the decoder's. Empty for a removal or a hold.
    pub(crate) row: Range<usize>,
    /// Where it ends in the packet.
    pub(crate) end_bits: usize,
}

impl<O: Observer> Decoder<'_, '_, O> {
    /// Reads what follows the start of `header`, and completes that. On an error, `records` has
    /// those before it.
    pub(crate) fn read_records(
        &mut self,
        header: &mut Header,
        replicas: &Replicas,
        records: &mut Vec<Incoming>,
    ) -> Result<(), WireError> {
        let mut common = step::read_baseline(self.model, &mut self.reader, self.frame)?;
        self.charge(Cost::Header);
        let (mut next, mut kind, mut own, mut is_aside) =
            (header.indexes.start, Kind::Difference, None, false);
        loop {
            let index = match step::read(self.model, &mut self.reader)? {
                Step::Skip { skip, is_predicted } => {
                    kind = if is_predicted { Kind::Predicted } else { kind };
                    let index = match skip {
                        Skip::Indexes(skip) => skip + if is_aside { 0 } else { next },
                        Skip::ToNextMover if is_aside => return Err(MISSING),
                        Skip::ToNextMover => {
                            self.next_mover(replicas, next, common).ok_or(MISSING)?
                        }
                    };
                    if index >= INDEX_END {
                        return Err(WireError::Invalid("an index past the limit"));
                    } else if !std::mem::take(&mut is_aside) {
                        next = index + 1;
                    }
                    index
                }
                Step::Mark(Mark::Aside) => {
                    is_aside = true;
                    continue;
                }
                Step::Mark(Mark::End) => return header.read_end(next, &mut self.reader),
                Step::Mark(Mark::Kind(marked)) => {
                    kind = marked;
                    continue;
                }
                Step::Mark(mark) => {
                    let baseline = step::read_baseline(self.model, &mut self.reader, self.frame)?;
                    if mark == Mark::Rebase {
                        common = baseline
                    } else {
                        own = Some(baseline)
                    }
                    continue;
                }
            };
            self.charge(Cost::Header);
            let (start, baseline) = (self.scratch.rows.len(), own.take().unwrap_or(common));
            self.read_body(replicas, index, kind, baseline)?;
            self.check_room()?;
            let (row, end_bits) = (start..self.scratch.rows.len(), self.reader.position_bits());
            records.push(Incoming { index, kind, baseline: baseline.frame, row, end_bits });
            kind = Kind::Difference;
        }
    }

    #[inline(always)]
    fn next_mover(&self, replicas: &Replicas, next: u32, baseline: Baseline) -> Option<u32> {
        let arrived = replicas.arrivals.of(baseline.frame).filter(|_| baseline.gap == 1)?;
        arrived[arrived.partition_point(|&index| index < next)..].iter().copied().find(|&index| {
            let rows = replicas
                .get(index)
                .and_then(|it| it.at(baseline.frame).zip(it.at(baseline.older())));
            rows.is_some_and(|((_, base), (_, older))| {
                !base.is_empty()
                    && base.first() == older.first()
                    && self.archetypes.of(base).moved(base, older)
            })
        })
    }

    #[inline(always)]
    fn read_body(
        &mut self,
        replicas: &Replicas,
        index: u32,
        kind: Kind,
        baseline: Baseline,
    ) -> Result<(), WireError> {
        match kind {
            Kind::Despawned | Kind::Hidden | Kind::Held => return Ok(()),
            Kind::Whole => return self.read_with_shape(None),
            _ => {}
        }
        let replica = replicas.get(index).ok_or(MISSING)?;
        let row_in = |frame| {
            replica.at(frame).map(|(_, row)| row).filter(|row| !row.is_empty()).ok_or(MISSING)
        };
        let base = row_in(baseline.frame)?;
        match kind {
            Kind::Reshaped => self.read_with_shape(Some(base)),
            Kind::Predicted | Kind::Difference if baseline.gap > 0 => {
                match row_in(baseline.older())? {
                    older if archetype_of(older) == archetype_of(base) => {
                        self.read_difference(kind, base, older, baseline.scale(self.frame))
                    }
                    _ => Err(MISSING),
                }
            }
            _ => self.read_difference(kind, base, base, 0),
        }
    }
}
