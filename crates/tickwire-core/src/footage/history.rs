//! A server's last few seconds, as they were captured.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{Moment, State};
use crate::Tick;

const MAX_BYTES: usize = 256 << 20;

#[derive(Clone, Debug, Default)]
pub(crate) struct History {
    /// The world before the first of `moments`.
    pub(super) oldest: State,
    pub(super) moments: VecDeque<Arc<Moment>>,
    size_bytes: usize,
}

impl History {
    pub(crate) fn push(&mut self, moment: &Arc<Moment>) {
        if moment.is_whole || self.has_world() {
            self.size_bytes += moment.size_bytes();
            self.moments.push_back(Arc::clone(moment));
        }
    }

    pub(crate) fn has_world(&self) -> bool {
        self.oldest.tick.is_some() || !self.moments.is_empty()
    }

    /// Takes the oldest moment into the state.
    pub(super) fn pop(&mut self) -> Option<Arc<Moment>> {
        let moment = self.moments.pop_front()?;
        self.size_bytes -= moment.size_bytes();
        self.oldest.apply(&moment);
        Some(moment)
    }

    pub(crate) fn forget_before(&mut self, tick: Tick, mut recycle: impl FnMut(Arc<Moment>)) {
        while self.moments.front().is_some_and(|it| it.tick < tick || self.size_bytes > MAX_BYTES) {
            self.pop().into_iter().for_each(&mut recycle);
        }
    }
}
