//! How long ago each entity changed, in few enough bytes to stay in a fast cache.

use crate::replication::frames::{Frame, HISTORY_FRAMES};

/// Stands for any frame before the history.
const LONG_AGO: u8 = 0;

/// Stamps are swept this often, which is before they could come round again.
const SWEEP_FRAMES: u64 = HISTORY_FRAMES / 2;
const CYCLE: u8 = 128;

#[derive(Debug)]
pub(crate) struct Lately {
    /// By entity index, the low bits of the frame of its last change.
    stamps: Vec<u8>,
    /// A bit per index, for one whose last change needs more said of it than when it was.
    unusual: Vec<u64>,
    open: u8,
}

fn stamp(frame: Frame) -> u8 {
    frame as u8 | CYCLE
}

impl Lately {
    pub(super) fn new(open: Frame) -> Self {
        Self { stamps: Vec::new(), unusual: Vec::new(), open: stamp(open) }
    }

    #[inline]
    pub(super) fn insert(&mut self, index: u32, is_unusual: bool) {
        if self.stamps.len() <= index as usize {
            self.stamps.resize(index as usize + 1, LONG_AGO);
            self.unusual.resize(index as usize / 64 + 1, 0);
        }
        self.stamps[index as usize] = self.open;
        let word = &mut self.unusual[index as usize / 64];
        *word = *word & !(1 << (index % 64)) | u64::from(is_unusual) << (index % 64);
    }

    /// How many frames ago it changed, unless that was long ago or unusual.
    #[inline(always)]
    pub(super) fn usual_age(&self, index: u32) -> Option<u8> {
        let stamp = *self.stamps.get(index as usize)?;
        (stamp != LONG_AGO && self.unusual[index as usize / 64] >> (index % 64) & 1 == 0)
            .then(|| self.open.wrapping_sub(stamp) % CYCLE)
    }

    /// Whether it changed in the open frame or the `frames` before, which lie in the history.
    #[inline(always)]
    pub(crate) fn changed_within(&self, index: u32, frames: u8) -> bool {
        let stamp = self.stamps.get(index as usize).copied().unwrap_or(LONG_AGO);
        (stamp != LONG_AGO) & (self.open.wrapping_sub(stamp) % CYCLE <= frames)
    }

    pub(super) fn open(&mut self, frame: Frame) {
        let open = stamp(frame);
        self.open = open;
        if frame.is_multiple_of(SWEEP_FRAMES) {
            for stamp in &mut self.stamps {
                let is_past = open.wrapping_sub(*stamp) % CYCLE > HISTORY_FRAMES as u8;
                *stamp = if is_past { LONG_AGO } else { *stamp };
            }
        }
    }

    pub(super) fn shrink(&mut self, index_end: usize) {
        self.stamps.truncate(index_end);
        self.stamps.shrink_to(index_end + index_end / 8);
        self.unusual.truncate(self.stamps.len().div_ceil(64));
        self.unusual.shrink_to(index_end / 32);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_is_recent_for_exactly_its_age_and_never_again() {
        for changed in 1..300 {
            let mut lately = Lately::new(changed);
            lately.insert(3, false);
            for frame in changed..changed + 600 {
                lately.open(frame);
                for within in [0, 1, 30, HISTORY_FRAMES - 1] {
                    assert_eq!(lately.changed_within(3, within as u8), frame - changed <= within);
                    assert!(!lately.changed_within(2, within as u8));
                }
            }
        }
    }
}
