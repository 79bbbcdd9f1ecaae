//! Plays bots on a virtual clock, and counts how well the link was hidden from them.

use std::collections::BTreeMap;
use std::path::Path;

use tickwire::harness::Harness;
use tickwire::link::LinkSimulation;
use tickwire::replay::Recorder;
use tickwire::replication::{BaselineMode, ReplicationOptions};
use tickwire::{Client, Entity, LedgerDetail, Server, Tick};

use crate::Error;
use crate::bot::{self, Bot};
use crate::geometry::{Ray, Vec2};
use crate::host::{self, Host};
use crate::player::{self, Player};
use crate::protocol::{Aim, Controls, Life, TICK_RATE};
use crate::rules::{self, Effect};
use crate::scene::Scene;

/// How long the bots may take to join.
const JOIN_SECONDS: u64 = 60;

/// What to play.
#[derive(Clone, Debug)]
pub struct Trial {
    /// Every bot gets a link like this.
    pub link: LinkSimulation,
    /// Game time, from when every bot has its fighter.
    pub seconds: u64,
    /// How many bots play.
    pub bots: usize,
    /// Decides what the bots and their links do.
    pub seed: u64,
    /// Whether the server judges shots by what the shooter saw.
    pub rewinds: bool,
}

/// Features to switch off, to show what each is worth.
#[derive(Clone, Copy, Debug, Default)]
pub struct Switches {
    /// Each bot waits for the server to show its own moves.
    pub no_prediction: bool,
    /// Each snapshot is coded against one that the bot has acknowledged.
    pub acknowledged_baselines: bool,
}

/// Totals over all bots. Each bot draws one frame per tick.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// The server's ticks.
    pub ticks: u64,
    /// Inputs that the server handed to the game.
    pub inputs: u64,
    /// Those that it had to make up, as the real one had not come.
    pub inputs_missed: u64,
    /// Frames after which the bot's own fighter aimed where that frame's controls said.
    pub inputs_shown_at_once: u64,
    /// Frames after which it did not. Neither counts a frame in which the fighter was down, or
    /// prediction had no tick to run.
    pub inputs_shown_late: u64,
    /// Rollbacks, of any cause.
    pub rollbacks: u64,
    /// Those after the first second.
    pub rollbacks_after_first_second: u64,
    /// Rollbacks by cause.
    pub rollback_causes: BTreeMap<String, u64>,
    /// Rifle shots through a fighter as the shooter drew it, who was still alive on that tick.
    pub shots_on_target: u64,
    /// Those that the server also found to hit that fighter.
    pub shots_confirmed: u64,
    /// Frames drawn.
    pub frames: u64,
    /// Those in which anything was drawn past its last known state.
    pub frames_extrapolated: u64,
    /// The longest that any frame was drawn behind the snapshots then arriving.
    pub interpolation_delay_ticks_max: f64,
    /// What the bots' snapshots took, joining included.
    pub snapshot_bits: u64,
}

struct Run {
    harness: Harness,
    host: Host,
    bots: Vec<(Bot, Player)>,
    /// Shots that looked like hits, by tick and shooter, until the server plays that tick.
    claims: BTreeMap<(Tick, Entity), Entity>,
    report: Report,
}

impl Trial {
    /// Plays it. The same trial always gives the same report.
    pub fn run(&self) -> Result<Report, Error> {
        self.run_with(Switches::default())
    }

    /// Plays it with every bot's prediction off, which shows what prediction hides.
    pub fn run_without_prediction(&self) -> Result<Report, Error> {
        self.run_with(Switches { no_prediction: true, ..Switches::default() })
    }

    /// Plays it with some features off.
    pub fn run_with(&self, switches: Switches) -> Result<Report, Error> {
        self.run_recorded(switches, None)
    }

    /// The same, and with a path, writes a replay there.
    pub fn run_recorded(&self, switches: Switches, replay: Option<&Path>) -> Result<Report, Error> {
        let mut options = ReplicationOptions::default();
        if switches.acknowledged_baselines {
            options = options.baselines(BaselineMode::Acknowledged);
        }
        let mut run = self.start(options)?;
        if switches.no_prediction {
            for (client, (_, player)) in run.harness.clients.iter_mut().zip(&mut run.bots) {
                player.set_predicting(client, false);
            }
        }
        let recorder =
            replay.map(|path| Recorder::start(&mut run.harness.server, path)).transpose()?;
        let report = self.measure(run, recorder.as_ref())?;
        Ok(recorder.map_or(Ok(()), Recorder::finish).map(|()| report)?)
    }

    fn measure(&self, mut run: Run, recorder: Option<&Recorder>) -> Result<Report, Error> {
        let (inputs, inputs_missed) = run.input_totals();
        let mut early_rollbacks = 0;
        run.report = Report::default();
        for tick in 0..self.seconds.saturating_mul(TICK_RATE.into()) {
            run.tick()?;
            recorder.inspect(|it| it.catch_up());
            if tick < TICK_RATE.into() {
                early_rollbacks = run.rollback_count();
            }
        }
        let (totals, rollbacks) = (run.input_totals(), run.rollback_count());
        let mut report = run.report;
        (report.inputs, report.inputs_missed) = (totals.0 - inputs, totals.1 - inputs_missed);
        report.rollbacks = rollbacks;
        report.snapshot_bits = run.harness.server.ledger().map_or(0, |it| it.snapshot_bits());
        report.rollbacks_after_first_second = rollbacks - early_rollbacks;
        for client in &run.harness.clients {
            for (cause, count) in client.rollbacks().by_cause() {
                *report.rollback_causes.entry(cause.to_string()).or_default() += count;
            }
        }
        Ok(report)
    }

    /// A match in which every bot has joined.
    fn start(&self, options: ReplicationOptions) -> Result<Run, Error> {
        let mut server =
            host::server().replication(options).ledger(LedgerDetail::Standard).build()?;
        if !self.rewinds {
            server.set_max_rewind(std::time::Duration::ZERO);
        }
        let (mut harness, mut bots) = (Harness::new(server, self.seed), Vec::new());
        let mut seeds = fastrand::Rng::with_seed(self.seed);
        harness.set_link(self.link.clone())?;
        for number in 0..self.bots {
            harness.add_client(player::client())?;
            bots.push((Bot::new(seeds.u64(..)), Player::new(&bot::name(number))));
        }
        let (host, claims, report) = Default::default();
        let mut run = Run { harness, host, bots, claims, report };
        while !run.harness.clients.iter().all(|client| client.owned().next().is_some()) {
            run.tick()?;
            if run.report.ticks > JOIN_SECONDS * u64::from(TICK_RATE) {
                return Err(format!("the bots could not join over {}", self.link).into());
            }
        }
        Ok(run)
    }
}

impl Run {
    fn tick(&mut self) -> Result<(), Error> {
        self.play_server()?;
        for (client, (bot, player)) in self.harness.clients.iter_mut().zip(&mut self.bots) {
            if let Some(reason) = client.disconnect_reason() {
                return Err(format!(
                    "a bot lost its connection over {}: {reason}",
                    client.link_simulation()
                )
                .into());
            }
            let (scene, last_tick) = (Scene::of(client), client.predicted_tick());
            let controls = bot.decide(&scene);
            player.frame(client, &controls, (TICK_RATE as f32).recip())?;
            self.claims.extend(player.effects().iter().filter_map(|effect| claim(effect, &scene)));
            let is_between_ticks = last_tick.is_some() && client.predicted_tick() == last_tick;
            match shows(client, &controls).filter(|_| !is_between_ticks) {
                Some(true) => self.report.inputs_shown_at_once += 1,
                Some(false) => self.report.inputs_shown_late += 1,
                None => {}
            }
            self.report.count_frame(client);
        }
        self.harness.step();
        self.report.ticks += 1;
        Ok(())
    }

    fn play_server(&mut self) -> Result<(), Error> {
        let server = &mut self.harness.server;
        let mut due = Vec::new();
        while let Some(claim) = self.claims.first_entry().filter(|c| c.key().0 <= server.tick()) {
            let ((_, shooter), target) = claim.remove_entry();
            due.extend(is_alive(server, target).then_some((shooter, target)));
        }
        self.host.tick(server)?;
        self.report.shots_on_target += due.len() as u64;
        for effect in self.host.effects() {
            if let Effect::Shot(_, shot) = effect {
                let hit = shot.shooter.zip(shot.target);
                self.report.shots_confirmed += u64::from(hit.is_some_and(|hit| due.contains(&hit)));
            }
        }
        Ok(())
    }

    fn input_totals(&self) -> (u64, u64) {
        let server = &self.harness.server;
        let stats = server.players().filter_map(|player| server.input_stats(player));
        stats.fold((0, 0), |sum, stats| (sum.0 + stats.played, sum.1 + stats.starved))
    }

    fn rollback_count(&self) -> u64 {
        self.harness.clients.iter().map(|client| client.rollbacks().count()).sum()
    }
}

impl Report {
    fn count_frame(&mut self, client: &Client) {
        let delay_ticks = client.clock().map_or(0.0, |clock| clock.interpolation_delay_ticks());
        let is_extrapolated = client.entities().any(|entity| client.is_extrapolated(entity));
        self.frames += 1;
        self.frames_extrapolated += u64::from(is_extrapolated);
        self.interpolation_delay_ticks_max = self.interpolation_delay_ticks_max.max(delay_ticks);
    }
}

fn is_alive(server: &Server, fighter: Entity) -> bool {
    server.get::<Life>(fighter).is_some_and(|life| life.health > 0)
}

/// Judges a shot by the scene on the shooter's screen, not by what their step concluded.
fn claim(effect: &Effect, scene: &Scene) -> Option<((Tick, Entity), Entity)> {
    let Effect::Shot(tick, shot) = *effect else { return None };
    let ray = Ray { origin: shot.from.into(), direction: Vec2::from_angle(shot.radians) };
    let targets = scene.targets().map(|fighter| (fighter.entity, fighter.position));
    Some(((tick, shot.shooter?), rules::trace(ray, targets).1?))
}

/// Whether the bot's own fighter already aims where its controls say. `None` unless it is up.
fn shows(client: &Client, controls: &Controls) -> Option<bool> {
    let (fighter, life) = client.owned().find_map(|it| Some((it, client.get::<Life>(it)?)))?;
    let tick = client.predicted_tick().or(client.newest_tick())?;
    if life.is_down(tick) || life.respawns == tick.0 {
        return None;
    }
    let aim = client.predicted::<Aim>(fighter).or_else(|| client.get(fighter))?;
    let error = Vec2::from_angle(aim.radians) - Vec2::from_angle(controls.aim_radians);
    Some(error.length() < 0.01)
}
