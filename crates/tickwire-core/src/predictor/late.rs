//! Presses that the server lacked on their tick, and will play on a later one.
//!
//! A replay does as the server will: it adds them to the first tick after the server's state. What
//! they spawned is spawned again there under the same ids, and so stays on screen.

use super::input::RecentTicks;
use super::state::{self, Spawn};
use crate::{Entity, Tick};

#[derive(Debug, Default)]
pub(super) struct LatePresses {
    /// Their ticks, as of the reconciled one.
    owed: RecentTicks,
    /// What the step had spawned for them, in order.
    spawns: Vec<(Spawn, Entity)>,
}

impl LatePresses {
    pub(super) fn update(&mut self, owed: RecentTicks) {
        if owed.newest != self.owed.newest {
            self.spawns.clear();
            self.owed = owed;
        }
        self.owed.bits |= owed.bits;
    }

    pub(super) fn is_empty(&self) -> bool {
        self.owed.bits == 0
    }

    /// Whether the press of tick `pressed` is to be added to the input of `tick`.
    pub(super) fn is_due(&self, pressed: Tick, tick: Tick) -> bool {
        tick == self.owed.newest + 1 && self.owed.contains(pressed)
    }

    /// Keeps the id of a spawn that the server did not make, if a late press may yet make it.
    pub(super) fn postpone(&mut self, spawn: Spawn, entity: Entity) {
        let oldest_age = self.owed.bits.checked_ilog2();
        if oldest_age.is_some_and(|age| spawn.tick >= self.owed.newest - age.into()) {
            self.spawns.insert(self.spawns.partition_point(|it| it.0 < spawn), (spawn, entity));
        }
    }

    /// The provisional id for a spawn of the step's.
    pub(super) fn id_for(&self, Spawn { tick, ordinal }: Spawn) -> Entity {
        let postponed = if tick == self.owed.newest + 1 { &self.spawns[..] } else { &[] };
        match postponed.get(usize::from(ordinal)) {
            Some(&(_, entity)) => entity,
            None => state::provisional(tick, ordinal - postponed.len() as u16),
        }
    }
}
