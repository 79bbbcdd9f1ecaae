//! What a server tells its players about its save. This is ordinary replication too.

use std::collections::VecDeque;

use tickwire::Replicate;
use tickwire::mirror::MirrorServer;

use crate::names::clock;
use crate::railway::{Railway, now_s};

/// More ticks than lie between two checkpoints.
const MAX_MOMENTS: usize = 8192;

/// A point in a railway's history. Ticks count on while the clock is paused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Replicate)]
pub(crate) struct Moment {
    pub(crate) tick: u64,
    pub(crate) time_s: i64,
}

/// The server's singleton.
#[derive(Clone, Copy, Debug, Default, PartialEq, Replicate)]
pub(crate) struct Hosting {
    /// Differs each time that a server starts.
    pub(crate) run: u64,
    /// Where this run began.
    pub(crate) opened: Moment,
    /// Where a crash would take the railway back to. `None` without a save.
    pub(crate) saved: Option<Moment>,
    /// The save cannot be written.
    pub(crate) is_failing: bool,
}

impl Hosting {
    pub(crate) fn describe_save(&self) -> String {
        match self.saved {
            Some(saved) => format!("the railway is saved up to {}", clock(saved.time_s)),
            None => "the railway is not saved, as the server has no --save file".into(),
        }
    }
}

/// Keeps a [`Hosting`] up to date.
#[derive(Debug)]
pub(crate) struct Progress {
    pub(crate) hosting: Hosting,
    /// The newest ticks, since the save reaches one of them only later.
    moments: VecDeque<Moment>,
}

fn moment(mirror: &MirrorServer<Railway>) -> Moment {
    Moment { tick: mirror.world().tick().0, time_s: now_s(mirror.world()) }
}

impl Progress {
    pub(crate) fn new(mirror: &MirrorServer<Railway>) -> Self {
        let run = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ());
        let opened = moment(mirror);
        let saved = mirror.saved_tick().map(|_| opened);
        Self {
            hosting: Hosting { run, opened, saved, is_failing: false },
            moments: VecDeque::new(),
        }
    }

    pub(crate) fn update(&mut self, mirror: &MirrorServer<Railway>) {
        self.moments.push_front(moment(mirror));
        self.moments.truncate(MAX_MOMENTS);
        let tick = mirror.saved_tick().map(|tick| tick.0);
        if tick != self.hosting.saved.map(|saved| saved.tick)
            && let Some(&saved) = self.moments.iter().find(|moment| Some(moment.tick) == tick)
        {
            (self.hosting.saved, self.hosting.is_failing) = (Some(saved), false);
        }
    }
}
