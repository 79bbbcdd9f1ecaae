//! The `football` command.

#[cfg(feature = "window")]
mod live;
#[cfg(feature = "window")]
mod window;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, value_parser};
use football::Error;
use football::trial::{Report, Spread, Subjects, Trial};
use tickwire::link::LinkSimulation;

/// Car football, in which every client predicts the ball and all four cars.
///
/// With no command, it starts a server, three bots and a window.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Joins the match that printed this address, and starts no server
    #[arg(long, value_name = "ADDRESS", conflicts_with_all = ["listen", "relay", "bots", "no_relay"])]
    join: Option<String>,
    /// Where the server listens
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    listen: String,
    /// Lets friends join from behind any router, by this relay: what `tickwire relay` printed, or `public`
    #[arg(long, value_name = "STRING")]
    relay: Option<String>,
    /// How many bots play. The other seats are for those who join
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u8).range(..=3))]
    bots: u8,
    /// Serves the inspector for the window's client here, like 127.0.0.1:7700
    #[arg(long, value_name = "ADDR")]
    inspect: Option<String>,
    /// Records the match in this file, or with --join, what this client is sent
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    #[command(flatten)]
    netcode: Netcode,
}

#[derive(Args)]
struct Netcode {
    /// The simulated link, like rtt=150ms,jitter=30ms,loss=2%
    #[arg(long, value_name = "SPEC", default_value = "off", value_parser = tickwire::read_link_spec)]
    link: LinkSimulation,
    /// Keeps each player's input from the others
    #[arg(long)]
    no_relay: bool,
    /// Delays input by the round trip, up to this many milliseconds
    #[arg(long, value_name = "MS", default_value_t = 0, value_parser = value_parser!(u64).range(..=500))]
    input_delay: u64,
}

#[derive(Subcommand)]
enum Command {
    /// Plays four bots on a virtual clock, and reports how wrong their predictions were
    Trial {
        #[command(flatten)]
        netcode: Netcode,
        /// Game time to play
        #[arg(long, value_name = "N", default_value_t = 60, value_parser = value_parser!(u32).range(1..=3600))]
        seconds: u32,
        /// Decides what the bots and their links do
        #[arg(long, value_name = "N", default_value_t = 1)]
        seed: u64,
        /// Records the match in this file
        #[arg(long, value_name = "FILE")]
        record: Option<PathBuf>,
        /// Prints one JSON object
        #[arg(long)]
        json: bool,
    },
}

fn main() -> ExitCode {
    let Err(error) = run(Cli::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

fn run(cli: Cli) -> Result<(), Error> {
    let Some(Command::Trial { netcode, seconds, seed, record, json }) = cli.command else {
        #[cfg(feature = "window")]
        return live::play(cli);
        #[cfg(not(feature = "window"))]
        return Err("this build has no window (build it with the feature `window`)".into());
    };
    let (relays, input_delay) = (!netcode.no_relay, Duration::from_millis(netcode.input_delay));
    let report = Trial { link: netcode.link, seconds, seed, relays, input_delay }
        .run_recorded(record.as_deref())?;
    match json {
        true => println!("{}", serde_json::to_string(&report)?),
        false => print(&report),
    }
    Ok(())
}

fn print(report: &Report) {
    let Report { ticks, goals, bytes_up_per_second: up, bytes_down_per_second: down, .. } = report;
    println!("ticks         {ticks}, with {goals} goals");
    println!("rollbacks     {} a second", report.rollbacks_per_second);
    println!("client time   {} µs a frame", report.client_micros_per_frame);
    println!("bytes         {up} up and {down} down, a second");
    for (title, all) in [("correction", &report.correction_metres), ("jump", &report.jump_metres)] {
        let Subjects { ball, own_car, other_cars } = all;
        println!("\n{title:<14}median      p99");
        for (name, Spread { median, p99 }) in
            [("ball", ball), ("own car", own_car), ("other cars", other_cars)]
        {
            println!("  {name:<11}{median:.3} m  {p99:.3} m");
        }
    }
}
