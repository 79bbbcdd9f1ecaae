//! The `rail` command.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use clap::{Args, Parser};
use jiff::civil::Date;
use rail::feed::Timetable;
use rail::host::{Host, HostOptions};
use rail::player::{self, PlayerOptions};
use rail::railway::Railway;
use rail::trial::Trial;
use signal_hook::consts::{SIGINT, SIGTERM};
use tickwire::mirror::{World, check_determinism};

/// A multiplayer railway on a real timetable, kept in step by hashes.
#[derive(Parser)]
#[command(name = "rail", version)]
enum Command {
    /// Start a server and join it, with a page to play on
    Play {
        #[command(flatten)]
        scenario: Scenario,
        #[command(flatten)]
        host: HostOptions,
        #[command(flatten)]
        player: PlayerOptions,
    },
    /// Start a server
    Serve {
        #[command(flatten)]
        scenario: Scenario,
        #[command(flatten)]
        host: HostOptions,
    },
    /// Join a server, with a page to play on
    Join {
        /// What the server printed: its address, and after a # its fingerprint
        address: String,
        #[command(flatten)]
        player: PlayerOptions,
        /// Serve the inspector at this address, such as 127.0.0.1:7878
        #[arg(long, value_name = "ADDR")]
        inspect: Option<String>,
    },
    /// Check that the simulation is deterministic, also across a save and load
    Check {
        #[command(flatten)]
        scenario: Scenario,
        /// How many ticks to compare
        #[arg(long, value_name = "N", default_value_t = 600)]
        ticks: u64,
    },
    /// Measure a server and a client on a virtual clock
    Trial {
        #[command(flatten)]
        scenario: Scenario,
        #[command(flatten)]
        trial: Trial,
        /// End with the figures as one line of JSON
        #[arg(long)]
        json: bool,
    },
}

#[derive(Args)]
struct Scenario {
    /// A GTFS feed, as a zip file or a folder [default: a small built-in network]
    feed: Option<PathBuf>,
    /// The day whose timetable runs [default: the busiest of the feed's first fourteen]
    #[arg(long, value_name = "YYYY-MM-DD")]
    date: Option<Date>,
    /// The time of day to start at
    #[arg(long, value_name = "HH:MM", default_value = "08:00", value_parser = parse_time_s)]
    start: u32,
    /// Decides the passengers, and a trial's faults and link
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
}

impl Scenario {
    fn create(&self, railway: &mut Railway) -> Result<World> {
        Ok(railway.create(&self.timetable()?, self.start, self.seed)?)
    }

    fn timetable(&self) -> Result<Timetable> {
        let Some(path) = &self.feed else { return Ok(Timetable::built_in()) };
        let timetable = Timetable::read(path, self.date)?;
        timetable
            .warnings
            .iter()
            .for_each(|warning| eprintln!("warning: {}: {warning}", path.display()));
        Ok(timetable)
    }
}

fn parse_time_s(text: &str) -> Result<u32, &'static str> {
    let parts: Result<Vec<u32>, _> = text.split(':').map(str::parse).collect();
    match parts.as_deref() {
        Ok(&[hours @ ..48, minutes @ ..60]) => Ok(hours * 3600 + minutes * 60),
        _ => Err("give a time from 00:00 to 47:59, such as 08:00"),
    }
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Play { scenario, host, player } => {
            play(Host::start(&host, |railway| scenario.create(railway))?, &player)
        }
        Command::Serve { scenario, host } => {
            Host::start(&host, |railway| scenario.create(railway))?.run(&*stop_on_signal()?)
        }
        Command::Join { address, player, inspect } => {
            player::play(&address, &player, inspect.as_deref(), &*stop_on_signal()?)
        }
        Command::Check { scenario, ticks } => check(&scenario, ticks),
        Command::Trial { scenario, trial, json } => run_trial(&scenario, &trial, json),
    }
}

/// The first Ctrl-C asks for a clean stop, and a second ends the process.
fn stop_on_signal() -> Result<Arc<AtomicBool>> {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_shutdown(signal, 1, Arc::clone(&stop))?;
        signal_hook::flag::register(signal, Arc::clone(&stop))?;
    }
    Ok(stop)
}

/// The player stays until the server has closed, and whichever ends first ends the other.
fn play(host: Host, options: &PlayerOptions) -> Result<()> {
    let (stop, leave, address) =
        (stop_on_signal()?, AtomicBool::new(false), host.join_address().to_owned());
    std::thread::scope(|scope| {
        let player = scope.spawn(|| {
            let played = player::play(&address, options, None, &leave);
            stop.store(true, Ordering::Relaxed);
            played
        });
        let served = host.run(&stop);
        leave.store(true, Ordering::Relaxed);
        served.and(player.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

fn check(scenario: &Scenario, ticks: u64) -> Result<()> {
    let timetable = scenario.timetable()?;
    let start = || {
        let mut railway = Railway::default();
        let world = railway.create(&timetable, scenario.start, scenario.seed)?;
        Ok((railway, world))
    };
    check_determinism(ticks, start, |_, _| Vec::new())?;
    println!("three runs of {ticks} ticks, one of them saved and loaded, were equal on every tick");
    Ok(())
}

fn run_trial(scenario: &Scenario, trial: &Trial, json: bool) -> Result<()> {
    let is_watched = std::io::stderr().is_terminal();
    let report = trial.run(&scenario.timetable()?, scenario.start, scenario.seed, |done| {
        if is_watched && (done % 600 == 0 || done == trial.ticks) {
            eprint!(
                "\rtick {done} of {}{}",
                trial.ticks,
                if done == trial.ticks { "\n" } else { "" }
            );
        }
    })?;
    println!("{report}");
    if json {
        println!("{}", serde_json::to_string(&report)?);
    }
    Ok(())
}

fn main() -> ExitCode {
    let result = run(Command::parse()).inspect_err(|error| eprintln!("error: {error:#}"));
    if result.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
