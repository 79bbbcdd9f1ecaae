//! Prepares the packets of some viewers. Workers share nothing that they change, so they can run
//! on separate threads, and the bytes are the same however viewers are dealt among them.

use super::accounts::Uses;
use super::ahead::Ahead;
use super::due::{Due, Fate};
use super::encodings::Encodings;
use super::pack::{Framing, Item, Outbox, Packer};
use super::viewer::Viewer;
use crate::replication::codec::header::{Absence, Header, SHORT_FRAME_REACH};
use crate::replication::codec::model::Model;
use crate::replication::frames::{Cadence, Frame};
use crate::replication::interest::Interest;
use crate::replication::shrink::shrink;
use crate::replication::world::World;

/// With more changes than this to who sees what, asking about each costs more than starting over.
const MAX_RESHAPED: usize = 16;

/// One committed frame, as all workers see it.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub(super) world: &'a World,
    pub(super) interest: &'a Interest,
    pub(super) built_in: &'a Model,
    pub(super) frame: Frame,
    pub(super) cadence: Cadence,
    pub(super) is_thinned: bool,
    pub(super) sends_once: bool,
    /// Movement is followed for each viewer in one frame of this many.
    pub(super) refresh_frames: u64,
}

#[derive(Debug, Default)]
pub(super) struct Worker {
    pub(super) encodings: Encodings,
    pub(super) outbox: Outbox,
    pub(super) uses: Uses,
    /// The plan for the viewer in hand.
    pub(super) items: Vec<Item>,
    pub(super) dues: Vec<Due>,
    /// Group and position in `dues`, sorted.
    pub(super) grouped: Vec<(u32, usize)>,
    /// Priority and position in `dues`.
    pub(super) queue: Vec<(f32, usize)>,
    listed: Vec<u32>,
    ahead: Ahead,
}

impl Worker {
    pub(super) fn prepare(&mut self, scene: &Scene<'_>, viewers: &mut [Viewer], has_ledger: bool) {
        self.encodings.clear();
        self.encodings.has_ledger = has_ledger;
        self.outbox.clear();
        self.ahead.encode(scene, viewers, &mut self.encodings);
        for viewer in viewers {
            let first_packet = self.outbox.packets.len();
            self.refresh(scene, viewer);
            self.prepare_one(scene, viewer);
            viewer.packets = first_packet..self.outbox.packets.len();
        }
    }

    /// Brings the viewer's list of what not everyone sees up to date.
    fn refresh(&mut self, scene: &Scene<'_>, viewer: &mut Viewer) {
        let Scene { world, interest, .. } = *scene;
        let (who, entries) = ((viewer.player, &viewer.sight), &mut viewer.connection.entries);
        if viewer.connection.first_frame == 0 && viewer.room.is_none() {
            viewer.is_stale = true;
            return;
        }
        // Only these can change what is seen without anyone saying so.
        let drifts = viewer.sight.view.is_some() || interest.filter.is_some();
        let is_stale = std::mem::take(&mut viewer.is_stale)
            || drifts && (scene.frame + viewer.player.0).is_multiple_of(scene.refresh_frames)
            || world.reshaped.len() > MAX_RESHAPED
            || world.reshaped.iter().any(|&index| {
                let was_listed = entries.is_listed(index);
                interest.lists(world, who, index, was_listed) != was_listed
            });
        if is_stale {
            interest.collect(world, who, |index| entries.is_listed(index), &mut self.listed);
            entries.relist(world, &self.listed);
        }
        entries.renew(world);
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
        let is_chained = scene.sends_once && connection.can_chain(scene.frame);
        let is_plain = connection.entries.all.is_empty()
            && scene.world.groups.is_empty()
            && viewer.sight.view.is_none_or(|view| !view.slows_the_distant());
        connection.last_sent.clear();
        self.items.clear();
        let absence = if is_plain && self.plan_shared(scene, connection, room, is_chained) {
            if !self.items.is_empty() {
                connection.last_due = scene.frame;
            }
            if is_chained { Absence::Chained } else { Absence::Unchanged }
        } else {
            self.items.clear();
            let absence = self.plan_each(scene, viewer, room, is_chained);
            if Ahead::is_useful(scene) {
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
        if scene.world.is_empty() && acknowledged >= connection.last_due {
            // With no entities there is nothing to confirm, so the link may go quiet.
            return connection.note_prepared(scene.frame, Absence::Unknown);
        }
        connection.note_prepared(scene.frame, absence);
        viewer.stats.snapshots += 1;
        let header =
            Header { frame: scene.frame, tables: connection.tables.slot, absence, indexes: 0..0 };
        let has_short_frame = acknowledged > 0 && scene.frame - acknowledged < SHORT_FRAME_REACH;
        let members = |group: u32| {
            let first = self.grouped.partition_point(|it| it.0 < group);
            let members = self.grouped[first..].iter().take_while(move |it| it.0 == group);
            members.filter_map(|&(_, at)| Some(self.dues[at].record? as usize))
        };
        let model = &connection.tables.model;
        let framing =
            Framing { header, has_short_frame, is_chained, packet_bytes: room.packet_bytes };
        Packer::new(&mut self.outbox, &self.encodings, model, framing).pack(&self.items, members);
    }

    pub(super) fn shrink(&mut self, index_end: u32) {
        self.encodings.shrink(index_end);
        self.outbox.shrink();
        self.uses.shrink();
        self.ahead.shrink(index_end);
        // These hold one viewer's plan, and the next viewer's may be as large as the world.
        let most = (index_end as usize).min(self.encodings.records.len());
        shrink(&mut self.items, most);
        shrink(&mut self.dues, most);
        shrink(&mut self.queue, most);
        shrink(&mut self.listed, most);
    }
}
