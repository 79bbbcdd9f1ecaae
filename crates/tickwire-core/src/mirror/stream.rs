//! One numbered stream of messages of any size from a server to a client, and the beats that say
//! how much of it a tick needs.
//!
//! Chunks travel under several services, so that the ledger can tell edits from repairs, and are
//! put back in order here.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use crate::Tick;
use crate::session::Service;
use crate::wire::{BitReader, BitWriter, WireError};

const CHUNK_BYTES: usize = 8 * 1024;

/// How many bytes of chunks may wait for an earlier one.
const MAX_EARLY_BYTES: usize = 16 << 20;

/// What an early chunk is taken to need besides its bytes.
const EARLY_OVERHEAD_BYTES: usize = 64;

/// What a message is for, which decides where its bytes are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PayloadKind {
    Edit,
    Repair,
    Rota,
    Copy,
}

impl PayloadKind {
    pub(super) const ALL: [Self; 4] = [Self::Edit, Self::Repair, Self::Rota, Self::Copy];

    pub(super) fn service(self) -> Service {
        match self {
            Self::Edit => Service::Edits,
            Self::Repair => Service::Repairs,
            Self::Rota => Service::Rota,
            Self::Copy => Service::Copies,
        }
    }
}

/// "Tick `tick` needs the first `chunks` chunks, and then hashes to `digest`."
///
/// It is sent unreliably, since the next one says all that a lost one did.
#[derive(Clone, Copy, Debug)]
pub(super) struct Beat {
    pub(super) tick: Tick,
    pub(super) chunks: u64,
    pub(super) digest: u32,
}

impl Beat {
    pub(super) fn write(&self, stream: u8, writer: &mut BitWriter) {
        writer.write(stream.into(), 8);
        writer.write_unsigned(self.tick.0);
        writer.write_unsigned(self.chunks);
        writer.write(self.digest.into(), 32);
    }

    /// `None` for a beat of another stream.
    pub(super) fn read(stream: u8, bytes: &[u8]) -> Result<Option<Self>, WireError> {
        let mut reader = BitReader::new(bytes);
        let is_ours = reader.read(8)? == u64::from(stream);
        let (tick, chunks) = (Tick(reader.read_unsigned()?), reader.read_unsigned()?);
        Ok(is_ours.then_some(Self { tick, chunks, digest: reader.read(32)? as u32 }))
    }
}

#[derive(Debug, Default)]
pub(super) struct StreamOutbox {
    pub(super) stream: u8,
    queue: VecDeque<(PayloadKind, Arc<[u8]>)>,
    /// How much of the first message has gone.
    offset: usize,
    sent_chunks: u64,
    queued_chunks: u64,
    queued_bytes: usize,
}

impl StreamOutbox {
    pub(super) fn new(stream: u8) -> Self {
        Self { stream, ..Self::default() }
    }

    pub(super) fn push(&mut self, purpose: PayloadKind, message: Arc<[u8]>) {
        self.queued_chunks += message.len().div_ceil(CHUNK_BYTES) as u64;
        self.queued_bytes += message.len();
        self.queue.push_back((purpose, message));
    }

    /// Drops what has not gone. A copy must come next, which voids the beats that counted on it.
    pub(super) fn drop_queued(&mut self) {
        *self = Self { stream: self.stream, sent_chunks: self.sent_chunks, ..Self::default() };
    }

    pub(super) fn chunks(&self) -> u64 {
        self.sent_chunks + self.queued_chunks
    }

    pub(super) fn queued_bytes(&self) -> usize {
        self.queued_bytes
    }

    /// Offers chunks to `send` until it refuses one.
    pub(super) fn flush(
        &mut self,
        writer: &mut BitWriter,
        mut send: impl FnMut(PayloadKind, &[u8]) -> bool,
    ) {
        while let Some((purpose, message)) = self.queue.front() {
            let end = message.len().min(self.offset + CHUNK_BYTES);
            writer.clear();
            writer.write(self.stream.into(), 8);
            writer.write_unsigned(self.sent_chunks);
            writer.write(*purpose as u64, 2);
            // A message's length marks its first chunk.
            writer.write_unsigned(if self.offset == 0 { message.len() as u64 } else { 0 });
            writer.write(0, (writer.len_bits().wrapping_neg() % 8) as u32);
            writer.write_bytes(&message[self.offset..end]);
            if !send(*purpose, writer.as_bytes()) {
                return;
            }
            self.sent_chunks += 1;
            self.queued_chunks -= 1;
            self.queued_bytes -= end - self.offset;
            self.offset = end % message.len();
            if self.offset == 0 {
                self.queue.pop_front();
            }
        }
    }
}

#[derive(Debug)]
struct StreamChunk {
    purpose: PayloadKind,
    message_bytes: u64,
    bytes: Vec<u8>,
}

#[derive(Debug, Default)]
pub(super) struct StreamInbox {
    pub(super) stream: u8,
    early: BTreeMap<u64, StreamChunk>,
    early_bytes: usize,
    pub(super) taken_chunks: u64,
    /// The chunks of the message that is arriving, joined.
    partial: Option<StreamChunk>,
}

impl StreamInbox {
    pub(super) fn new(stream: u8) -> Self {
        Self { stream, ..Self::default() }
    }

    /// `None` for a chunk of another stream.
    pub(super) fn push(&mut self, bytes: &[u8]) -> Result<Option<PayloadKind>, WireError> {
        let mut reader = BitReader::new(bytes);
        if reader.read(8)? != u64::from(self.stream) {
            return Ok(None);
        }
        let number = reader.read_unsigned()?;
        let purpose = PayloadKind::ALL[reader.read(2)? as usize];
        let message_bytes = reader.read_unsigned()?;
        let bytes = bytes[reader.position_bits().div_ceil(8)..].to_vec();
        if number < self.taken_chunks || self.early.contains_key(&number) {
            return Err(WireError::Invalid("a repeated chunk"));
        }
        self.early_bytes += bytes.len() + EARLY_OVERHEAD_BYTES;
        if self.early_bytes > MAX_EARLY_BYTES {
            return Err(WireError::Invalid("too many chunks out of order"));
        }
        self.early.insert(number, StreamChunk { purpose, message_bytes, bytes });
        Ok(Some(purpose))
    }

    /// The next whole message.
    pub(super) fn pop(&mut self, limit_bytes: usize) -> Result<Option<Vec<u8>>, WireError> {
        while let Some(chunk) = self.early.remove(&self.taken_chunks) {
            self.taken_chunks += 1;
            self.early_bytes -= chunk.bytes.len() + EARLY_OVERHEAD_BYTES;
            match &mut self.partial {
                _ if chunk.message_bytes > limit_bytes as u64 => {
                    return Err(WireError::Invalid("a world larger than `max_world_bytes`"));
                }
                _ if chunk.message_bytes > 0 => self.partial = Some(chunk),
                Some(partial) => partial.bytes.extend_from_slice(&chunk.bytes),
                None => return Err(WireError::Invalid("the rest of a message that never began")),
            }
            let is_whole =
                |partial: &mut StreamChunk| partial.bytes.len() as u64 >= partial.message_bytes;
            if let Some(whole) = self.partial.take_if(is_whole) {
                return Ok(Some(whole.bytes));
            }
        }
        Ok(None)
    }

    /// Whether everything that `beat` counts on has been popped.
    pub(super) fn has_reached(&self, beat: &Beat) -> bool {
        self.taken_chunks >= beat.chunks && self.copy_progress().is_none()
    }

    /// The bytes received and the bytes in all, while a copy is arriving.
    pub(super) fn copy_progress(&self) -> Option<(u64, u64)> {
        let copy = self.partial.as_ref().filter(|partial| partial.purpose == PayloadKind::Copy)?;
        Some((copy.bytes.len() as u64, copy.message_bytes))
    }
}
