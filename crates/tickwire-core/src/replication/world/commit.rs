//! Closes one frame and opens the next.

use std::cmp::Reverse;

use super::{Marks, World};
use crate::replication::archetype::generation_of;
use crate::replication::frames::{Frame, HISTORY_FRAMES};
use crate::replication::shrink::shrink;
use crate::replication::sorted::merge_into;
use crate::replication::tolerance::{self, REST_FRAMES};

impl World {
    /// Settles what the open frame changed, so that it can be sent.
    pub(crate) fn commit(&mut self) {
        let mut coasting = std::mem::take(&mut self.coasting);
        coasting.retain(|&index| self.coast(index));
        self.coasting = coasting;

        let fresh = &mut self.scratch_indexes;
        fresh.clear();
        let mut list = |index: u32, marks: &mut Marks| {
            if marks.is_public && marks.changed[0] == self.open {
                if marks.listed == 0 || self.open - marks.listed > HISTORY_FRAMES {
                    fresh.push(index);
                }
                marks.listed = self.open;
            }
        };
        for index in self.restarted.drain(..) {
            let (slot, marks) = (&mut self.slots[index as usize], &mut self.marks[index as usize]);
            // Those who saw it must hear that it has gone.
            list(index, marks);
            marks.is_public = !slot.row.is_empty() && !marks.is_restricted;
            if marks.is_public {
                slot.public_generation = generation_of(&slot.row);
            }
        }
        for index in self.dirty.drain(..) {
            let marks = &mut self.marks[index as usize];
            list(index, marks);
            let is_unusual = marks.is_public
                || marks.is_owned()
                || marks.changed[0] != self.open
                || marks.line_frames > 0;
            self.lately.insert(index, is_unusual);
        }
        let (marks, open) = (&self.marks, self.open);
        self.recently_listed.retain(|&index| open - marks[index as usize].listed < HISTORY_FRAMES);
        fresh.sort_unstable();
        merge_into(&mut self.recently_listed, fresh);
    }

    /// Updates what is sent for an entity's tolerant components. `false` once it is at rest.
    fn coast(&mut self, index: u32) -> bool {
        let (open, marks) = (self.open, self.marks[index as usize]);
        let mut is_moving = false;
        let mut sent = std::mem::take(&mut self.scratch_words);
        let parts = match self.row_now(index) {
            [] => 0,
            row => self.archetypes.of(row).parts.len(),
        };
        for at in 0..parts {
            let row = self.row_now(index);
            let part = self.archetypes.of(row).parts[at];
            if !part.has_lines() {
                continue;
            }
            let value = &row[part.value()];
            let ago = |frames: u64| match open.saturating_sub(frames) {
                frame if frame < self.born(index) => None,
                frame => self.value(self.row_in(index, frame), part.component),
            };
            let at_rest = (1..=REST_FRAMES).all(|frames| ago(frames).is_none_or(|it| it == value));
            // An owner predicts its entity, and would take any error for a misprediction.
            let previous = ago(1).filter(|_| !at_rest && !marks.is_owned());
            is_moving |= previous.is_some();
            sent.clear();
            sent.extend_from_slice(&row[part.words()]);
            let layout = &self.layout.components[usize::from(part.component)];
            tolerance::follow(layout, value, previous, open, &mut sent);
            if sent != row[part.words()] {
                self.prepare_change(index, part.audience);
                self.slots[index as usize].row[part.words()].copy_from_slice(&sent);
            }
        }
        if self.marks[index as usize].changed[0] > marks.changed[0] && !marks.is_owned() {
            let frames = (open - marks.changed[0]).saturating_add(marks.line_frames.into());
            self.marks[index as usize].line_frames = frames.try_into().unwrap_or(u8::MAX);
            self.last_correction = open;
        }
        self.scratch_words = sent;
        self.slots[index as usize].is_coasting = is_moving;
        is_moving
    }

    /// Whether what is sent may still change without the game writing anything.
    pub(crate) fn is_settling(&self) -> bool {
        !self.coasting.is_empty() || !self.dirty.is_empty()
    }

    /// Starts the next frame, once the committed one has been sent.
    pub(crate) fn advance(&mut self) {
        self.open += 1;
        self.lately.open(self.open);
        self.history.open(self.open, &mut self.blobs, self.slots.len());
        while let Some(index) = self.groups.release(&mut self.marks, self.open) {
            self.free.push(Reverse(index));
        }
    }

    /// Gives back what a burst of entities took. Every viewer has `known_to_all` or later.
    pub(crate) fn shrink(&mut self, known_to_all: Frame) {
        let forgotten = known_to_all.min(self.open.saturating_sub(2 * HISTORY_FRAMES));
        let is_spare =
            |slot: &super::Slot| slot.row.is_empty() && slot.changes.newest() < forgotten;
        if self.free.len() > 64 + self.living / 8 {
            while let Some(slot) =
                self.slots.pop_if(|slot| is_spare(slot) && slot.next_generation > 0)
            {
                self.first_generation = self.first_generation.max(slot.next_generation);
            }
            if self.slots.is_empty() {
                self.slots.push(super::Slot::default());
            }
            let end = self.slots.len();
            self.marks.truncate(end);
            self.lately.shrink(end);
            self.free.retain(|index| (index.0 as usize) < end);
            for Reverse(index) in &self.free {
                self.slots[*index as usize].row = Vec::new();
            }
            self.free.shrink_to(self.free.len() + 64);
            self.slots.shrink_to(end + end / 8);
            self.marks.shrink_to(end + end / 8);
        }
        let lists = [
            &mut self.dirty,
            &mut self.restarted,
            &mut self.recently_listed,
            &mut self.coasting,
            &mut self.reshaped,
            &mut self.scratch_indexes,
        ];
        lists.into_iter().for_each(|list| shrink(list, self.slots.len()));
        self.blobs.shrink();
    }
}
