//! Sends one player the last few seconds from another's place.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashSet;

use crate::footage::{Feed, FeedMessage, Lens, Moment, Spectating, Veil};
use crate::link::Channel;
use crate::session::{Service, Warning};
use crate::{Entity, PlayerId, Server, Tick};

/// A kill-cam takes at most one part in this many of what a player may be sent.
const BUDGET_PARTS: f64 = 3.0;
const MAX_BYTES_PER_TICK: usize = 8192;
const WINDOW_BYTES: usize = 64 << 10;

/// Why a kill-cam was not sent.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KillCamError {
    /// It reaches further back than the server remembers.
    #[error("a kill-cam of {0:?} is longer than the server's history (raise `keep_history`)")]
    PastHistory(Duration),
    /// The player is reconnecting, or has left.
    #[error("{0} is not connected")]
    PlayerNotConnected(PlayerId),
}

pub(super) struct KillCam {
    connection: u64,
    /// `None` once all of it is packed.
    feed: Option<Feed>,
    /// The tick that it must show, until it has a moment of that.
    awaited: Option<Tick>,
    is_started: bool,
    unsent: VecDeque<u8>,
}

impl KillCam {
    pub(super) fn push(&mut self, moment: &Arc<Moment>) {
        if let (Some(feed), Some(_)) = (&mut self.feed, self.awaited) {
            feed.push(moment);
            self.awaited.take_if(|tick| *tick <= moment.tick);
        }
    }

    /// The next message, of at most `bytes` besides its kind.
    fn next_message(&self, bytes: usize) -> Option<Vec<u8>> {
        let (kind, count) = match (self.is_started, self.unsent.len()) {
            (false, _) => (FeedMessage::START, 0),
            (true, 0) if self.feed.is_none() => (FeedMessage::END, 0),
            (true, unsent) => (FeedMessage::BYTES, Some(unsent.min(bytes)).filter(|&it| it > 0)?),
        };
        Some([kind].into_iter().chain(self.unsent.range(..count).copied()).collect())
    }
}

/// # Kill-cams
impl Server {
    /// Sends `viewer` the last `length` of the match, up to and with this tick, as `killer` saw it.
    /// It comes out of [`Client::poll_kill_cam`](crate::Client::poll_kill_cam) as a replay, and
    /// replaces one that is still on its way. The live game goes on meanwhile.
    ///
    /// It has no private component. Of the entities that `viewer` did not see at the time, it has
    /// only those for which `reveals` is true, given the entity and its owner. It also has what
    /// those are children of now, since a passenger cannot be shown without their vehicle.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use tickwire_core::{Schema, Server, harness::Harness};
    /// let length = Duration::from_secs(3);
    /// let server = Server::builder(Schema::builder().build()?).keep_history(length).build()?;
    /// # let mut game = Harness::new(server, 1);
    /// # let (victim, killer) = (game.join(), game.join());
    /// # let server = &mut game.server;
    /// server.send_kill_cam(victim, killer, length, move |_, owner| owner == Some(killer))?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn send_kill_cam(
        &mut self,
        viewer: PlayerId,
        killer: PlayerId,
        length: Duration,
        reveals: impl Fn(Entity, Option<PlayerId>) -> bool + Send + Sync + 'static,
    ) -> Result<(), KillCamError> {
        let connection =
            self.connection_id(viewer).ok_or(KillCamError::PlayerNotConnected(viewer))?;
        let children = self.entities().filter(|&it| self.parent(it).is_some());
        let ancestors: FxHashSet<Entity> = (children.filter(|&it| reveals(it, self.owner(it))))
            .flat_map(|child| std::iter::successors(self.parent(child), |&it| self.parent(it)))
            .collect();
        let reveals = move |entity, owner| ancestors.contains(&entity) || reveals(entity, owner);
        let (tick, footage) = (self.tick(), &mut self.footage);
        let ticks = footage.header.ticks_in(length.as_secs_f64());
        if ticks.max(1) > footage.history_ticks {
            return Err(KillCamError::PastHistory(length));
        }
        let veil = Veil { viewer, reveals: Box::new(reveals) };
        let lens = Lens::new(Spectating::player(killer), Some(veil));
        let feed = Some(Feed::new(&footage.header, &footage.history, tick - ticks, lens));
        let (awaited, unsent) = (Some(tick), VecDeque::new());
        footage
            .kill_cams
            .insert(viewer, KillCam { connection, feed, awaited, is_started: false, unsent });
        Ok(())
    }

    pub(super) fn serve_kill_cams(&mut self) {
        let interval = self.tick_interval();
        self.footage.kill_cams.retain(|&viewer, it| {
            let connection = self.sessions.connection_mut(viewer);
            let Some(connection) = connection.filter(|now| now.id == it.connection) else {
                return false;
            };
            match it.feed.as_mut().map(|feed| feed.work(it.awaited.is_none())).transpose() {
                Ok(bytes) => it.unsent.extend(bytes.unwrap_or_default()),
                Err(error) => return (self.warnings.add(Warning::RecordingFailed, error), false).1,
            }
            it.feed.take_if(|feed| feed.is_caught_up() && it.awaited.is_none());
            let rate = connection.link.stats().send_rate_bytes_per_second.unwrap_or(u64::MAX);
            let share = (rate as f64 * interval.as_secs_f64() / BUDGET_PARTS).ceil() as usize;
            let message = it.next_message(share.min(MAX_BYTES_PER_TICK));
            let (link, service) = (&mut connection.link, Service::KillCams);
            let is_sent = |message: &Vec<u8>| {
                link.undelivered_bytes(service.stream()) < WINDOW_BYTES
                    && service.send(link, Channel::ReliableOrdered, message, None).is_ok()
            };
            let Some(message) = message.filter(is_sent) else { return true };
            it.unsent.drain(..message.len() - 1);
            it.is_started = true;
            message[0] != FeedMessage::END
        });
    }
}
