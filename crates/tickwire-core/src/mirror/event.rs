//! What a mirror tells its game.

use std::collections::VecDeque;

use super::stats::push_newest;
use super::{DesyncReport, EditRefusal, MirrorError, MirrorStatus, RotaFallback};
use crate::Tick;

/// Past this many unread events, the oldest is dropped.
const MAX_EVENTS: usize = 1024;

/// One of this end's own edits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EditId(pub(super) u64);

/// Something that happened to a mirror.
#[derive(Debug)]
#[non_exhaustive]
pub enum MirrorEvent {
    /// A copy of the world has arrived at a client, which now catches up.
    Copied,
    /// An edit of this end's is in its world, and durable if the server has a store.
    Accepted(EditId, Tick),
    /// An edit of this end's will never take effect.
    Refused(EditId, EditRefusal),
    /// A client's world left the server's, and is being repaired.
    Desync(DesyncReport),
    /// A class is now streamed to a client, as it kept diverging there.
    Fallback(RotaFallback),
    /// This client fell too far behind, and has asked for a fresh copy.
    TooSlow {
        /// How many ticks it had yet to simulate.
        behind_ticks: u64,
    },
    /// A server could not write to its store, and plays on; or a client cannot follow its server,
    /// and has stopped until it next connects.
    Failed(MirrorError),
}

/// A mirror's status and its unread events.
#[derive(Debug, Default)]
pub(super) struct Bulletin {
    pub(super) status: MirrorStatus,
    pub(super) events: VecDeque<MirrorEvent>,
}

impl Bulletin {
    pub(super) fn post(&mut self, event: MirrorEvent) {
        match &event {
            MirrorEvent::Desync(report) => {
                tracing::info!("{report}");
                push_newest(&mut self.status.reports, report.clone());
            }
            MirrorEvent::Fallback(fallback) => {
                tracing::warn!("{fallback}");
                push_newest(&mut self.status.fallbacks, fallback.clone());
            }
            MirrorEvent::TooSlow { behind_ticks } => {
                tracing::warn!("the mirror is {behind_ticks} ticks behind, and takes a fresh copy");
            }
            MirrorEvent::Failed(error) => tracing::error!("{error}"),
            _ => {}
        }
        if self.events.len() == MAX_EVENTS {
            self.events.pop_front();
        }
        self.events.push_back(event);
    }

    pub(super) fn post_verdict(&mut self, edit: EditId, verdict: Result<Tick, EditRefusal>) {
        self.post(match verdict {
            Ok(tick) => MirrorEvent::Accepted(edit, tick),
            Err(refusal) => MirrorEvent::Refused(edit, refusal),
        });
    }
}
