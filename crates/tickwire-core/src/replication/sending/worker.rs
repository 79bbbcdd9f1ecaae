//! Takes some viewers through the stages of a snapshot. Workers share nothing that they change, so
//! they can run on separate threads, and the bytes are the same however viewers are dealt.

use std::ops::Range;

use super::accounts::Uses;
use super::encodings::Encodings;
use super::entries::RemoteCopy;
use super::exception::Action;
use super::fit::{Fit, Ranking};
use super::needs::Needs;
use super::pack::{Framing, Item, Outbox, Packer, Room};
use super::plan::{Scrutiny, SnapshotPlan, Sources};
use super::refresh::Refresher;
use super::scene::Scene;
use super::streams::{MAX_SHARED_BITS, Streams};
use super::terms::Terms;
use super::viewer::Viewer;
use crate::prefetch;
use crate::replication::codec::header::{Absence, Header, SHORT_SNAPSHOT_REACH};
use crate::replication::indexes::Index;
use crate::replication::shrink::shrink;
use crate::replication::snapshots::SnapshotId;

/// A viewer who is sent this snapshot.
#[derive(Clone, Debug)]
struct Turn {
    viewer: usize,
    room: Room,
    terms: Terms,
    needs: Range<usize>,
}

#[derive(Debug, Default)]
pub(super) struct Worker {
    pub(super) encodings: Encodings,
    pub(super) outbox: Outbox,
    pub(super) uses: Uses,
    /// A bit for each number of snapshots that an acknowledged baseline was behind.
    pub(super) lags: u64,
    /// How many records its viewers were sent, in all.
    pub(super) records_sent: usize,
    refresher: Refresher,
    streams: Streams,
    needs: Needs,
    turns: Vec<Turn>,
    plan: SnapshotPlan,
    ranking: Ranking,
}

impl Worker {
    /// Forgets the last snapshot. A worker that is dealt no viewers in this one needs that too.
    pub(super) fn open(&mut self, snapshot: SnapshotId, has_ledger: bool) {
        self.encodings.clear(snapshot, has_ledger);
        self.outbox.clear();
        self.streams.clear();
        self.needs.clear();
        self.turns.clear();
    }

    pub(super) fn prepare(&mut self, scene: &Scene<'_>, viewers: &mut [Viewer]) {
        for at in 0..viewers.len() {
            prefetch_after(viewers, at, |copy| copy.visible.blocks());
            let viewer = &mut viewers[at];
            self.refresher.refresh(scene, viewer);
            let Some((room, terms)) = viewer.start_snapshot(scene) else { continue };
            let needs = self.needs.add(scene, &viewer.connection, terms, &mut self.streams);
            self.turns.push(Turn { viewer: at, room, terms, needs });
        }
        self.streams.encode(scene.world, &mut self.encodings);
        for at in 0..self.turns.len() {
            let turn = self.turns[at].clone();
            prefetch_after(viewers, turn.viewer, |copy| &copy.entries);
            self.serve(scene, &mut viewers[turn.viewer], &turn);
        }
    }

    fn serve(&mut self, scene: &Scene<'_>, viewer: &mut Viewer, turn: &Turn) {
        debug_assert!(
            turn.room.record_bits() >= MAX_SHARED_BITS,
            "a shared record must fit a packet"
        );
        let (first_packet, mut absence) = (self.outbox.packets.len(), turn.terms.absence);
        let mut scrutiny = if viewer.splits_groups { Scrutiny::Groups } else { Scrutiny::None };
        // Nearly always runs will do, and packing them is the cheapest way to be sure.
        loop {
            let (streams, needs, records) = (&self.streams, &self.needs, &self.encodings.records);
            let from = Sources { scene, streams, needs, records, terms: turn.terms, scrutiny };
            self.plan.draw_up(from, turn.needs.clone(), viewer);
            if viewer.connection.goes_quiet(scene, self.plan.has_news()) {
                return;
            }
            let (mut fit, _) = self.fit(scene, viewer, turn);
            if scrutiny == Scrutiny::All {
                fit.take_by_priority();
                absence = if fit.holds_too_much_to_mark() { Absence::Unknown } else { absence };
                self.pack(scene, viewer, turn, absence);
                break;
            }
            if fit.take_all() && self.pack(scene, viewer, turn, absence) <= turn.room.budget_bytes {
                viewer.splits_groups = self.splits_groups(scene, first_packet);
                if !viewer.splits_groups || scrutiny == Scrutiny::Groups {
                    break;
                }
                scrutiny = Scrutiny::Groups;
            } else {
                scrutiny = Scrutiny::All;
            }
            self.outbox.truncate(first_packet);
        }
        viewer.packets = first_packet..self.outbox.packets.len();
        self.account(scene, viewer, Terms { absence, ..turn.terms });
    }

    /// Whether a group in runs would not arrive together.
    fn splits_groups(&self, scene: &Scene<'_>, first_packet: usize) -> bool {
        let later_packets = &self.outbox.packets[first_packet + 1..];
        later_packets.iter().any(|packet| scene.world.groups.straddles(packet.first_index))
            || self.plan.exceptions.iter().any(|it| it.group.is_some() && it.action != Action::Send)
    }

    fn fit<'a>(
        &'a mut self,
        scene: &'a Scene<'_>,
        viewer: &'a Viewer,
        turn: &Turn,
    ) -> (Fit<'a>, &'a mut [Item]) {
        let fit = Fit {
            scene,
            room: turn.room,
            view: viewer.sight.view,
            awaited: &viewer.connection.awaited,
            model: &viewer.connection.tables.model,
            encodings: &mut self.encodings,
            exceptions: &mut self.plan.exceptions,
            ranking: &mut self.ranking,
        };
        (fit, &mut self.plan.items)
    }

    /// Gives the size of the packets in bytes.
    fn pack(&mut self, scene: &Scene<'_>, viewer: &Viewer, turn: &Turn, absence: Absence) -> usize {
        let (mut fit, items) = self.fit(scene, viewer, turn);
        fit.fill(items, absence);
        let (tables, acknowledged) = (&viewer.connection.tables, viewer.connection.acknowledged());
        let framing = Framing {
            header: Header {
                snapshot: scene.snapshot,
                tables: tables.slot,
                absence,
                reliance: turn.terms.reliance(),
                indexes: Index::FIRST..Index::FIRST,
            },
            has_short_snapshot: acknowledged > SnapshotId::NEVER
                && scene.snapshot - acknowledged < SHORT_SNAPSHOT_REACH,
            is_chained: turn.terms.absence.is_chained(),
            packet_bytes: turn.room.packet_bytes,
        };
        let members =
            |group| self.ranking.members(group).filter_map(|at| self.plan.exceptions[at].record);
        Packer::new(&mut self.outbox, &self.encodings, &tables.model, framing)
            .pack(&self.plan.items, members)
    }

    /// Notes what the packets hold and what they leave out.
    fn account(&mut self, scene: &Scene<'_>, viewer: &mut Viewer, terms: Terms) {
        let SnapshotPlan { items, exceptions, .. } = &mut self.plan;
        if exceptions.iter().any(|it| it.action == Action::SendReliably) {
            let large = &mut viewer.connection.large;
            viewer.stats.large_records +=
                large.start(scene, exceptions, &self.ranking, &mut self.encodings);
        }
        let records: usize = items.iter().map(|item| item.records.len()).sum();
        let unshared = exceptions.iter().filter(|it| !items[it.item as usize].records.is_empty());
        viewer.stats.shared_records += (records - unshared.count()) as u64;
        self.records_sent += records;
        viewer.connection.owned.note_records(records);
        viewer.end_snapshot(scene, exceptions, terms);
        if terms.relied_on.is_none() {
            self.lags |= 1 << (scene.snapshot - viewer.connection.acknowledged()).min(63);
        }
        if self.encodings.has_ledger {
            for packet in &mut self.outbox.packets[viewer.packets.clone()] {
                let pieces = &self.outbox.pieces[packet.pieces.clone()];
                packet.shares = self.uses.count(&mut self.encodings, pieces, 1);
            }
        }
    }

    pub(super) fn shrink(&mut self, index_end: Index) {
        self.encodings.shrink(index_end);
        self.outbox.shrink();
        self.uses.shrink();
        self.refresher.shrink(index_end);
        self.streams.shrink(index_end);
        self.needs.shrink();
        shrink(&mut self.turns, 0);
        // These hold one viewer's plan, and the next viewer's may be as large as the world.
        let most = index_end.slot().min(self.encodings.records.len());
        self.plan.shrink(most);
        self.ranking.shrink(most);
    }
}

/// Asks for a list of the next viewer's, and for the viewer after, whose list will be next.
#[inline(always)]
fn prefetch_after<T>(viewers: &[Viewer], at: usize, list: fn(&RemoteCopy) -> &[T]) {
    viewers.get(at + 2).into_iter().for_each(prefetch::all_of);
    viewers.get(at + 1).into_iter().for_each(|it| prefetch::all_of(list(&it.connection.copy)));
}
