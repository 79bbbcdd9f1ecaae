//! `tickwire swarm`: many real clients from one process.

use std::time::Duration;

use anyhow::{Result, bail};
use serde_json::{Value, json};
use signal_hook::consts::{SIGINT, SIGTERM};
use tickwire::Client;
use tickwire::quic::JoinAddress;
use tickwire::swarm::{Swarm, SwarmReport};

use crate::arguments::{LinkArgs, TrustArgs, parse_rate, parse_seconds};
use crate::hosting::Interrupt;
use crate::output::{note, say};

#[derive(clap::Args)]
pub struct Args {
    /// `HOST:PORT`, or the join string that the server printed
    #[arg(value_name = "ADDR")]
    server: JoinAddress,
    /// How many clients join, all at once
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u16).range(1..=16_384))]
    clients: u16,
    /// How long to stay, joining included
    #[arg(long, value_name = "S", default_value = "10", value_parser = parse_seconds)]
    seconds: Duration,
    /// Each client's frames a second
    #[arg(long, value_name = "HZ", default_value = "30", value_parser = parse_rate)]
    frame_rate: f64,
    #[command(flatten)]
    trust: TrustArgs,
    #[command(flatten)]
    link: LinkArgs,
    /// Print the report as one line of JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let (count, LinkArgs { link, seed }) = (args.clients.into(), args.link);
    let address = JoinAddress::new(args.server.host(), args.server.port(), None);
    allow_sockets(count)?;
    let client = move |bot| {
        let client = Client::without_schema().reconnect(false).link_simulation(link.clone());
        client.seed(seed.wrapping_add(bot as u64))
    };
    let swarm = Swarm::new(args.server.clone())
        .quic(args.trust.builder(&args.server)?)
        .clients(count, client)
        .duration(args.seconds)
        .frame(Duration::from_secs_f64(args.frame_rate.recip()))
        .stop_on(Interrupt::on(&[SIGINT, SIGTERM])?.flag());
    let mut announced = Duration::ZERO;
    let report = swarm.run(|_, _, now| {
        if now.since_origin() >= announced + Duration::from_secs(5) {
            announced = now.since_origin();
            note(format_args!("swarming: {} of {} s", announced.as_secs(), args.seconds.as_secs()));
        }
    })?;
    if let (0, Some((reason, _))) = (report.clients_joined, report.failures.first()) {
        bail!("no client could join {address}: {reason}");
    }
    if args.json {
        say(to_json(&report, count));
    } else {
        print_text(&report, count);
    }
    Ok(())
}

fn millis(duration: Option<Duration>) -> Option<f64> {
    duration.map(|duration| duration.as_secs_f64() * 1000.0)
}

fn to_json(report: &SwarmReport, count: usize) -> Value {
    let failures = report.failures.iter();
    let failures =
        failures.map(|(reason, count)| json!({ "reason": reason.to_string(), "count": count }));
    json!({
        "clients": count,
        "clients_joined": report.clients_joined,
        "clients_held": report.clients_held,
        "failures": failures.collect::<Vec<_>>(),
        "seconds": report.duration.as_secs_f64(),
        "slowest_join_ms": millis(report.slowest_join),
        "snapshots_per_second": report.snapshots_per_second,
        "entities_per_client": report.entities_per_client,
        "staleness_ms": { "median": millis(report.median_staleness), "p99": millis(report.p99_staleness) },
        "frames_per_second": report.frames_per_second,
    })
}

fn print_text(report: &SwarmReport, count: usize) {
    let seconds = report.duration.as_secs_f64();
    say(format_args!("Held       {} of {count} clients for {seconds:.1} s", report.clients_held));
    for (reason, count) in &report.failures {
        say(format_args!("Lost       {count}: {reason}"));
    }
    for (label, figure, unit) in [
        ("Joining", millis(report.slowest_join), "ms for the slowest"),
        ("Snapshots", report.snapshots_per_second, "a second per client"),
        ("In view", report.entities_per_client, "entities per client"),
        ("Staleness", millis(report.median_staleness), "ms median"),
        ("", millis(report.p99_staleness), "ms 99th percentile"),
        ("Frames", report.frames_per_second, "a second"),
    ] {
        if let Some(figure) = figure {
            say(format_args!("{label:10} {figure:.1} {unit}"));
        }
    }
}

/// Each client has a socket, and the usual soft limit on open files is 1,024.
#[cfg(unix)]
pub(super) fn allow_sockets(count: usize) -> Result<()> {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let (limit, needed) = (getrlimit(Resource::Nofile), count as u64 + 64);
    let raised = Rlimit { current: Some(needed), ..limit };
    if limit.current.is_some_and(|current| current < needed)
        && setrlimit(Resource::Nofile, raised).is_err()
    {
        bail!(
            "{count} clients need {needed} open files, which is over the limit (raise `ulimit -Hn`)"
        );
    }
    Ok(())
}

#[cfg(not(unix))]
pub(super) fn allow_sockets(_count: usize) -> Result<()> {
    Ok(())
}
