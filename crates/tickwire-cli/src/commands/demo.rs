//! `tickwire demo`: a built-in world, a server and some clients over UDP.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use clap::value_parser;
use tickwire::quic::JoinAddress;
use tickwire::swarm::{Swarm, SwarmReport};
use tickwire::{Client, LedgerDetail, Schema, Server, Time};

use super::swarm::allow_sockets;
use crate::arguments::{LinkArgs, parse_rate, parse_seconds};
use crate::hosting::{Host, ListenArgs};
use crate::inspection::InspectArgs;
use crate::meadow::{self, Meadow, Visitor};
use crate::output::note;
use crate::recorder::RecordArgs;

const DEFAULT_LENGTH: Duration = Duration::from_secs(20);
/// On a bad link, some of the demo's clients may never join.
const LATEST_START: Time = Time::from_millis(10_000);
/// A larger world keeps no table by entity, which would slow its ticks.
const MAX_ITEMIZED_ENTITIES: u32 = 2000;

#[derive(clap::Args)]
pub struct Args {
    /// How long to play [default: 20 and while the panel is open, or with `--clients 0`, until Ctrl-C]
    #[arg(long, value_name = "N", value_parser = parse_seconds)]
    seconds: Option<Duration>,
    /// The size of the world. A fifth of it moves, and a client sees about 250
    #[arg(long, value_name = "N", default_value_t = 500, value_parser = value_parser!(u32).range(..=2_000_000))]
    entities: u32,
    /// How many clients the demo brings itself
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = value_parser!(u16).range(..=10_000))]
    clients: u16,
    /// The UDP address to listen on. Port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    listen: String,
    /// Ticks a second
    #[arg(long, value_name = "HZ", default_value = "30", value_parser = parse_rate)]
    rate: f64,
    #[command(flatten)]
    link: LinkArgs,
    #[command(flatten)]
    record: RecordArgs,

    /// Print the report as one line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    hosting: ListenArgs,
    #[command(flatten)]
    inspect: InspectArgs,
}

pub fn run(args: Args) -> Result<()> {
    let has_tickets = args.clients == 0 || !args.hosting.needs_tickets();
    ensure!(has_tickets, "the demo's own clients have no tickets; add --clients 0");
    let schema = meadow::schema()?;
    let is_small = args.entities <= MAX_ITEMIZED_ENTITIES;
    let server = Server::builder(schema.clone())
        .tick_rate(args.rate)
        .ledger(if is_small { LedgerDetail::WithEntities } else { LedgerDetail::Standard })
        .link_simulation(args.link.link)
        .seed(args.link.seed);
    let (mut server, listener) = args.hosting.listen(&args.listen, server)?;
    let length = args.seconds.or((args.clients > 0).then_some(DEFAULT_LENGTH));
    let ticks = length.map(|length| (length.as_secs_f64() * args.rate).round().max(1.0) as u64);
    let meadow = Meadow::new(&mut server, args.entities, ticks)?;
    let recorder = args.record.start(&mut server, [])?;
    listener.announce();
    let inspector = args.inspect.start_by_default("demo")?;
    match length {
        Some(length) if args.seconds.is_none() => {
            note(format_args!("playing for {length:?}, and on while the panel is open"));
        }
        Some(length) => note(format_args!("playing for {length:?}; Ctrl-C reports sooner")),
        None => note("playing until Ctrl-C"),
    }
    let mut host = Host::new(server, Box::new(meadow), args.clients.into());
    host.latest_start = Some(LATEST_START);
    host.recorder = recorder;
    host.show_to(inspector)?;
    host.plays_on_while_watched = args.seconds.is_none();
    let (join, is_over) = (listener.join.clone(), Arc::new(AtomicBool::new(false)));
    let stop = listener.stop_flag();
    let (report, visit) = std::thread::scope(|scope| {
        let visitors = scope.spawn(|| {
            let visit = visit(join, schema, args.clients.into(), is_over.clone());
            // With its clients gone, the demo has nothing left to show.
            if !visit.as_ref().is_ok_and(|visit| visit.failures.is_empty()) {
                stop.store(true, Ordering::Relaxed);
            }
            visit
        });
        let report = listener.run(&mut host);
        is_over.store(true, Ordering::Relaxed);
        (report, visitors.join().unwrap_or_else(|_| Err(anyhow!("the demo's clients crashed"))))
    });
    let (mut report, visit) = (report?, visit?);
    if let (0, Some((reason, _))) = (visit.clients_joined, visit.failures.first()) {
        bail!("the demo's clients could not join: {reason}");
    }
    for (reason, count) in visit.failures.iter().filter(|_| !report.interrupted) {
        note(format_args!("note: {count} of the demo's clients did not stay: {reason}"));
    }
    report.add("entities", args.entities);
    host.finish_files().and(report.print(args.json))
}

fn visit(
    join: JoinAddress,
    schema: Schema,
    count: usize,
    stop: Arc<AtomicBool>,
) -> Result<SwarmReport> {
    allow_sockets(count)?;
    let mut visitors = vec![Visitor::default(); count];
    let swarm = Swarm::new(join)
        .clients(count, move |_| Client::builder(schema.clone()))
        .frame(Duration::from_secs(1) / 120)
        .duration(Duration::MAX)
        .stop_on(stop);
    Ok(swarm.run(|index, client, now| visitors[index].play(client, now))?)
}
