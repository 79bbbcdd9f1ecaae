//! The entities that one viewer's state differs from the common case for.
//!
//! An entity that everyone sees, and that was never held back, needs nothing per viewer: the acks
//! of the packets that covered its index say what the viewer has. One that not everyone sees, and
//! that the viewer has long had, needs only its index. Any other has an entry.

use super::baseline::REACH_FRAMES;
use crate::prefetch;
use crate::replication::frames::{Frame, FrameSet, HISTORY_FRAMES};
use crate::replication::shrink::shrink;
use crate::replication::sorted::merge_into;
use crate::replication::world::World;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Entry {
    pub(super) index: u32,
    /// Whether interest lists it for this viewer.
    pub(super) is_listed: bool,
    /// It left the list while alive.
    pub(super) is_hidden: bool,
    /// Its record is on the reliable path.
    pub(super) is_in_transit: bool,
    /// When it last joined or left the list.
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
    pub(super) fn new(index: u32) -> Self {
        Self { index, ..Self::default() }
    }

    /// Joins or leaves the list in the open frame.
    fn toggle(&mut self, world: &World) {
        (self.is_listed, self.since) = (!self.is_listed, world.open_frame());
        self.is_hidden = !self.is_listed && world.lives_on(self.index);
    }

    /// Whether acks alone can speak for the index again.
    fn is_spent(&self, frame: Frame, acknowledged: Frame) -> bool {
        let held = self.delay.held.newest();
        // Until then, a baseline could still be from before the entity came, left or was held.
        let is_out_of_reach = held == 0 && acknowledged > self.since + REACH_FRAMES
            || !self.is_listed && frame > self.since.max(held) + HISTORY_FRAMES;
        is_out_of_reach && !self.is_in_transit && acknowledged >= self.since && acknowledged > held
    }
}

/// Both lists are in order of index, and no index is in both.
#[derive(Clone, Debug, Default)]
pub(super) struct Entries {
    pub(super) all: Vec<Entry>,
    /// The listed indexes that need no entry.
    pub(super) steady: Vec<u32>,
    /// No entry that was let go had joined or left the list after this frame.
    pub(super) steady_since: Frame,
}

impl Entries {
    pub(super) fn get_mut(&mut self, index: u32) -> Option<&mut Entry> {
        self.position(index).map(|at| &mut self.all[at])
    }

    pub(super) fn position(&self, index: u32) -> Option<usize> {
        self.all.binary_search_by_key(&index, |entry| entry.index).ok()
    }

    pub(super) fn is_steady(&self, index: u32) -> bool {
        self.steady.binary_search(&index).is_ok()
    }

    pub(super) fn is_listed(&self, index: u32) -> bool {
        self.is_steady(index) || self.position(index).is_some_and(|at| self.all[at].is_listed)
    }

    #[inline]
    pub(super) fn for_each_listed(&self, visit: impl FnMut(u32)) {
        let eventful = self.all.iter().filter(|entry| entry.is_listed).map(|entry| entry.index);
        self.steady.iter().copied().chain(eventful).for_each(visit);
    }

    pub(super) fn len(&self) -> usize {
        self.all.len() + self.steady.len()
    }

    /// Whether the viewer sees what everyone sees, and has at every possible baseline.
    pub(super) fn is_plain(&self, frame: Frame) -> bool {
        self.len() == 0 && (self.steady_since == 0 || frame > self.steady_since + HISTORY_FRAMES)
    }

    #[inline]
    pub(super) fn prefetch(&self) {
        prefetch::all_of(&self.steady[..]);
        prefetch::all_of(&self.all[..]);
    }

    /// Makes `listed`, which is sorted, the listed indexes. It is left with those not steady.
    pub(super) fn relist(&mut self, world: &World, listed: &mut Vec<u32>) {
        let (frame, old_len) = (world.open_frame(), self.all.len());
        let (mut next, mut others) = (0, 0);
        self.steady.retain(|&index| {
            while listed.get(next).is_some_and(|&it| it < index) {
                listed[others] = listed[next];
                (next, others) = (next + 1, others + 1);
            }
            let stays = listed.get(next) == Some(&index);
            match stays {
                true => next += 1,
                false => {
                    world.prefetch_slot(index);
                    self.all.push(Entry { is_listed: true, ..Entry::new(index) });
                }
            }
            stays
        });
        listed.drain(others..next);
        listed.iter().for_each(|&index| world.prefetch_slot(index));
        self.all[old_len..].iter_mut().for_each(|entry| entry.toggle(world));

        let mut listed = listed.iter().copied().peekable();
        for at in 0..=old_len {
            let index = if at < old_len { self.all[at].index } else { u32::MAX };
            while let Some(index) = listed.next_if(|&next| next < index) {
                self.all.push(Entry { is_listed: true, since: frame, ..Entry::new(index) });
            }
            let Some(entry) = self.all[..old_len].get_mut(at) else { break };
            if entry.is_listed != listed.next_if_eq(&index).is_some() {
                entry.toggle(world);
            }
        }
        self.sort_in(old_len);
    }

    /// Lists an index that is not listed, or the other way round.
    pub(super) fn toggle(&mut self, world: &World, index: u32) {
        let at = self.all.binary_search_by_key(&index, |entry| entry.index).unwrap_or_else(|at| {
            let is_listed = self.steady.binary_search(&index).map(|at| self.steady.remove(at));
            self.all.insert(at, Entry { is_listed: is_listed.is_ok(), ..Entry::new(index) });
            at
        });
        self.all[at].toggle(world);
    }

    /// Takes in the entries that were pushed, in order, after the first `sorted`. One of a steady
    /// index takes its place.
    pub(super) fn admit(&mut self, sorted: usize) {
        if self.all.len() == sorted {
            return;
        }
        let mut pushed = self.all[sorted..].iter_mut().peekable();
        self.steady.retain(|&index| {
            while pushed.next_if(|entry| entry.index < index).is_some() {}
            let Some(entry) = pushed.next_if(|entry| entry.index == index) else { return true };
            (entry.is_listed, entry.since) = (true, self.steady_since);
            false
        });
        self.sort_in(sorted);
    }

    /// Lets go of the entries that have served their purpose.
    pub(super) fn settle(&mut self, frame: Frame, acknowledged: Frame, scratch: &mut Vec<u32>) {
        scratch.clear();
        self.all.retain(|entry| {
            let is_spent = entry.is_spent(frame, acknowledged);
            if is_spent {
                self.steady_since = self.steady_since.max(entry.since);
                scratch.extend(entry.is_listed.then_some(entry.index));
            }
            !is_spent
        });
        merge_into(&mut self.steady, scratch);
    }

    /// Puts in their places the entries that were pushed after the first `sorted`.
    fn sort_in(&mut self, sorted: usize) {
        if self.all.len() - sorted > 16 {
            return self.all.sort_unstable_by_key(|entry| entry.index);
        }
        for end in sorted..self.all.len() {
            let at = self.all[..end].partition_point(|entry| entry.index < self.all[end].index);
            self.all[at..=end].rotate_right(1);
        }
    }

    pub(super) fn shrink(&mut self) {
        shrink(&mut self.all, 0);
        shrink(&mut self.steady, 0);
    }
}
