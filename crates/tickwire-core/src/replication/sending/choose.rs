//! Plans a frame entity by entity: what is due, what fits, and what waits.

use super::due::{self, Due, Fate, Judge, Standing};
use super::entries::Entry;
use super::pack::{ASIDE_BITS, Item};
use super::viewer::{Connection, Room, Viewer};
use super::worker::{Scene, Worker};
use crate::replication::codec::header::{Absence, Header};
use crate::replication::codec::model::Model;
use crate::replication::codec::step::Kind;
use crate::replication::interest::View;

/// What the step to a record, or the mark for a held entity, is expected to take.
const STEP_BITS: usize = 8;

/// A removal frees the client from drawing something that is not there.
const REMOVAL_WEIGHT: f32 = 4.0;

/// An entity that a message waits for goes before any of the game's weights, within the budget.
const NAMED_WEIGHT: f32 = 1e6;

/// How often a viewer's entries are looked through for those that have served their purpose.
const SETTLE_FRAMES: u64 = 4;

impl Worker {
    pub(super) fn plan_each(
        &mut self,
        scene: &Scene<'_>,
        viewer: &mut Viewer,
        room: Room,
        planned: Absence,
    ) -> Absence {
        let connection = &mut viewer.connection;
        self.dues.clear();
        let who = (viewer.player, &mut *connection);
        due::gather(scene, who, planned, &mut self.listed, &mut self.dues);
        if let Some(view) = viewer.sight.view.filter(View::slows_the_distant) {
            self.hold_the_distant(scene, connection, &view);
        }
        self.index_groups(scene);
        if !self.take_all(scene, &connection.tables.model, room) {
            self.take_by_priority(scene, connection, viewer.sight.view, room);
        }
        let held = self.dues.iter().filter(|due| due.fate != Fate::Send).count();
        let is_rationed = held * STEP_BITS / 8 > room.budget_bytes.max(64) / 4;
        let absence = if is_rationed { Absence::Unknown } else { planned };
        if !self.dues.is_empty() {
            connection.last_due = scene.frame;
        }
        if absence == Absence::Unknown {
            self.vouch_for_awaited(scene, viewer, room);
        }
        if self.dues.iter().any(|due| due.fate == Fate::Ship) {
            self.ship(scene, viewer);
        }
        self.carry_out(scene, viewer, absence);
        if (scene.frame + viewer.player.0).is_multiple_of(SETTLE_FRAMES) {
            let acknowledged = viewer.connection.acknowledged();
            viewer.connection.entries.settle(scene.frame, acknowledged, &mut self.listed);
        }
        absence
    }

    fn hold_the_distant(&mut self, scene: &Scene<'_>, connection: &Connection, view: &View) {
        let updates = self.dues.iter_mut().filter(|due| {
            let has_baseline = due.recipe.baseline.frame >= scene.world.born(due.index);
            let is_awaited = due.is_owned || connection.awaited.is_named(due.index);
            has_baseline && due.removal.is_none() && !is_awaited && due.group == 0
        });
        for due in updates {
            let interval =
                scene.interest.traits(due.index).position.map_or(1, |it| view.interval_frames(it));
            let is_its_turn = (scene.frame + u64::from(due.index)).is_multiple_of(interval);
            if !is_its_turn && waited_frames(scene, connection, due) < interval {
                due.fate = Fate::Hold;
            }
        }
    }

    /// Sorts the members of groups together, and holds a group if any member is in transit.
    fn index_groups(&mut self, scene: &Scene<'_>) {
        self.grouped.clear();
        if scene.world.groups.is_empty() {
            return;
        }
        self.grouped.extend(
            (0..)
                .zip(&self.dues)
                .filter(|(_, due)| due.group != 0)
                .map(|(at, due)| (due.group, at)),
        );
        self.grouped.sort_unstable();
        for members in self.grouped.chunk_by(|a, b| a.0 == b.0) {
            if members.iter().any(|&(_, at)| self.dues[at].fate == Fate::Hold) {
                members.iter().for_each(|&(_, at)| self.dues[at].fate = Fate::Hold);
            }
        }
    }

    /// The positions of the dues that go with the one at `at`, as a range of `grouped`.
    pub(super) fn fellows(&self, at: usize) -> std::ops::Range<usize> {
        match self.dues[at].group {
            0 => 0..0,
            group => {
                self.grouped.partition_point(|it| it.0 < group)
                    ..self.grouped.partition_point(|it| it.0 <= group)
            }
        }
    }

    fn set_fate(&mut self, at: usize, fate: Fate) {
        self.dues[at].fate = fate;
        self.fellows(at).for_each(|fellow| self.dues[self.grouped[fellow].1].fate = fate);
    }

    #[inline]
    fn encode(&mut self, scene: &Scene<'_>, model: &Model, at: usize) -> usize {
        let due = &mut self.dues[at];
        let record = *due.record.get_or_insert_with(|| match due.removal {
            Some(kind) => self.encodings.bare(model, due.index, kind) as u32,
            None => self.encodings.single(scene.world, model, due.index, due.recipe) as u32,
        });
        self.encodings.prefetch_bits(record as usize);
        self.encodings.records[record as usize].len_bits as usize
    }

    /// Encodes a due with its group, and gives what they add to the frame's packets.
    #[inline]
    fn measure(&mut self, scene: &Scene<'_>, model: &Model, room: Room, at: usize) -> usize {
        let mut size_bits = self.encode(scene, model, at);
        if self.dues[at].group != 0 {
            let members = self
                .fellows(at)
                .map(|fellow| self.encode(scene, model, self.grouped[fellow].1) + ASIDE_BITS);
            size_bits = members.sum();
        }
        if size_bits > room.record_bits() {
            self.set_fate(at, Fate::Ship);
            return 0;
        }
        size_bits + STEP_BITS
    }

    pub(super) fn leads(&self, at: usize) -> bool {
        self.dues[at].group == 0 || self.grouped[self.fellows(at).start].1 == at
    }

    /// Whether everything fits the budget. It gives up as soon as it does not.
    fn take_all(&mut self, scene: &Scene<'_>, model: &Model, room: Room) -> bool {
        let mut total_bits = Header::MAX_BITS / 2;
        for at in 0..self.dues.len() {
            if self.dues[at].fate == Fate::Send && self.leads(at) {
                total_bits += self.measure(scene, model, room, at);
                if total_bits / 8 > room.budget_bytes {
                    return false;
                }
            }
        }
        true
    }

    fn take_by_priority(
        &mut self,
        scene: &Scene<'_>,
        connection: &Connection,
        view: Option<View>,
        room: Room,
    ) {
        let mut queue = std::mem::take(&mut self.queue);
        queue.clear();
        for (at, due) in self.dues.iter_mut().enumerate().filter(|(_, due)| due.fate == Fate::Send)
        {
            let traits = scene.interest.traits(due.index);
            let weight = match (due.removal, view, traits.position) {
                _ if due.is_owned => f32::INFINITY,
                _ if connection.awaited.is_named(due.index) => NAMED_WEIGHT,
                (Some(_), ..) => REMOVAL_WEIGHT,
                (None, Some(view), Some(point)) => traits.weight * view.closeness(point),
                _ => traits.weight,
            };
            queue.push((weight * (1 + waited_frames(scene, connection, due)) as f32, at));
            due.fate = Fate::Hold;
        }
        queue.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));

        let marks_bytes = (queue.len() * STEP_BITS / 8).min(room.budget_bytes / 4);
        let (mut total_bits, mut has_taken) = (Header::MAX_BITS / 2 + 8 * marks_bytes, false);
        for &(priority, at) in &queue {
            if self.dues[at].fate == Fate::Hold {
                total_bits += self.measure(scene, &connection.tables.model, room, at);
                // One always goes, and none jumps the queue, so that a large record cannot starve.
                if total_bits / 8 > room.budget_bytes && has_taken && priority.is_finite() {
                    break;
                }
                has_taken |= priority.is_finite();
                if self.dues[at].fate == Fate::Hold {
                    self.set_fate(at, Fate::Send);
                }
            }
        }
        self.queue = queue;
    }

    /// Adds a record for each entity that the viewer owns and may be predicting, or that a message
    /// waits for, where a packet's silence will not confirm it.
    fn vouch_for_awaited(&mut self, scene: &Scene<'_>, viewer: &mut Viewer, room: Room) {
        let (connection, sorted) = (&mut viewer.connection, self.dues.len());
        let owned = scene.interest.owned_by(viewer.player);
        let owned = owned.filter(|&index| !connection.awaited.is_named(index));
        for index in owned.chain(connection.awaited.named()) {
            if self.dues[..sorted].binary_search_by_key(&index, |due| due.index).is_ok() {
                continue;
            }
            let judge = Judge::new(
                scene,
                (viewer.player, connection.first_frame, connection.entries.steady_since),
                connection.coverage.known(index),
                Absence::Unchanged,
            );
            let mut standing = match connection.entries.position(index) {
                Some(at) => Standing::Entry(at, &mut connection.entries.all[at]),
                None if connection.entries.is_steady(index) => Standing::Steady,
                None => Standing::Unlisted,
            };
            let due = judge.judge(index, &mut standing, true);
            self.dues.extend(due.map(|due| Due { group: 0, ..due }));
            if self.encode(scene, &connection.tables.model, self.dues.len() - 1)
                > room.record_bits()
            {
                self.dues.pop();
            }
        }
        if self.dues.len() > sorted {
            self.dues.sort_unstable_by_key(|due| due.index);
            self.index_groups(scene);
        }
    }

    /// Turns each fate into an item to pack, and notes who is waiting.
    fn carry_out(&mut self, scene: &Scene<'_>, viewer: &mut Viewer, absence: Absence) {
        let Connection { entries, tables, awaited, .. } = &mut viewer.connection;
        let sorted = entries.all.len();
        let mut is_unbroken = true;
        for due in &self.dues {
            let mut record = due.record.map(|at| at as usize);
            if due.fate != Fate::Send {
                let at = due.entry.map_or(entries.all.len(), |at| at as usize);
                entries.all.extend(due.entry.is_none().then(|| Entry::new(due.index)));
                let entry = &mut entries.all[at];
                entry.delay.hold(scene.frame, due.known);
                awaited.note_held(due.index, due.known, scene.frame);
                entry.is_in_transit |= due.fate == Fate::Ship;
                let waited_ticks =
                    (1 + entry.delay.waited_frames(scene.frame)) * scene.cadence.ticks_per_snapshot;
                viewer.stats.held_back += 1;
                viewer.stats.longest_wait_ticks = viewer.stats.longest_wait_ticks.max(waited_ticks);
                record = (absence != Absence::Unknown)
                    .then(|| self.encodings.bare(&tables.model, due.index, Kind::Held));
            } else if let Some(at) = due.entry {
                entries.all[at as usize].delay.release(scene.frame);
            }
            let passes_no_mover =
                std::mem::replace(&mut is_unbroken, record.is_some()) && due.passes_no_mover;
            if let Some(at) = record {
                let group = if due.fate == Fate::Send { due.group } else { 0 };
                self.items.push(Item {
                    records: at..at + 1,
                    common: due.common,
                    group,
                    passes_no_mover,
                });
            }
        }
        entries.admit(sorted);
    }
}

fn waited_frames(scene: &Scene<'_>, connection: &Connection, due: &Due) -> u64 {
    due.entry.map_or(0, |at| connection.entries.all[at as usize].delay.waited_frames(scene.frame))
}
