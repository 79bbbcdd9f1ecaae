//! Measures mirroring: a server and a client on a virtual clock, with planted faults.

mod report;

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use tickwire::harness::Harness;
use tickwire::link::{self, LinkStats};
use tickwire::mirror::{MirrorClient, MirrorEvent, MirrorOptions, MirrorServer, ObjectId, World};
use tickwire::{Client, Schema, Server, Tick};

use crate::feed::Timetable;
use crate::railway::{Edit, Passenger, Railway, Status, Train};
use crate::{TICK_RATE_HZ, faults};
pub use report::Report;

const ROTA_PERIOD_TICKS: u32 = 180;

/// Joining, and stopping at the end, may each take this long.
const PATIENCE_TICKS: u64 = 36_000;

/// The join is over when the client is no further behind than this.
const CAUGHT_UP_TICKS: u64 = 24;

/// A fault that is still there at the end gets this much longer.
const GRACE_TICKS: u64 = 120;

/// How the client is kept right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Send digests, and repair what differs.
    Hash,
    /// Send every object once in 180 ticks.
    Rota,
}

/// What to measure.
#[derive(Clone, Debug, clap::Args)]
#[group(skip)]
pub struct Trial {
    /// How many ticks to run after the join, at 60 Hz; a tick is a second of game time
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=1 << 32))]
    pub ticks: u64,
    /// How the client is kept right
    #[arg(long, value_enum, default_value = "hash")]
    pub mode: Mode,
    /// The link to simulate, such as rtt=100ms,loss=2%
    #[arg(long, value_name = "SPEC", value_parser = tickwire::read_link_spec)]
    pub link: Option<link::LinkSimulation>,
    /// How many objects to corrupt on the client, evenly spread over the run
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub faults: u64,
    /// Repair single objects instead of a station or train with its passengers
    #[arg(long)]
    pub no_groups: bool,
    /// Repair only what differed when the client asked, not what that has reached since
    #[arg(long)]
    pub no_interactions: bool,
}

/// This thread's processor time, which other programs do not add to.
fn thread_time() -> Duration {
    cpu_time::ThreadTime::try_now().map(|time| time.as_duration()).unwrap_or_default()
}

impl Trial {
    /// Runs it. `progress` is told the ticks done now and then.
    pub fn run(
        &self,
        timetable: &Timetable,
        start_s: u32,
        seed: u64,
        mut progress: impl FnMut(u64),
    ) -> Result<Report> {
        ensure!(
            self.faults <= self.ticks,
            "--faults is {}, and can be at most --ticks",
            self.faults
        );
        let mut run = Run::join(self, timetable, start_s, seed)?;
        let start = run.reading();
        let mut rng = fastrand::Rng::with_seed(seed);
        for tick in 0..self.ticks {
            let planted = run.faults.len() as u64;
            if planted < self.faults
                && u128::from(planted) * u128::from(self.ticks) / u128::from(self.faults)
                    <= tick.into()
            {
                run.plant(&mut rng)?;
            }
            run.step()?;
            progress(tick + 1);
        }
        if self.mode == Mode::Hash {
            run.step_until(GRACE_TICKS, |run| {
                run.faults.last().is_none_or(|fault| fault.lasted_ticks.is_some())
            })?;
        }
        let end = run.reading();
        let difference = run.stop_and_compare()?;
        Ok(Report::new(self, timetable, &run, (&start, &end), difference))
    }

    fn options(&self) -> MirrorOptions {
        let options =
            MirrorOptions::default().groups(!self.no_groups).interactions(!self.no_interactions);
        let options = options.stopwatch(thread_time);
        if self.mode == Mode::Rota { options.rota_for_all(ROTA_PERIOD_TICKS) } else { options }
    }
}

struct Fault {
    object: ObjectId,
    /// The last tick that the server and the client had each simulated when it was planted.
    planted: (Tick, Tick),
    lasted_ticks: Option<u64>,
    is_named: bool,
}

impl Fault {
    /// A client catches up during a repair, so its clock and the server's can differ. This is
    /// the longer of the two.
    fn age_ticks(&self, server: Tick, client: Tick) -> u64 {
        (server.0 - self.planted.0.0).max(client.0 - self.planted.1.0)
    }
}

struct Reading {
    bytes_down: u64,
    bytes_up: u64,
    stats: tickwire::mirror::MirrorStats,
    passengers: usize,
    trains: usize,
}

/// Adds up one direction's bytes over all connections, since each counts from zero.
#[derive(Default)]
struct Meter {
    total_bytes: u64,
    /// The connection last read, and its bytes then.
    last: (u64, u64),
}

impl Meter {
    fn read(&mut self, link: Option<LinkStats>) {
        let Some(LinkStats { connection, sent_bytes, .. }) = link else { return };
        self.total_bytes += sent_bytes - if connection == self.last.0 { self.last.1 } else { 0 };
        self.last = (connection, sent_bytes);
    }
}

struct Run {
    harness: Harness,
    server: MirrorServer<Railway>,
    client: MirrorClient<Railway>,
    /// The server's digests of all classes, for the ticks that the client has not passed.
    digests: VecDeque<(Tick, u64)>,
    faults: Vec<Fault>,
    fallbacks: u64,
    down: Meter,
    up: Meter,
}

impl Run {
    fn join(trial: &Trial, timetable: &Timetable, start_s: u32, seed: u64) -> Result<Self> {
        let schema = Schema::builder().build()?;
        let mut harness = Harness::new(
            Server::builder(schema.clone()).tick_rate(TICK_RATE_HZ).seed(seed).build()?,
            seed,
        );
        harness.set_link(trial.link.clone().unwrap_or_default())?;
        harness.add_client(Client::builder(schema))?;
        let mut railway = Railway::default();
        let world = railway.create(timetable, start_s, seed)?;
        let server = MirrorServer::new(railway, world, trial.options())?;
        let client = MirrorClient::new(Railway::default(), MirrorOptions::default())?;
        let mut run = Self {
            harness,
            server,
            client,
            digests: VecDeque::new(),
            faults: Vec::new(),
            fallbacks: 0,
            down: Meter::default(),
            up: Meter::default(),
        };
        let has_joined = |run: &Self| {
            run.client.status().stats.digests > 0 && run.client.lag_ticks() <= Some(CAUGHT_UP_TICKS)
        };
        ensure!(
            run.step_until(PATIENCE_TICKS, has_joined)?,
            "the client did not catch up in ten minutes on this link"
        );
        Ok(run)
    }

    fn step_until(&mut self, limit_ticks: u64, is_done: impl Fn(&Self) -> bool) -> Result<bool> {
        for _ in 0..limit_ticks {
            if is_done(self) {
                return Ok(true);
            }
            self.step()?;
        }
        Ok(is_done(self))
    }

    fn step(&mut self) -> Result<()> {
        self.server.update(&mut self.harness.server);
        self.digests.push_back((self.server.world().tick(), self.server.world().digest()));
        self.harness.step();
        let client = &mut self.harness.clients[0];
        self.client.update(client);
        self.down.read(client.player().and_then(|player| self.harness.server.link_stats(player)));
        self.up.read(client.link_stats());
        if let Some(reason) = client.disconnect_reason() {
            bail!("the client was disconnected on this link: {reason}");
        }
        while let Some(event) = self.client.poll_event() {
            if let MirrorEvent::Failed(error) = event {
                return Err(error.into());
            }
        }
        self.take_reports();
        self.note_healing();
        Ok(())
    }

    fn take_reports(&mut self) {
        while let Some(event) = self.server.poll_event() {
            self.fallbacks += u64::from(matches!(event, MirrorEvent::Fallback(_)));
            let MirrorEvent::Desync(report) = event else { continue };
            let Some(cause) = report.cause else { continue };
            let is_it = |fault: &&mut Fault| {
                fault.object.to_bits() == cause.object.id && fault.planted.1 + 1 == cause.tick
            };
            self.faults.iter_mut().filter(is_it).for_each(|fault| fault.is_named = true);
        }
    }

    fn note_healing(&mut self) {
        let Some(world) = self.client.world() else { return };
        while self.digests.pop_front_if(|digest| digest.0 < world.tick()).is_some() {}
        if self.digests.front() == Some(&(world.tick(), world.digest())) {
            let open =
                self.faults.iter_mut().rev().take_while(|fault| fault.lasted_ticks.is_none());
            for fault in open.filter(|fault| fault.planted.1 < world.tick()) {
                fault.lasted_ticks =
                    Some(fault.age_ticks(self.server.world().tick(), world.tick()));
            }
        }
    }

    fn plant(&mut self, rng: &mut fastrand::Rng) -> Result<()> {
        let world = self.client.world_mut().context("the client has no world")?;
        let object =
            faults::plant(world, self.faults.len(), rng).context("there is nothing to corrupt")?;
        let planted = (self.server.world().tick(), world.tick());
        self.faults.push(Fault { object, planted, lasted_ticks: None, is_named: false });
        Ok(())
    }

    fn reading(&self) -> Reading {
        let world = self.server.world();
        let trains =
            world.iter::<Train>().filter(|(_, train)| train.status != Status::Finished).count();
        let stats = self.server.status().stats.clone();
        let (bytes_down, bytes_up) = (self.down.total_bytes, self.up.total_bytes);
        Reading { bytes_down, bytes_up, stats, passengers: world.count::<Passenger>(), trains }
    }

    /// Pauses the game, so that both ends come to the same step, and compares every field.
    fn stop_and_compare(&mut self) -> Result<Option<String>> {
        self.server.submit(&Edit::SetSpeed(0))?;
        let has_paused = |run: &Self| run.client.world().map(World::speed_percent) == Some(0);
        ensure!(
            self.step_until(PATIENCE_TICKS, has_paused)?,
            "the client never reached the last tick"
        );
        let world = self.client.world().context("the client has no world")?;
        Ok(self.server.world().first_difference(world).map(|difference| difference.to_string()))
    }
}
