//! Keeps a one-off effect from firing again when its tick is replayed.

use crate::Tick;

#[derive(Clone, Copy, Debug)]
struct Fired {
    tick: Tick,
    key: u64,
    /// Set while a replay has yet to come across it again.
    is_awaited: bool,
}

/// The effects of the ticks that can still be replayed.
#[derive(Debug, Default)]
pub(super) struct Effects {
    fired: Vec<Fired>,
}

impl Effects {
    /// Whether the effect is new. A correction may move an effect by some ticks, so a replayed
    /// one is matched by key and order, not by tick.
    pub(super) fn fire(&mut self, tick: Tick, key: u64) -> bool {
        let fired = Fired { tick, key, is_awaited: false };
        match self.fired.iter_mut().find(|old| old.is_awaited && old.key == key) {
            Some(old) => *old = fired,
            None => {
                self.fired.push(fired);
                return true;
            }
        }
        false
    }

    /// Forgets the ticks up to `tick`, which no replay will visit.
    pub(super) fn settle(&mut self, tick: Tick) {
        self.fired.retain(|fired| fired.tick > tick);
    }

    pub(super) fn start_replay(&mut self) {
        self.fired.iter_mut().for_each(|fired| fired.is_awaited = true);
    }

    /// What the replay did not repeat was mispredicted, and must not swallow a later effect.
    pub(super) fn end_replay(&mut self) {
        self.fired.retain(|fired| !fired.is_awaited);
    }
}
