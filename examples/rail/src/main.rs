//! The `rail` command.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Parser};
use jiff::civil::Date;
use rail::feed::Timetable;
use rail::trial::Trial;

/// A multiplayer railway on a real timetable, kept in step by hashes.
#[derive(Parser)]
#[command(name = "rail", version)]
enum Command {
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
    /// The day whose timetable runs [default: the feed's first weekday with trains]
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
    fn timetable(&self) -> Result<Timetable> {
        self.feed
            .as_ref()
            .map_or_else(|| Ok(Timetable::built_in()), |path| Timetable::read(path, self.date))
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
        Command::Trial { scenario, trial, json } => run_trial(&scenario, &trial, json),
    }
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
