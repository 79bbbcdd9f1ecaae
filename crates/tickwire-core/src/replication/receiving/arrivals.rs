//! Which indexes had a record in each recent frame. The movers at a baseline are among them.

use crate::replication::frames::{Frame, HISTORY_FRAMES};
use crate::replication::shrink::shrink;

#[derive(Clone, Debug)]
pub(crate) struct Arrivals {
    lists: Vec<(Frame, Vec<u32>)>,
    newest: Frame,
}

impl Default for Arrivals {
    fn default() -> Self {
        Self { lists: vec![Default::default(); HISTORY_FRAMES as usize], newest: 0 }
    }
}

impl Arrivals {
    pub(crate) fn add(&mut self, frame: Frame, indexes: impl Iterator<Item = u32>) {
        self.newest = self.newest.max(frame);
        let (listed, list) = &mut self.lists[(frame % HISTORY_FRAMES) as usize];
        if frame > *listed {
            *listed = frame;
            list.clear();
        }
        if frame == *listed {
            list.extend(indexes);
            list.sort_unstable();
            list.dedup();
        }
    }

    /// In order. `None` once a replica may have dropped its state for the frame before.
    #[inline]
    pub(super) fn of(&self, frame: Frame) -> Option<&[u32]> {
        let (listed, list) = &self.lists[(frame % HISTORY_FRAMES) as usize];
        (*listed == frame && self.newest - frame < HISTORY_FRAMES).then_some(list)
    }

    pub(super) fn shrink(&mut self) {
        let longest = self.lists.iter().map(|(_, list)| list.len()).max().unwrap_or(0);
        self.lists.iter_mut().for_each(|(_, list)| shrink(list, longest));
    }
}
