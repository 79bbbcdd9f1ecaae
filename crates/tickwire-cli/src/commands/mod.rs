//! One module per subcommand.

mod broadcast;
mod demo;
mod inspect;
mod measure;
mod proxy;
mod relay;
mod replay;
mod schema;
mod serve;
mod swarm;
mod ticket;
mod watch;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a built-in world with a server and clients, and report where the bandwidth went
    Demo(demo::Args),
    /// Find what a recording would cost, on a virtual clock and as fast as possible
    Measure(measure::Args),
    /// Play a recording in real time over encrypted UDP
    Serve(serve::Args),
    /// Join a server and write what it sends
    Watch(watch::Args),
    /// Open a replay in the panel, or write what it holds
    Replay(replay::Args),
    /// Join a server as one spectator, and pass the match on to many
    Broadcast(broadcast::Args),
    /// Run a relay, through which players find a host who is behind a home router
    Relay(relay::Args),
    /// Open a capture in the inspector's panel, or print its tables
    Inspect(inspect::Args),
    /// Join many real clients to a server, and report how they fare
    Swarm(swarm::Args),
    /// Put a simulated link in front of any UDP program
    Proxy(proxy::Args),
    /// Print a schema that loses nothing of a recording, to save and edit
    Schema(schema::Args),
    /// Sign a join ticket, as a matchmaker does
    Ticket(ticket::Args),
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Demo(args) => demo::run(args),
            Self::Measure(args) => measure::run(args),
            Self::Serve(args) => serve::run(args),
            Self::Watch(args) => watch::run(args),
            Self::Replay(args) => replay::run(args),
            Self::Broadcast(args) => broadcast::run(args),
            Self::Relay(args) => relay::run(args),
            Self::Inspect(args) => inspect::run(args),
            Self::Swarm(args) => swarm::run(args),
            Self::Ticket(args) => ticket::run(args),
            Self::Proxy(args) => proxy::run(args),
            Self::Schema(args) => schema::run(args),
        }
    }
}
