//! Cuts moments into blocks and segments.

use super::block::{BlockKind, Head, MAX_PAYLOAD_BYTES};
use super::codec::{Codec, MAX_WORK};
use super::{Header, Mark, MirrorPart, Moment, ReplayError, State};
use crate::Tick;

/// A seek unpacks up to a segment, and damage costs the rest of one.
const SHORTEST_SEGMENT_SECONDS: f64 = 3.0;
const LONGEST_SEGMENT_SECONDS: f64 = 30.0;
/// Between those, a segment lasts until its changes have been this many times the work of its key,
const WORK_PER_KEY: usize = 4;
/// and have been enough to repay learning the odds again.
const LEAST_WORK: usize = 1 << 18;
const LARGE_BLOCK_BYTES: usize = 1 << 20;

#[derive(Debug)]
struct Segment {
    codec: Codec,
    tick: Tick,
    key_work: usize,
    /// Of its last block.
    hash: u32,
    /// The last tick that is in a block.
    packed: Tick,
}

#[derive(Debug)]
pub(super) struct Packer {
    pub(super) header: Header,
    /// The blocks that are finished, for the caller to take.
    pub(super) bytes: Vec<u8>,
    /// How many there have been. `None` in a feed, whose readers have the header already.
    segments: Option<u64>,
    block_seconds: f64,
    state: State,
    segment: Option<Segment>,
    marks: Vec<u8>,
    payload: Vec<u8>,
    scratch: Moment,
}

impl Packer {
    pub(super) fn for_file(header: Header, block_seconds: f64) -> Result<Self, ReplayError> {
        let bytes = header.to_opening()?;
        Ok(Self { bytes, segments: Some(0), ..Self::for_feed(header, block_seconds) })
    }

    pub(super) fn for_feed(header: Header, block_seconds: f64) -> Self {
        let (bytes, state, marks, payload, scratch) = Default::default();
        let (segments, segment) = (None, None);
        Self { header, bytes, segments, block_seconds, state, segment, marks, payload, scratch }
    }

    /// The first moment must be whole. One that is no later than the last is left out.
    pub(super) fn push(&mut self, moment: &Moment) -> Result<(), ReplayError> {
        if Some(moment.tick) <= self.state.tick {
            return Ok(());
        }
        if moment.is_whole {
            self.start_segment(moment)?;
        } else if self.is_segment_over(moment) {
            let mut key = self.state.to_whole();
            if has_copy(moment) {
                key.mirror.clear();
            }
            self.start_segment(&key)?;
        }
        let Some(segment) = &mut self.segment else { return Ok(()) };
        if !moment.is_whole {
            segment.codec.write(moment, &mut self.scratch).map_err(|_| ReplayError::TooLarge)?;
        }
        let next = moment.tick + self.header.ticks_per_snapshot.into();
        let is_full = next > segment.packed + self.header.ticks_in(self.block_seconds)
            || segment.codec.block_bytes() + self.marks.len() > LARGE_BLOCK_BYTES;
        self.push_marks(&moment.marks);
        self.state.apply(moment);
        if is_full {
            self.end_block()?;
        }
        Ok(())
    }

    pub(super) fn push_marks(&mut self, marks: &[Mark]) {
        marks.iter().for_each(|mark| mark.write(&mut self.marks));
    }

    fn is_segment_over(&self, next: &Moment) -> bool {
        let Some(Segment { codec, tick, key_work, .. }) = &self.segment else { return false };
        let has_lasted = |seconds| next.tick > *tick + self.header.ticks_in(seconds);
        let work = codec.work() - key_work;
        let is_worth_a_key = work >= LEAST_WORK.max(WORK_PER_KEY * key_work);
        // A mirrored world can be far larger than its edits, so it is stored only when it comes.
        let is_due = match self.state.mirror.is_empty() || next.mirror_tick.is_none() {
            true => {
                has_lasted(LONGEST_SEGMENT_SECONDS)
                    || has_lasted(SHORTEST_SEGMENT_SECONDS) && is_worth_a_key
            }
            false => has_copy(next),
        };
        is_due || work > MAX_WORK / 4
    }

    fn start_segment(&mut self, whole: &Moment) -> Result<(), ReplayError> {
        self.end_block()?;
        // Damage to the start of a file must not cost all of it.
        if self.segments.is_some_and(u64::is_power_of_two) {
            self.header.write_block(&mut self.bytes)?;
        }
        let (mut codec, tick) = (Codec::new(&self.header.schema), whole.tick);
        codec.write(whole, &mut self.scratch).map_err(|_| ReplayError::TooLarge)?;
        self.segment = Some(Segment { key_work: codec.work(), codec, tick, hash: 0, packed: tick });
        self.segments = self.segments.map(|count| count + 1);
        self.write_block(BlockKind::Key, tick)
    }

    /// Puts all that was pushed into `bytes`.
    pub(super) fn end_block(&mut self) -> Result<(), ReplayError> {
        let Some(tick) = self.state.tick else { return Ok(()) };
        if self.segment.as_ref().is_some_and(|segment| segment.packed < tick) {
            self.write_block(BlockKind::Changes, tick)?;
        }
        if !self.marks.is_empty() {
            Head::write((BlockKind::Marks, tick), &self.marks, 0, &mut self.bytes);
            self.marks.clear();
        }
        Ok(())
    }

    pub(super) fn finish(&mut self) -> Result<(), ReplayError> {
        self.end_block()?;
        Head::write((BlockKind::End, self.state.tick.unwrap_or_default()), &[], 0, &mut self.bytes);
        Ok(())
    }

    fn write_block(&mut self, kind: BlockKind, tick: Tick) -> Result<(), ReplayError> {
        let Some(segment) = &mut self.segment else { return Ok(()) };
        self.payload.clear();
        self.payload.shrink_to(2 * LARGE_BLOCK_BYTES);
        segment.codec.finish_block(&mut self.payload);
        if self.payload.len() > MAX_PAYLOAD_BYTES {
            return Err(ReplayError::TooLarge);
        }
        segment.hash = Head::write((kind, tick), &self.payload, segment.hash, &mut self.bytes);
        segment.packed = tick;
        Ok(())
    }
}

fn has_copy(moment: &Moment) -> bool {
    moment.mirror.iter().any(|part| matches!(part, MirrorPart::Copy(_)))
}
