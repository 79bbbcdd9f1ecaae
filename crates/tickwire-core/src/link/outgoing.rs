//! Messages that wait for a packet, on every lane of one link.

use std::time::Duration;

use super::byte_queue::ByteQueue;
use super::bytes::ByteWriter;
use super::channel::{Account, Channel, ChannelLane, Delivery, Postage, Stream};
use super::reliable::{ReliableLane, Written};
use super::segment::{MAX_CHUNK_BYTES, MAX_SEGMENT_HEADER_BYTES, MORE, SegmentHeader};
use crate::Time;

const MAX_UNRELIABLE_QUEUE_BYTES: usize = 64 * 1024;

/// On each lane. It bounds the bookkeeping of messages too small for the byte limit to.
const MAX_QUEUED_MESSAGES: usize = 32 * 1024;

/// An unreliable message that the send rate has held back this long is stale.
const UNRELIABLE_LIFETIME: Duration = Duration::from_millis(250);

/// Why a message was not queued.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum QueueError {
    TooLarge { limit_bytes: usize },
    Full { limit_bytes: usize },
}

/// One chunk of one lane, as a sent packet remembers it.
#[derive(Clone, Copy, Debug)]
pub(super) struct ChunkRef {
    lane_index: usize,
    chunk_id: u64,
}

#[derive(Debug)]
struct Datagram {
    lane: ChannelLane,
    account: Account,
    round: u64,
}

#[derive(Debug, Default)]
pub(super) struct Outgoing {
    lanes: Vec<ReliableLane>,
    unreliable: ByteQueue<Datagram>,
    /// Unreliable messages are stamped with a coarse period, not a time, because the game queues
    /// them between the calls that tell the time.
    round: u64,
    round_began: Time,
    /// Lanes take turns, and the unreliable queue has the turn after the last of them.
    turn: usize,
}

impl Outgoing {
    /// `limit_bytes` bounds what the stream's reliable lanes hold together.
    pub(super) fn push_reliable(
        &mut self,
        postage: Postage,
        bytes: &[u8],
        limit_bytes: usize,
    ) -> Result<(), QueueError> {
        if bytes.len() > limit_bytes {
            return Err(QueueError::TooLarge { limit_bytes });
        }
        let delivery = match postage.channel {
            Channel::ReliableOrdered => Delivery::Ordered,
            _ if bytes.len() > MAX_CHUNK_BYTES => Delivery::Bulk,
            _ => Delivery::Unordered,
        };
        let lane = ChannelLane { stream: postage.stream, delivery };
        let held_bytes = self.stream_bytes(lane.stream);
        let index = self.lanes.iter().position(|known| known.lane == lane).unwrap_or_else(|| {
            self.lanes.push(ReliableLane::new(lane));
            self.lanes.len() - 1
        });
        let queue = &mut self.lanes[index];
        if held_bytes + bytes.len() > limit_bytes || queue.len_messages() >= MAX_QUEUED_MESSAGES {
            return Err(QueueError::Full { limit_bytes });
        }
        queue.push(bytes, postage.account, postage.token);
        Ok(())
    }

    /// `limit_bytes` is what one packet holds.
    pub(super) fn push_unreliable(
        &mut self,
        postage: Postage,
        bytes: &[u8],
        limit_bytes: usize,
    ) -> Result<(), QueueError> {
        if bytes.len() > limit_bytes {
            return Err(QueueError::TooLarge { limit_bytes });
        }
        if self.unreliable_bytes() + bytes.len() > MAX_UNRELIABLE_QUEUE_BYTES {
            return Err(QueueError::Full { limit_bytes: MAX_UNRELIABLE_QUEUE_BYTES });
        }
        let sequenced = postage.channel == Channel::Sequenced;
        let delivery = if sequenced { Delivery::Sequenced } else { Delivery::Unreliable };
        let lane = ChannelLane { stream: postage.stream, delivery };
        self.unreliable.push(Datagram { lane, account: postage.account, round: self.round }, bytes);
        Ok(())
    }

    fn lanes_of(&self, stream: Stream) -> impl Iterator<Item = &ReliableLane> {
        self.lanes.iter().filter(move |queue| queue.lane.stream == stream)
    }

    pub(super) fn stream_bytes(&self, stream: Stream) -> usize {
        self.lanes_of(stream).map(ReliableLane::len_bytes).sum()
    }

    pub(super) fn tokens(&self, stream: Stream) -> impl Iterator<Item = u64> {
        self.lanes_of(stream).flat_map(ReliableLane::tokens)
    }

    pub(super) fn unreliable_accounts(&self) -> impl Iterator<Item = Account> {
        self.unreliable.labels().map(|datagram| datagram.account)
    }

    fn unreliable_bytes(&self) -> usize {
        self.unreliable.len_bytes() + self.unreliable.len() * MAX_SEGMENT_HEADER_BYTES
    }

    pub(super) fn queued_bytes(&self) -> usize {
        self.unreliable.len_bytes() + self.lanes.iter().map(ReliableLane::len_bytes).sum::<usize>()
    }

    pub(super) fn waiting_bytes(&self) -> usize {
        self.unreliable_bytes() + self.lanes.iter().map(ReliableLane::waiting_bytes).sum::<usize>()
    }

    pub(super) fn is_drained(&self) -> bool {
        self.unreliable.is_empty() && self.lanes.iter().all(ReliableLane::is_empty)
    }

    /// Drops unreliable messages that are stale, or that the path has become too narrow for.
    pub(super) fn expire(&mut self, now: Time, limit_bytes: usize) {
        if now - self.round_began >= UNRELIABLE_LIFETIME / 2 {
            (self.round, self.round_began) = (self.round + 1, now);
        }
        while let Some((datagram, bytes)) = self.unreliable.front() {
            if datagram.round + 2 >= self.round && bytes.len() <= limit_bytes {
                break;
            }
            self.unreliable.pop();
        }
    }

    /// Writes segments until `budget_bytes` are passed or only `spared_bytes` of room are left.
    pub(super) fn write(
        &mut self,
        budget_bytes: usize,
        spared_bytes: usize,
        out: &mut ByteWriter<'_>,
        written: &mut Vec<(Option<ChunkRef>, Written)>,
    ) {
        let (start, mut last_segment_at, mut idle_turns) = (out.len(), None, 0);
        while out.len() - start < budget_bytes && idle_turns <= self.lanes.len() {
            let (at, lane_index) = (out.len(), self.turn);
            self.turn = (self.turn + 1) % (self.lanes.len() + 1);
            let room = out.room() - spared_bytes;
            let segment = match self.lanes.get_mut(lane_index) {
                Some(lane) => lane.write(room, budget_bytes - (at - start), out),
                None => self.write_unreliable(room, out),
            };
            let Some(segment) = segment else {
                idle_turns += 1;
                continue;
            };
            idle_turns = 0;
            if let Some(previous) = last_segment_at.replace(at) {
                out.flag(previous, MORE);
            }
            written.push((
                segment.chunk_id.map(|chunk_id| ChunkRef { lane_index, chunk_id }),
                segment,
            ));
        }
    }

    /// Gives the unreliable queue the first turn of a packet, when there is room for any message.
    pub(super) fn favour_unreliable(&mut self) {
        if !self.unreliable.is_empty() {
            self.turn = self.lanes.len();
        }
    }

    fn write_unreliable(&mut self, room: usize, out: &mut ByteWriter<'_>) -> Option<Written> {
        let (datagram, bytes) = self.unreliable.front()?;
        let header = SegmentHeader { lane: datagram.lane, chunk_id: 0, ends_message: true };
        let (account, content_bytes) = (datagram.account, bytes.len());
        if header.size_bytes(content_bytes) + content_bytes > room {
            return None;
        }
        header.write(content_bytes, out);
        out.bytes(bytes);
        self.unreliable.pop();
        Some(Written {
            chunk_id: None,
            account,
            content_bytes,
            ends_message: true,
            is_resend: false,
        })
    }

    pub(super) fn note_sent(&mut self, chunk: ChunkRef) {
        self.lanes[chunk.lane_index].note_sent(chunk.chunk_id);
    }

    pub(super) fn note_lost(&mut self, chunk: ChunkRef) {
        self.lanes[chunk.lane_index].note_lost(chunk.chunk_id);
    }

    pub(super) fn note_acked(
        &mut self,
        chunk: ChunkRef,
        mut on_delivered: impl FnMut(Stream, u64),
    ) {
        let queue = &mut self.lanes[chunk.lane_index];
        let stream = queue.lane.stream;
        queue.note_acked(chunk.chunk_id, &mut |token| on_delivered(stream, token));
    }

    pub(super) fn shrink(&mut self) {
        self.unreliable.shrink();
        self.lanes.iter_mut().for_each(ReliableLane::shrink);
    }
}
