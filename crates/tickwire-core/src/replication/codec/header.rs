//! The start of a snapshot packet.

use std::ops::Range;

use super::residual::Baseline;
use crate::replication::indexes::Index;
use crate::replication::snapshots::SnapshotId;
use crate::wire::{BitReader, BitWriter, WireError};

/// A short snapshot number is read as the first that is not before one which the client has.
const SHORT_SNAPSHOT_BITS: u32 = 7;

/// From this many snapshots without an ack, the number goes in full.
pub(crate) const SHORT_SNAPSHOT_REACH: u64 = 1 << SHORT_SNAPSHOT_BITS;

/// Far more than a server can reach, and far from overflowing a tick count.
const MAX_SNAPSHOT: u64 = 1 << 55;

pub(crate) const TOO_LATE: WireError = WireError::Invalid("a snapshot that came too late");

/// The first byte of each part of a message that is larger than a packet.
pub(crate) struct LargePart;

impl LargePart {
    pub(crate) const ENDS_RECORDS: u8 = 0;
    pub(crate) const MORE: u8 = 1;
    /// It ends a component that is sent apart.
    pub(crate) const ENDS_VALUE: u8 = 2;
}

/// What it means that an entity in the packet's range has no record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Absence {
    /// It has not changed since a state that the client acknowledged.
    Unchanged,
    /// It has not changed since the snapshot before, which the client may have missed.
    Chained,
    /// Nothing: too much was held back to name it all.
    Unknown,
    /// `Chained` for its components with a tolerance and for whether such an entity exists, and
    /// `Unchanged` for all else.
    ChainedLines,
}

impl Absence {
    const ALL: [Self; 4] = [Self::Unchanged, Self::Chained, Self::Unknown, Self::ChainedLines];

    /// Whether some changes that earlier snapshots carried are left out.
    pub(crate) fn is_chained(self) -> bool {
        matches!(self, Self::Chained | Self::ChainedLines)
    }
}

impl Baseline {
    /// That of `snapshot`, with a [`Header::reliance`].
    #[inline]
    pub(crate) fn relied_on(snapshot: SnapshotId, reliance: u8) -> Option<Self> {
        (reliance > 0).then(|| Self { snapshot: snapshot - u64::from(reliance), gap: reliance })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Header {
    pub(crate) snapshot: SnapshotId,
    /// Which of the client's two sets of code tables applies.
    pub(crate) tables: usize,
    pub(crate) absence: Absence,
    /// 1 or 2 if the packet relies on the snapshots that far and twice as far back, which may not
    /// have arrived. Otherwise 0.
    pub(crate) reliance: u8,
    /// The entity indexes that the packet speaks for.
    pub(crate) indexes: Range<Index>,
}

impl Header {
    /// The most that a header, a baseline and the end mark take together.
    pub(crate) const MAX_BITS: usize = 24 * 8;

    /// The baseline of a packet that relies on one. Any other packet names its own.
    #[inline]
    pub(crate) fn relied_on(&self) -> Option<Baseline> {
        Baseline::relied_on(self.snapshot, self.reliance)
    }

    /// The range's end is not known until the packet is full, so it follows the end mark.
    pub(crate) fn write_start(&self, is_short: bool, out: &mut BitWriter) {
        let is_usual =
            is_short && self.absence == Absence::Unchanged && self.indexes.start == Index::FIRST;
        out.write_bit(is_usual);
        if !is_usual {
            out.write_bit(is_short);
            out.write(self.absence as u64, 2);
            out.write_unsigned(self.indexes.start.0.into());
        }
        out.write(self.tables as u64, 1);
        out.write_bit(self.reliance > 0);
        if self.reliance > 0 {
            out.write_bit(self.reliance == 2);
        }
        match is_short {
            true => out.write(self.snapshot.0 % (1 << SHORT_SNAPSHOT_BITS), SHORT_SNAPSHOT_BITS),
            false => out.write_unsigned(self.snapshot.0),
        }
    }

    /// `next` is the index after the last record's.
    pub(crate) fn write_end(&self, next: Index, out: &mut BitWriter) {
        match self.indexes.end {
            Index::END => out.write_unsigned(0),
            end => out.write_unsigned(u64::from(end - next) + 1),
        }
    }

    /// Reads a header whose range runs to the last index until [`read_end`](Self::read_end). Its
    /// snapshot is `earliest` or shortly after, if that is known.
    pub(crate) fn read_start(
        reader: &mut BitReader<'_>,
        earliest: Option<SnapshotId>,
    ) -> Result<Self, WireError> {
        let (mut is_short, mut absence, mut start) = (true, Absence::Unchanged, 0);
        if !reader.read_bit()? {
            is_short = reader.read_bit()?;
            absence = Absence::ALL[reader.read(2)? as usize];
            start = reader.read_at_most(Index::END.0.into(), "an index past the limit")? as u32;
        }
        let tables = reader.read(1)? as usize;
        let reliance = if reader.read_bit()? { 1 + reader.read(1)? as u8 } else { 0 };
        let snapshot = if is_short {
            let SnapshotId(earliest) = earliest.ok_or(TOO_LATE)?;
            let low = reader.read(SHORT_SNAPSHOT_BITS)?;
            earliest + low.wrapping_sub(earliest) % SHORT_SNAPSHOT_REACH
        } else {
            reader.read_unsigned()?
        };
        if !(1 + 2 * u64::from(reliance)..MAX_SNAPSHOT).contains(&snapshot) {
            return Err(WireError::Invalid("an impossible tick"));
        }
        Ok(Self {
            snapshot: SnapshotId(snapshot),
            tables,
            absence,
            reliance,
            indexes: Index(start)..Index::END,
        })
    }

    pub(crate) fn read_end(
        &mut self,
        next: Index,
        reader: &mut BitReader<'_>,
    ) -> Result<(), WireError> {
        let rest = reader.read_at_most(u64::from(Index::END - next), "an index past the limit")?;
        if rest > 0 {
            self.indexes.end = next + (rest as u32 - 1);
        }
        Ok(())
    }
}
