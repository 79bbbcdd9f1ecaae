//! `tickwire measure`: a server and its clients in one process, on a virtual clock.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use tickwire::link::Budget;
use tickwire::replay::Recorder;
use tickwire::{Client, Time};

use crate::hosting::{Freshness, Guest, Host};
use crate::playback::{PlayArgs, SeenFile};

const MAX_CLIENTS: u16 = 4096;

/// Packets move this often, as they would between real machines with their own frame rates.
const POLL_RATE_HZ: f64 = 120.0;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    play: PlayArgs,
    /// How many clients watch
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=i64::from(MAX_CLIENTS)))]
    clients: u16,
    /// Write what the first client saw, in the recording's own form
    #[arg(long, value_name = "CSV")]
    seen: Option<PathBuf>,
    /// Print the report as one line of JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let inputs = || args.play.inputs();
    let mut seen = args.seen.as_ref().map(|path| SeenFile::open(path, inputs())).transpose()?;
    // Holding state back for a link that could carry it would understate the game's cost.
    let budget =
        if args.play.link.link.limits_rate() { Budget::Adaptive } else { Budget::Unlimited };
    let (player, server) = args.play.open(budget)?;
    let mut server = server.max_players(MAX_CLIENTS.into()).build()?;
    let mut guests = Vec::new();
    for _ in 0..args.clients {
        guests.push(Guest::new(server.connect_local(Client::without_schema())?, seen.take()));
    }
    let mut host = Host::new(server, player, guests.len());
    host.recorder = args.play.record.start(&mut host.server, inputs().chain(&args.seen))?;
    let outcome = play(&mut host, &mut guests);
    guests[0].finish()?;
    let (freshness, mut report) = (outcome?, host.report()?);
    freshness.amend(&mut report);
    host.finish_files().and(report.print(args.json))
}

fn play(host: &mut Host, guests: &mut [Guest]) -> Result<Freshness> {
    let (rate_hz, mut freshness) = (host.server.tick_rate_hz(), Freshness::default());
    let polls_per_tick = (POLL_RATE_HZ / rate_hz).ceil().max(2.0) as u64;
    for poll in 0u64.. {
        let seconds = poll as f64 / polls_per_tick as f64 / rate_hz;
        let now = Time::from(Duration::from_secs_f64(seconds));
        host.receive(now, |_, _| {})?;
        if poll % polls_per_tick == 0 {
            host.tick(|| now, false)?;
            host.recorder.iter().for_each(Recorder::catch_up);
        }
        for guest in &mut *guests {
            guest.step(now, |_, _| {})?;
            check(&guest.client, host, seconds)?;
        }
        if host.is_playing() {
            freshness.observe(&guests[0].client, &guests[0].applied, seconds * rate_hz, rate_hz);
        }
        if host.is_over(now) {
            break;
        }
    }
    let is_delivered = !host.gave_up && guests.iter().all(|guest| host.game.has_end(&guest.client));
    ensure!(
        is_delivered,
        "the last tick never reached a client; the link or the budget is too poor"
    );
    Ok(freshness)
}

fn check(client: &Client, host: &Host, seconds: f64) -> Result<()> {
    match (client.disconnect_reason(), client.player()) {
        (Some(reason), None) => bail!("a client could not join over this link: {reason}"),
        (Some(reason), Some(_)) if !host.is_closing() => {
            bail!("a client was dropped after {seconds:.0} s on this link: {reason}")
        }
        _ => Ok(()),
    }
}
