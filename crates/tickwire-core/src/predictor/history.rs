//! Rolls back state that lives outside the schema.

use std::collections::VecDeque;
use std::fmt;
use std::ops::{Deref, DerefMut};

use crate::Tick;

/// State that the step uses but the schema does not describe, such as a physics world.
pub trait Restore {
    /// A copy of all that a step can change.
    type Saved;

    /// Called after each predicted tick.
    fn save(&self) -> Self::Saved;

    /// Called before a replay, with what was saved after the tick being restored.
    fn restore(&mut self, saved: &Self::Saved);
}

/// Outside state with a copy for each tick that may yet be restored. It dereferences to the state.
///
/// Give it to [`Client::predict_with`](crate::Client::predict_with).
pub struct History<S: Restore> {
    state: S,
    saves: VecDeque<(Tick, S::Saved)>,
}

impl<S: Restore> History<S> {
    /// Starts with nothing saved.
    pub fn new(state: S) -> Self {
        Self { state, saves: VecDeque::new() }
    }

    pub(crate) fn save(&mut self, tick: Tick) {
        self.saves.truncate(self.saves.partition_point(|save| save.0 < tick));
        self.saves.push_back((tick, self.state.save()));
    }

    /// Keeps one save from `tick` or before, which is as far back as a rollback now goes.
    pub(crate) fn settle(&mut self, tick: Tick) {
        match self.saves.partition_point(|save| save.0 <= tick) {
            0 => self.save(tick),
            count => drop(self.saves.drain(..count - 1)),
        }
    }

    pub(crate) fn restore_settled(&mut self) {
        self.saves.truncate(1);
        if let Some((_, saved)) = self.saves.front() {
            self.state.restore(saved);
        }
    }
}

impl<S: Restore> Deref for History<S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.state
    }
}

impl<S: Restore> DerefMut for History<S> {
    fn deref_mut(&mut self) -> &mut S {
        &mut self.state
    }
}

impl<S: Restore> fmt::Debug for History<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("History").field("saves", &self.saves.len()).finish_non_exhaustive()
    }
}
