//! When each entity changed: the one index that sending reads.

use std::ops::RangeInclusive;

use crate::replication::frames::{Frame, HISTORY_FRAMES};
use crate::replication::indexes::Bitmap;
use crate::replication::layout::Audience;

/// The last frames in which something happened to an index.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LastChange {
    /// A spawn, a despawn, or a change that anyone who sees the entity is sent.
    pub(crate) shown: Frame,
    /// The same, or a change that its owner alone is sent.
    pub(crate) shown_to_owner: Frame,
    /// An entity that everyone saw was despawned or restricted.
    pub(crate) withdrawn: Frame,
    /// A spawn, a despawn, or a change of whether the entity is restricted.
    pub(crate) appeared: Frame,
    /// For this many frames up to `shown`, it had only corrections of lines.
    pub(crate) line_frames: u8,
}

impl LastChange {
    /// As `shown`, but for corrections of lines.
    #[inline]
    pub(crate) fn beyond_lines(&self) -> Frame {
        self.shown - u64::from(self.line_frames)
    }
}

/// It answers both ways: when an index last changed, and which changed in a recent frame.
#[derive(Debug)]
pub(crate) struct Changes {
    pub(super) by_index: Vec<LastChange>,
    by_frame: Box<[Bitmap; HISTORY_FRAMES as usize]>,
}

impl Changes {
    pub(super) fn new() -> Self {
        let by_frame = Box::new(std::array::from_fn(|_| Bitmap::default()));
        Self { by_index: vec![LastChange::default()], by_frame }
    }

    #[inline(always)]
    pub(crate) fn of(&self, index: u32) -> &LastChange {
        &self.by_index[index as usize]
    }

    /// The indexes whose change in `frame`, which must be within the history, is shown.
    pub(crate) fn in_frame(&self, frame: Frame) -> &Bitmap {
        &self.by_frame[(frame % HISTORY_FRAMES) as usize]
    }

    pub(crate) fn add_to(&self, found: &mut Bitmap, frames: RangeInclusive<Frame>) {
        debug_assert!(frames.end().saturating_sub(*frames.start()) < HISTORY_FRAMES);
        frames.for_each(|frame| found.add_all(self.in_frame(frame)));
    }

    #[inline]
    pub(super) fn insert(&mut self, index: u32, audience: Audience, frame: Frame) {
        let last = &mut self.by_index[index as usize];
        match audience {
            Audience::Everyone => {
                (last.shown, last.shown_to_owner, last.line_frames) = (frame, frame, 0);
                self.by_frame[(frame % HISTORY_FRAMES) as usize].set(index, true);
            }
            Audience::Owner => last.shown_to_owner = frame,
            Audience::Nobody => {}
        }
    }

    /// Makes room for `frame` by forgetting the oldest one.
    pub(super) fn open(&mut self, frame: Frame) {
        self.by_frame[(frame % HISTORY_FRAMES) as usize].clear();
    }

    pub(super) fn shrink(&mut self, index_end: usize) {
        self.by_index.truncate(index_end);
        self.by_index.shrink_to(index_end + index_end / 8);
        self.by_frame.iter_mut().for_each(|indexes| indexes.shrink(index_end as u32));
    }
}
