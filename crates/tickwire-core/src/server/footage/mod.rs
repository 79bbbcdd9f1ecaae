//! The server's moments, and who has them: recordings, history, spectators and kill-cams.

mod capture;
mod kill_cams;
mod spectators;

use std::collections::BTreeMap;
use std::io::Write;

use self::capture::Capture;
use self::kill_cams::KillCam;
pub use self::kill_cams::KillCamError;
use self::spectators::Spectators;
use super::Server;
use super::config::ServerConfig;
use crate::footage::{Draft, Header, History, MarkKind, Recordable, ReplayWriter};
use crate::tick::SystemId;
use crate::{PlayerId, Schema, Tick};

pub(super) struct ServerFootage {
    header: Header,
    /// Only while something needs moments.
    capture: Option<Box<Capture>>,
    /// What it is timed as, from when it was first needed.
    system: Option<SystemId>,
    history: History,
    history_ticks: u64,
    /// The last tick on which anything happened.
    last_change: Tick,
    spectators: Spectators,
    kill_cams: BTreeMap<PlayerId, KillCam>,
}

impl ServerFootage {
    pub(super) fn new(schema: &Schema, config: &ServerConfig) -> Self {
        let ServerConfig { tick_rate_hz, ticks_per_snapshot, .. } = *config;
        let header = Header { schema: schema.clone(), tick_rate_hz, ticks_per_snapshot };
        Self {
            history_ticks: header.ticks_in(config.history.as_secs_f64()),
            header,
            capture: None,
            system: None,
            history: History::default(),
            last_change: Tick(0),
            spectators: Spectators::new(config.spectators),
            kill_cams: BTreeMap::new(),
        }
    }
}

impl Recordable for Server {
    fn record<W: Write>(&mut self, out: W) -> ReplayWriter<W> {
        let (tick, players): (_, Vec<_>) = (self.tick(), self.players().collect());
        let players = players.into_iter().filter(|&player| !self.is_onlooker(player));
        let marks = players.map(|player| (tick, MarkKind::Joined(player))).collect();
        self.start_capture().draft.record(out, marks)
    }
}

/// # Replays
impl Server {
    /// Marks this tick in each recording, under a name of up to 1,024 bytes. With no recording it
    /// does nothing.
    pub fn bookmark(&mut self, name: &str) {
        self.mark(|| MarkKind::bookmark(name));
    }

    pub(super) fn mark(&mut self, kind: impl FnOnce() -> MarkKind) {
        let tick = self.tick();
        if let Some(draft) = self.draft() {
            draft.mark(tick, kind());
        }
    }

    pub(crate) fn header(&self) -> &Header {
        &self.footage.header
    }

    /// The moment that is being made, if any is.
    pub(crate) fn draft(&mut self) -> Option<&mut Draft> {
        Some(&mut self.footage.capture.as_mut()?.draft)
    }

    /// Starts what the options ask for from the first tick on.
    pub(super) fn open_footage(&mut self) {
        if self.footage.history_ticks > 0 {
            self.start_capture();
        }
        self.open_standing_feed();
    }

    fn start_capture(&mut self) -> &mut Capture {
        if self.footage.system.is_none() {
            self.footage.system = self.ticks.telemetry.add_system("tickwire replays").ok();
        }
        self.replication.world.touched.get_or_insert_default();
        self.footage.capture.get_or_insert_with(Box::default)
    }

    /// Comes once the tick's snapshot is prepared, and before its packets are sent.
    pub(super) fn serve_footage(&mut self) {
        if self.footage.capture.is_none() && self.footage.spectators.is_idle() {
            return;
        }
        let timer = self.footage.system.map(|system| self.ticks.telemetry.start(system));
        if self.is_snapshot_tick() {
            self.publish_moment();
        }
        self.serve_spectators();
        self.serve_kill_cams();
        timer.into_iter().for_each(|timer| self.ticks.telemetry.finish(timer));
    }

    fn publish_moment(&mut self) {
        self.end_capture();
        let (tick, footage) = (self.tick(), &mut self.footage);
        let Some(Capture { draft, .. }) = footage.capture.as_deref_mut() else { return };
        let moment = draft.publish(tick, &footage.header, &mut self.warnings);
        if moment.has_changes() {
            footage.last_change = tick;
        }
        if footage.history_ticks > 0 {
            footage.history.push(&moment);
            footage.history.forget_before(tick - footage.history_ticks, |it| draft.recycle(it));
        }
        footage.kill_cams.values_mut().for_each(|kill_cam| kill_cam.push(&moment));
        let is_watched = footage.spectators.push(&moment, draft);
        draft.recycle(moment);
        if !(draft.is_recording() || footage.history_ticks > 0 || is_watched) {
            (footage.capture, self.replication.world.touched) = (None, None);
        }
    }
}
