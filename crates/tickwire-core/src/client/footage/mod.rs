//! A client's world from a replay or a feed, and into a recording.

mod kill_cam;
mod playback;
mod recording;
mod screen;
mod spectating;

use self::kill_cam::KillCamInbox;
pub use self::playback::Playback;
use self::playback::Reel;
pub(super) use self::recording::Recording;
use self::spectating::Watch;
use super::Client;
use crate::footage::{Backlog, Header, MirrorPart};
use crate::session::Warning;
use crate::{PlayerId, Tick};

/// What a mirror beside a replay or a feed has yet to take.
#[derive(Debug, Default)]
pub(crate) struct ShownMirror {
    pub(crate) parts: Vec<MirrorPart>,
    /// The tick that its world should reach.
    pub(crate) tick: Tick,
}

#[derive(Default)]
pub(super) struct ClientFootage {
    reel: Option<Box<Reel>>,
    watch: Option<Box<Watch>>,
    /// The feed's blocks. It outlasts each watch, so that no number of a block is used twice.
    backlog: Backlog,
    /// How often the client has become a spectator.
    watches: u64,
    followed: Option<PlayerId>,
    mirror: ShownMirror,
    kill_cam: KillCamInbox,
    recording: Option<Box<Recording>>,
}

/// # Watching another player
impl Client {
    /// The player from whose place a spectator, a kill-cam or a replay sees the world.
    pub fn followed_player(&self) -> Option<PlayerId> {
        self.footage.followed
    }

    /// Whether the world is a replay's or a feed's.
    pub(crate) fn is_showing_footage(&self) -> bool {
        self.footage.reel.is_some() || self.is_spectating()
    }

    pub(crate) fn shown_mirror(&mut self) -> Option<&mut ShownMirror> {
        self.is_showing_footage().then_some(&mut self.footage.mirror)
    }

    /// Numbers that differ for each time that the client is in the live game. `None` while it is not.
    pub(crate) fn live_stay(&self) -> Option<(u64, u64)> {
        Some((self.connection_id().filter(|_| !self.is_spectating())?, self.footage.watches))
    }

    /// A replay has one schema.
    pub(in crate::client) fn stop_recording(&mut self) {
        if self.footage.recording.take().is_some() {
            self.warnings
                .add(Warning::RecordingFailed, "the server is back with another schema or rate");
        }
    }

    pub(in crate::client) fn header(&self) -> Option<Header> {
        let seat = self.session.seat()?;
        let (schema, ticks_per_snapshot) = (seat.schema.clone(), seat.clock.ticks_per_snapshot());
        Some(Header { schema, tick_rate_hz: seat.tick_rate_hz, ticks_per_snapshot })
    }
}
