//! `tickwire broadcast`: joins a server as one spectator, and passes the match on to many.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tickwire::{Client, ClientEvent, DisconnectReason, LedgerDetail, Server};

use crate::hosting::{Game, Guest, Host, JoinArgs, ListenArgs, outcome};
use crate::inspection::InspectArgs;
use crate::output::{note, say};
use crate::report::Report;

const FRAME: Duration = Duration::from_millis(10);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    join: JoinArgs,

    /// The UDP address that the audience joins. Port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7778")]
    listen: String,

    /// Print the report as one line of JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    hosting: ListenArgs,

    #[command(flatten)]
    inspect: InspectArgs,
}

struct Upstream {
    guest: Guest,
    address: String,
    start: Instant,
}

impl Upstream {
    /// Gives the reason once the session has ended well.
    fn frame(&mut self) -> Result<Option<DisconnectReason>> {
        self.guest.step(self.start.elapsed().into(), |_, event| match event {
            ClientEvent::Joined(player) => say(format_args!("joined {} as {player}", self.address)),
            ClientEvent::Interrupted(reason) => note(format_args!("{reason}; reconnecting")),
            _ => {}
        })?;
        outcome(&self.guest.client, &self.address, self.guest.snapshots)
    }
}

impl Game for Upstream {
    fn length_ticks(&self) -> Option<u64> {
        None
    }

    fn is_over(&self, _: u64) -> bool {
        self.guest.client.disconnect_reason().is_some()
    }

    fn step(&mut self, server: &mut Server) -> Result<()> {
        // The audience is told goodbye however the match was lost. `end` reports how.
        self.frame().ok();
        server.broadcast(&self.guest.client);
        Ok(())
    }

    fn end(&mut self) -> Result<()> {
        self.guest.client.disconnect();
        while self.frame()?.is_none() {
            std::thread::sleep(FRAME);
        }
        Ok(())
    }

    fn amend(&self, report: &mut Report) {
        report.add("snapshots", self.guest.snapshots);
    }
}

pub fn run(args: Args) -> Result<()> {
    let (client, _) = args.join.connect(Client::without_schema().spectator(true))?;
    let (guest, address) = (Guest::new(client, None), args.join.address());
    let mut upstream = Upstream { guest, address, start: Instant::now() };
    while upstream.frame()?.is_none() && upstream.guest.client.player().is_none() {
        std::thread::sleep(FRAME);
    }
    let client = &upstream.guest.client;
    let (schema, clock) = client.schema().zip(client.clock()).context("the server has closed")?;
    let server = Server::builder(schema.clone())
        .tick_rate(clock.tick_rate_hz())
        .ticks_per_snapshot(clock.ticks_per_snapshot())
        .ledger(LedgerDetail::Standard);
    let (mut server, listener) = args.hosting.listen(&args.listen, server)?;
    server.broadcast(client);
    listener.announce();
    let inspector = args.inspect.start(&format!("broadcast of {}", upstream.address))?;
    let mut host = Host::new(server, Box::new(upstream), 0);
    host.show_to(inspector)?;
    let report = listener.run(&mut host)?;
    host.game.end().and(host.finish_files()).and(report.print(args.json))
}
