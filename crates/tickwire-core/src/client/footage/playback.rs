//! A client that plays a replay.

use std::fmt;
use std::ops::RangeInclusive;

use super::screen::{LONGEST_SLIDE_SNAPSHOTS, Screen};
use crate::footage::{Cursor, Replay, ReplayError};
use crate::session::DisconnectReason;
use crate::{Client, PlayerId, Tick, Time};

/// A frame that covers more than this is a seek, which has none of the messages between.
const LONGEST_FRAME_SECONDS: f64 = 10.0;
const MAX_SPEED: f64 = 1e6;

pub(super) struct Reel {
    replay: Replay,
    screen: Screen,
    player: Option<PlayerId>,
    speed: f64,
    is_paused: bool,
    /// By uptime.
    played_at: Option<Time>,
}

impl Reel {
    fn clamp(&self, position: f64) -> f64 {
        let ticks = self.replay.ticks();
        position.clamp(ticks.start().0 as f64, ticks.end().0 as f64)
    }

    fn seek(
        &mut self,
        client: &mut Client,
        position: f64,
        has_messages: bool,
    ) -> Result<(), ReplayError> {
        let (mut position, is_backward) = (self.clamp(position), position < self.screen.position);
        self.replay.rewind(Tick(position as u64))?;
        self.screen.cursor = Cursor::default();
        self.screen.cursor.skip_to(Tick(position as u64), &mut self.replay)?;
        self.screen.cursor.state.tick.ok_or(ReplayError::Empty)?;
        client.messages = Default::default();
        self.screen.cut(client, self.player, has_messages && self.screen.tick() >= position)?;
        client.session.set_player(client.followed_player().unwrap_or(PlayerId(0)));
        let slide = LONGEST_SLIDE_SNAPSHOTS * u64::from(self.replay.ticks_per_snapshot());
        let next = self.screen.cursor.peek(&mut self.replay)?;
        // Play leaves a gap forwards, which would undo a step back into it.
        if is_backward && next > Some(Tick(self.screen.tick() as u64) + slide) {
            position = self.screen.tick();
        }
        let position = position.max(self.screen.tick());
        self.screen.play_to((client, &mut self.replay), position, has_messages)
    }

    /// As play does, with the messages on the way.
    fn go_to(&mut self, client: &mut Client, position: f64) -> Result<(), ReplayError> {
        let (position, header, here) =
            (self.clamp(position), &self.replay.header, self.screen.position);
        // Short of a snapshot, the client has the one before it too.
        let earliest = if here < self.screen.tick() { self.screen.previous } else { here };
        let latest = here + header.ticks_in(LONGEST_FRAME_SECONDS) as f64;
        match position == here || earliest < position && position <= latest {
            true => self.screen.play_to((client, &mut self.replay), position, true),
            false => self.seek(client, position, false),
        }
    }
}

/// The controls of a client that [plays](crate::ClientBuilder::play) a replay.
///
/// Each takes effect at once. If the replay can no longer be read, the client is disconnected
/// with the cause.
pub struct Playback<'a> {
    client: &'a mut Client,
}

/// # Playing a replay
impl Client {
    pub(in crate::client) fn start_replay(
        &mut self,
        mut replay: Replay,
    ) -> Result<(), ReplayError> {
        let mut screen = Screen::new();
        replay.rewind(Tick(0))?;
        screen.cursor.skip_to(Tick(0), &mut replay)?;
        let state = &screen.cursor.state;
        let first = (state.tick.ok_or(ReplayError::Empty)?, state.viewer.unwrap_or(PlayerId(0)));
        self.session
            .seat_for_replay(&replay.header, first, state.level.clone())
            .map_err(ReplayError::Conflict)?;
        self.start_replication();
        screen.cut(self, None, true)?;
        self.session.show_position(Some(screen.position));
        let reel =
            Reel { replay, screen, player: None, speed: 1.0, is_paused: false, played_at: None };
        self.footage.reel = Some(Box::new(reel));
        Ok(())
    }

    /// The controls, if this client plays a replay.
    pub fn playback(&mut self) -> Option<Playback<'_>> {
        self.footage.reel.is_some().then_some(Playback { client: self })
    }

    /// Lets the replay's time pass. `false` if there is no replay.
    pub(in crate::client) fn play_replay(&mut self, now: Time) -> bool {
        let Some(mut playback) = self.playback() else { return false };
        playback.client.session.uptime.advance(now);
        playback.work(|reel, client| {
            let awake = client.session.uptime.awake;
            let elapsed = awake - reel.played_at.replace(awake).unwrap_or(awake);
            let ticks = elapsed.as_secs_f64() * reel.replay.tick_rate_hz() * reel.speed;
            match reel.is_paused || !client.is_loaded() {
                true => Ok(()),
                false => reel.go_to(client, reel.screen.position + ticks),
            }
        });
        true
    }
}

impl Playback<'_> {
    fn reel(&self) -> &Reel {
        self.client.footage.reel.as_ref().expect("only a client with a replay has controls")
    }

    fn reel_mut(&mut self) -> &mut Reel {
        self.client.footage.reel.as_mut().expect("only a client with a replay has controls")
    }

    fn work(&mut self, work: impl FnOnce(&mut Reel, &mut Client) -> Result<(), ReplayError>) {
        let is_on = self.client.is_connected();
        let Some(mut reel) = self.client.footage.reel.take_if(|_| is_on) else { return };
        if let Err(error) = work(&mut reel, self.client) {
            self.client.session.leave(DisconnectReason::ConnectionLost(error.to_string()));
        }
        self.client.session.announce_world();
        self.client.footage.reel = Some(reel);
    }

    /// The replay, for its [`survey`](Replay::survey).
    pub fn replay(&mut self) -> &mut Replay {
        &mut self.reel_mut().replay
    }

    /// From the replay's first snapshot to its last.
    pub fn ticks(&self) -> RangeInclusive<Tick> {
        self.reel().replay.ticks()
    }

    /// The fractional tick that is drawn. The newest state is that of the first snapshot from there.
    pub fn position(&self) -> f64 {
        self.reel().screen.position
    }

    /// Whether it has reached the last tick, where it stays.
    pub fn is_at_end(&self) -> bool {
        self.position() >= self.ticks().end().0 as f64
    }

    /// Whether time stands still.
    pub fn is_paused(&self) -> bool {
        self.reel().is_paused
    }

    /// Stops time, or lets it go on.
    pub fn set_paused(&mut self, is_paused: bool) {
        self.reel_mut().is_paused = is_paused;
    }

    /// How many of the match's seconds pass in one.
    pub fn speed(&self) -> f64 {
        self.reel().speed
    }

    /// The default is 1. Below zero it plays backwards, at the cost of a seek for each snapshot.
    /// NaN counts as zero.
    pub fn set_speed(&mut self, speed: f64) {
        self.reel_mut().speed =
            if speed.is_nan() { 0.0 } else { speed.clamp(-MAX_SPEED, MAX_SPEED) };
    }

    /// Pauses, and goes this many snapshots on, or back.
    pub fn step(&mut self, snapshots: i64) {
        self.set_paused(true);
        self.work(|reel, client| {
            let interval = f64::from(reel.replay.ticks_per_snapshot());
            let here = reel.screen.position / interval;
            let from = if snapshots < 0 { here.ceil() } else { here.floor() };
            reel.go_to(client, (from + snapshots as f64) * interval)
        });
    }

    /// Goes to a tick, or to the nearest that the replay has. Unread messages are dropped, and
    /// [`poll_change`](Client::poll_change) tells what differs.
    pub fn seek(&mut self, tick: Tick) {
        self.work(|reel, client| reel.seek(client, tick.0 as f64, true));
    }

    /// Shows what this player was sent, and makes them the client's [`player`](Client::player).
    /// With `None`, the default, it shows all that was recorded, and the messages to everyone.
    pub fn watch_as(&mut self, player: Option<PlayerId>) {
        self.reel_mut().player = player;
        self.work(|reel, client| reel.seek(client, reel.screen.position, false));
    }
}

impl fmt::Debug for Playback<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Playback").field("position", &self.position()).finish_non_exhaustive()
    }
}
