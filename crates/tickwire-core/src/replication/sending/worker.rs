//! Prepares the packets of some viewers. Workers share nothing that they change, so they can run
//! on separate threads, and the bytes are the same however viewers are dealt among them.

use super::accounts::Uses;
use super::ahead::Ahead;
use super::baseline::Stride;
use super::due::{Due, Fate};
use super::encodings::Encodings;
use super::pack::{Framing, Item, Outbox, Packer};
use super::viewer::Viewer;
use crate::prefetch;
use crate::replication::codec::header::{Absence, Header, SHORT_FRAME_REACH};
use crate::replication::codec::model::Model;
use crate::replication::frames::{Cadence, Frame};
use crate::replication::interest::{Interest, Near, Reshaped};
use crate::replication::options::Resend;
use crate::replication::shrink::shrink;
use crate::replication::world::World;

/// One committed frame, as all workers see it.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub(super) world: &'a World,
    pub(super) interest: &'a Interest,
    pub(super) reshaped: &'a Reshaped,
    pub(super) built_in: &'a Model,
    pub(super) frame: Frame,
    pub(super) cadence: Cadence,
    pub(super) stride: Stride,
    pub(super) resend: Option<Resend>,
    /// Movement is followed for each viewer in one frame of this many.
    pub(super) refresh_frames: u64,
}

#[derive(Debug, Default)]
pub(super) struct Worker {
    pub(super) encodings: Encodings,
    pub(super) outbox: Outbox,
    pub(super) uses: Uses,
    /// A bit for each number of frames that some viewer's acks were behind.
    pub(super) lags: u64,
    /// The plan for the viewer in hand.
    pub(super) items: Vec<Item>,
    pub(super) dues: Vec<Due>,
    /// Group and position in `dues`, sorted.
    pub(super) grouped: Vec<(u32, usize)>,
    /// Priority and position in `dues`.
    pub(super) queue: Vec<(f32, usize)>,
    /// Entity indexes, for any one step to use.
    pub(super) listed: Vec<u32>,
    pub(super) near: Near,
    ahead: Ahead,
    /// A place in the world and a viewer's position, in the order of their turns.
    turns: Vec<(u64, usize)>,
}

impl Worker {
    /// Forgets the last frame. A worker that is dealt no viewers in this one needs that too.
    pub(super) fn open(&mut self, frame: Frame, has_ledger: bool) {
        self.encodings.clear(frame);
        self.encodings.has_ledger = has_ledger;
        self.outbox.clear();
        // So that what a burst left in them does not pass for need.
        self.dues.clear();
        self.queue.clear();
        self.listed.clear();
    }

    pub(super) fn prepare(&mut self, scene: &Scene<'_>, viewers: &mut [Viewer]) {
        let has_ledger = self.encodings.has_ledger;
        self.ahead.encode(scene, viewers, &mut self.encodings);
        self.order_turns(scene, viewers);
        for turn in 0..viewers.len() {
            if let Some(next) = self.turns[turn + 1..].first_chunk() {
                self.look_ahead(scene, next.map(|(_, at)| &viewers[at]));
            }
            let viewer = &mut viewers[self.turns[turn].1];
            let first_packet = self.outbox.packets.len();
            self.refresh(scene, viewer);
            self.prepare_one(scene, viewer);
            viewer.packets = first_packet..self.outbox.packets.len();
            for packet in self.outbox.packets[first_packet..].iter_mut().filter(|_| has_ledger) {
                let pieces = &self.outbox.pieces[packet.pieces.clone()];
                packet.shares = self.uses.count(&mut self.encodings, pieces, 1);
            }
        }
    }

    /// Has neighbours follow each other, so that what they both see is still in the cache.
    fn order_turns(&mut self, scene: &Scene<'_>, viewers: &[Viewer]) {
        let place = |viewer: &Viewer| viewer.sight.view.map_or(0, |it| scene.interest.place(&it));
        self.turns.clear();
        self.turns.extend(viewers.iter().map(place).zip(0..));
        self.turns.sort_unstable();
    }

    /// Asks for what the next viewers will need, a pointer further for each that is nearer.
    #[inline]
    fn look_ahead(&self, scene: &Scene<'_>, [first, second, third, fourth]: [&Viewer; 4]) {
        if !scene.world.is_large() {
            return;
        }
        prefetch::all_of(fourth);
        third.connection.prefetch();
        for &index in &second.connection.last_sent {
            scene.world.prefetch_glance(index);
            self.encodings.prefetch_position(index);
        }
        first.connection.last_sent.iter().for_each(|&index| self.encodings.prefetch_record(index));
        // An entity that has just come into view goes whole, and was not encoded ahead.
        for index in second.connection.newcomers() {
            scene.world.prefetch_slot(index);
            self.encodings.prefetch_position(index);
        }
        first.connection.newcomers().for_each(|it| prefetch::all_of(scene.world.row_now(it)));
    }

    fn prepare_one(&mut self, scene: &Scene<'_>, viewer: &mut Viewer) {
        let Some(room) = viewer.room.take() else { return };
        let connection = &mut viewer.connection;
        if connection.first_frame == 0 {
            connection.first_frame = scene.frame;
        }
        if room.budget_bytes == 0 {
            viewer.stats.snapshots_skipped += 1;
            return;
        }
        (viewer.stats.held_back, viewer.stats.longest_wait_ticks) = (0, 0);
        connection.awaited.forget_named(connection.acknowledged(), scene.world.index_end());
        let planned =
            connection.choose_absence(scene.resend, scene.world.last_correction, scene.frame);
        let is_plain = connection.entries.is_plain(scene.frame)
            && scene.world.groups.is_empty()
            && viewer.sight.view.is_none_or(|view| !view.slows_the_distant());
        connection.last_sent.clear();
        self.items.clear();
        let absence = if is_plain && self.plan_shared(scene, connection, room, planned) {
            if !self.items.is_empty() {
                connection.last_due = scene.frame;
            }
            planned
        } else {
            self.items.clear();
            let absence = self.plan_each(scene, viewer, room, planned);
            if scene.world.is_large() {
                let sent = self
                    .dues
                    .iter()
                    .filter(|due| due.fate == Fate::Send && due.recipe.baseline.frame > 0);
                viewer.connection.last_sent.extend(sent.map(|due| due.index));
            }
            absence
        };
        viewer.stats.held_back_total += viewer.stats.held_back;

        let connection = &mut viewer.connection;
        let acknowledged = connection.acknowledged();
        if scene.world.is_empty()
            && acknowledged >= connection.last_due.max(connection.awaited.frame)
        {
            // With no entities there is nothing to confirm, so the link may go quiet.
            connection.awaited.note_empty();
            return connection.note_prepared(scene.frame, Absence::Unknown);
        }
        connection.note_prepared(scene.frame, absence);
        viewer.stats.snapshots += 1;
        self.lags |= 1 << (scene.frame - acknowledged).min(63);
        let header =
            Header { frame: scene.frame, tables: connection.tables.slot, absence, indexes: 0..0 };
        let has_short_frame = acknowledged > 0 && scene.frame - acknowledged < SHORT_FRAME_REACH;
        let members = |group: u32| {
            let first = self.grouped.partition_point(|it| it.0 < group);
            let members = self.grouped[first..].iter().take_while(move |it| it.0 == group);
            members.filter_map(|&(_, at)| Some(self.dues[at].record? as usize))
        };
        let model = &connection.tables.model;
        let is_chained = planned.is_chained();
        let framing =
            Framing { header, has_short_frame, is_chained, packet_bytes: room.packet_bytes };
        Packer::new(&mut self.outbox, &self.encodings, model, framing).pack(&self.items, members);
    }

    pub(super) fn shrink(&mut self, index_end: u32) {
        self.encodings.shrink(index_end);
        self.outbox.shrink();
        self.uses.shrink();
        self.near.shrink();
        shrink(&mut self.turns, 0);
        self.ahead.shrink(index_end);
        // These hold one viewer's plan, and the next viewer's may be as large as the world.
        let most = (index_end as usize).min(self.encodings.records.len());
        shrink(&mut self.items, most);
        shrink(&mut self.dues, most);
        shrink(&mut self.queue, most);
        shrink(&mut self.listed, most);
    }
}
