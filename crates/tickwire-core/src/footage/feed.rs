//! Packs what one viewer may have of a server's history, and of the moments after it.

use std::sync::Arc;

use super::packer::Packer;
use super::{Header, History, Lens, Moment, ReplayError};
use crate::Tick;

/// It is a part of how far a spectator is behind.
const BLOCK_SECONDS: f64 = 0.1;
/// A feed that starts in the past catches up over several ticks, so that none of them is long.
const MOMENTS_PER_TURN: usize = 16;

#[derive(Debug)]
pub(crate) struct Feed {
    history: History,
    first: Tick,
    lens: Lens,
    packer: Packer,
    shown: Moment,
}

impl Feed {
    /// It leaves out what is before `first`.
    pub(crate) fn new(header: &Header, history: &History, first: Tick, lens: Lens) -> Self {
        let packer = Packer::for_feed(header.clone(), BLOCK_SECONDS);
        Self { history: history.clone(), first, lens, packer, shown: Moment::default() }
    }

    pub(crate) fn push(&mut self, moment: &Arc<Moment>) {
        self.history.push(moment);
    }

    pub(crate) fn has_world(&self) -> bool {
        self.history.has_world()
    }

    pub(crate) fn is_caught_up(&self) -> bool {
        self.history.moments.is_empty()
    }

    /// Does a tick's share of the work, and gives the blocks that are done. With `ends_block`,
    /// nothing is kept back for the next.
    pub(crate) fn work(&mut self, ends_block: bool) -> Result<Vec<u8>, ReplayError> {
        for _ in 0..MOMENTS_PER_TURN {
            let Some(moment) = self.history.pop() else { break };
            if moment.tick >= self.first {
                let schema = &self.packer.header.schema;
                self.lens.show((schema, &self.history.oldest), &moment, &mut self.shown);
                self.packer.push(&self.shown)?;
            }
        }
        if ends_block && self.is_caught_up() {
            self.packer.end_block()?;
        }
        Ok(std::mem::take(&mut self.packer.bytes))
    }
}
