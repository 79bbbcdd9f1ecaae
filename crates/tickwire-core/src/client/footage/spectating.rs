//! A client that is sent a feed. Its live world waits meanwhile, as the server's record of it does.

use super::screen::Screen;
use crate::footage::{Backlog, FeedMessage, Header, ReplayError, Unpacker};
use crate::replication::receiving::Receiver;
use crate::session::{Control, DisconnectReason};
use crate::wire::WireError;
use crate::{Client, Tick, Time};

/// Play stays this far behind the newest block, and a round trip more, so that one may be resent.
const BUFFER_SECONDS: f64 = 0.2;
/// Further behind than that by this much, it jumps.
const LONGEST_LAG_SECONDS: f64 = 2.0;
const MAX_SLEW: f64 = 0.1;

pub(super) struct Watch {
    header: Header,
    screen: Screen,
    unpacker: Unpacker,
    next_block: u64,
    /// The feed's present when it started. Until that has come, nothing is shown.
    awaited: Option<Tick>,
    /// Once the feed has been shown.
    live_world: Option<Box<Receiver>>,
    /// The number, name and first tick of the server's level.
    live_level: (u64, String, Tick),
    /// The feed is over, and the live world comes back with a snapshot of this tick or later.
    resumes_at: Option<Tick>,
    /// By uptime.
    played_at: Time,
}

/// # Spectating
impl Client {
    /// Whether the server has made this client a [spectator](crate::Server::spectate).
    pub fn is_spectating(&self) -> bool {
        self.footage.watch.is_some()
    }

    /// The world that snapshots go into.
    pub(in crate::client) fn live_world<'a>(
        footage: &'a mut super::ClientFootage,
        shown: &'a mut Option<Box<Receiver>>,
    ) -> Option<&'a mut Receiver> {
        footage.watch.as_mut().and_then(|it| it.live_world.as_deref_mut()).or(shown.as_deref_mut())
    }

    pub(crate) fn feed_blocks(&self) -> &Backlog {
        &self.footage.backlog
    }

    /// Keeps a change of the live level from a spectator, whose feed has its own.
    pub(in crate::client) fn hold_level(&mut self, control: &Control) -> bool {
        let watch = self.footage.watch.as_mut().filter(|watch| watch.resumes_at.is_none());
        let (Some(watch), Control::Level { level_number, level, tick }) = (watch, control) else {
            return false;
        };
        watch.live_level = (*level_number, level.clone(), *tick);
        true
    }

    pub(in crate::client) fn take_feed(&mut self, message: &[u8]) -> Result<(), WireError> {
        let (&kind, bytes) = message.split_first().ok_or(WireError::Truncated)?;
        let tick =
            || Ok(Tick(u64::from_le_bytes(*bytes.first_chunk().ok_or(WireError::Truncated)?)));
        match (kind, &mut self.footage.watch) {
            (FeedMessage::START, _) => self.start_watch(tick()?),
            (FeedMessage::BYTES, Some(_)) => self.footage.backlog.extend(bytes)?,
            (FeedMessage::END, Some(watch)) => {
                watch.resumes_at = Some(tick()?);
                self.session.return_to_level(watch.live_level.clone());
            }
            // It was a spectator for less than a tick. The server's mirror has dropped it even so.
            (FeedMessage::END, None) => self.footage.watches += 1,
            _ => return Err(WireError::Invalid("a spectator's message out of turn")),
        }
        Ok(())
    }

    fn start_watch(&mut self, awaited: Tick) {
        let (Some(header), Some(level)) = (self.header(), self.session.level()) else { return };
        let (live_world, live_level) = match self.footage.watch.take() {
            Some(old) if old.resumes_at.is_none() => (old.live_world, old.live_level),
            old => (old.and_then(|old| old.live_world), level),
        };
        self.predictor.stop();
        self.footage.backlog.restart();
        self.footage.watches += 1;
        self.footage.watch = Some(Box::new(Watch {
            screen: Screen::new(),
            unpacker: Unpacker::new(&header.schema),
            header,
            next_block: 0,
            awaited: Some(awaited),
            live_world,
            live_level,
            resumes_at: None,
            played_at: self.session.uptime.awake,
        }));
    }

    /// Goes back to the live world.
    pub(in crate::client) fn end_watch(&mut self) {
        let Some(watch) = self.footage.watch.take() else { return };
        if let (Some(mut live), Some(shown)) = (watch.live_world, &mut self.replication) {
            shown.hand_over(&mut live);
            *shown = live;
        }
        self.footage.backlog.restart();
        (self.footage.followed, self.footage.mirror) = Default::default();
        self.session.show_position(None);
    }

    /// Lets the feed's time pass, or with `is_final` shows all that there is of it.
    pub(in crate::client) fn play_feed(&mut self, is_final: bool) {
        let Some(mut watch) = self.footage.watch.take() else { return };
        let live = watch
            .live_world
            .as_ref()
            .map(|it| it.newest().map(|newest| it.cadence.tick_of(newest)));
        let is_over = watch.resumes_at.is_some_and(|tick| live.is_none_or(|it| it >= Some(tick)));
        let backlog = std::mem::take(&mut self.footage.backlog);
        let played = match backlog.newest().filter(|&it| Some(it) >= watch.awaited) {
            Some(newest) if watch.resumes_at.is_none() => {
                watch.play((self, &backlog), newest, is_final)
            }
            _ => Ok(()),
        };
        self.footage.backlog = backlog;
        self.footage
            .backlog
            .forget_before(Tick(watch.screen.position as u64) - watch.header.ticks_in(1.0));
        self.footage.watch = Some(watch);
        if let Err(error) = played {
            self.session.leave(DisconnectReason::ProtocolViolation(error.to_string()));
        } else if is_over {
            self.end_watch();
        }
    }
}

impl Watch {
    fn play(
        &mut self,
        (client, backlog): (&mut Client, &Backlog),
        newest: Tick,
        is_final: bool,
    ) -> Result<(), ReplayError> {
        let (awake, header) = (client.session.uptime.awake, &self.header);
        let Some(interval) = client.clock().map(|clock| clock.tick_interval()) else {
            return Ok(());
        };
        let elapsed_ticks =
            (awake - std::mem::replace(&mut self.played_at, awake)).div_duration_f64(interval);
        let rtt = client.link_stats().and_then(|link| link.rtt).unwrap_or_default();
        let buffer = header.ticks_in(BUFFER_SECONDS + rtt.as_secs_f64())
            + u64::from(header.ticks_per_snapshot);
        let (aim, moments) =
            (newest - buffer, &mut backlog.moments(&mut self.unpacker, &mut self.next_block));
        let lag_seconds = (aim.0 as f64 - self.screen.position) / header.tick_rate_hz;
        if self.awaited.is_some() || lag_seconds > LONGEST_LAG_SECONDS {
            self.screen.cursor.skip_to(aim, moments)?;
            if self.screen.cursor.state.tick.is_none() {
                return Ok(());
            }
            if self.live_world.is_none() {
                self.live_world = client.replication.take();
                client.start_replication();
                if let (Some(live), Some(shown)) = (&mut self.live_world, &mut client.replication) {
                    live.hand_over(shown);
                }
            }
            self.awaited = None;
            self.screen.cut(client, None, true)?;
            let position = if is_final { f64::MAX } else { self.screen.position };
            return self.screen.play_to((client, moments), position, true);
        }
        let pace = 1.0 + lag_seconds.clamp(-1.0, MAX_SLEW);
        let position =
            if is_final { f64::MAX } else { self.screen.position + pace * elapsed_ticks };
        self.screen.play_to((client, moments), position, true)
    }
}
