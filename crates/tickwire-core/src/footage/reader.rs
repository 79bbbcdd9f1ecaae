//! A stored match.

use std::fmt;
use std::io::{self, Read, Seek};
use std::ops::RangeInclusive;

use super::block::BlockKind;
use super::header::{MAGIC, VERSION};
use super::source::Source;
use super::{Header, Moment, Moments, ReplayError, Unpacker};
use crate::{Schema, Tick};

/// How far a replay's blocks are looked for in bytes that do not start as one does.
const STRANGE_BYTES: u64 = 4 << 20;

/// A recorded match, open for [playing](crate::ClientBuilder::play).
///
/// It reads a few seconds at a time, so its memory does not grow with its length.
pub struct Replay {
    pub(crate) header: Header,
    pub(super) source: Source,
    ticks: RangeInclusive<Tick>,
    unpacker: Unpacker,
    next_block: u64,
}

impl Replay {
    /// Opens the replay in a [`File`](std::fs::File), or in an [`io::Cursor`] over bytes.
    ///
    /// One that is cut short or damaged opens too. [`survey`](Self::survey) says what it lacks.
    pub fn new(bytes: impl Read + Seek + Send + Sync + 'static) -> Result<Self, ReplayError> {
        let mut source = Source::new(Box::new(bytes)).map_err(ReplayError::Read)?;
        let header = read_header(&mut source)?;
        let ticks =
            find_ticks(&mut source).map_err(ReplayError::Read)?.ok_or(ReplayError::Empty)?;
        Ok(Self { unpacker: Unpacker::new(&header.schema), header, source, ticks, next_block: 0 })
    }

    /// The schema that it was recorded with. A server's has its server-only components too.
    pub fn schema(&self) -> &Schema {
        &self.header.schema
    }

    /// The server's ticks a second.
    pub fn tick_rate_hz(&self) -> f64 {
        self.header.tick_rate_hz
    }

    /// How many ticks lie between the snapshots that it holds.
    pub fn ticks_per_snapshot(&self) -> u32 {
        self.header.ticks_per_snapshot
    }

    /// From its first snapshot to its last.
    pub fn ticks(&self) -> RangeInclusive<Tick> {
        self.ticks.clone()
    }

    /// Makes the next moment a whole one from before `tick`, or else the first of all.
    pub(crate) fn rewind(&mut self, tick: Tick) -> Result<(), ReplayError> {
        let key = self.source.key_before(tick).map_err(ReplayError::Read)?;
        self.next_block = key.map_or(0, |key| key.start);
        self.unpacker = Unpacker::new(&self.header.schema);
        Ok(())
    }
}

impl Moments for Replay {
    fn read(&mut self, out: &mut Moment) -> Result<bool, ReplayError> {
        while !self.unpacker.read(out)? {
            let rest = self.next_block..self.source.len;
            let Some(block) = self.source.find(rest).map_err(ReplayError::Read)? else {
                self.next_block = self.source.len;
                return Ok(false);
            };
            self.unpacker.open(block.head, self.source.payload(block).map_err(ReplayError::Read)?);
            self.next_block = block.end();
        }
        Ok(true)
    }
}

fn read_header(source: &mut Source) -> Result<Header, ReplayError> {
    let start = source.read(0, 32).map_err(ReplayError::Read)?;
    let version = start.strip_prefix(MAGIC.as_bytes()).map(|rest| {
        let line = rest.split(|&byte| byte == b'\n').next().unwrap_or_default();
        String::from_utf8_lossy(line).into_owned()
    });
    if version.as_deref() == Some(&format!("{VERSION}\r")) {
        return Err(ReplayError::TextMode);
    }
    let end = if version.is_some() { source.len } else { source.len.min(STRANGE_BYTES) };
    match (source.find_sound(BlockKind::Header, 0..end).map_err(ReplayError::Read)?, version) {
        (Some(block), _) => Header::read(source.payload(block).map_err(ReplayError::Read)?),
        (None, None) => Err(ReplayError::NotReplay),
        (None, Some(version)) => {
            let other = version.parse().ok().filter(|&version| version != VERSION);
            Err(other.map_or(ReplayError::Empty, ReplayError::Version))
        }
    }
}

fn find_ticks(source: &mut Source) -> io::Result<Option<RangeInclusive<Tick>>> {
    let first = source.find_sound(BlockKind::Key, 0..source.len)?;
    let Some((first, mut last)) = first.zip(source.key_before(Tick(u64::MAX))?) else {
        return Ok(None);
    };
    while let Some(next) = source.find_kind(BlockKind::Changes, last.end()..source.len)?
        && next.head.vouches_for(source.payload(next)?, last.head.hash)
    {
        last = next;
    }
    Ok(Some(first.head.tick..=last.head.tick.max(first.head.tick)))
}

impl fmt::Debug for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replay").field("ticks", &self.ticks).finish_non_exhaustive()
    }
}
