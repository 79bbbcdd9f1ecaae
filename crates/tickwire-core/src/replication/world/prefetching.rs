//! Asks for the parts of a large world that are about to be read.

use super::World;
use crate::prefetch;
use crate::replication::frames::Frame;

/// A world with fewer indexes stays in the processor's caches.
const LARGE_INDEXES: u32 = 8192;

impl World {
    /// Whether it is worth asking for memory ahead of its use.
    pub(crate) fn is_large(&self) -> bool {
        self.index_end() >= LARGE_INDEXES
    }

    /// Asks for what [`glance`](Self::glance) will look up.
    #[inline(always)]
    pub(crate) fn prefetch_glance(&self, index: u32) {
        if self.age_without_marks(index).is_none() {
            self.marks.get(index as usize).into_iter().for_each(prefetch::start_of);
        }
    }

    /// Asks for what leads to an entity's rows.
    #[inline]
    pub(crate) fn prefetch_slot(&self, index: u32) {
        self.slots.get(index as usize).into_iter().for_each(prefetch::start_of);
        self.marks.get(index as usize).into_iter().for_each(prefetch::start_of);
    }

    /// Asks for where the entity's row of `frame` is kept, if the frame after changed it.
    #[inline]
    pub(crate) fn prefetch_past_position(&self, index: u32, frame: Frame) {
        self.history.prefetch_position(frame + 1, index);
    }

    /// Asks for that row itself.
    #[inline]
    pub(crate) fn prefetch_past_row(&self, index: u32, frame: Frame) {
        self.history.prefetch_row(frame + 1, index, self.row_now(index).len());
    }
}
