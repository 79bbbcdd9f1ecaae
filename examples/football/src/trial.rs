//! Plays four bots on a virtual clock, and measures how wrong their predictions were.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use cpu_time::ThreadTime;
use serde::Serialize;
use tickwire::harness::Harness;
use tickwire::link::LinkSimulation;
use tickwire::prediction::{InputDelay, PredictionOptions};
use tickwire::replay::Recorder;
use tickwire::{Client, Entity, Tick};

use crate::bot::Bot;
use crate::host::{self, Host};
use crate::player::{self, Scene};
use crate::protocol::{Body, Pad, SEATS, Score, TICK_RATE};
use crate::{Error, Vector, rules};

/// How long the bots may take to join.
const JOIN_SECONDS: u64 = 60;

/// What to play.
#[derive(Clone, Debug)]
pub struct Trial {
    /// Every bot gets a link like this.
    pub link: LinkSimulation,
    /// Game time, from the first kick-off.
    pub seconds: u32,
    /// Decides what the bots and their links do.
    pub seed: u64,
    /// Whether the server relays inputs.
    pub relays: bool,
    /// The most that a bot's input is delayed.
    pub input_delay: Duration,
}

/// Figures for one client, taken over all four. Each draws one frame per tick.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The server's ticks.
    pub ticks: u64,
    /// By both teams.
    pub goals: u64,
    /// Of any cause.
    pub rollbacks_per_second: f64,
    /// How far the server's position for each tick was from the one first predicted for it.
    pub correction_metres: Subjects<Spread>,
    /// How far each rollback moved the newest predicted position. A correction comes in one such
    /// jump or in several.
    pub jump_metres: Subjects<Spread>,
    /// The mean CPU time of predicting a frame, with its replays, and reading what to draw. It
    /// alone differs from run to run.
    pub client_micros_per_frame: f64,
    /// Without the transport's headers.
    pub bytes_up_per_second: f64,
    /// Likewise.
    pub bytes_down_per_second: f64,
}

/// What a client predicts.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Subjects<T> {
    /// The ball.
    pub ball: T,
    /// The player's car.
    pub own_car: T,
    /// The other three.
    pub other_cars: T,
}

/// Of many distances.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Spread {
    /// Half are no longer.
    pub median: f64,
    /// One in a hundred is longer.
    pub p99: f64,
}

impl Subjects<Vec<f32>> {
    fn add(&mut self, client: &Client, entity: Entity, metres: f32) {
        match client.owner(entity) {
            None => self.ball.push(metres),
            owner if owner == client.player() => self.own_car.push(metres),
            _ => self.other_cars.push(metres),
        }
    }

    fn spread(self) -> Subjects<Spread> {
        let [ball, own_car, other_cars] =
            [self.ball, self.own_car, self.other_cars].map(|mut all| {
                all.sort_by(f32::total_cmp);
                let at = |percent: usize| {
                    all.get(all.len() * percent / 100).map_or(0.0, |&it| it.into())
                };
                Spread { median: rounded(at(50), 3), p99: rounded(at(99), 3) }
            });
        Subjects { ball, own_car, other_cars }
    }
}

fn rounded(number: f64, decimals: i32) -> f64 {
    (number * 10f64.powi(decimals)).round() / 10f64.powi(decimals)
}

#[derive(Default)]
struct Samples {
    goals: u64,
    corrections: Subjects<Vec<f32>>,
    jumps: Subjects<Vec<f32>>,
    busy: Duration,
}

struct Run {
    harness: Harness,
    host: Host,
    bots: Vec<Bot>,
    /// What each client first predicted for a tick, until the server plays that.
    guesses: BTreeMap<Tick, Vec<(usize, Entity, Vector)>>,
    samples: Samples,
}

impl Trial {
    /// Plays it.
    pub fn run(&self) -> Result<Report, Error> {
        self.run_recorded(None)
    }

    /// The same, and with a path, writes a replay there.
    pub fn run_recorded(&self, replay: Option<&Path>) -> Result<Report, Error> {
        let mut run = self.start()?;
        let recorder =
            replay.map(|path| Recorder::start(&mut run.harness.server, path)).transpose()?;
        let (before, ticks) = (run.totals(), u64::from(self.seconds) * u64::from(TICK_RATE));
        run.samples = Samples::default();
        for _ in 0..ticks {
            run.tick()?;
            recorder.iter().for_each(Recorder::catch_up);
        }
        recorder.map_or(Ok(()), Recorder::finish)?;
        let (after, Samples { goals, corrections, jumps, busy }) = (run.totals(), run.samples);
        let client_seconds = f64::from(self.seconds) * f64::from(SEATS);
        let rate = |at: usize| after[at].saturating_sub(before[at]) as f64 / client_seconds;
        let busy_micros = busy.as_secs_f64() * 1e6 / client_seconds / f64::from(TICK_RATE);
        Ok(Report {
            ticks,
            goals,
            rollbacks_per_second: rounded(rate(0), 1),
            correction_metres: corrections.spread(),
            jump_metres: jumps.spread(),
            client_micros_per_frame: busy_micros.round(),
            bytes_up_per_second: rate(1).round(),
            bytes_down_per_second: rate(2).round(),
        })
    }

    /// A match at its first kick-off.
    fn start(&self) -> Result<Run, Error> {
        let mut server = host::server().relay_inputs(self.relays).build()?;
        let host = Host::new(&mut server)?;
        let mut harness = Harness::new(server, self.seed);
        harness.set_link(self.link.clone())?;
        let delay = InputDelay::RoundTripUpTo(self.input_delay);
        for _ in 0..SEATS {
            let index = harness.add_client(player::client())?;
            harness.clients[index].set_prediction(PredictionOptions::default().input_delay(delay));
        }
        let mut seeds = fastrand::Rng::with_seed(self.seed);
        let bots = (0..SEATS).map(|_| Bot::new(seeds.u64(..))).collect();
        let (guesses, samples) = Default::default();
        let mut run = Run { harness, host, bots, guesses, samples };
        for _ in 0..JOIN_SECONDS * u64::from(TICK_RATE) {
            run.tick()?;
            let is_seated = run.harness.clients.iter().all(|it| it.owned().next().is_some());
            if is_seated && run.harness.server.tick().0 >= run.score().kick_off {
                return Ok(run);
            }
        }
        Err(format!("the bots could not join over {}", self.link).into())
    }
}

impl Run {
    fn score(&self) -> Score {
        self.harness.server.singleton().unwrap_or_default()
    }

    /// Rollbacks, bytes sent and bytes received, by all clients.
    fn totals(&self) -> [u64; 3] {
        self.harness.clients.iter().fold([0; 3], |[rollbacks, up, down], client| {
            let link = client.link_stats().unwrap_or_default();
            [
                rollbacks + client.rollbacks().count(),
                up + link.sent_bytes,
                down + link.received_bytes,
            ]
        })
    }

    fn tick(&mut self) -> Result<(), Error> {
        let kick_off = self.score().kick_off;
        self.host.tick(&mut self.harness.server)?;
        self.samples.goals += u64::from(self.score().kick_off != kick_off);
        let Harness { server, clients, .. } = &self.harness;
        for (index, entity, guess) in self.guesses.remove(&server.tick()).unwrap_or_default() {
            let actual = server.get::<Body>(entity).ok_or("a car has gone")?.place();
            self.samples.corrections.add(&clients[index], entity, actual.distance(guess));
        }
        (0..self.bots.len()).try_for_each(|index| self.frame(index))?;
        self.harness.step();
        Ok(())
    }

    fn frame(&mut self, index: usize) -> Result<(), Error> {
        let client = &mut self.harness.clients[index];
        if let Some(reason) = client.disconnect_reason() {
            return Err(format!("a bot lost its connection: {reason}").into());
        }
        let newest = client.predicted_tick();
        let movers = client.predicted_entities().filter(|&it| client.get::<Pad>(it).is_none());
        let before: Vec<(Entity, Body)> =
            movers.filter_map(|it| Some((it, client.predicted(it)?))).collect();
        let mut jumps = Vec::new();

        let start = ThreadTime::now();
        let controls = self.bots[index].decide(&Scene::of(client));
        client.predict(&controls, |world| {
            rules::step(world);
            let now = before.iter().filter_map(|it| Some((it, world.get::<Body>(it.0)?.place())));
            if Some(world.tick()) == newest {
                jumps.extend(now.map(|(old, place)| (old.0, place.distance(old.1.place()))));
            } else if Some(world.tick()) > newest {
                let guesses = self.guesses.entry(world.tick()).or_default();
                guesses.extend(now.map(|(old, place)| (index, old.0, place)));
            }
        })?;
        self.samples.busy += start.elapsed();
        jumps.into_iter().for_each(|(it, metres)| self.samples.jumps.add(client, it, metres));
        Ok(())
    }
}
