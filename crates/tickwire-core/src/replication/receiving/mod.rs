//! A client's copy of the world.

mod apart;
mod changes;
mod departures;
mod families;
mod news;
mod order;
pub(crate) mod packet;
mod reading;
mod references;
pub(crate) mod replica;
mod shown;
pub(crate) mod table;
mod tables;

use std::collections::{BTreeSet, VecDeque};

use super::archetype::{Archetypes, generation_of, owner_of, parent_of};
use super::blobs::Blobs;
use super::codec::decode::{Decoder, Scratch};
use super::codec::header::{Absence, Header, LargePart, TOO_LATE};
use super::codec::model::Model;
use super::codec::residual::Baseline;
use super::codec::step::RecordKind;
use super::coverage::Coverage;
use super::indexes::Index;
use super::layout::RowLayout;
use super::shrink::shrink;
use super::snapshots::{Cadence, HISTORY_SNAPSHOTS, SnapshotId, SnapshotSet};
use crate::link::Arrival;
use crate::schema::Schema;
use crate::wire::{BitReader, WireError};
use crate::{Entity, PlayerId};
use apart::ApartStore;
pub use changes::Change;
use departures::Departures;
use families::Families;
use order::{Early, Landmarks, MAX_LATENESS_SNAPSHOTS};
use packet::ReadRecord;
use references::References;
use replica::Handle;
use table::Replicas;
use tables::Tables;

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
        Self::Unusable(error)
    }
}

/// A packet that could be read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Taken {
    pub(crate) snapshot: SnapshotId,
    /// It waits for its baseline. Only the player's own entities were taken from it.
    pub(crate) is_early: bool,
}

#[derive(Debug)]
pub(crate) struct Receiver {
    pub(crate) layout: RowLayout,
    pub(crate) cadence: Cadence,
    archetypes: Archetypes,
    blobs: Blobs,
    replicas: Replicas,
    apart: ApartStore,
    coverage: Coverage,
    /// The same for all but components with a tolerance. `None` if the schema has none.
    exact_coverage: Option<Coverage>,
    /// The snapshots that held back too much to vouch for anything.
    rationed: SnapshotSet,
    tables: Tables,
    built_in: Model,
    newest: SnapshotId,
    landmarks: Landmarks,
    early: Early,
    /// Snapshots of which a packet was applied, and that the game has not been told of.
    unpolled: SnapshotSet,
    owned: BTreeSet<(PlayerId, Index)>,
    families: Families,
    /// `None` if no component has a reference.
    references: Option<References>,
    /// The entities that came or went in the packet being applied.
    turnover: Vec<Entity>,
    departures: Departures,
    /// Indexes with news, each once.
    unread: VecDeque<Handle>,
    changes: VecDeque<Change>,

    limit_words: usize,
    next_sweep: SnapshotId,
    scratch: Scratch,
    /// Since the last sweep.
    peak_scratch_words: usize,
    incoming: Vec<ReadRecord>,
    /// The parts so far of a record that is larger than a packet.
    large: Vec<u8>,
}

impl Receiver {
    pub(crate) fn new(schema: &Schema, cadence: Cadence, limit_bytes: usize) -> Self {
        let layout = RowLayout::new(schema, cadence);
        let built_in = Model::built_in(&layout);
        let has_references = schema.components().iter().any(|info| info.has_references());
        Self {
            cadence,
            archetypes: Archetypes::new(&layout),
            blobs: Blobs::default(),
            replicas: Replicas::default(),
            apart: ApartStore::default(),
            coverage: Coverage::default(),
            exact_coverage: layout.has_lines().then(Coverage::default),
            rationed: SnapshotSet::default(),
            tables: Tables::new(&built_in),
            built_in,
            newest: SnapshotId::NEVER,
            landmarks: Landmarks::default(),
            early: Early::new(),
            unpolled: SnapshotSet::default(),
            owned: BTreeSet::new(),
            families: Families::default(),
            references: has_references.then(References::default),
            turnover: Vec::new(),
            departures: Departures::default(),
            unread: VecDeque::new(),
            changes: VecDeque::new(),

            // Offsets into a snapshot's rows are 32 bits.
            limit_words: (limit_bytes / 8).min(u32::MAX as usize / 2),
            next_sweep: SnapshotId::NEVER,
            scratch: Scratch::default(),
            peak_scratch_words: 0,
            incoming: Vec::new(),
            large: Vec::new(),
            layout,
        }
    }

    /// Forgets everything for a new connection. The game hears that its entities are gone.
    pub(crate) fn restart(&mut self) {
        for at in 0..self.replicas.all.len() {
            let had_parent = parent_of(self.replicas.row(&self.replicas.all[at])).is_some();
            self.replicas.all[at].news.is_reparented |= had_parent;
        }
        self.replicas.forget_states();
        (self.blobs, self.apart, self.families) = Default::default();
        for replica in &mut self.replicas.all {
            replica.news.queue(&mut self.unread, replica.index);
        }
        self.tables = Tables::new(&self.built_in);
        (self.coverage, self.rationed, self.unpolled, self.departures) = Default::default();
        self.exact_coverage.iter_mut().for_each(|it| *it = Coverage::default());
        self.references.iter_mut().for_each(|it| *it = References::default());
        (self.newest, self.next_sweep, self.landmarks) = Default::default();
        self.early.give_up(SnapshotId::MAX);
        self.owned.clear();
        self.large = Vec::new();
    }

    pub(crate) fn read_tables(&mut self, bytes: &[u8]) -> Result<(), WireError> {
        self.tables.read(bytes, self.newest.saturating_sub(MAX_LATENESS_SNAPSHOTS))
    }

    fn size_words(&self) -> usize {
        let references = self.references.as_ref().map_or(0, References::size_words);
        self.replicas.size_words() + self.apart.size_words + self.families.size_words() + references
    }

    /// Takes a part of a large record, whose first byte is a [`LargePart`].
    pub(crate) fn read_large_part(&mut self, part: &[u8]) -> Result<(), Unapplied> {
        let (&kind, bytes) = part.split_first().ok_or(WireError::Truncated)?;
        if (self.large.len() + bytes.len()) / 8 + self.size_words() > self.limit_words {
            return Err(Unapplied::TooLarge);
        }
        self.large.extend_from_slice(bytes);
        if kind == LargePart::MORE {
            return Ok(());
        }
        let message = std::mem::take(&mut self.large);
        if kind != LargePart::ENDS_VALUE {
            return self.read_packet(&message, None).map(drop);
        }
        let index = self.apart.read(&message, &self.layout, self.references.as_mut())?;
        if let Some(at) = self.replicas.position(index.into()) {
            self.replicas.all[at].news.queue(&mut self.unread, index);
        }
        if self.size_words() > self.limit_words { Err(Unapplied::TooLarge) } else { Ok(()) }
    }

    /// Applies a packet and those that waited for it, and tells `keep` of each.
    pub(crate) fn take_packet(
        &mut self,
        bytes: &[u8],
        arrival: Arrival,
        mut keep: impl FnMut(Arrival),
    ) -> Result<Taken, Unapplied> {
        let (snapshot, lacking) = self.read_packet(bytes, Some(arrival.sequence))?;
        if let Some(baseline) = lacking {
            self.early.push(arrival, baseline, bytes);
            return Ok(Taken { snapshot, is_early: true });
        }
        keep(arrival);
        let (mut early, mut result) = (std::mem::take(&mut self.early), Ok(()));
        while let Some((arrival, bytes)) = early.pop(|it| self.has(it))
            && result.is_ok()
        {
            result = self.read_packet(bytes, Some(arrival.sequence)).map(|_| keep(arrival));
        }
        early.give_up(self.newest);
        self.early = early;
        result.map(|()| Taken { snapshot, is_early: false })
    }

    fn has(&self, baseline: Baseline) -> bool {
        self.coverage.is_whole(baseline.snapshot) && self.coverage.is_whole(baseline.older())
    }

    /// Applies all of a packet or none of it, and gives its snapshot. If it relies on a baseline
    /// that has not come, that is given too, and only its leading records are applied. A large
    /// record has no `sequence`, and is read with the built-in tables.
    fn read_packet(
        &mut self,
        bytes: &[u8],
        sequence: Option<u64>,
    ) -> Result<(SnapshotId, Option<Baseline>), Unapplied> {
        let (mut reader, is_large) = (BitReader::new(bytes), sequence.is_none());
        let earliest = sequence.and_then(|it| self.landmarks.earliest(it));
        let mut header = Header::read_start(&mut reader, earliest)?;
        let lacking = header.relied_on().filter(|&it| !self.has(it));
        let room_words = self.limit_words.saturating_sub(self.size_words());
        let tables = match is_large {
            true => Some(&self.built_in),
            false if header.snapshot + MAX_LATENESS_SNAPSHOTS < self.newest => None,
            false => self.tables.get(header.tables, header.snapshot),
        };
        let tables = tables.ok_or(TOO_LATE)?;
        if header.snapshot > self.newest {
            self.replicas.prefetch_lists(header.snapshot);
        }
        self.scratch.rows.clear();
        self.incoming.clear();
        let mut decoder = Decoder {
            layout: &self.layout,
            model: tables,
            archetypes: &mut self.archetypes,
            blobs: &mut self.blobs,
            scratch: &mut self.scratch,
            reader,
            snapshot: header.snapshot,
            is_large,
            observer: (),
            room_words,
        };
        let result = decoder.read_records(
            &mut header,
            &self.replicas,
            lacking.is_none(),
            &mut self.incoming,
        );
        let has_room = decoder.check_room().is_ok();
        self.peak_scratch_words = self.peak_scratch_words.max(self.scratch.rows.len());
        if result.is_ok() && lacking.is_none() {
            self.apply(header.snapshot);
            self.cover(&header, sequence);
        } else if result.is_ok() && !self.incoming.is_empty() {
            self.apply(header.snapshot);
        }
        self.scratch.new_blobs.drain(..).for_each(|blob| self.blobs.release(blob));
        match result {
            Ok(()) => Ok((header.snapshot, lacking)),
            Err(cause) if has_room => Err(Unapplied::Unusable(cause)),
            Err(_) => Err(Unapplied::TooLarge),
        }
    }

    /// Notes what a whole packet says of the entities that it has no record of.
    fn cover(&mut self, header: &Header, sequence: Option<u64>) {
        let snapshot = header.snapshot;
        if header.absence != Absence::Unknown {
            self.coverage.insert(header.indexes.clone(), snapshot, header.absence.is_chained());
            if let Some(exact) = &mut self.exact_coverage {
                exact.insert(header.indexes.clone(), snapshot, header.absence == Absence::Chained);
            }
        } else if sequence.is_some() {
            self.rationed.insert(snapshot);
        }
        sequence.inspect(|&it| self.landmarks.add(it, snapshot));
        self.unpolled.insert(snapshot);
    }

    fn apply(&mut self, snapshot: SnapshotId) {
        self.replicas.advance(snapshot, &self.archetypes, &mut self.blobs);
        for record in &self.incoming {
            let (at, row) = (
                self.replicas.position_or_new(record.handle),
                &self.scratch.rows[record.row.clone()],
            );
            let replica = &self.replicas.all[at];
            if record.kind == RecordKind::Held {
                self.replicas.all[at].held.insert(snapshot);
                continue;
            } else if snapshot > replica.received.newest() {
                let (mut news, old, index) =
                    (replica.news, self.replicas.row(replica), replica.index);
                let [was, is] =
                    [old, row].map(|row| if row.is_empty() { None } else { owner_of(row) });
                if was != is {
                    was.map(|owner| self.owned.remove(&(owner, index)));
                    self.owned.extend(is.map(|owner| (owner, index)));
                }
                let [was, is] = [old, row]
                    .map(|row| (!row.is_empty()).then(|| index.entity(generation_of(row))));
                if was != is {
                    was.inspect(|&gone| self.departures.push(gone, snapshot, self.newest));
                    self.turnover.extend(was.into_iter().chain(is));
                }
                self.families.replace(index, [old, row]);
                if let Some(references) = &mut self.references {
                    let stores = (&self.layout, &self.archetypes, &self.blobs);
                    references.replace(stores, index, [old, row]);
                }
                news.note(old, row, &self.archetypes, &self.blobs);
                news.queue(&mut self.unread, Handle { index, position: at as u32 });
                let replica = &mut self.replicas.all[at];
                (replica.news, replica.is_hidden) = (news, record.kind == RecordKind::Hidden);
            }
            self.replicas.insert(at, snapshot, row, &self.archetypes, &mut self.blobs);
        }
        self.replicas.sort(snapshot);
        self.settle_families();
        self.note_turnover();
        self.departures.arrivals += u64::from(snapshot > self.newest);
        self.newest = self.newest.max(snapshot);
        if self.newest >= self.next_sweep {
            self.sweep();
        }
    }

    /// Lets go of entities that have been gone for longer than anything looks back.
    fn sweep(&mut self) {
        self.next_sweep = self.newest + HISTORY_SNAPSHOTS;
        self.replicas.sweep(self.newest.saturating_sub(2 * HISTORY_SNAPSHOTS));
        self.unread.retain(|&handle| self.replicas.get(handle).is_some());
        self.unread.shrink_to(4 * self.replicas.all.len() + 64);
        self.blobs.shrink();
        self.departures.sweep();
        self.families.shrink();
        self.references.iter_mut().for_each(References::shrink);
        shrink(&mut self.turnover, 0);
        let peak_words = std::mem::take(&mut self.peak_scratch_words);
        shrink(&mut self.scratch.rows, peak_words);
        shrink(&mut self.incoming, peak_words / 2);
    }
}
