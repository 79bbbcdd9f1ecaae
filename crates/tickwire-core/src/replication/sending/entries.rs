//! What the server knows of one viewer's copy of the world, beyond its acks.
//!
//! An entity that everyone sees needs nothing per viewer: the acks of the packets that covered its
//! index say what the viewer has. A restricted one needs a bit. Only one that is arriving, leaving
//! or held back has an entry, and that goes once no baseline can be from before the event.

use std::ops::Range;

use super::baseline::REACH_FRAMES;
use crate::replication::codec::residual::Baseline;
use crate::replication::frames::{Frame, FrameSet, HISTORY_FRAMES};
use crate::replication::indexes::IndexSet;
use crate::replication::shrink::shrink;
use crate::replication::world::World;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Entry {
    pub(super) index: u32,
    /// Whether it is among the restricted entities that the viewer sees.
    pub(super) is_visible: bool,
    /// It left the viewer's sight while alive.
    pub(super) is_hidden: bool,
    /// Its record is on the reliable path.
    pub(super) is_in_transit: bool,
    /// When it last came into sight or left it. Zero if that was long ago.
    pub(super) since: Frame,
    pub(super) delay: Delay,
}

/// The frames whose acks say nothing of an entity, because its change was left out of them.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Delay {
    pub(super) held: FrameSet,
    /// The first of the present run of held frames.
    waiting_since: Frame,
    /// A frame whose state the viewer is known to have.
    pub(super) settled: Frame,
    /// A frame that did carry the entity, kept until its fate is known. Over a long round trip,
    /// `held` forgets which those were.
    probe: Frame,
}

impl Delay {
    /// The frames whose state of the entity the viewer has, given those `covered` by its acks.
    #[inline]
    pub(super) fn known(&mut self, covered: FrameSet) -> FrameSet {
        if self.held.newest() == 0 {
            return covered;
        }
        if self.waiting_since == 0 && covered.newest() > self.held.newest() + HISTORY_FRAMES {
            *self = Self::default();
            return covered;
        }
        if self.probe != 0 && self.probe <= covered.newest() {
            if covered.contains(self.probe) {
                self.settled = self.settled.max(self.probe);
            }
            self.probe = 0;
        }
        let mut known = covered.without(self.held);
        if self.settled != 0 {
            known.insert(self.settled);
        }
        self.settled = known.newest();
        known
    }

    pub(super) fn hold(&mut self, frame: Frame, known: Frame) {
        if self.waiting_since == 0 {
            self.waiting_since = frame;
        }
        self.held.insert(frame);
        self.settled = self.settled.max(known);
    }

    /// Ends a wait, because the entity was sent in `frame` or has nothing left to send.
    #[inline]
    pub(super) fn release(&mut self, frame: Frame) {
        if self.waiting_since != 0 {
            self.waiting_since = 0;
            if self.probe == 0 {
                self.probe = frame;
            }
        }
    }

    pub(super) fn waited_frames(&self, frame: Frame) -> u64 {
        if self.waiting_since == 0 { 0 } else { frame - self.waiting_since }
    }
}

impl Entry {
    pub(super) fn new(index: u32, is_visible: bool) -> Self {
        Self { index, is_visible, ..Self::default() }
    }

    /// Whether the viewer's states at `baseline` may differ from those that a stream assumes.
    #[inline]
    pub(super) fn is_exception(&self, baseline: Baseline) -> bool {
        self.since >= baseline.older() || self.delay.held.newest() > 0
    }

    /// Whether acks alone can speak for the index again.
    fn is_spent(&self, frame: Frame, acknowledged: Frame) -> bool {
        let held = self.delay.held.newest();
        // Until then, a baseline could still be from before the entity came, left or was held.
        let is_out_of_reach = held == 0 && acknowledged > self.since + REACH_FRAMES
            || !self.is_visible && frame > self.since.max(held) + HISTORY_FRAMES;
        is_out_of_reach && !self.is_in_transit && acknowledged >= self.since && acknowledged > held
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct RemoteCopy {
    /// The restricted entities that the viewer sees.
    pub(super) visible: IndexSet,
    /// In order of index.
    pub(super) entries: Vec<Entry>,
}

impl RemoteCopy {
    pub(super) fn entry_mut(&mut self, index: u32) -> Option<&mut Entry> {
        let at = self.entries.binary_search_by_key(&index, |entry| entry.index).ok()?;
        Some(&mut self.entries[at])
    }

    pub(super) fn entries_in(&self, indexes: &Range<u32>) -> &[Entry] {
        let position = |index| self.entries.partition_point(|entry| entry.index < index);
        &self.entries[position(indexes.start)..position(indexes.end)]
    }

    /// Has each of these indexes come into sight, or leave it, in the open frame.
    pub(super) fn toggle(&mut self, world: &World, indexes: &[u32]) {
        self.update(indexes.iter().map(|&index| (index, ())), |entry, ()| {
            (entry.is_visible, entry.since) = (!entry.is_visible, world.open_frame());
            entry.is_hidden = !entry.is_visible && world.lives_on(entry.index);
        });
        for &index in indexes {
            if !self.visible.remove(index) {
                self.visible.insert(index);
            }
        }
    }

    /// Changes the entries of some indexes, which are in order, and makes those that are missing.
    pub(super) fn update<T>(
        &mut self,
        indexes: impl Iterator<Item = (u32, T)>,
        mut change: impl FnMut(&mut Entry, T),
    ) {
        let (sorted, mut at) = (self.entries.len(), 0);
        for (index, with) in indexes {
            at += self.entries[at..sorted].iter().take_while(|entry| entry.index < index).count();
            match self.entries[..sorted].get_mut(at).filter(|entry| entry.index == index) {
                Some(entry) => change(entry, with),
                None => change(
                    self.entries.push_mut(Entry::new(index, self.visible.contains(index))),
                    with,
                ),
            }
        }
        if self.entries.len() - sorted > 16 {
            return self.entries.sort_unstable_by_key(|entry| entry.index);
        }
        for end in sorted..self.entries.len() {
            let index = self.entries[end].index;
            let at = self.entries[..end].partition_point(|entry| entry.index < index);
            self.entries[at..=end].rotate_right(1);
        }
        debug_assert!(self.entries.is_sorted_by(|a, b| a.index < b.index), "one entry an index");
    }

    /// Lets go of the entries that have served their purpose.
    pub(super) fn settle(&mut self, frame: Frame, acknowledged: Frame) {
        self.entries.retain(|entry| !entry.is_spent(frame, acknowledged));
    }

    pub(super) fn shrink(&mut self) {
        shrink(&mut self.entries, 0);
        self.visible.shrink();
    }
}
