//! The sending end of one reliable lane.

use std::collections::VecDeque;
use std::ops::Range;

use super::byte_queue::shrink;
use super::bytes::ByteWriter;
use super::channel::{Account, ChannelLane, Delivery};
use super::segment::{FIRST_CHUNK_ID, MAX_CHUNK_BYTES, MAX_SEGMENT_HEADER_BYTES, SegmentHeader};

/// How many chunks may be unacknowledged on one lane.
pub(super) const WINDOW_CHUNKS: usize = 1024;

/// A fragment smaller than this is not worth its header.
const MIN_FRAGMENT_BYTES: usize = 48;

#[derive(Clone, Copy, Debug)]
struct QueuedMessage {
    len: usize,
    account: Account,
    token: Option<u64>,
}

/// A piece of a message. It is cut to fit its first packet and keeps its size after that.
#[derive(Clone, Copy, Debug)]
struct Chunk {
    offset: u64,
    len: usize,
    ends_message: bool,
    account: Account,
    ever_sent: bool,
    acked: bool,
}

/// A segment that was put in a packet.
#[derive(Clone, Copy, Debug)]
pub(super) struct Written {
    pub(super) chunk_id: Option<u64>,
    pub(super) account: Account,
    pub(super) content_bytes: usize,
    pub(super) ends_message: bool,
    pub(super) is_resend: bool,
}

#[derive(Debug)]
pub(super) struct ReliableLane {
    pub(super) lane: ChannelLane,
    /// Every message that is not yet delivered, from stream offset `first_offset`.
    bytes: VecDeque<u8>,
    messages: VecDeque<QueuedMessage>,
    first_offset: u64,
    /// How far cutting has come: the stream offset, the message, and the bytes into it.
    cut_offset: u64,
    cut_messages: usize,
    cut_bytes: usize,
    chunks: VecDeque<Chunk>,
    first_chunk_id: u64,
    lost: VecDeque<u64>,
    peak_bytes: usize,
    peak_messages: usize,
}

impl ReliableLane {
    pub(super) fn new(lane: ChannelLane) -> Self {
        Self {
            lane,
            bytes: VecDeque::new(),
            messages: VecDeque::new(),
            first_offset: 0,
            cut_offset: 0,
            cut_messages: 0,
            cut_bytes: 0,
            chunks: VecDeque::new(),
            first_chunk_id: FIRST_CHUNK_ID,
            lost: VecDeque::new(),
            peak_bytes: 0,
            peak_messages: 0,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.messages.is_empty()
    }

    pub(super) fn len_bytes(&self) -> usize {
        self.bytes.len()
    }

    pub(super) fn len_messages(&self) -> usize {
        self.messages.len()
    }

    pub(super) fn tokens(&self) -> impl Iterator<Item = u64> {
        self.messages.iter().filter_map(|message| message.token)
    }

    /// At least what it would write if it had the room.
    pub(super) fn waiting_bytes(&self) -> usize {
        let mut bytes = self.lost.len() * (MAX_CHUNK_BYTES + MAX_SEGMENT_HEADER_BYTES);
        if self.chunks.len() < WINDOW_CHUNKS {
            let uncut = self.bytes.len() - (self.cut_offset - self.first_offset) as usize;
            let segments = self.messages.len() - self.cut_messages + uncut / MAX_CHUNK_BYTES;
            bytes += uncut + segments * MAX_SEGMENT_HEADER_BYTES;
        }
        bytes
    }

    pub(super) fn push(&mut self, bytes: &[u8], account: Account, token: Option<u64>) {
        self.bytes.extend(bytes);
        self.messages.push_back(QueuedMessage { len: bytes.len(), account, token });
        self.peak_bytes = self.peak_bytes.max(self.bytes.len());
        self.peak_messages = self.peak_messages.max(self.messages.len());
    }

    /// Writes one segment within `room` bytes, a lost one first. A new fragment aims at `wish` bytes.
    pub(super) fn write(
        &mut self,
        room: usize,
        wish: usize,
        out: &mut ByteWriter<'_>,
    ) -> Option<Written> {
        let room = room.checked_sub(MAX_SEGMENT_HEADER_BYTES)?;
        let chunk_id = match self.next_lost() {
            Some(chunk) if chunk.len > room => return None,
            Some(_) => self.lost.pop_front()?,
            None => self.cut(room, wish)?,
        };
        let chunk = *self.chunk(chunk_id)?;
        let Chunk { len, ends_message, account, .. } = chunk;
        SegmentHeader { lane: self.lane, chunk_id, ends_message }.write(len, out);
        let start = (chunk.offset - self.first_offset) as usize;
        self.copy(start..start + len, out);
        let chunk_id = Some(chunk_id);
        Some(Written {
            chunk_id,
            account,
            content_bytes: len,
            ends_message,
            is_resend: chunk.ever_sent,
        })
    }

    fn copy(&self, range: Range<usize>, out: &mut ByteWriter<'_>) {
        let (front, back) = self.bytes.as_slices();
        let split = front.len();
        out.bytes(&front[range.start.min(split)..range.end.min(split)]);
        out.bytes(&back[range.start.saturating_sub(split)..range.end.saturating_sub(split)]);
    }

    fn chunk(&mut self, id: u64) -> Option<&mut Chunk> {
        self.chunks.get_mut(usize::try_from(id.checked_sub(self.first_chunk_id)?).ok()?)
    }

    fn next_lost(&mut self) -> Option<Chunk> {
        loop {
            match self.chunk(*self.lost.front()?) {
                Some(chunk) if !chunk.acked => return Some(*chunk),
                _ => self.lost.pop_front(),
            };
        }
    }

    fn cut(&mut self, room: usize, wish: usize) -> Option<u64> {
        let message = *self.messages.get(self.cut_messages)?;
        let rest = message.len - self.cut_bytes;
        let len = match self.lane.delivery {
            Delivery::Unordered => rest,
            _ => rest.min(MAX_CHUNK_BYTES).min(room.min(wish).max(MIN_FRAGMENT_BYTES)),
        };
        if len > room || self.chunks.len() >= WINDOW_CHUNKS {
            return None;
        }
        let (offset, ends_message, account) = (self.cut_offset, len == rest, message.account);
        self.chunks.push_back(Chunk {
            offset,
            len,
            ends_message,
            account,
            ever_sent: false,
            acked: false,
        });
        self.cut_offset += len as u64;
        self.cut_bytes = if ends_message { 0 } else { self.cut_bytes + len };
        self.cut_messages += usize::from(ends_message);
        Some(self.first_chunk_id + self.chunks.len() as u64 - 1)
    }

    pub(super) fn note_sent(&mut self, chunk_id: u64) {
        if let Some(chunk) = self.chunk(chunk_id) {
            chunk.ever_sent = true;
        }
    }

    pub(super) fn note_lost(&mut self, chunk_id: u64) {
        if self.chunk(chunk_id).is_some_and(|chunk| !chunk.acked) {
            self.lost.push_back(chunk_id);
        }
    }

    /// Reports the token of each message that has now arrived, with all before it.
    pub(super) fn note_acked(&mut self, chunk_id: u64, on_delivered: &mut dyn FnMut(u64)) {
        if let Some(chunk) = self.chunk(chunk_id) {
            chunk.acked = true;
        }
        while let Some(chunk) = self.chunks.pop_front_if(|chunk| chunk.acked) {
            self.first_chunk_id += 1;
            if let Some(message) = self.messages.pop_front_if(|_| chunk.ends_message) {
                self.bytes.drain(..message.len);
                self.first_offset += message.len as u64;
                self.cut_messages -= 1;
                message.token.into_iter().for_each(&mut *on_delivered);
            }
        }
        self.next_lost();
    }

    pub(super) fn shrink(&mut self) {
        let (bytes, messages) = (self.peak_bytes, self.peak_messages);
        (self.peak_bytes, self.peak_messages) = (self.bytes.len(), self.messages.len());
        let chunks = messages + bytes / MIN_FRAGMENT_BYTES;
        shrink(&mut self.bytes, bytes);
        shrink(&mut self.messages, messages);
        shrink(&mut self.chunks, chunks);
        shrink(&mut self.lost, chunks);
    }
}
