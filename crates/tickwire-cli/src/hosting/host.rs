//! A server that waits for its clients, plays a game, lets the last state arrive, and closes.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Context, Result};
use tickwire::inspect::Inspector;
use tickwire::replay::Recorder;
use tickwire::tick::SystemId;
use tickwire::{PlayerId, Server, ServerEvent, Tick, Time};

use super::Game;
use crate::progress::Progress;
use crate::recorder;
use crate::report::{Played, Report};

/// How long the last state may take to arrive.
const PATIENCE: Duration = Duration::from_secs(120);
/// After Ctrl-C, for the last state and again for the goodbyes.
const HURRIED_PATIENCE: Duration = Duration::from_secs(2);
/// How long a panel may be away, as it is while its page reloads, and still count as open.
const PANEL_GRACE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Waiting,
    Playing,
    Delivering { since: Time },
    Closing { since: Time },
}

pub struct Host {
    pub server: Server,
    pub game: Box<dyn Game>,
    awaited_clients: usize,
    /// When the game starts even if they have not all come.
    pub latest_start: Option<Time>,
    phase: Phase,
    /// The players who are being sent the world.
    audience: HashSet<PlayerId>,
    played: Played,
    /// The last that the game stepped.
    last_tick: Option<Tick>,
    /// The ledger's total and snapshot bits when the game began.
    bits_at_start: (u64, u64),
    progress: Option<Progress>,
    /// Whether some client could not be given the last state in time.
    pub gave_up: bool,
    /// With the system that the game's step is timed as.
    inspection: Option<(Inspector, SystemId)>,
    /// Whether an open panel keeps the game going past its length.
    pub plays_on_while_watched: bool,
    last_watched: Option<Time>,
    pub recorder: Option<Recorder>,
}

impl Host {
    pub fn new(server: Server, game: Box<dyn Game>, awaited_clients: usize) -> Self {
        Self {
            played: Played { rate_hz: server.tick_rate_hz(), ..Played::default() },
            server,
            game,
            awaited_clients,
            latest_start: None,
            phase: Phase::Waiting,
            audience: HashSet::new(),
            last_tick: None,
            bits_at_start: (0, 0),
            progress: None,
            gave_up: false,
            inspection: None,
            plays_on_while_watched: false,
            last_watched: None,
            recorder: None,
        }
    }

    pub fn show_to(&mut self, inspector: Option<Inspector>) -> Result<()> {
        let Some(inspector) = inspector else { return Ok(()) };
        inspector.attach(&mut self.server);
        self.game.show_to(&inspector);
        self.inspection = Some((inspector, self.server.telemetry_mut().add_system("game")?));
        Ok(())
    }

    /// Completes the replay and the capture, and says if one could not be written.
    pub fn finish_files(&mut self) -> Result<()> {
        let recorded = recorder::finish(self.recorder.take());
        let Some((inspector, _)) = self.inspection.take() else { return recorded };
        recorded.and(Ok(inspector.detach(&mut self.server)?))
    }

    pub fn is_playing(&self) -> bool {
        self.phase == Phase::Playing
    }

    pub fn is_closing(&self) -> bool {
        matches!(self.phase, Phase::Closing { .. })
    }

    pub fn audience_size(&self) -> usize {
        self.audience.len()
    }

    /// Takes in packets. It may be called between ticks too.
    pub fn receive(
        &mut self,
        now: Time,
        mut on_event: impl FnMut(&mut Server, &ServerEvent),
    ) -> Result<()> {
        self.server.receive(now);
        while let Some(event) = self.server.poll_event() {
            match event {
                ServerEvent::Joined(_) => self.played.clients += 1,
                ServerEvent::Loaded(player) => drop(self.audience.insert(player)),
                ServerEvent::Interrupted(player, _) | ServerEvent::Left(player, _) => {
                    self.audience.remove(&player);
                }
                _ => {}
            }
            on_event(&mut self.server, &event);
            self.game.on_event(&mut self.server, &event)?;
        }
        Ok(())
    }

    /// Steps and sends one tick. `stop` cuts the game short.
    pub fn tick(&mut self, clock: impl Fn() -> Time, stop: bool) -> Result<()> {
        let now = clock();
        let is_late = self.latest_start.is_some_and(|latest| now >= latest);
        let has_audience = self.audience.len() >= self.awaited_clients;
        if self.phase == Phase::Waiting && (stop || is_late || has_audience) {
            self.phase = Phase::Playing;
            self.bits_at_start = self.bits();
            let length = self.game.length_ticks();
            self.progress = length.map(|_| Progress::new("playing", length));
        }
        self.played.is_interrupted |= stop;
        match self.phase {
            Phase::Playing if stop => {
                self.game.stop(&mut self.server)?;
                self.phase = Phase::Delivering { since: now };
            }
            Phase::Playing => self.play(now)?,
            Phase::Delivering { since } => self.close_once_delivered(now, since),
            Phase::Waiting | Phase::Closing { .. } => {}
        }
        // Read again, or the game's own time would pass for delay on the link.
        self.server.send(clock());
        if matches!(self.phase, Phase::Playing | Phase::Delivering { .. }) {
            let (total, snapshots) = self.bits();
            self.played.total_bits = total - self.bits_at_start.0;
            self.played.snapshot_bits = snapshots - self.bits_at_start.1;
        }
        Ok(())
    }

    fn play(&mut self, now: Time) -> Result<()> {
        let system = self.inspection.as_ref().map(|&(_, system)| system);
        let timer = system.map(|system| self.server.telemetry_mut().start(system));
        self.game.step(&mut self.server)?;
        timer.into_iter().for_each(|timer| self.server.telemetry_mut().finish(timer));
        self.last_tick = Some(self.server.tick());
        self.played.ticks += 1;
        self.played.client_ticks += self.audience.len() as u64;
        if let Some(progress) = &mut self.progress {
            progress.show(self.played.ticks);
        }
        if self.inspection.as_ref().is_some_and(|(inspector, _)| inspector.is_watched()) {
            self.last_watched = Some(now);
        }
        if self.game.is_over(self.played.ticks) {
            self.progress = None;
            let is_watched = self.last_watched.is_some_and(|last| now - last <= PANEL_GRACE);
            if !(self.plays_on_while_watched && is_watched) {
                self.phase = Phase::Delivering { since: now };
            }
        }
        Ok(())
    }

    fn close_once_delivered(&mut self, now: Time, since: Time) {
        self.progress = None;
        let is_delivered = self.audience.iter().all(|&player| self.has_last_tick(player));
        if is_delivered || now - since >= self.patience() {
            self.gave_up = !is_delivered;
            let why =
                if self.played.is_interrupted { "it was stopped" } else { "the match is over" };
            self.server.close(why);
            self.phase = Phase::Closing { since: now };
        }
    }

    /// Being current is not enough: in a world at rest, a player is so without having heard of the
    /// latest ticks. Only an empty world sends nothing that could be acknowledged.
    fn has_last_tick(&self, player: PlayerId) -> bool {
        let has_heard = self.server.acknowledged_tick(player) >= self.last_tick;
        self.server.is_current(player) && (has_heard || self.server.entity_count() == 0)
    }

    fn patience(&self) -> Duration {
        if self.played.is_interrupted { HURRIED_PATIENCE } else { PATIENCE }
    }

    fn bits(&self) -> (u64, u64) {
        self.server.ledger().map_or((0, 0), |ledger| (ledger.total_bits(), ledger.snapshot_bits()))
    }

    pub fn is_over(&self, now: Time) -> bool {
        self.server.is_closed()
            || matches!(self.phase, Phase::Closing { since } if now - since >= self.patience())
    }

    pub fn report(&mut self) -> Result<Report> {
        self.progress = None;
        self.played.warnings = self.server.warnings();
        let ledger = self.server.ledger().context("the server kept no ledger")?;
        let mut report = Report::new(ledger, &self.played);
        self.game.amend(&mut report);
        Ok(report)
    }
}
