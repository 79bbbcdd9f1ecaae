//! Finds blocks in a replay's bytes, with no index and whatever lies between them.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use super::block::{BlockKind, HEAD_BYTES, Head};
use crate::Tick;

const SCAN_BYTES: usize = 8192;

pub(super) trait Bytes: Read + Seek + Send + Sync {}

impl<T: Read + Seek + Send + Sync> Bytes for T {}

#[derive(Clone, Copy, Debug)]
pub(super) struct Found {
    pub(super) head: Head,
    pub(super) start: u64,
}

impl Found {
    pub(super) fn end(&self) -> u64 {
        self.start + self.head.block_bytes() as u64
    }
}

pub(super) struct Source {
    bytes: Box<dyn Bytes>,
    /// As it was at the start. A file that is still being written is read that far.
    pub(super) len: u64,
    buffer: Vec<u8>,
}

impl Source {
    pub(super) fn new(mut bytes: Box<dyn Bytes>) -> io::Result<Self> {
        Ok(Self { len: bytes.seek(SeekFrom::End(0))?, bytes, buffer: Vec::new() })
    }

    /// Fewer at the end.
    pub(super) fn read(&mut self, start: u64, count: usize) -> io::Result<&[u8]> {
        self.buffer.resize(self.len.saturating_sub(start).min(count as u64) as usize, 0);
        self.bytes.seek(SeekFrom::Start(start))?;
        self.bytes.read_exact(&mut self.buffer)?;
        Ok(&self.buffer)
    }

    pub(super) fn payload(&mut self, block: Found) -> io::Result<&[u8]> {
        self.read(block.start + HEAD_BYTES as u64, block.head.payload_bytes)
    }

    /// The first block that starts within `span`.
    pub(super) fn find(&mut self, span: Range<u64>) -> io::Result<Option<Found>> {
        let (mut start, mut places) = (span.start, 1);
        while start < span.end {
            let bytes = self.read(start, places + HEAD_BYTES - 1)?;
            let mut heads = (start..span.end).zip(bytes.windows(HEAD_BYTES).map(Head::read));
            if let Some(found) = heads.find_map(|(start, head)| Some(Found { head: head?, start }))
            {
                return Ok(Some(found));
            }
            (start, places) = (start + places as u64, SCAN_BYTES);
        }
        Ok(None)
    }

    pub(super) fn find_kind(
        &mut self,
        kind: BlockKind,
        mut span: Range<u64>,
    ) -> io::Result<Option<Found>> {
        while let Some(found) = self.find(span.clone())? {
            if found.head.kind == kind {
                return Ok(Some(found));
            }
            span.start = found.end();
        }
        Ok(None)
    }

    /// The first sound block of a kind that stands alone.
    pub(super) fn find_sound(
        &mut self,
        kind: BlockKind,
        mut span: Range<u64>,
    ) -> io::Result<Option<Found>> {
        while let Some(found) = self.find_kind(kind, span.clone())? {
            if found.head.vouches_for(self.payload(found)?, 0) {
                return Ok(Some(found));
            }
            span.start = found.end();
        }
        Ok(None)
    }

    /// The last sound key that is before `tick`.
    pub(super) fn key_before(&mut self, tick: Tick) -> io::Result<Option<Found>> {
        let mut end = self.len;
        while let Some(key) = self.bisect(tick, 0..end)? {
            if key.head.vouches_for(self.payload(key)?, 0) {
                return Ok(Some(key));
            }
            end = key.start;
        }
        Ok(None)
    }

    fn bisect(&mut self, tick: Tick, mut span: Range<u64>) -> io::Result<Option<Found>> {
        let mut best = None;
        while !span.is_empty() {
            let middle = span.start.midpoint(span.end);
            match self.find_kind(BlockKind::Key, middle..span.end)? {
                Some(key) if key.head.tick < tick => (best, span.start) = (Some(key), key.end()),
                _ => span.end = middle,
            }
        }
        Ok(best)
    }
}
