//! A client's copy of the world.

mod changes;
pub(crate) mod packet;
mod reading;
pub(crate) mod replica;
pub(crate) mod table;

use std::collections::{BTreeSet, VecDeque};

use super::archetype::{Archetypes, owner_of};
use super::blobs::Blobs;
use super::codec::decode::{Decoder, Scratch, TOO_LARGE};
use super::codec::header::{Absence, Header};
use super::codec::model::Model;
use super::codec::step::Kind;
use super::coverage::Coverage;
use super::frames::{Cadence, Frame, FrameSet, HISTORY_FRAMES};
use super::layout::Layout;
use super::shrink::shrink;
use crate::PlayerId;
use crate::schema::Schema;
use crate::wire::{BitReader, WireError};
pub use changes::Change;
use packet::Incoming;
use replica::Handle;
use table::Replicas;

/// A packet this many frames behind the newest is of no use, and is treated as lost.
const MAX_LATENESS_FRAMES: u64 = HISTORY_FRAMES / 2;

/// The default limit on the memory that a client's world and its history take.
pub(crate) const DEFAULT_WORLD_BYTES: usize = 512 << 20;

/// Why a packet was not applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unapplied {
    /// It is late or unreadable. The server takes it for lost, and carries on.
    Unusable(WireError),
    /// It would take the world past the client's limit.
    TooLarge,
}

impl From<WireError> for Unapplied {
    fn from(error: WireError) -> Self {
        if error == TOO_LARGE { Self::TooLarge } else { Self::Unusable(error) }
    }
}

#[derive(Debug)]
pub(crate) struct Receiver {
    pub(crate) layout: Layout,
    pub(crate) cadence: Cadence,
    archetypes: Archetypes,
    blobs: Blobs,
    replicas: Replicas,
    coverage: Coverage,
    /// Each set of learned tables, with the frame that it was sent in.
    tables: [(Model, Frame); 2],
    newest_tables: usize,
    built_in: Model,
    newest: Frame,
    /// Frames of which a packet was applied, and that the game has not been told of.
    unpolled: FrameSet,
    owned: BTreeSet<(PlayerId, u32)>,
    /// Indexes with news, each once.
    unread: VecDeque<Handle>,
    changes: VecDeque<Change>,

    limit_words: usize,
    next_sweep: Frame,
    scratch: Scratch,
    /// Since the last sweep.
    peak_scratch_words: usize,
    incoming: Vec<Incoming>,
    /// The parts so far of a record that is larger than a packet.
    large: Vec<u8>,
}

impl Receiver {
    pub(crate) fn new(schema: &Schema, cadence: Cadence, limit_bytes: usize) -> Self {
        let layout = Layout::new(schema);
        let built_in = Model::built_in(&layout);
        Self {
            cadence,
            archetypes: Archetypes::new(&layout),
            blobs: Blobs::default(),
            replicas: Replicas::default(),
            coverage: Coverage::default(),
            tables: [(built_in.clone(), 0), (built_in.clone(), 0)],
            newest_tables: 0,
            built_in,
            newest: 0,
            unpolled: FrameSet::default(),
            owned: BTreeSet::new(),
            unread: VecDeque::new(),
            changes: VecDeque::new(),

            // Offsets into a frame's rows are 32 bits.
            limit_words: (limit_bytes / 8).min(u32::MAX as usize / 2),
            next_sweep: 0,
            scratch: Scratch::default(),
            peak_scratch_words: 0,
            incoming: Vec::new(),
            large: Vec::new(),
            layout,
        }
    }

    /// Forgets everything for a new connection. The game hears that its entities are gone.
    pub(crate) fn restart(&mut self) {
        self.replicas.forget_states();
        self.blobs = Blobs::default();
        for replica in &mut self.replicas.all {
            if !std::mem::replace(&mut replica.news.is_queued, true) {
                self.unread.push_back(replica.index.into());
            }
        }
        self.tables = [(self.built_in.clone(), 0), (self.built_in.clone(), 0)];
        (self.coverage, self.unpolled) = Default::default();
        (self.newest, self.newest_tables, self.next_sweep) = (0, 0, 0);
        self.owned.clear();
        self.large = Vec::new();
    }

    pub(crate) fn read_tables(&mut self, bytes: &[u8]) -> Result<(), WireError> {
        let mut reader = BitReader::new(bytes);
        let [first, second] = &mut self.tables;
        let (from, to) = if self.newest_tables == 0 { (first, second) } else { (second, first) };
        self.newest_tables = 1 - self.newest_tables;
        to.1 = reader.read_unsigned()?;
        to.0.clone_from(&from.0);
        to.0.read_update(&mut reader)
    }

    /// Takes a part of a large record, whose first byte says whether more follow.
    pub(crate) fn read_large_part(&mut self, part: &[u8]) -> Result<(), Unapplied> {
        let (&has_more, bytes) = part.split_first().ok_or(WireError::Truncated)?;
        if (self.large.len() + bytes.len()) / 8 + self.replicas.size_words() > self.limit_words {
            return Err(Unapplied::TooLarge);
        }
        self.large.extend_from_slice(bytes);
        if has_more != 0 {
            return Ok(());
        }
        let record = std::mem::take(&mut self.large);
        self.read_packet(&record, true)
    }

    /// Applies all of a packet or none of it. A large record is read with the built-in tables.
    pub(crate) fn read_packet(&mut self, bytes: &[u8], is_large: bool) -> Result<(), Unapplied> {
        let mut reader = BitReader::new(bytes);
        let mut header = Header::read_start(&mut reader, self.newest)?;
        let (tables, tables_frame) = &self.tables[header.tables];
        // Tables sent after the packet have taken the place of the ones that it needs.
        if !is_large
            && (header.frame + MAX_LATENESS_FRAMES < self.newest || header.frame <= *tables_frame)
        {
            return Err(WireError::Invalid("a snapshot that came too late").into());
        }
        if header.frame > self.newest {
            self.replicas.prefetch_lists(header.frame);
            tables.prefetch();
        }
        self.scratch.rows.clear();
        self.incoming.clear();
        let mut decoder = Decoder {
            layout: &self.layout,
            model: if is_large { &self.built_in } else { tables },
            archetypes: &mut self.archetypes,
            blobs: &mut self.blobs,
            scratch: &mut self.scratch,
            reader,
            frame: header.frame,
            is_large,
            observer: (),
            room_words: self.limit_words.saturating_sub(self.replicas.size_words()),
        };
        let result = decoder.read_records(&mut header, &self.replicas, &mut self.incoming);
        self.peak_scratch_words = self.peak_scratch_words.max(self.scratch.rows.len());
        if result.is_ok() {
            self.apply(&header);
        }
        self.scratch.new_blobs.drain(..).for_each(|blob| self.blobs.release(blob));
        Ok(result?)
    }

    fn apply(&mut self, header: &Header) {
        let frame = header.frame;
        self.replicas.advance(frame, &self.archetypes, &mut self.blobs);
        for record in &self.incoming {
            let (at, row) = (
                self.replicas.position_or_new(record.handle),
                &self.scratch.rows[record.row.clone()],
            );
            let replica = &self.replicas.all[at];
            if record.kind == Kind::Held {
                self.replicas.all[at].held.insert(frame);
                continue;
            } else if frame > replica.received.newest() {
                let (mut news, old, index) =
                    (replica.news, self.replicas.row(replica), replica.index);
                let [was, is] =
                    [old, row].map(|row| if row.is_empty() { None } else { owner_of(row) });
                if was != is {
                    was.map(|owner| self.owned.remove(&(owner, index)));
                    self.owned.extend(is.map(|owner| (owner, index)));
                }
                news.note(old, row, &self.archetypes, &self.blobs);
                if !std::mem::replace(&mut news.is_queued, true) {
                    self.unread.push_back(Handle { index, position: at as u32 });
                }
                let replica = &mut self.replicas.all[at];
                (replica.news, replica.is_hidden) = (news, record.kind == Kind::Hidden);
            }
            self.replicas.insert(at, frame, row, &self.archetypes, &mut self.blobs);
        }
        self.replicas.sort(frame);
        if header.absence != Absence::Unknown {
            self.coverage.insert(header.indexes.clone(), frame, header.absence == Absence::Chained);
        }
        self.unpolled.insert(frame);
        self.newest = self.newest.max(frame);
        if self.newest >= self.next_sweep {
            self.sweep();
        }
    }

    /// Lets go of entities that have been gone for longer than anything looks back.
    fn sweep(&mut self) {
        self.next_sweep = self.newest + HISTORY_FRAMES;
        self.replicas.sweep(self.newest.saturating_sub(2 * HISTORY_FRAMES));
        self.unread.retain(|&handle| self.replicas.get(handle).is_some());
        self.unread.shrink_to(4 * self.replicas.all.len() + 64);
        self.blobs.shrink();
        let peak_words = std::mem::take(&mut self.peak_scratch_words);
        shrink(&mut self.scratch.rows, peak_words);
        shrink(&mut self.incoming, peak_words / 2);
    }
}
