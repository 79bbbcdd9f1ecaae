//! Copies a plan's records into packets, none of which needs another of its snapshot.

use std::ops::Range;

use super::encodings::Encodings;
use crate::prefetch;
use crate::replication::codec::header::Header;
use crate::replication::codec::model::Model;
use crate::replication::codec::residual::Baseline;
use crate::replication::codec::sink::Encoder;
use crate::replication::codec::step::{self, Mark, Skip};
use crate::replication::indexes::Index;
use crate::replication::shrink::shrink;
use crate::replication::snapshots::SnapshotId;
use crate::replication::world::Group;
use crate::wire::BitWriter;

/// The most that can stand before one record's body.
pub(super) const ASIDE_BITS: usize = 136 + 3 * step::MAX_GUARD_BITS as usize;

/// The most that the end mark and the range's end take.
const END_BITS: usize = step::MAX_GUARD_BITS as usize + 19 + 32;

/// What the link can take from a viewer in this snapshot.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Room {
    pub(crate) packet_bytes: usize,
    pub(crate) budget_bytes: usize,
}

impl Room {
    /// The largest record or group that is sure to fit a packet.
    pub(super) fn record_bits(self) -> usize {
        self.packet_bytes * 8 - Header::MAX_BITS - ASIDE_BITS
    }
}

/// All that an ack needs to say. It fits the one number that the link keeps with a packet.
pub(super) struct Token {
    pub(super) snapshot: SnapshotId,
    pub(super) indexes: Range<Index>,
    pub(super) is_chained: bool,
}

impl Token {
    const INDEX_BITS: u32 = Index::END.0.ilog2();
    const SNAPSHOT_BITS: u32 = 64 - 2 * Self::INDEX_BITS - 2;

    fn to_bits(&self) -> u64 {
        (self.snapshot.0 % (1 << Self::SNAPSHOT_BITS))
            | u64::from(self.indexes.start.0) << Self::SNAPSHOT_BITS
            | u64::from(self.indexes.end.0) << (Self::SNAPSHOT_BITS + Self::INDEX_BITS)
            | u64::from(self.is_chained) << 63
    }

    /// Its snapshot is `newest` or shortly before.
    pub(super) fn from_bits(bits: u64, newest: SnapshotId) -> Self {
        let field = |shift: u32, width: u32| (bits >> shift & ((1 << width) - 1)) as u32;
        let start = field(Self::SNAPSHOT_BITS, Self::INDEX_BITS);
        let end = field(Self::SNAPSHOT_BITS + Self::INDEX_BITS, Self::INDEX_BITS + 1);
        let behind = newest.0.wrapping_sub(bits) % (1 << Self::SNAPSHOT_BITS);
        Self {
            snapshot: newest.saturating_sub(behind),
            indexes: Index(start)..Index(end),
            is_chained: bits >> 63 == 1,
        }
    }
}

/// No record, one, or a run of a stream.
#[derive(Clone, Debug)]
pub(super) struct Item {
    pub(super) records: Range<u32>,
    /// The baseline that the items around it are likely to have.
    pub(super) common: Baseline,
    pub(super) group: Option<Group>,
    /// Nothing between the item before and this one may have moved at their common baseline.
    pub(super) passes_no_mover: bool,
    pub(super) leads: bool,
}

/// Records that were copied in one go, and the bits written before the first.
#[derive(Clone, Debug)]
pub(super) struct Piece {
    records: Range<u32>,
    pub(super) step_bits: u16,
    pub(super) is_next_mover: bool,
    pub(super) is_aside: bool,
}

impl Piece {
    #[inline(always)]
    pub(super) fn records(&self) -> Range<usize> {
        self.records.start as usize..self.records.end as usize
    }
}

/// How a packet's bits divide, besides those of its header.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Shares {
    /// All but the header and what is counted with it.
    pub(super) piece_bits: usize,
    /// The bits and the number of the steps that were written for this packet alone.
    pub(super) removals: (u64, u64),
    pub(super) records: (u64, u64),
}

#[derive(Clone, Debug)]
pub(super) struct Packet {
    pub(super) bytes: Range<usize>,
    pub(super) pieces: Range<usize>,
    pub(super) token: u64,
    pub(super) first_index: Index,
    pub(super) relied_on: Option<Baseline>,
    /// Filled only while there is a ledger.
    pub(super) shares: Shares,
}

/// The packets of one snapshot.
#[derive(Debug, Default)]
pub(super) struct Outbox {
    pub(super) bits: BitWriter,
    pub(super) packets: Vec<Packet>,
    pub(super) pieces: Vec<Piece>,
    /// The groups that the open packet has.
    groups: Vec<Group>,
}

impl Outbox {
    pub(super) fn clear(&mut self) {
        self.bits.clear();
        self.packets.clear();
        self.pieces.clear();
    }

    /// Takes back every packet from this one on.
    pub(super) fn truncate(&mut self, first_packet: usize) {
        if let Some(first) = self.packets.drain(first_packet..).next() {
            self.bits.truncate(8 * first.bytes.start);
            self.pieces.truncate(first.pieces.start);
        }
    }

    pub(super) fn shrink(&mut self) {
        self.bits.shrink();
        shrink(&mut self.packets, 0);
        shrink(&mut self.pieces, 0);
    }
}

/// What all of one viewer's packets of a snapshot have in common.
pub(super) struct Framing {
    pub(super) header: Header,
    pub(super) has_short_snapshot: bool,
    /// Whether changes sent in earlier snapshots were left out. An ack then counts only if theirs
    /// do.
    pub(super) is_chained: bool,
    pub(super) packet_bytes: usize,
}

pub(super) struct Packer<'a> {
    outbox: &'a mut Outbox,
    encodings: &'a Encodings,
    model: &'a Model,
    header: Header,
    has_short_snapshot: bool,
    is_chained: bool,
    packet_bits: usize,
    start_bits: usize,
    first_piece: usize,
    baseline: Baseline,
    /// The index after that of the last record in order.
    next: Index,
    /// No mover lies between `next` and the item in hand.
    is_in_step: bool,
}

impl<'a> Packer<'a> {
    pub(super) fn new(
        outbox: &'a mut Outbox,
        encodings: &'a Encodings,
        model: &'a Model,
        Framing { header, has_short_snapshot, is_chained, packet_bytes }: Framing,
    ) -> Self {
        let (packet_bits, baseline) = (packet_bytes.saturating_mul(8), Baseline::default());
        Self {
            outbox,
            encodings,
            model,
            header,
            has_short_snapshot,
            is_chained,
            packet_bits,
            start_bits: 0,
            first_piece: 0,
            baseline,
            next: Index::FIRST,
            is_in_step: false,
        }
    }

    /// Packs `items`, which are in order of index, and gives the packets' size in bytes. `members`
    /// gives the records of a group.
    pub(super) fn pack<M: Iterator<Item = u32>>(
        mut self,
        items: &[Item],
        members: impl Fn(Group) -> M,
    ) -> usize {
        let start_bits = self.outbox.bits.len_bits();
        let firsts = items.iter().map(|it| self.encodings.records.get(it.records.start as usize));
        firsts.flatten().for_each(prefetch::start_of);
        self.is_in_step = true;
        self.open(Index::FIRST, items.first().map(|item| item.common).unwrap_or_default());
        let mut has_leaders = self.header.reliance > 0 && self.write_leaders(items);
        for item in items {
            // A record that went aside leaves the cursor behind it.
            if item.records.is_empty()
                || item.leads && has_leaders
                || item.group.is_some_and(|it| self.outbox.groups.contains(&it))
            {
                self.is_in_step = false;
                continue;
            }
            self.is_in_step &= item.passes_no_mover;
            let mut records = item.records.clone();
            loop {
                let before = (self.outbox.bits.len_bits(), self.outbox.pieces.len(), self.next);
                let taken = self.write_run(records.clone(), item.common);
                if let Some(group) = item.group {
                    members(group)
                        .filter(|&at| at != records.start)
                        .for_each(|at| self.write_aside(at));
                    self.outbox.groups.push(group);
                }
                if self.outbox.bits.len_bits() <= self.limit_bits() || before.1 == self.first_piece
                {
                    records.start += taken;
                    if records.is_empty() {
                        break;
                    }
                } else {
                    self.outbox.bits.truncate(before.0);
                    self.outbox.pieces.truncate(before.1);
                    self.next = before.2;
                }
                let index = self.encodings.records[records.start as usize].index;
                self.close(index);
                self.open(index, item.common);
                has_leaders = false;
            }
        }
        self.close(Index::END);
        (self.outbox.bits.len_bits() - start_bits) / 8
    }

    /// Writes the records that lead the first packet. `false` if they do not all fit.
    fn write_leaders(&mut self, items: &[Item]) -> bool {
        let before_bits = self.outbox.bits.len_bits();
        items.iter().filter(|it| it.leads).for_each(|it| self.write_aside(it.records.start));
        let fits = self.outbox.bits.len_bits() <= self.limit_bits();
        if !fits {
            self.outbox.bits.truncate(before_bits);
            self.outbox.pieces.truncate(self.first_piece);
        }
        fits
    }

    fn limit_bits(&self) -> usize {
        self.start_bits.saturating_add(self.packet_bits) - END_BITS
    }

    #[inline(always)]
    fn write(&mut self, write: impl FnOnce(&mut Encoder<'_, false>)) {
        write(&mut Encoder::new(self.model, &mut self.outbox.bits, &mut Vec::new()));
    }

    fn open(&mut self, start: Index, baseline: Baseline) {
        (self.start_bits, self.first_piece) =
            (self.outbox.bits.len_bits(), self.outbox.pieces.len());
        (self.header.indexes.start, self.next) = (start, start);
        self.baseline = self.header.relied_on().unwrap_or(baseline);
        self.outbox.groups.clear();
        self.is_in_step &= start == Index::FIRST;
        self.header.write_start(self.has_short_snapshot, &mut self.outbox.bits);
        if self.header.reliance == 0 {
            let snapshot = self.header.snapshot;
            self.write(|sink| step::write_baseline(sink, baseline, snapshot));
        }
    }

    fn close(&mut self, end: Index) {
        self.header.indexes.end = end;
        let (snapshot, indexes) = (self.header.snapshot, self.header.indexes.clone());
        self.write(|sink| step::write_mark(sink, Mark::End));
        let bits = &mut self.outbox.bits;
        self.header.write_end(self.next, bits);
        bits.write(0, bits.len_bits().wrapping_neg() as u32 % 8);
        self.outbox.packets.push(Packet {
            bytes: self.start_bits / 8..bits.len_bits() / 8,
            pieces: self.first_piece..self.outbox.pieces.len(),
            token: Token { snapshot, indexes, is_chained: self.is_chained }.to_bits(),
            first_index: self.header.indexes.start,
            relied_on: self.header.relied_on(),
            shares: Shares::default(),
        });
    }

    fn write_baseline(&mut self, mark: Mark, baseline: Baseline) {
        let snapshot = self.header.snapshot;
        self.write(|sink| {
            step::write_mark(sink, mark);
            step::write_baseline(sink, baseline, snapshot);
        });
    }

    /// Writes as many of `records` as fit, and at least one.
    #[inline(always)]
    fn write_run(&mut self, records: Range<u32>, common: Baseline) -> u32 {
        let before_bits = self.outbox.bits.len_bits();
        let run = &self.encodings.records[records.start as usize..records.end as usize];
        let (first, baseline) = (&run[0], self.encodings.recipe(&run[0]).baseline);
        if baseline != self.baseline && (baseline == common || first.needs_baseline()) {
            self.write_baseline(
                if baseline == common { Mark::Rebase } else { Mark::OwnBaseline },
                baseline,
            );
            if baseline == common {
                self.baseline = baseline;
            }
        }
        debug_assert!(first.index >= self.next, "a packet's records are in order of index");
        let is_next_mover = self.is_in_step && first.is_mover() && baseline == common;
        let skip =
            if is_next_mover { Skip::ToNextMover } else { Skip::Indexes(first.index - self.next) };
        if !step::is_usual(self.model, first.kind, skip)
            || !step::passes_guard(self.model, &self.encodings.bits, first.start()..first.end())
        {
            self.write(|sink| step::write(sink, first.kind, skip));
        }
        let room_bits = self.limit_bits().saturating_sub(self.outbox.bits.len_bits());
        let taken =
            1 + run[1..].partition_point(|record| record.end() - first.start() <= room_bits);
        self.next = run[taken - 1].index + 1;
        self.copy(records.start..records.start + taken as u32, before_bits, is_next_mover, false);
        self.is_in_step = true;
        taken as u32
    }

    fn write_aside(&mut self, at: u32) {
        let (before_bits, record) =
            (self.outbox.bits.len_bits(), &self.encodings.records[at as usize]);
        let baseline = self.encodings.recipe(record).baseline;
        if record.needs_baseline() && baseline != self.baseline {
            self.write_baseline(Mark::OwnBaseline, baseline);
        }
        self.write(|sink| {
            step::write_mark(sink, Mark::Aside);
            step::write(sink, record.kind, Skip::Indexes(record.index.0));
        });
        self.copy(at..at + 1, before_bits, false, true);
    }

    #[inline(always)]
    fn copy(
        &mut self,
        records: Range<u32>,
        step_start_bits: usize,
        is_next_mover: bool,
        is_aside: bool,
    ) {
        let step_bits = self.outbox.bits.len_bits() - step_start_bits;
        let bits = self.encodings.records[records.start as usize].start()
            ..self.encodings.records[records.end as usize - 1].end();
        self.outbox.bits.append(&self.encodings.bits, bits);
        self.outbox.pieces.push(Piece {
            records,
            step_bits: step_bits as u16,
            is_next_mover,
            is_aside,
        });
    }
}
