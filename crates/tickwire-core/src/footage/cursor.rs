//! A place in a run of moments, with the world at that place.

use super::{Moment, ReplayError, State};
use crate::Tick;

/// Gives moments in order. A segment's key may repeat the tick before it.
pub(crate) trait Moments {
    /// `false` if there is none, or none yet.
    fn read(&mut self, out: &mut Moment) -> Result<bool, ReplayError>;
}

#[derive(Debug, Default)]
pub(crate) struct Cursor {
    pub(crate) state: State,
    /// The last that was taken.
    pub(crate) moment: Moment,
    next: Moment,
    has_next: bool,
}

impl Cursor {
    /// The tick of the next moment.
    pub(crate) fn peek(&mut self, moments: &mut impl Moments) -> Result<Option<Tick>, ReplayError> {
        while !self.has_next && moments.read(&mut self.next)? {
            self.has_next = Some(self.next.tick) > self.state.tick;
            // A key says nothing new. Starting again from it bounds the state as it does the codec.
            if !self.has_next {
                let tick = self.state.tick;
                self.state.apply(&self.next);
                self.state.tick = tick;
            }
        }
        Ok(self.has_next.then_some(self.next.tick))
    }

    /// Moves to the moment that was peeked at, and leaves it to the caller to apply that.
    pub(crate) fn take(&mut self) {
        std::mem::swap(&mut self.moment, &mut self.next);
        self.has_next = false;
    }

    pub(crate) fn advance(&mut self) {
        self.take();
        self.state.apply(&self.moment);
    }

    /// Goes on to the last moment at or before `tick`, or else to the first of all.
    pub(crate) fn skip_to(
        &mut self,
        tick: Tick,
        moments: &mut impl Moments,
    ) -> Result<(), ReplayError> {
        while self.peek(moments)?.is_some_and(|next| next <= tick || self.state.tick.is_none()) {
            self.advance();
        }
        Ok(())
    }
}
