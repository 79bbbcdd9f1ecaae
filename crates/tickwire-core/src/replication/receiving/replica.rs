//! What a client keeps for one entity index.

use super::changes::News;
use crate::replication::frames::{Frame, FrameSet, HISTORY_FRAMES};

/// The fields that every record touches come first, to share a cache line.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(crate) struct Replica {
    pub(super) index: u32,
    /// Whether its newest state is a removal that left the entity alive.
    pub(super) is_hidden: bool,
    /// The frames that had a record of it.
    pub(super) received: FrameSet,
    pub(super) news: News,
    /// Its last state from before the recent frames, where one is still of use. Zero if not.
    pub(super) old_frame: Frame,
    pub(super) old_row: Vec<i64>,
    /// Frames in which the server said that it held this entity back.
    pub(super) held: FrameSet,
    /// Where its row is among each recent frame's.
    pub(super) offsets: [u32; HISTORY_FRAMES as usize],
}

impl Replica {
    pub(super) fn new(index: u32, old_row: Vec<i64>) -> Self {
        let (received, held, news) = Default::default();
        Self {
            index,
            is_hidden: false,
            received,
            news,
            old_frame: 0,
            old_row,
            held,
            offsets: [0; _],
        }
    }
}

/// An index, and where its replica probably is, which saves looking it up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Handle {
    pub(crate) index: u32,
    pub(super) position: u32,
}

impl From<u32> for Handle {
    fn from(index: u32) -> Self {
        Self { index, position: u32::MAX }
    }
}
