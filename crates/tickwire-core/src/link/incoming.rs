//! Turns segments back into messages, once each and in the promised order.

use std::collections::VecDeque;

use super::byte_queue::{ByteQueue, shrink};
use super::bytes::nearest;
use super::channel::{Channel, ChannelLane, Delivery, Stream};
use super::reliable::WINDOW_CHUNKS;
use super::segment::{CHUNK_ID_BITS, FIRST_CHUNK_ID, MAX_CHUNK_BYTES, SegmentHeader};
use crate::wire::WireError;

/// Whole messages, as they come out of a link.
pub(crate) type Deliveries = ByteQueue<(Stream, Channel)>;

/// A chunk that came before an earlier one.
#[derive(Debug)]
struct Early {
    bytes: [u8; MAX_CHUNK_BYTES],
    len: usize,
    ends_message: bool,
}

#[derive(Debug)]
struct Reassembly {
    lane: ChannelLane,
    next_chunk_id: u64,
    /// From `next_chunk_id` on.
    window: VecDeque<Option<Early>>,
    partial: VecDeque<u8>,
    peak_window: usize,
    peak_partial: usize,
}

impl Reassembly {
    fn accept(
        &mut self,
        header: SegmentHeader,
        content: &[u8],
        out: &mut Deliveries,
    ) -> Result<(), WireError> {
        let id = nearest(header.chunk_id, CHUNK_ID_BITS, self.next_chunk_id);
        let Some(ahead) = id.and_then(|id| id.checked_sub(self.next_chunk_id)) else {
            return Ok(());
        };
        if ahead >= WINDOW_CHUNKS as u64 {
            return Err(WireError::Invalid("a chunk beyond the window"));
        }
        if ahead > 0 {
            self.hold(ahead as usize, header.ends_message, content, out);
            return Ok(());
        }
        self.append(content, header.ends_message, out);
        self.next_chunk_id += 1;
        self.window.pop_front();
        while let Some(Some(early)) = self.window.pop_front_if(|slot| slot.is_some()) {
            if self.lane.delivery != Delivery::Unordered {
                self.append(&early.bytes[..early.len], early.ends_message, out);
            }
            self.next_chunk_id += 1;
        }
        Ok(())
    }

    fn hold(&mut self, ahead: usize, ends_message: bool, content: &[u8], out: &mut Deliveries) {
        if self.window.len() <= ahead {
            self.window.resize_with(ahead + 1, || None);
            self.peak_window = self.peak_window.max(self.window.len());
        }
        if self.window[ahead].is_none() {
            let mut early = Early { bytes: [0; _], len: content.len(), ends_message };
            early.bytes[..content.len()].copy_from_slice(content);
            self.window[ahead] = Some(early);
            if self.lane.delivery == Delivery::Unordered {
                self.append(content, true, out);
            }
        }
    }

    fn append(&mut self, content: &[u8], ends_message: bool, out: &mut Deliveries) {
        let label = (self.lane.stream, self.lane.delivery.channel());
        if ends_message && self.partial.is_empty() {
            return out.push(label, content);
        }
        self.partial.extend(content);
        self.peak_partial = self.peak_partial.max(self.partial.len());
        if ends_message {
            out.push(label, self.partial.make_contiguous());
            self.partial.clear();
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Incoming {
    lanes: Vec<Reassembly>,
    /// For each stream, the newest packet that had a sequenced message.
    sequenced: [u64; Stream::COUNT],
}

impl Incoming {
    /// Takes a segment of packet `sequence`. No message may grow past `limit_bytes`.
    pub(super) fn accept(
        &mut self,
        sequence: u64,
        (header, content): (SegmentHeader, &[u8]),
        limit_bytes: usize,
        out: &mut Deliveries,
    ) -> Result<(), WireError> {
        let ChannelLane { stream, delivery } = header.lane;
        if delivery.channel().is_reliable() {
            let lane = self.lane(header.lane);
            lane.accept(header, content, out)?;
            if lane.partial.len() > limit_bytes {
                return Err(WireError::Invalid("a message over the size limit"));
            }
        } else if delivery == Delivery::Unreliable {
            out.push((stream, Channel::Unreliable), content);
        } else if sequence >= self.sequenced[stream.index()] {
            self.sequenced[stream.index()] = sequence;
            out.push((stream, Channel::Sequenced), content);
        }
        Ok(())
    }

    fn lane(&mut self, lane: ChannelLane) -> &mut Reassembly {
        let index = self.lanes.iter().position(|known| known.lane == lane).unwrap_or_else(|| {
            self.lanes.push(Reassembly {
                lane,
                next_chunk_id: FIRST_CHUNK_ID,
                window: VecDeque::new(),
                partial: VecDeque::new(),
                peak_window: 0,
                peak_partial: 0,
            });
            self.lanes.len() - 1
        });
        &mut self.lanes[index]
    }

    /// The memory that unfinished messages take.
    pub(super) fn held_bytes(&self) -> usize {
        let held =
            |lane: &Reassembly| lane.partial.len() + lane.window.len() * size_of::<Option<Early>>();
        self.lanes.iter().map(held).sum()
    }

    pub(super) fn shrink(&mut self) {
        for lane in &mut self.lanes {
            shrink(&mut lane.window, std::mem::take(&mut lane.peak_window));
            shrink(&mut lane.partial, std::mem::take(&mut lane.peak_partial));
        }
    }
}
