//! What each recent tick changed, and which groups it let touch one another.

use std::collections::VecDeque;
use std::ops::Range;

use crate::Tick;
use crate::mirror::ObjectId;
use crate::mirror::id::IdSet;

/// A buffer shrinks when it is this many times larger than a tick needed.
const SLACK_FACTOR: usize = 16;
const SMALL_CAPACITY: usize = 4096;

/// An object as it was before a change.
#[derive(Clone, Debug)]
pub(in crate::mirror) struct Before {
    pub(in crate::mirror) group: ObjectId,
    pub(in crate::mirror) hash: u64,
    pub(in crate::mirror) words: Range<usize>,
}

#[derive(Clone, Debug)]
pub(in crate::mirror) struct JournalEntry {
    pub(in crate::mirror) id: ObjectId,
    pub(in crate::mirror) class: u16,
    /// Good only until the next commit.
    pub(super) row: u32,
    /// `None` for a birth.
    pub(in crate::mirror) before: Option<Before>,
}

/// One tick's changes, in the order in which objects were first touched.
#[derive(Debug, Default)]
pub(in crate::mirror) struct JournalPage {
    pub(in crate::mirror) tick: Tick,
    pub(in crate::mirror) entries: Vec<JournalEntry>,
    pub(in crate::mirror) words: Vec<i64>,
    /// The first group of a pair may have changed the second.
    pub(super) influences: Vec<(ObjectId, ObjectId)>,
}

fn recycle<T>(buffer: &mut Vec<T>) {
    let is_oversized = buffer.capacity() > SMALL_CAPACITY.max(buffer.len() * SLACK_FACTOR);
    buffer.clear();
    if is_oversized {
        buffer.shrink_to(SMALL_CAPACITY);
    }
}

#[derive(Debug, Default)]
pub(in crate::mirror) struct Journal {
    pub(super) open: JournalPage,
    sealed: VecDeque<JournalPage>,
    pub(super) capacity_ticks: usize,
}

impl Journal {
    pub(super) fn seal(&mut self, tick: Tick) {
        let is_full = self.sealed.len() > self.capacity_ticks;
        let mut next = is_full.then(|| self.sealed.pop_front()).flatten().unwrap_or_default();
        recycle(&mut next.entries);
        recycle(&mut next.words);
        recycle(&mut next.influences);
        self.open.tick = tick;
        self.sealed.push_back(std::mem::replace(&mut self.open, next));
    }

    pub(super) fn forget(&mut self) {
        self.open = JournalPage::default();
        self.sealed.clear();
    }

    /// The sealed pages after `tick`, oldest first. `None` when some are forgotten.
    pub(super) fn after(
        &self,
        tick: Tick,
        newest: Tick,
    ) -> Option<impl DoubleEndedIterator<Item = &JournalPage>> {
        let count = usize::try_from(newest.0.checked_sub(tick.0)?).ok()?;
        Some(self.sealed.range(self.sealed.len().checked_sub(count)?..))
    }
}

impl JournalPage {
    pub(super) fn spread(&self, groups: &mut IdSet) {
        for (from, to) in &self.influences {
            if groups.contains(from) {
                groups.insert(*to);
            }
        }
    }
}
