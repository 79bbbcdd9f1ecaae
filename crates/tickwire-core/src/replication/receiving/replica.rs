//! The states that a client has received for one entity index.

use crate::replication::archetype::Archetypes;
use crate::replication::blobs::Blobs;
use crate::replication::frames::{Frame, FrameSet, HISTORY_FRAMES};

/// Old states are dropped in batches, when there are this many.
const MAX_STATES: usize = HISTORY_FRAMES as usize + 16;

#[derive(Clone, Copy, Debug)]
struct State {
    frame: Frame,
    /// Its row ends here and starts where the one before ends. An empty row is a removal.
    end: u32,
    is_hidden: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Replica {
    pub(crate) index: u32,
    /// In order of frame.
    states: Vec<State>,
    words: Vec<i64>,
    /// Frames in which the server said that it held this entity back.
    pub(super) held: FrameSet,
    pub(super) news: super::changes::News,
}

impl Replica {
    pub(super) fn size_words(&self) -> usize {
        self.words.len() + 2 * self.states.len()
    }

    #[inline(always)]
    fn start(&self, at: usize) -> usize {
        at.checked_sub(1).map_or(0, |before| self.states[before].end as usize)
    }

    #[inline(always)]
    fn state(&self, at: usize) -> (Frame, &[i64]) {
        (self.states[at].frame, &self.words[self.start(at)..self.states[at].end as usize])
    }

    #[inline(always)]
    fn count_up_to(&self, frame: Frame) -> usize {
        // The frames asked for are recent, so the search starts at the end.
        self.states.iter().rposition(|state| state.frame <= frame).map_or(0, |at| at + 1)
    }

    /// The last state received at or before `frame`.
    #[inline]
    pub(crate) fn at(&self, frame: Frame) -> Option<(Frame, &[i64])> {
        self.count_up_to(frame).checked_sub(1).map(|at| self.state(at))
    }

    /// The first state received after `frame`.
    pub(crate) fn after(&self, frame: Frame) -> Option<(Frame, &[i64])> {
        Some(self.count_up_to(frame)).filter(|&at| at < self.states.len()).map(|at| self.state(at))
    }

    /// Empty if the entity is gone or has not come.
    #[inline]
    pub(crate) fn row(&self) -> &[i64] {
        self.at(Frame::MAX).map_or(&[], |(_, row)| row)
    }

    pub(super) fn newest(&self) -> Frame {
        self.states.last().map_or(0, |state| state.frame)
    }

    pub(super) fn is_hidden(&self) -> bool {
        self.states.last().is_some_and(|state| state.is_hidden)
    }

    /// Adds a state in its place, unless that frame's is already here.
    #[inline]
    pub(crate) fn insert(
        &mut self,
        frame: Frame,
        row: &[i64],
        is_hidden: bool,
        archetypes: &Archetypes,
        blobs: &mut Blobs,
    ) {
        if self.states.len() >= MAX_STATES {
            self.forget_before(self.newest().saturating_sub(HISTORY_FRAMES), archetypes, blobs);
        }
        let at = self.count_up_to(frame);
        if at > 0 && self.states[at - 1].frame == frame {
            return;
        }
        for_each_blob(row, archetypes, |blob| blobs.hold(blob));
        let start = self.start(at);
        if self.states.len() == 4 {
            // This one is changing, so it will fill its history.
            self.states.reserve_exact(MAX_STATES - 4);
            self.words.reserve_exact((MAX_STATES - 4) * row.len().min(64));
        }
        self.words.extend_from_slice(row);
        self.states.insert(at, State { frame, end: start as u32, is_hidden });
        self.states[at..].iter_mut().for_each(|state| state.end += row.len() as u32);
        if at + 1 < self.states.len() {
            self.words[start..].rotate_right(row.len());
        }
    }

    /// Drops the states that no frame from `frame` on is read from.
    fn forget_before(&mut self, frame: Frame, archetypes: &Archetypes, blobs: &mut Blobs) {
        self.forget_first(self.count_up_to(frame).saturating_sub(1), archetypes, blobs);
    }

    pub(super) fn forget_all(&mut self, archetypes: &Archetypes, blobs: &mut Blobs) {
        self.forget_first(self.states.len(), archetypes, blobs);
        self.held = FrameSet::default();
    }

    fn forget_first(&mut self, count: usize, archetypes: &Archetypes, blobs: &mut Blobs) {
        if blobs.size_words > 0 {
            (0..count).for_each(|at| {
                for_each_blob(self.state(at).1, archetypes, |blob| blobs.release(blob))
            });
        }
        let cut = self.start(count);
        self.words.drain(..cut);
        self.states.drain(..count);
        self.states.iter_mut().for_each(|state| state.end -= cut as u32);
    }
}

#[inline]
fn for_each_blob(row: &[i64], archetypes: &Archetypes, mut visit: impl FnMut(i64)) {
    if !row.is_empty() {
        let sized = archetypes.of(row).parts.iter().filter(|part| part.is_sized);
        sized.for_each(|part| visit(row[part.words().start]));
    }
}
