//! Decides what becomes of each exception: it is sent, waits, or goes as a reliable message.

use std::ops::Range;

use super::awaited::Awaited;
use super::encodings::Encodings;
use super::exception::{Action, Exception};
use super::pack::{ASIDE_BITS, Item, Room};
use super::scene::Scene;
use super::stats::Unshared;
use crate::replication::codec::header::{Absence, Header};
use crate::replication::codec::model::Model;
use crate::replication::codec::step::RecordKind;
use crate::replication::interest::View;
use crate::replication::shrink::shrink;
use crate::replication::world::Group;

/// What the step to a record, or the mark for a held entity, is expected to take.
const STEP_BITS: usize = 8;

/// A removal frees the client from drawing something that is not there.
const REMOVAL_WEIGHT: f32 = 4.0;

/// An entity that a message waits for goes before any of the game's weights, within the budget.
const NAMED_WEIGHT: f32 = 1e6;

/// Room for one viewer's decisions. Both lists have positions among its exceptions.
#[derive(Debug, Default)]
pub(super) struct Ranking {
    by_group: Vec<(Group, usize)>,
    by_priority: Vec<(f32, usize)>,
}

impl Ranking {
    /// The positions of a group's members.
    pub(super) fn members(&self, group: Group) -> impl Iterator<Item = usize> {
        self.by_group[self.range_of(group)].iter().map(|it| it.1)
    }

    fn range_of(&self, group: Group) -> Range<usize> {
        self.by_group.partition_point(|it| it.0 < group)
            ..self.by_group.partition_point(|it| it.0 <= group)
    }

    pub(super) fn shrink(&mut self, most: usize) {
        self.by_priority.clear();
        shrink(&mut self.by_priority, most);
        shrink(&mut self.by_group, most);
    }
}

pub(super) struct Fit<'a> {
    pub(super) scene: &'a Scene<'a>,
    pub(super) room: Room,
    pub(super) view: Option<View>,
    pub(super) awaited: &'a Awaited,
    pub(super) model: &'a Model,
    pub(super) encodings: &'a mut Encodings,
    pub(super) exceptions: &'a mut [Exception],
    pub(super) ranking: &'a mut Ranking,
}

impl Fit<'_> {
    /// Whether the exceptions alone leave room in the budget. It gives up as soon as they do not,
    /// so that little is encoded in vain.
    pub(super) fn take_all(&mut self) -> bool {
        self.hold_what_must_wait();
        let mut total_bits = 0;
        for at in 0..self.exceptions.len() {
            let Exception { action, group, .. } = self.exceptions[at];
            let leads = group.is_none_or(|group| self.ranking.members(group).next() == Some(at));
            if action == Action::Send && leads {
                total_bits += self.measure(at);
                if total_bits / 8 > self.room.budget_bytes {
                    return false;
                }
            }
        }
        !self.holds_too_much_to_mark()
    }

    pub(super) fn take_by_priority(&mut self) {
        self.hold_what_must_wait();
        let mut queue = std::mem::take(&mut self.ranking.by_priority);
        queue.clear();
        for (at, it) in
            self.exceptions.iter_mut().enumerate().filter(|it| it.1.action == Action::Send)
        {
            let traits = self.scene.interest.traits(it.index);
            let place = self.scene.interest.place(self.scene.world, it.index);
            let weight = match (it.removal, self.view, place) {
                _ if it.is_owned => f32::INFINITY,
                _ if self.awaited.is_named(it.index) => NAMED_WEIGHT,
                (Some(_), ..) => REMOVAL_WEIGHT,
                (None, Some(view), Some(point)) => traits.weight * view.closeness(point),
                _ => traits.weight,
            };
            queue.push((weight * (1 + it.waited_snapshots) as f32, at));
            (it.action, it.cause) = (Action::Hold, Unshared::OverBudget);
        }
        super::families::rank(self.scene.world, self.exceptions, &mut queue);
        queue.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));

        let marks_bytes = (queue.len() * STEP_BITS / 8).min(self.room.budget_bytes / 4);
        let (mut total_bits, mut has_taken) = (Header::MAX_BITS / 2 + 8 * marks_bytes, false);
        for &(priority, at) in &queue {
            if self.exceptions[at].action == Action::Hold {
                total_bits += self.measure(at);
                // One always goes, and none jumps the queue, so that a large record cannot starve.
                if total_bits / 8 > self.room.budget_bytes && has_taken && priority.is_finite() {
                    break;
                }
                has_taken |= priority.is_finite();
                if self.exceptions[at].action == Action::Hold {
                    self.set_action(at, Action::Send);
                }
            }
        }
        self.ranking.by_priority = queue;
    }

    /// Whether marks for all that waits would take much of the budget.
    pub(super) fn holds_too_much_to_mark(&self) -> bool {
        self.exceptions.iter().filter(|it| it.is_held()).count() * STEP_BITS / 8
            > self.room.budget_bytes.max(64) / 4
    }

    /// Gives each exception's item its record or its mark, if it has one.
    pub(super) fn fill(&mut self, items: &mut [Item], absence: Absence) {
        for at in 0..self.exceptions.len() {
            let is_silence_enough = absence != Absence::Unknown;
            if self.exceptions[at].action == Action::Confirm
                && (!is_silence_enough || self.exceptions[at].leads)
                && self.encode(at) <= self.room.record_bits()
            {
                self.exceptions[at].action = Action::Send;
            }
            let it = &self.exceptions[at];
            let record = match it.action {
                Action::Send => it.record,
                Action::Confirm => None,
                _ => is_silence_enough.then(|| self.encodings.bare(it.index, RecordKind::Held)),
            };
            debug_assert!(
                record.is_some() || it.action != Action::Send,
                "sent without being measured"
            );
            let item = &mut items[it.item as usize];
            item.records = record.map_or(0..0, |at| at..at + 1);
            item.leads = it.leads && it.action == Action::Send;
            item.group = it.group.filter(|_| it.action == Action::Send);
        }
    }

    /// Holds a distant entity until its turn, and a group while any member is in transit.
    fn hold_what_must_wait(&mut self) {
        let Scene { world, interest, snapshot, .. } = *self.scene;
        self.ranking.by_group.clear();
        for (at, it) in self.exceptions.iter_mut().enumerate() {
            if let Some(group) = it.group {
                self.ranking.by_group.push((group, at));
            } else if let Some(view) = self.view.filter(View::slows_the_distant)
                && it.action == Action::Send
                && it.removal.is_none()
                && it.recipe.baseline.snapshot >= world.born(it.index)
                && !(it.is_owned || self.awaited.is_named(it.index))
            {
                let interval = interest.interval_snapshots(world, &view, it.index);
                let is_its_turn = (snapshot + u64::from(it.index.0)).is_multiple_of(interval);
                if !is_its_turn && it.waited_snapshots < interval {
                    it.action = Action::Hold;
                }
            }
        }
        self.ranking.by_group.sort_unstable();
        for members in self.ranking.by_group.chunk_by(|a, b| a.0 == b.0) {
            if members.iter().any(|&(_, at)| self.exceptions[at].action == Action::Hold) {
                members.iter().for_each(|&(_, at)| self.exceptions[at].action = Action::Hold);
            }
        }
    }

    fn set_action(&mut self, at: usize, action: Action) {
        self.exceptions[at].action = action;
        let members = self.exceptions[at].group.into_iter().flat_map(|it| self.ranking.members(it));
        members.for_each(|member| self.exceptions[member].action = action);
    }

    fn encode(&mut self, at: usize) -> usize {
        let it = &mut self.exceptions[at];
        let record = *it.record.get_or_insert_with(|| match it.removal {
            Some(kind) => self.encodings.bare(it.index, kind),
            None => self.encodings.single(self.scene.world, self.model, it.index, it.recipe),
        });
        self.encodings.records[record as usize].len_bits as usize
    }

    /// Encodes an exception with its group, and gives what they add to the packets.
    fn measure(&mut self, at: usize) -> usize {
        let size_bits = match self.exceptions[at].group {
            None => self.encode(at),
            Some(group) => (self.ranking.range_of(group))
                .map(|member| self.encode(self.ranking.by_group[member].1) + ASIDE_BITS)
                .sum(),
        };
        if size_bits > self.room.record_bits() {
            self.set_action(at, Action::SendReliably);
            return 0;
        }
        size_bits + STEP_BITS
    }
}
