//! A message, or a chunk of one, inside a packet.

use super::bytes::{ByteReader, ByteWriter, varint_len};
use super::channel::{ChannelLane, Delivery, Stream};
use crate::wire::WireError;

/// Small enough that a chunk can be sent again on the narrowest path, beside any header.
pub(super) const MAX_CHUNK_BYTES: usize = 384;

/// The most that a segment adds to its content.
pub(super) const MAX_SEGMENT_HEADER_BYTES: usize = 6;

pub(super) const CHUNK_ID_BITS: u32 = 24;

/// Just short of where ids wrap, so that every busy lane crosses that point early, not after days.
pub(super) const FIRST_CHUNK_ID: u64 = (1 << CHUNK_ID_BITS) - 100;

/// Set in a segment's first byte when another segment follows it.
pub(super) const MORE: u8 = 0x80;

#[derive(Clone, Copy, Debug)]
pub(super) struct SegmentHeader {
    pub(super) lane: ChannelLane,
    /// Only its low bits travel, and only on a reliable lane.
    pub(super) chunk_id: u64,
    pub(super) ends_message: bool,
}

impl SegmentHeader {
    pub(super) fn size_bytes(&self, content_bytes: usize) -> usize {
        let id_bytes = if self.lane.delivery.channel().is_reliable() { 3 } else { 0 };
        1 + id_bytes + varint_len(content_bytes as u64 * 2)
    }

    pub(super) fn write(&self, content_bytes: usize, out: &mut ByteWriter<'_>) {
        out.byte(self.lane.stream.0 | (self.lane.delivery as u8) << 4);
        if self.lane.delivery.channel().is_reliable() {
            out.low::<3>(self.chunk_id);
        }
        out.varint(content_bytes as u64 * 2 + u64::from(self.ends_message));
    }
}

/// The segments of one packet.
#[derive(Clone)]
pub(super) struct Segments<'a> {
    pub(super) reader: ByteReader<'a>,
    pub(super) more: bool,
}

impl<'a> Segments<'a> {
    pub(super) fn read(&mut self) -> Result<Option<(SegmentHeader, &'a [u8])>, WireError> {
        if !self.more {
            return Ok(None);
        }
        let tag = self.reader.byte()?;
        self.more = tag & MORE != 0;
        let delivery = Delivery::ALL.get(usize::from(tag >> 4 & 7));
        let delivery = *delivery.ok_or(WireError::Invalid("an unknown channel"))?;
        let reliable = delivery.channel().is_reliable();
        let chunk_id = if reliable { self.reader.low::<3>()? } else { 0 };
        let length = self.reader.varint()?;
        let (content, ends_message) = (self.reader.bytes(length / 2)?, length % 2 == 1);
        if !ends_message && !matches!(delivery, Delivery::Ordered | Delivery::Bulk) {
            return Err(WireError::Invalid("a fragment on a channel that has none"));
        }
        if reliable && content.len() > MAX_CHUNK_BYTES {
            return Err(WireError::Invalid("a chunk over the size limit"));
        }
        let lane = ChannelLane { stream: Stream(tag & 15), delivery };
        Ok(Some((SegmentHeader { lane, chunk_id, ends_message }, content)))
    }
}
