//! The `arena` command.

mod dedicated;
mod live;
mod replays;
mod report;
#[cfg(feature = "window")]
mod window;

use std::net::IpAddr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::thread;

use arena::failover::{Exit, Failover};
use arena::peer::Peer;
use arena::trial::{Switches, Trial};
use arena::{Error, player};
use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};
use tickwire::link::LinkSimulation;
use tickwire::net::Peers;
use tickwire::quic::{Identity, QuicServer};

use crate::live::Bots;
use crate::replays::recording;
#[cfg(feature = "window")]
use crate::window::open as open_window;

/// A top-down shooter that shows prediction, interpolation and rewind.
///
/// With no command, it starts a server, some bots and a window.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Where the server listens
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    listen: String,
    /// How many bots play
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u8).range(..64))]
    bots: u8,
    /// Lets friends join from behind any router, by this relay: what `tickwire relay` printed, or `public`
    #[arg(long, value_name = "STRING")]
    relay: Option<String>,
    /// Serves the inspector for the server here, and for the window on a free port beside it
    #[arg(long, value_name = "ADDR")]
    inspect: Option<String>,
    /// Records the match in this file
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    #[command(flatten)]
    window: WindowOptions,
}

#[derive(Args)]
struct WindowOptions {
    /// What the other players see you called
    #[arg(long, default_value = "You")]
    name: String,
    /// The simulated link to start on, like rtt=150ms,jitter=30ms,loss=2%
    #[arg(long, value_name = "SPEC", default_value = "off", value_parser = tickwire::read_link_spec)]
    link: LinkSimulation,
    /// Has a bot play in your place, with no window
    #[arg(long)]
    bot: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum HostExit {
    /// It passes the match on
    Clean,
    /// It stops, and tells nobody
    Killed,
    /// So does its first successor
    WithSuccessor,
}

#[derive(Subcommand)]
enum Command {
    /// Runs a dedicated server
    Serve {
        /// Where to listen
        #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7777")]
        listen: String,
        /// Closes after this long, and otherwise never
        #[arg(long, value_name = "N")]
        seconds: Option<u32>,
        /// Lets friends join from behind any router, by this relay: what `tickwire relay` printed, or `public`
        #[arg(long, value_name = "STRING")]
        relay: Option<String>,
        /// Serves the inspector here, like 127.0.0.1:7700
        #[arg(long, value_name = "ADDR")]
        inspect: Option<String>,
        /// Records the match in this file
        #[arg(long, value_name = "FILE")]
        record: Option<PathBuf>,
        /// Keeps the match in this file on SIGTERM, and goes on from it at the next start
        #[arg(long, value_name = "FILE")]
        checkpoint: Option<PathBuf>,
    },
    /// Joins a server in a window
    Join {
        /// What the server printed
        address: String,
        /// Offers to take over from a player who hosts, at this address of this machine
        #[arg(long, value_name = "IP")]
        listen: Option<IpAddr>,
        /// Offers to take over from behind any router, by this relay
        #[arg(long, value_name = "STRING", conflicts_with = "listen")]
        relay: Option<String>,
        /// Serves the inspector for this client here
        #[arg(long, value_name = "ADDR")]
        inspect: Option<String>,
        /// Records what this client is sent in this file
        #[arg(long, value_name = "FILE")]
        record: Option<PathBuf>,
        /// Watches, and does not play
        #[arg(long)]
        spectator: bool,
        #[command(flatten)]
        window: WindowOptions,
    },
    /// Plays a replay in a window. Space pauses, left and right seek, up and down change the speed
    Replay {
        /// A file that `--record` made
        file: PathBuf,
    },
    /// Runs the game's rules over a server's replay, and fails at the first difference
    Check {
        /// A file that `--record` made
        file: PathBuf,
    },
    /// Joins a server with headless bots, until it closes
    Bots {
        /// What the server printed
        address: String,
        /// How many bots play
        #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u8).range(1..=64))]
        bots: u8,
        /// Each bot's simulated link
        #[arg(long, value_name = "SPEC", default_value = "off", value_parser = tickwire::read_link_spec)]
        link: LinkSimulation,
    },
    /// Plays bots on a virtual clock, and reports how well the link was hidden
    Trial {
        /// Each bot's simulated link, like rtt=150ms,jitter=30ms,loss=2%
        #[arg(long, value_name = "SPEC", default_value = "off", value_parser = tickwire::read_link_spec)]
        link: LinkSimulation,
        /// Game time to play
        #[arg(long, value_name = "N", default_value_t = 60, value_parser = value_parser!(u32).range(1..))]
        seconds: u32,
        /// How many bots play
        #[arg(long, value_name = "N", default_value_t = 8, value_parser = value_parser!(u8).range(1..=64))]
        bots: u8,
        /// Decides what the bots and their links do
        #[arg(long, value_name = "N", default_value_t = 1)]
        seed: u64,
        /// Judges shots in the server's present, not by what the shooter saw
        #[arg(long)]
        no_rewind: bool,
        /// Has each bot wait for the server to show its own moves
        #[arg(long)]
        no_prediction: bool,
        /// Codes each snapshot against one that the bot has acknowledged
        #[arg(long)]
        acknowledged_baselines: bool,
        /// Records the match in this file
        #[arg(long, value_name = "FILE")]
        record: Option<PathBuf>,
        /// Has one of the bots host, and go at this second. Give it again for the next host
        #[arg(long, value_name = "SECONDS", value_delimiter = ',',
            conflicts_with_all = ["no_rewind", "no_prediction", "acknowledged_baselines", "record"])]
        kill_host_at: Vec<f64>,
        /// How the host goes
        #[arg(long, value_name = "HOW", default_value = "killed", requires = "kill_host_at")]
        host_exit: HostExit,
        /// Prints one JSON object
        #[arg(long)]
        json: bool,
    },
}

fn main() -> ExitCode {
    run(Cli::parse()).map_or_else(|error| fail(&error), |()| ExitCode::SUCCESS)
}

fn fail(error: &Error) -> ExitCode {
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

fn run(cli: Cli) -> Result<(), Error> {
    match cli.command {
        None => play(cli),
        Some(Command::Serve { listen, relay, seconds, inspect, record, checkpoint }) => {
            let (mut quic, mut earlier) = (QuicServer::builder(), None);
            if let Some(path) = &checkpoint {
                earlier = dedicated::read_checkpoint(path)?;
                // Players come back only to the server that they trust.
                quic =
                    quic.identity(Identity::load_or_create(path.with_added_extension("identity"))?);
            }
            let mut server = live::serve(
                quic.bind(&listen)?,
                earlier.as_ref(),
                relay.as_deref(),
                inspect.as_deref(),
            )?;
            recording(record, &mut server)?.around(|| dedicated::run(server, seconds, checkpoint))
        }
        Some(Command::Join { address, listen, relay, inspect, record, spectator, window }) => {
            let mut client =
                live::connect(player::client().spectator(spectator), &address, &window.link)?;
            live::inspect(inspect.as_deref(), "client", &mut client)?;
            let peers = peers(relay.as_deref(), listen);
            recording(record, &mut client)?.around(|| window.play(Peer::new(client, None, peers)))
        }
        Some(Command::Replay { file }) => {
            let client = player::client().play(replays::open(&file)?)?;
            open_window(Peer::new(client, None, Peers::never_hosting()), "")
        }
        Some(Command::Check { file }) => replays::check(&file),
        Some(Command::Bots { address, bots, link }) => Bots::connect(&address, bots, &link)?.run(),
        Some(Command::Trial {
            link, seconds, bots, seed, kill_host_at, host_exit, json, ..
        }) if !kill_host_at.is_empty() => {
            let exit = match host_exit {
                HostExit::Clean => Exit::Clean,
                HostExit::Killed => Exit::Killed,
                HostExit::WithSuccessor => Exit::KilledWithSuccessor,
            };
            let (seconds, bots) = (seconds.into(), bots.into());
            let report =
                Failover { link, seconds, bots, seed, exits_at: kill_host_at, exit }.run()?;
            println!(
                "{}",
                if json { report::failover_json(&report) } else { report::failover_text(&report) }
            );
            Ok(())
        }
        Some(Command::Trial {
            link,
            seconds,
            bots,
            seed,
            no_rewind,
            no_prediction,
            acknowledged_baselines,
            record,
            json,
            ..
        }) => {
            let (seconds, bots) = (seconds.into(), bots.into());
            let trial = Trial { link, seconds, bots, seed, rewinds: !no_rewind };
            let report = trial.run_recorded(
                Switches { no_prediction, acknowledged_baselines },
                record.as_deref(),
            )?;
            println!("{}", if json { report::json(&report) } else { report::text(&report) });
            Ok(())
        }
    }
}

fn peers(relay: Option<&str>, ip: Option<IpAddr>) -> Peers {
    relay.map(Peers::through).or(ip.map(Peers::direct)).unwrap_or_else(Peers::never_hosting)
}

fn play(cli: Cli) -> Result<(), Error> {
    let (quic, relay) = (QuicServer::bind(&cli.listen)?, cli.relay.as_deref());
    let (address, peers) =
        (quic.join_address().to_string(), peers(relay, Some(quic.local_addr().ip())));
    let mut server = live::serve(quic, None, relay, cli.inspect.as_deref())?;
    let recording = recording(cli.record, &mut server)?;
    let bots = Bots::connect(&address, cli.bots, &LinkSimulation::OFF)?;
    thread::spawn(move || bots.run().map_err(|error| fail(&error)));
    let mut client =
        server.connect_local(player::client().link_simulation(cli.window.link.clone()))?;
    live::inspect(cli.inspect.map(|_| "127.0.0.1:0"), "client", &mut client)?;
    recording.around(|| cli.window.play(Peer::new(client, Some(server), peers)))
}

impl WindowOptions {
    fn play(&self, peer: Peer) -> Result<(), Error> {
        if self.bot { live::play_as_bot(peer, &self.name) } else { open_window(peer, &self.name) }
    }
}

#[cfg(not(feature = "window"))]
fn open_window(_: Peer, _: &str) -> Result<(), Error> {
    Err("this build has no window (build it with the feature `window`)".into())
}
