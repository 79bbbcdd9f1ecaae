//! The entities that one viewer's state differs from the common case for.
//!
//! An entity that everyone sees, and that was never held back, needs nothing per viewer: the acks
//! of the packets that covered its index say what the viewer has. Any other has an entry.

use crate::replication::frames::{Frame, FrameSet, HISTORY_FRAMES};
use crate::replication::shrink::shrink;
use crate::replication::world::World;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Entry {
    pub(super) index: u32,
    generation: u32,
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

    /// Whether acks alone can speak for the index again.
    pub(super) fn is_spent(&self, frame: Frame, covered: Frame) -> bool {
        let held = self.delay.held.newest();
        // Until then, a baseline could still be from before the entity left or was last held.
        let is_out_of_reach = frame > self.since.max(held) + HISTORY_FRAMES;
        !self.is_listed
            && !self.is_in_transit
            && is_out_of_reach
            && covered >= self.since
            && covered > held
    }
}

/// In order of index.
#[derive(Clone, Debug, Default)]
pub(super) struct Entries {
    pub(super) all: Vec<Entry>,
}

impl Entries {
    pub(super) fn get(&self, index: u32) -> Option<&Entry> {
        self.all.binary_search_by_key(&index, |entry| entry.index).ok().map(|at| &self.all[at])
    }

    pub(super) fn get_mut(&mut self, index: u32) -> Option<&mut Entry> {
        self.all.binary_search_by_key(&index, |entry| entry.index).ok().map(|at| &mut self.all[at])
    }

    pub(super) fn is_listed(&self, index: u32) -> bool {
        self.get(index).is_some_and(|entry| entry.is_listed)
    }

    /// Makes `listed`, which is sorted, the listed indexes.
    pub(super) fn relist(&mut self, world: &World, listed: &[u32]) {
        let (frame, old_len) = (world.open_frame(), self.all.len());
        let mut listed = listed.iter().copied().peekable();
        let join = |entry: &mut Entry| {
            (entry.is_listed, entry.since) = (true, frame);
            entry.generation = world.entity(entry.index).map_or(0, |entity| entity.generation());
        };
        for at in 0..=old_len {
            let index = if at < old_len { self.all[at].index } else { u32::MAX };
            while let Some(index) = listed.next_if(|&next| next < index) {
                let mut entry = Entry::new(index);
                join(&mut entry);
                self.all.push(entry);
            }
            let Some(entry) = self.all[..old_len].get_mut(at) else { break };
            match (entry.is_listed, listed.next_if_eq(&index).is_some()) {
                (false, true) => join(entry),
                (true, false) => {
                    (entry.is_listed, entry.since) = (false, frame);
                    entry.is_hidden =
                        world.entity(index).is_some_and(|it| it.generation() == entry.generation);
                }
                _ => {}
            }
        }
        self.sort_in(old_len);
    }

    /// Notes the entities that have taken a listed index from another.
    pub(super) fn renew(&mut self, world: &World) {
        let renew = |entry: &mut Entry| {
            if let Some(entity) = world.entity(entry.index).filter(|_| entry.is_listed) {
                entry.generation = entity.generation();
            }
        };
        if world.reshaped.len() > self.all.len() / 8 {
            let is_new =
                |entry: &&mut Entry| world.marks[entry.index as usize].born == world.open_frame();
            self.all.iter_mut().filter(is_new).for_each(renew);
        } else {
            world
                .reshaped
                .iter()
                .for_each(|&index| self.get_mut(index).into_iter().for_each(renew));
        }
    }

    /// Puts in their places the entries that were pushed after the first `sorted`.
    pub(super) fn sort_in(&mut self, sorted: usize) {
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
    }
}
